//! What to play next, and the one runner of games.
//!
//! [`compete()`] plays a [`Tournament`] until its goal is met, and [`place`] plays one that rates new
//! engines. All that either needs to continue later is in the stored games. A [`Schedule`] chooses each
//! pairing, and a [`Runner`] plays the games: on this machine's cores, unless the tournament has a
//! [`Remote`]. [`play_match`], [`extend_ladder`] and [`verify()`] use the same local runner.
//!
//! To add a schedule, see `schedule/mod.rs`.

mod compete;
mod error;
mod field;
mod head_to_head;
mod ladder;
mod local;
mod observer;
mod random_openings;
mod rounds;
mod rules;
mod runner;
mod schedule;
mod tournament;
mod verify;
mod workers;

pub use compete::{PlayContext, Played, compete, place};
pub use error::Error;
pub use field::Field;
pub use head_to_head::{MatchResult, SprtResult, SprtSettings, play_match};
pub use ladder::{LadderOptions, extend_ladder};
pub use local::CorePlayer;
pub use observer::Observer;
pub use random_openings::RandomOpenings;
pub use rounds::{Rounds, ScheduledGame};
pub use rules::{Book, Rules, most_jobs};
pub use runner::{Job, Remote, Runner, RunnerEvent};
pub use schedule::{Placement, Placing, Schedule, games_by_control, games_for_precision};
pub use tournament::{Goal, Tournament};
pub use verify::{Replay, Verification, verify, wasm_games};
pub use workers::{RoundInHand, WorkerStatus, live_workers, publish_workers, withdraw_workers};
