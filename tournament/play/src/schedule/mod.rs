//! The schedules: the ways of choosing which pairing plays next.
//!
//! To add one, implement `Chooser` in a new file here, and give it a variant of [`Schedule`] and an arm
//! in `Schedule::chooser`. To offer it on the command line, name it in `src/commands/compete.rs`. Every
//! schedule but the round robin gets the ladder's rungs, which join the field if it has a `rated_field`.

mod chooser;
mod informative;
mod least_played;
mod placement;
mod rated_field;

use records::Pool;
use store::Store;

pub(crate) use self::{chooser::Chooser, placement::control_costs};
pub use self::{
    chooser::Placing,
    placement::{Placement, games_by_control, games_for_precision},
};
use self::{
    informative::Informative, least_played::LeastPlayed, placement::PlacementChooser,
    rated_field::RatedField,
};
use crate::Error;

/// How the next pairing is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Schedule {
    /// The one that has played least.
    LeastPlayed,
    /// The one that will narrow the board's intervals most.
    Informative,
    /// Each engine of the gauntlet meets whoever will narrow its own interval most for the core time.
    Placement(Placement),
}

impl Schedule {
    /// If it uses the rungs: how many games each link should have where none ships. A link is made as
    /// precise as the schedule's own ratings.
    pub(crate) fn link_games(self) -> Option<u32> {
        let precision = match self {
            Schedule::LeastPlayed => return None,
            Schedule::Informative => 50.0,
            Schedule::Placement(placement) => placement.precision,
        };
        Some(games_for_precision(precision).clamp(20, 2000) as u32)
    }

    /// Starts the schedule from the games that `pool` has, for `jobs` games at once.
    pub(crate) fn chooser(
        self,
        store: &Store,
        pool: &Pool,
        jobs: usize,
    ) -> Result<Box<dyn Chooser>, Error> {
        let field = || RatedField::load(store, pool);
        Ok(match self {
            Schedule::LeastPlayed => Box::new(LeastPlayed),
            Schedule::Informative => Box::new(Informative::new(field()?, jobs)),
            Schedule::Placement(limits) => Box::new(PlacementChooser::new(field()?, limits)),
        })
    }
}
