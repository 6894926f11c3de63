//! Reading and writing PGN.
//!
//! `syntax` is the one reader of PGN's syntax. [`read_games`] uses it for files of played games, and
//! [`read_book`](crate::read_book) for opening books.

mod games;
mod names;
pub(crate) mod syntax;
mod write;

pub use encoding_rs::Encoding;
pub use games::{Flaw, MAX_PLAYERS, Part, PgnError, Tag, forfeit, read_games};
pub use syntax::other_variant;
pub use write::pgn;
