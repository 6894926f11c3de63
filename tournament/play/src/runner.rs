//! Where a tournament's games are played: on this machine's cores, or by workers elsewhere.

use std::{fmt::Debug, path::PathBuf, time::Duration};

use engines::Executables;
use records::{BySide, GameSpec, StopFlag};
use store::{EncodedGame, Store};

use crate::{Error, Observer, WorkerStatus};

/// Takes games to play, and gives them back when they have ended.
pub trait Runner {
    /// Whether it wants both games of a round at once.
    fn takes_rounds(&self) -> bool {
        false
    }

    /// Whether it can take another game, or round.
    fn has_room(&self) -> bool;

    /// How many games have been given to it and have not come back.
    fn in_hand(&self) -> u64;

    /// Takes a game, or a round. There must be room.
    fn play(&mut self, jobs: Vec<Job>);

    /// What happens within `wait`. By calling again, the caller confirms that it has stored the games
    /// of the last answer.
    fn events(&mut self, wait: Duration) -> Result<Vec<RunnerEvent>, Error>;

    /// No more games will be given, and those that have not begun need not be played.
    fn stop(&mut self) {}

    /// The tournament is over, and all that came back is stored.
    fn close(&mut self) {}
}

/// Other machines that can play a tournament's games.
pub trait Remote: Debug + Send + Sync {
    /// Starts a runner for this home. It is `None` if `stop` is set before they can be reached.
    fn connect<'a>(
        &self,
        store: &'a Store,
        observer: &mut dyn Observer,
        stop: &StopFlag,
    ) -> Result<Option<Box<dyn Runner + 'a>>, Error>;
}

pub enum RunnerEvent {
    Played(Vec<EncodedGame>),
    /// These games will not come back, for this reason.
    SetAside(Vec<GameSpec>, &'static str),
    /// Something that the user should know.
    Note(String),
    Workers(Vec<WorkerStatus>),
}

/// A game to play, with the files of its engines.
pub struct Job {
    pub spec: GameSpec,
    pub(crate) executables: BySide<PathBuf>,
    /// Whether the engines' processes may be kept for the core's next game. That is only for engines
    /// that are trusted to forget a game, and only between games with the same limits.
    pub(crate) reuses_engines: bool,
}

impl Job {
    pub fn new(store: &Store, files: &mut Executables, spec: GameSpec) -> Result<Job, Error> {
        let BySide { white, black } = &spec.engines;
        let executables =
            BySide { white: files.find(store, white)?, black: files.find(store, black)? };
        Ok(Job { spec, executables, reuses_engines: false })
    }
}
