//! Games and runs as their source has them, before they are given names and rounds of this home.

use std::path::PathBuf;

use records::{
    BySide, Digest, Engine, GameRecord, GameResult, GameSpec, Origin, Pool, Program, Termination,
    TimeControl, run::RunRecord,
};
use serde::Serialize;

use crate::Error;

/// A game as its source has it. Its engines' names are their ids there, and its pool is the
/// standard one unless the source has pools too.
pub(crate) struct ForeignGame {
    pub game: GameRecord,
    pub origin: Origin,
    /// A mark that it shares with the other game of its pair, if the source pairs its games.
    pub pair: Option<String>,
}

/// Is given each game of a source in turn.
pub(crate) type Visit<'a> = &'a mut dyn FnMut(ForeignGame) -> Result<(), Error>;

impl ForeignGame {
    /// A game with only its players and its result filled in.
    pub fn new(id: String, players: BySide<String>, result: Option<GameResult>) -> ForeignGame {
        let engines = BySide::from_fn(|side| Engine::new(&players[side], Program::Absent, ""));
        let spec = GameSpec::new(Pool::STANDARD, engines, TimeControl::Unknown, Default::default());
        let termination = result.map_or(Termination::Void, |_| Termination::Adjudicated);
        let game = GameRecord::new(spec, result, termination);
        ForeignGame { game, origin: Origin { id, ..Origin::default() }, pair: None }
    }
}

/// An id for a game that has none at its source. It is stored, so `essence` must give the same JSON in every
/// release, or an import would be doubled when it is repeated.
pub(crate) fn fingerprint(essence: &impl Serialize) -> String {
    format!("{:.32}", Digest::of(store::to_json(essence)))
}

/// The most source that one run may bring.
pub(crate) const MAX_SOURCE_BYTES: u64 = 64 << 20;
pub(crate) const MAX_SOURCE_FILES: usize = 2000;

/// A run as its source has it.
pub(crate) struct ForeignRun {
    /// Its engine's id at the source.
    pub id: String,
    pub record: RunRecord,
    /// In our format.
    pub transcript: Vec<u8>,
    /// Path and text.
    pub sources: Vec<(String, String)>,
    pub recipe: Recipe,
}

/// How to get the run's executable.
pub(crate) enum Recipe {
    /// Build its sources.
    Make,
    /// Take this file, since there is no Makefile. The original's anchors come that way.
    Take(PathBuf),
    NoEngine,
}
