use std::{io, path::PathBuf};

/// Why an engine could not be admitted, or a tournament could not go on. What an engine does in a
/// game is never one of these.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message says what its variant means")]
pub enum Error {
    #[error("{} calls itself `{id_name:.40}`, not Stockfish; name the real one in CHESSBENCH_STOCKFISH, or make this one the anchor with `chessbench engine add stockfish PATH`", path.display())]
    NotStockfish { path: PathBuf, id_name: String },
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error("an opening cannot be played: {0}")]
    Opening(#[from] referee::IllegalLine),
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot use {} as an engine: {reason}", path.display())]
    NotAnEngine { path: PathBuf, reason: String },
    #[error("`{engine}` is refused: {cause}")]
    Refused { engine: String, cause: store::Error },
    #[error(
        "`{engine}` is strength version {version} of the reference engine, which this chessbench does not have"
    )]
    OtherReference { engine: String, version: u32 },
    #[error("`{0}` is known only by its imported results, and cannot play")]
    NoProgram(String),
    #[error(transparent)]
    Run(#[from] harness::Error),
    #[error("{0}")]
    Import(String),
    #[error("cannot write the bundle: {0}")]
    Bundle(io::Error),
    #[error("`{engine}` is a {backend} engine, and plays only those and the anchors; {}", other_backend(engine, *backend))]
    OtherBackend { engine: String, backend: records::Backend },
    #[error("`{0}` plays only in the puzzle or the agent track")]
    Guest(String),
    #[error(transparent)]
    NoStockfish(#[from] crate::NoStockfish),
    #[error("game {0} cannot be replayed: {1}")]
    NotReplayable(store::GameId, String),
    #[error("`{0}` is retired; `chessbench engine retire --undo` brings it back")]
    Retired(String),
    #[error(
        "there is no pairing to play; `chessbench engine list` shows the engines, and `chessbench engine add` adds one"
    )]
    NoPairing,
    #[error("`{engine}` could not be checked, through no fault of its own: {detail}")]
    Unchecked { engine: String, detail: String },
    #[error(
        "stopped, because games keep being void: {0}. No engine was blamed; run the command again to continue"
    )]
    Voids(String),
    #[error("cannot use {}: {cause}", path.display())]
    LadderFile { path: PathBuf, cause: io::Error },
    #[error("no `{name}` plays in these games{}", nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    NoPlayer { name: String, nearest: Option<String> },
    #[error("`{0}` is pinned twice")]
    PinnedTwice(String),
    #[error(transparent)]
    Pgn(#[from] crate::PgnError),
    #[error("a game of the ladder went wrong, and was not counted: {0}")]
    LadderGame(String),
    #[error("{0}")]
    Cluster(String),
    #[error(
        "workers could not play {0} of the games, as is said above. No engine was blamed; mend the cause, and run the command again"
    )]
    SetAside(u64),
    #[error("cannot start a thread on core {core}: {cause}")]
    Worker { core: usize, cause: io::Error },
}

fn other_backend(engine: &str, backend: records::Backend) -> String {
    match backend.is_native() {
        true => format!(
            "leave out --backend, or build {engine} for wasm with `engine rebuild` or `engine add`"
        ),
        false => format!("add --backend {backend}"),
    }
}
