//! Plays one game of chess between untrusted players, and records all of it.
//!
//! A [`Game`] holds the rules and the clocks, and advances one answer at a time. A [`Player`] gives
//! the answers; [`EnginePlayer`] is the player that is a UCI engine in the jail. [`play`] joins them and
//! turns a `GameSpec` into a `GameRecord`. Nothing here knows a database.

mod analysis;
mod answer;
mod audit;
mod board;
mod book;
mod check;
mod clock;
mod engine;
mod game;
mod log;
mod machine;
pub mod pgn;
mod player;
mod uci;
mod verify;
mod written_move;

pub use analysis::{Analyst, Candidate};
pub use answer::{Answer, Failure, Spent};
pub use audit::audit;
pub use board::{Board, IllegalLine};
pub use book::{BookError, BookLines, MAX_BOOK_MIB, read_book};
pub use check::{check, forfeiting_checks, shook_hands};
pub use engine::{EnginePlayer, Launch, Probe, TimeUsed, probe};
pub use game::{Ending, Game, Turn};
pub use log::Log;
pub use machine::{measure_machine, measure_machine_closely};
pub use pgn::pgn;
pub use player::{Player, play};
pub use verify::{Difference, first_difference};
pub use written_move::{WrittenMove, is_null_move};
