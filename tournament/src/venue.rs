//! Where a tournament's games are played: on this machine's cores, or by distant workers.

use std::time::Duration;

use records::GameSpec;

use crate::{Error, WorkerStatus, workers::Job};

pub(crate) trait Venue {
    /// Whether it wants both games of a round at once.
    fn takes_rounds(&self) -> bool {
        false
    }

    fn has_room(&self) -> bool;

    /// How many games have been given to it and have not come back.
    fn in_hand(&self) -> u64;

    /// Takes a game, or a round. There must be room.
    fn play(&mut self, jobs: Vec<Job>);

    /// What happens within `wait`. Asking again says that the games of the last answer are stored.
    fn news(&mut self, wait: Duration) -> Result<Vec<News>, Error>;

    /// No more games will be given, and those that have not begun need not be played.
    fn stop(&mut self) {}

    /// The tournament is over, and all that came back is stored.
    fn close(&mut self) {}
}

pub(crate) enum News {
    Played(Vec<store::Parcel>),
    /// These games will not come back, for this reason.
    SetAside(Vec<GameSpec>, &'static str),
    /// Something that the user should know.
    Note(String),
    /// The workers, as they are now.
    Workers(Vec<WorkerStatus>),
}
