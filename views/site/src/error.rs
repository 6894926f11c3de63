use std::{io, path::PathBuf};

/// Why a page could not be made, or the site not served or written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("there is no such page")]
    NotFound,
    #[error("the address cannot be read: {0}")]
    Query(String),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Standings(#[from] standings::Error),
    #[error(transparent)]
    Run(#[from] harness::Error),
    #[error(transparent)]
    Entries(#[from] entries::Error),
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
