//! Following a tournament as it runs.

use store::GameSummary;

use crate::{Placing, WorkerStatus};

/// Is told what happens in a tournament. It has no say in it.
pub trait Observer {
    /// Play begins, and will take this many games, unless it is endless.
    fn started(&mut self, _games: Option<u64>) {}

    /// A game is stored. `void` says why it is void, if it is.
    fn stored(&mut self, _game: &GameSummary, _void: Option<&str>) {}

    /// Where the newcomers of a placement stand now, and about how many more games they need.
    fn placing(&mut self, _newcomers: &[Placing], _games_left: u64) {}

    /// A warning, or something about the server or a worker that the user should know.
    fn note(&mut self, _text: &str) {}

    /// The workers that are alive. It is told every second, if the games go to workers.
    fn workers(&mut self, _workers: &[WorkerStatus]) {}

    /// Time has passed. This is called several times a second.
    fn tick(&mut self) {}

    /// The stop flag is set, and only the games in hand will be finished.
    fn stopping(&mut self, _in_hand: u64) {}
}
