//! Admits engines, chooses the next game, plays it on a free core or a distant worker, and stores it.
//!
//! [`admit`] checks an engine and registers it. [`compete()`] plays a [`Plan`] until its goal is met;
//! all that it needs to continue later is in the stored games. [`standings()`] rates those, and
//! [`standings_of_pgn`] anybody else's:
//!
//! ```
//! use chessbench_tournament::{View, standings_of_pgn};
//!
//! let game = |result| format!("[White \"mine\"]\n[Black \"megalodon\"]\n\n{result}\n\n");
//! let pgn = ["1-0", "1/2-1/2", "0-1", "*"].map(game).concat();
//! let (standings, left_out) = standings_of_pgn(pgn.as_bytes(), &View::default())?;
//!
//! assert_eq!((standings.games, left_out.unfinished), (3, 1));
//! assert!(standings.engines.iter().all(|line| line.estimate.elo == Some(1300.0)));
//! # Ok::<(), chessbench_tournament::Error>(())
//! ```

mod admission;
mod anchors;
mod chooser;
mod cluster;
mod compete;
mod cores;
mod crosstable;
mod duel;
mod error;
mod executable;
mod import;
mod ladder;
mod launch;
mod pgn;
mod pgn_text;
mod plan;
mod schedule;
mod standings;
mod venue;
mod verify;
mod workers;

pub use admission::{admit, check};
pub use anchors::{NoStockfish, analyst, find_stockfish, register_anchors, stockfish};
pub use chooser::{Placing, Strategy, games_for_precision};
pub use cluster::{GameInHand, Nats, WorkerOptions, WorkerStatus, live_workers, work};
pub use compete::{Observer, compete};
pub use cores::{ReservedCore, default_jobs, reserve_core};
pub use crosstable::Record;
pub use duel::Duel;
pub use error::Error;
pub use executable::{Executable, executable_from};
pub use import::{Imported, Importer, Source, write_bundle};
pub use ladder::{Ladder, LadderPlan, Link, Rung, extend_ladder, register_rungs};
pub use launch::launch;
pub use pgn::{LeftOut, standings_of_pgn};
pub use pgn_text::PgnError;
pub use plan::{Book, Field, Goal, Plan, Rules};
pub use schedule::{Schedule, Slot};
pub use standings::{Estimate, FreedAnchor, Standing, Standings, View, standings};
pub use verify::verify;
