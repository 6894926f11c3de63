use std::{io, path::PathBuf};

use records::{Backend, EngineName};

/// Why an engine could not be added, checked or launched. What an engine does in a game is never one
/// of these.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    NoStockfish(#[from] NoStockfish),
    #[error("{} calls itself `{id_name:.40}`, not Stockfish; name the real one in {VARIABLE}, or make this one the anchor with `chessbench engine add stockfish PATH`", path.display())]
    NotStockfish { path: PathBuf, id_name: String },
    #[error("{} cannot be linked to this home's Stockfish: they must be two different versions, with no options set", .0.display())]
    NoSecondVersion(PathBuf),
    #[error("{} does not answer as Stockfish: {detail}; name one in {VARIABLE}", path.display())]
    SilentStockfish { path: PathBuf, detail: String },
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: io::Error },
    #[error("cannot give access to {}: {cause}", path.display())]
    NoAccess { path: PathBuf, cause: io::Error },
    #[error("cannot use {} as an engine: {reason}", path.display())]
    NotAnEngine { path: PathBuf, reason: String },
    #[error("cannot use {} as an engine: {cause}", path.display())]
    NotBuilt { path: PathBuf, cause: NotBuilt },
    #[error("cannot keep a thread on core {core}: {cause}")]
    NotPinned { core: usize, cause: io::Error },
    #[error("cannot use {} as an engine: it is a WebAssembly module", .0.display())]
    NotNative(PathBuf),
    #[error("that is not the executable that `{0}` was added with; choose another name")]
    OtherExecutable(EngineName),
    #[error("run `{0}` left no engine")]
    NothingToRebuild(String),
    #[error(
        "`{engine}` was not written for {backend}, so this is not held against its model: {cause}"
    )]
    NotRebuilt { engine: EngineName, backend: Backend, cause: Box<Error> },
    #[error("`{engine}` is refused: {cause}")]
    Refused { engine: EngineName, cause: store::Error },
    #[error(
        "`{engine}` is strength version {version} of the reference engine, which this chessbench does not have"
    )]
    OtherReference { engine: EngineName, version: u32 },
    #[error("`{0}` is known only by its imported results, and cannot play")]
    NoProgram(EngineName),
    #[error("`{engine}` could not be checked, through no fault of its own: {detail}")]
    Unchecked { engine: EngineName, detail: String },
    #[error("cannot use {}: {cause}", path.display())]
    LadderFile { path: PathBuf, cause: io::Error },
}

/// Why a folder gave no executable, through no fault of ours or of the machine.
#[derive(Debug, thiserror::Error)]
#[error("{reason}{}{output}", if output.is_empty() { "" } else { ":\n" })]
pub struct NotBuilt {
    pub reason: &'static str,
    /// What `make` printed, if it ran.
    pub output: String,
}

/// The environment variable that names Stockfish's executable.
pub(crate) const VARIABLE: &str = "CHESSBENCH_STOCKFISH";

/// Why there is no Stockfish, and how to get one.
#[derive(Debug, thiserror::Error)]
#[error(
    "Stockfish was not found{}. Install it (`sudo apt install stockfish`), or name its executable in {VARIABLE}",
    .0.as_ref().map(|path| format!(" at {}, where {VARIABLE} points", path.display())).unwrap_or_default()
)]
pub struct NoStockfish(pub(crate) Option<PathBuf>);

impl NoStockfish {
    /// The warning for a command that carries on without it.
    pub fn warning(&self) -> String {
        format!("warning: {self}. Until then `{}` is the only anchor.", brief::MEGALODON.name)
    }
}
