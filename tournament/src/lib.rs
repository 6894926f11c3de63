//! Admits engines, chooses the next game, plays it on a free core and stores it.
//!
//! [`admit`] checks an engine and registers it. [`compete`] plays a [`Plan`] until its goal is met;
//! all that it needs to continue later is in the stored games.

mod admission;
mod anchors;
mod compete;
mod cores;
mod duel;
mod error;
mod import;
mod ladder;
mod launch;
mod plan;
mod schedule;
mod standings;
mod workers;

pub use admission::{admit, check};
pub use anchors::{STOCKFISH_MISSING, find_stockfish, register_anchors};
pub use compete::{Observer, compete};
pub use cores::{ReservedCore, default_jobs, reserve_core};
pub use duel::Duel;
pub use error::Error;
pub use import::{Executable, executable_from};
pub use ladder::{Ladder, LadderPlan, Link, Rung, extend_ladder, register_rungs};
pub use plan::{Book, Field, Goal, Plan, Rules};
pub use schedule::{Schedule, Slot};
pub use standings::{Estimate, FreedAnchor, Record, Standing, Standings, standings};
