use std::{io, path::PathBuf};

/// Why puzzles could not be read, or a run could not go on. A wrong answer is never one of these.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
    #[error("cannot download {0}")]
    Download(String),
    #[error("the analysis failed: {0}")]
    Analysis(#[from] referee::Failure),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Tournament(#[from] tournament::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::File { path: path.into(), cause }
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        Error::Store(error.into())
    }
}
