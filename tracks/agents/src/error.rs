use std::{io, path::PathBuf};

/// Why a series could not begin or go on. None of these counts against a model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("{0}")]
    Setup(String),
    #[error("only a team that runs scripts can be allowed an engine")]
    EngineWithoutScripts,
    #[error("a move needs at least {least} calls, to leave room for each try at it")]
    TooFewCalls { least: u32 },
    #[error("the address of a search server must begin with http:// or https://")]
    SearchAddress,
    #[error("Wikipedia and its sister sites require a way to reach whoever runs a program on them")]
    NoContact,
    #[error(
        "a contact is an email address, a page's address or User:NAME, in ASCII and without parentheses"
    )]
    BadContact,
    #[error("{0}")]
    NameTaken(String),
    #[error("cannot search {server}: {reason}")]
    Search { server: String, reason: String },
    #[error("this Stockfish has no UCI_Elo")]
    NoUciElo,
    #[error("`{0}` is a wasm engine, and a team plays only native ones")]
    WasmOpponent(records::EngineName),
    #[error("there is no series `{name}`; {}", store::suggest(nearest, "agents"))]
    NoSeries { name: String, nearest: Option<String> },
    #[error("{0}. The game is paused, and nobody is blamed; run the command again to go on")]
    Paused(String),
    #[error("{0}. The game is paused")]
    OverBudget(llm::Exhausted),
    #[error("the record of game {0} was lost with the home's database")]
    LostGame(u32),
    #[error(
        "the agent track's database is damaged: {0}; restore agents.sqlite3 from a backup. If you \
         move it away instead, the games and conversations stay, but no series can go on"
    )]
    Damaged(String),
    #[error(transparent)]
    Journal(#[from] llm::JournalError),
    #[error(transparent)]
    IllegalLine(#[from] referee::IllegalLine),
    #[error(transparent)]
    Model(#[from] models::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Standings(#[from] standings::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Engines(#[from] engines::Error),
}

impl Error {
    pub(crate) fn file(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Error {
        move |cause| store::Error::Io { path: path.into(), cause }.into()
    }

    /// Damage to the track's own database needs other advice than damage to the home's main one.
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
