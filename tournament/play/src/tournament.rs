//! What a tournament is asked to play.

use std::sync::Arc;

use records::Pool;

use crate::{Field, Remote, Rules, Schedule};

/// A tournament: who plays, under which rules, in what order and for how long.
#[derive(Clone, Debug)]
pub struct Tournament {
    /// The pool that its games go to, and whose games it continues.
    pub pool: Pool,
    pub rules: Rules,
    pub field: Field,
    pub schedule: Schedule,
    /// It ends when the first of these is met, or when the schedule wants no more games. With no goal
    /// it never ends, and takes account of engines that are added and retired meanwhile.
    pub goals: Vec<Goal>,
    /// Whether the games that the pool has are first moved to a pool of their own.
    pub restart: bool,
    /// How many games are played at once, at most one on each core unless they are wasm games.
    pub jobs: usize,
    /// The other machines that play the games, in place of this one.
    pub remote: Option<Arc<dyn Remote>>,
}

impl Tournament {
    /// An endless round robin of everyone, on every core, in the pool that its rules belong to.
    pub fn new(rules: Rules) -> Tournament {
        Tournament {
            pool: rules.pool(),
            rules,
            field: Field::default(),
            schedule: Schedule::LeastPlayed,
            goals: Vec::new(),
            restart: false,
            jobs: engines::default_jobs(),
            remote: None,
        }
    }
}

/// When a tournament has played enough.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Goal {
    More(u64),
    /// This many games in all: in the pool, or among the engines that were named.
    Total(u64),
    /// One cycle of the schedule: as many games as give every pairing a round at every control. The
    /// least-played schedule instead brings its pairings level, if they are not.
    Cycle,
}

impl Goal {
    /// The goals that a user's limits on further games and on all games stand for.
    pub fn limits(more: Option<u64>, total: Option<u64>) -> Vec<Goal> {
        more.map(Goal::More).into_iter().chain(total.map(Goal::Total)).collect()
    }
}
