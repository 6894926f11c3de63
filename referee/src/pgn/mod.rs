//! Reading and writing PGN.

mod games;
mod write;

pub use games::{Listener, MAX_PLAYERS, PgnError, forfeit, player, read_games};
pub use pgn_reader::RawTag;
pub use write::pgn;
