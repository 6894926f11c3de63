use std::{fmt::Display, io, path::PathBuf};

/// Why puzzles could not be read, or a run could not go on. A wrong answer is never one of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Invalid(String),
    #[error("{setting:.80}: {reason}")]
    OptimizerSetting { setting: String, reason: String },
    #[error("{0:.80}: the method is not a setting")]
    MethodAsSetting(String),
    #[error("{0} cannot be used with {1}")]
    Conflict(&'static str, &'static str),
    #[error("a decision model writes no prompts; name another")]
    DecisionMetaModel,
    #[error("cannot use {}: {problem}", path.display())]
    ConfigKey { path: PathBuf, problem: String },
    #[error("{0}: it has no two puzzles that fit; check the filters, a theme's spelling too")]
    NothingFits(String),
    #[error("{} exists", .0.display())]
    Exists(PathBuf),
    #[error("the source and the two sets need three different files")]
    SameFile,
    #[error("{0}; `chessbench compete` plays games to mine")]
    TooFewGames(String),
    #[error("there is no puzzle run `{name}`; {}", store::suggest(nearest, "puzzles"))]
    NoRun { name: String, nearest: Option<String> },
    #[error("{0}. The answers so far are kept; run the command again to go on")]
    Stopped(String),
    #[error("{0}. The answers so far are kept")]
    OverBudget(llm::Exhausted),
    #[error(
        "the puzzle track's database is damaged: {0}; restore puzzles.sqlite3 from a backup. If you \
         move it away instead, finished runs keep their files, and any call is paid for again"
    )]
    Damaged(String),
    #[error("cannot download the puzzles: {0}")]
    Download(String),
    #[error("the analysis failed: {0}")]
    Analysis(#[from] referee::Failure),
    #[error(transparent)]
    Model(#[from] models::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Engines(#[from] engines::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| Error::data(path.into().display(), cause)
    }

    pub(crate) fn data(file: impl Display, problem: impl Display) -> Error {
        Error::Invalid(format!("{file}: {problem}"))
    }

    /// Damage to the track's own database needs other advice than damage to the home's main one.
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
