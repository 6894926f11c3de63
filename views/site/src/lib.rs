//! A home as read-only pages. [`serve`] shows them live, and [`export`] writes the same pages as
//! static files.
//!
//! Every link is relative, and every script and style is a file of the site's own, so the pages work
//! from disk and under a strict Content-Security-Policy.
//!
//! ```
//! let folder = tempfile::tempdir()?;
//! let (home, public) = (folder.path().join("runs"), folder.path().join("public"));
//! chessbench_site::export(&home, &public, &|_| {})?;
//! assert!(public.join("index.html").is_file());
//! # Ok::<(), chessbench_site::Error>(())
//! ```

mod chart;
mod code;
mod diagram;
mod export;
mod pages;
mod private;
mod routes;
mod serve;
mod templates;

use std::{io, path::PathBuf};

pub use export::export;
pub use serve::serve;

/// Nothing is loaded from elsewhere, and nothing inline is run.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; form-action 'self'; base-uri 'none'";

/// Why a page could not be made, or the site not served or written.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("there is no such page")]
    NotFound,
    #[error("the address cannot be read: {0}")]
    Query(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Board(#[from] tournament::Error),
    #[error(transparent)]
    Run(#[from] harness::Error),
    #[error(transparent)]
    Puzzles(#[from] puzzles::Error),
    #[error(transparent)]
    Agents(#[from] agents::Error),
    #[error("a stored game cannot be replayed: {0}")]
    Game(#[from] referee::IllegalLine),
    #[error("a page cannot be written: {0:#}")]
    Template(#[from] minijinja::Error),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot write {}: {cause}", path.display())]
    Write { path: PathBuf, cause: io::Error },
    #[error("{} is in the way, and no export wrote it; move it, or choose another folder", .0.display())]
    InTheWay(PathBuf),
}
