//! The round robin.

use super::chooser::Chooser;
use crate::{Rounds, ScheduledGame};

pub(super) struct LeastPlayed;

impl Chooser for LeastPlayed {
    fn begin_round(&mut self, rounds: &mut Rounds) -> Option<ScheduledGame> {
        rounds.next_least_played()
    }

    fn games_in_cycle(&self, rounds: &Rounds) -> u64 {
        match rounds.games_until_level() {
            0 => rounds.games_in_rotation(),
            games => games,
        }
    }
}
