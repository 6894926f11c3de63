use std::{io, path::PathBuf};

use records::{Backend, EngineName};

/// Why games could not be played. What an engine does in a game is never one of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Engines(#[from] engines::Error),
    #[error(transparent)]
    Sprt(#[from] rating::SprtError),
    #[error("cannot use the book {}: {why}", path.display())]
    Book { path: PathBuf, why: String },
    #[error("an opening has {0} plies, which leaves nothing to play")]
    LongOpening(usize),
    #[error("an opening cannot be played: {0}")]
    Opening(#[from] referee::IllegalLine),
    #[error("`{engine}` is a {backend} engine, and plays only those and the anchors")]
    OtherBackend { engine: EngineName, backend: Backend },
    #[error("`{0}` plays only in the puzzle or the agent track")]
    Guest(EngineName),
    #[error("`{0}` is retired")]
    Retired(EngineName),
    #[error(
        "there is no pairing to play; `chessbench engine list` shows the engines, and `chessbench engine add` adds one"
    )]
    NoPairing,
    #[error(
        "stopped, because games keep being void: {0}. No engine was blamed; run the command again to continue"
    )]
    Voids(String),
    #[error("game {0} cannot be replayed: {1}")]
    NotReplayable(store::GameId, String),
    #[error("a game of the ladder went wrong, and was not counted: {0}")]
    LadderGame(String),
    #[error("{0}")]
    Remote(String),
    #[error(
        "workers could not play {0} of the games, as is said above. No engine was blamed; mend the cause, and run the command again"
    )]
    SetAside(u64),
    #[error("cannot start a thread on core {core}: {cause}")]
    Thread { core: usize, cause: io::Error },
}
