//! From finished games to a board. Ratings are never stored: they are fitted afresh each time.
//!
//! A [`Crosstable`] tallies games by pairing. [`standings()`] rates a home's games, and
//! [`standings_of_pgn`] those of a file.

mod crosstable;
mod efforts;
mod error;
mod pairing;
mod pgn;
mod ruler;
mod scale;
mod standings;

pub use crosstable::{Crosstable, PlayerId, Record};
pub use error::Error;
pub use pgn::{LeftOut, standings_of_pgn};
pub use scale::playable_rungs;
pub use standings::{
    Estimate, FitOptions, FreedAnchor, RunFigures, Standing, Standings, standings,
};
