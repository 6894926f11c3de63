//! What every schedule must answer.

use standings::Estimate;

use super::rated_field::RatedField;
use crate::{Rounds, ScheduledGame};

/// A schedule at work in one tournament.
pub(crate) trait Chooser {
    /// Chooses a pairing, begins its round and returns the first game, unless no more are wanted.
    /// A round is two games from one opening, with colours swapped.
    fn begin_round(&mut self, rounds: &mut Rounds) -> Option<ScheduledGame>;

    /// How many games `compete` plays when it is given no limit. This must not grow with how unevenly the
    /// pairings have played, unless the schedule evens them out, or each call would plan more than the last.
    fn games_in_cycle(&self, rounds: &Rounds) -> u64 {
        rounds.games_in_rotation()
    }

    /// The results that it chooses by, if it uses any. The tournament keeps them up to date.
    fn rated_field(&mut self) -> Option<&mut RatedField> {
        None
    }

    /// Where the newcomers stand, if it places any.
    fn placings(&mut self, _rounds: &Rounds) -> Option<Vec<Placing>> {
        None
    }
}

/// Where a newcomer stands against the board, which is taken as exact.
#[derive(Clone, Debug, PartialEq)]
pub struct Placing {
    pub name: String,
    pub estimate: Estimate,
    /// About how many more games it will be given.
    pub games_left: u64,
}
