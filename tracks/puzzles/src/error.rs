use std::{io, path::PathBuf};

/// Why puzzles could not be read, or a run could not go on. A wrong answer is never one of these.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("{}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
    #[error("{file}: {problem}")]
    Data { file: String, problem: String },
    #[error("{file}, line {line}: {problem}")]
    Row { file: String, line: u64, problem: String },
    #[error("{0}")]
    Settings(String),
    #[error("there is no puzzle run `{name}`; {}", nearest.as_ref().map_or("`chessbench puzzles list` shows them all".to_owned(), |name| format!("did you mean `{name}`?")))]
    NoRun { name: String, nearest: Option<String> },
    #[error("{0}. The answers so far are kept; run the command again to go on")]
    Stopped(String),
    #[error(
        "the puzzle track's database is damaged: {0}; restore puzzles.sqlite3 from a backup. If you \
         move it away instead, finished runs keep their files, and any call is paid for again"
    )]
    Damaged(String),
    #[error("cannot download {0}")]
    Download(String),
    #[error("the analysis failed: {0}")]
    Analysis(#[from] referee::Failure),
    #[error(transparent)]
    Store(#[from] store::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { path: path.into(), cause }
    }

    /// A fault of the track's own database, which is not mended as the home's main one is.
    pub(crate) fn of_ledger(error: store::Error) -> Error {
        match error {
            store::Error::Damaged(cause) => Error::Damaged(cause),
            other => Error::Store(other),
        }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        Error::of_ledger(error.into())
    }
}
