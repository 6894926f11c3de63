//! Reading and writing PGN.
//!
//! `syntax` is the one reader of PGN's syntax. [`read_games`] uses it for files of played games, and
//! [`read_book`](crate::read_book) for opening books.

mod games;
pub(crate) mod syntax;
mod write;

pub use games::{MAX_PLAYERS, Part, PgnError, Tag, forfeit, read_games};
pub use syntax::san;
pub use write::pgn;
