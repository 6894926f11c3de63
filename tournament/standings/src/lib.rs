//! From finished games to a board. Ratings are never stored: they are fitted afresh each time.
//!
//! A [`Crosstable`] tallies games by pairing. [`standings()`] rates a home's games, and
//! [`standings_of_pgn`] those of a file:
//!
//! ```
//! use chessbench_standings::{FitOptions, standings_of_pgn};
//!
//! let game = |result| format!("[White \"mine\"]\n[Black \"megalodon\"]\n\n{result}\n\n");
//! let pgn = ["1-0", "1/2-1/2", "0-1", "*"].map(game).concat();
//! let (standings, left_out) = standings_of_pgn(pgn.as_bytes(), &FitOptions::default())?;
//!
//! assert_eq!((standings.games, left_out.unfinished), (3, 1));
//! assert!(standings.engines.iter().all(|line| line.estimate.elo == Some(1300.0)));
//! # Ok::<(), chessbench_standings::Error>(())
//! ```

mod crosstable;
mod error;
mod pgn;
mod standings;

pub use crosstable::{Crosstable, FinishedGame, PlayerId, Record};
pub use error::Error;
pub use pgn::{LeftOut, standings_of_pgn};
pub use standings::{Estimate, FitOptions, FreedAnchor, Standing, Standings, standings};
