//! Scores a folder that was written elsewhere: with a rating, or quickly with a reward for training.
//!
//! All that the folder can be blamed for is in the [`Score`]. An [`Error`] is a fault of ours, of the
//! machine or of the command, and must never be taken for a low reward.

mod fast;
mod judge;
mod rated;
mod result;
mod reward;

use std::{
    hash::{BuildHasher, RandomState},
    io,
    path::Path,
};

use engines::Links;
use play::{Placement, PlayContext, Tournament};
pub use result::{Build, Score};
use store::Store;
use tempfile::TempDir;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Engines(#[from] engines::Error),
    #[error(transparent)]
    Play(#[from] play::Error),
    #[error(transparent)]
    Standings(#[from] standings::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error("cannot make a temporary folder: {0}")]
    Temporary(io::Error),
    #[error("the engine could not be scored, through no fault of its own: {0}")]
    Unscored(String),
    #[error("interrupted before there was a score")]
    Interrupted,
}

/// How an engine is measured.
#[derive(Clone, Debug)]
pub enum Method {
    /// It is placed on the ladder, as a model's engine is.
    Rated(Box<Tournament>, Placement),
    /// It plays a few short games against Stockfish, from openings that the seed decides.
    Fast { seed: u64 },
}

/// A seed that nobody could have known. It has 53 bits, which any reader of JSON holds exactly.
pub fn fresh_seed() -> u64 {
    RandomState::new().hash_one(()) >> 11
}

/// A home that is removed when it is dropped. All such homes share the machine's cores between them.
pub struct ScratchHome {
    pub store: Store,
    _folder: TempDir,
}

impl ScratchHome {
    pub fn new() -> Result<ScratchHome, Error> {
        let folder = TempDir::with_prefix("chessbench-score-").map_err(Error::Temporary)?;
        let store = Store::open(folder.path())?;
        engines::share_cores(&store, &engines::homeless_cores()?)?;
        Ok(ScratchHome { store, _folder: folder })
    }
}

/// Builds a copy of the folder at `path`, or takes the executable there, and measures the engine. The
/// context's home should be a [`ScratchHome`].
pub fn score(context: PlayContext, path: &Path, method: &Method) -> Result<Score, Error> {
    let PlayContext { store, jail, stop, .. } = context;
    let stockfish = engines::find_stockfish().map_err(engines::Error::from)?;
    if engines::is_every_core_taken(store) {
        context.observer.note(
            "Waiting for a core, since other chessbench commands hold them all. One that is \
             suspended keeps its cores until it is resumed or ended.",
        );
    }
    let seed = match method {
        Method::Rated(tournament, _) => tournament.rules.seed,
        Method::Fast { seed } => *seed,
    };
    let scored = match engines::executable_from(store, jail, path, Links::Keep) {
        Err(engines::Error::NotBuilt { cause, .. }) => Ok(Score::new(Build::failed(&cause), seed)),
        found => {
            let executable = found?;
            let engine = executable.freeze(store, jail, "engine".into())?;
            let score = Score::new(Build::succeeded(executable.build_output), seed);
            match method {
                Method::Rated(tournament, placement) => {
                    rated::place(context, tournament, *placement, engine, score)
                }
                Method::Fast { .. } => fast::try_out(context, stockfish, engine, score),
            }
        }
    };
    // The signal that set `stop` may have killed the compiler or the engine too.
    if stop.is_set() { Err(Error::Interrupted) } else { scored }
}
