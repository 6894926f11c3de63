//! Reading and writing PGN.
//!
//! [`read_games`] is the reader of played games, for rating a file and for importing it. It streams,
//! replays no move and passes over what it does not understand. Opening books go through
//! [`read_book`](crate::read_book), whose grammar also covers EPD and spreadsheets and refuses any
//! unknown word.

mod games;
mod write;

pub use games::{Listener, MAX_PLAYERS, PgnError, forfeit, player, read_games};
pub use pgn_reader::{RawTag, SanPlus};
pub use write::pgn;
