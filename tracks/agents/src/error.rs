use std::{io, path::PathBuf};

/// Why a series could not begin or go on. None of these counts against a model.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("{0}")]
    Setup(String),
    #[error("there is no series `{name}`; {}", nearest.as_ref().map_or("`chessbench agents list` shows them all".to_owned(), |name| format!("did you mean `{name}`?")))]
    NoSeries { name: String, nearest: Option<String> },
    #[error("{0}. The game is paused, and nobody is blamed; run the command again to go on")]
    Paused(String),
    #[error(
        "the agent track's database is damaged: {0}; restore agents.sqlite3 from a backup. If you \
         move it away instead, the games and conversations stay, but no series can go on"
    )]
    Damaged(String),
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Journal(#[from] llm::JournalError),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Tournament(#[from] tournament::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { path: path.into(), cause }
    }

    /// A fault of the track's own database, which is not mended as the home's main one is.
    pub(crate) fn of_archive(error: store::Error) -> Error {
        match error {
            store::Error::Damaged(cause) => Error::Damaged(cause),
            other => Error::Store(other),
        }
    }

    pub(crate) fn paused(why: impl ToString) -> Error {
        Error::Paused(why.to_string())
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        Error::of_archive(error.into())
    }
}
