use std::{
    io,
    path::{Path, PathBuf},
};

/// Why a source could not be imported, or a bundle not written.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Engines(#[from] engines::Error),
    #[error(transparent)]
    Entries(#[from] entries::Error),
    #[error(transparent)]
    Run(#[from] harness::Error),
    #[error(transparent)]
    Pgn(#[from] referee::pgn::PgnError),
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("{0}")]
    Invalid(String),
    #[error("game {game}: {why}")]
    Unplayable { game: u64, why: String },
    #[error("cannot write the bundle: {0}")]
    Bundle(io::Error),
}

impl From<rusqlite::Error> for Error {
    fn from(cause: rusqlite::Error) -> Error {
        Error::Invalid(format!("its database cannot be read: {cause}"))
    }
}

pub(crate) fn unreadable(path: &Path) -> impl Fn(io::Error) -> Error {
    |cause| Error::Read { path: path.to_owned(), cause }
}
