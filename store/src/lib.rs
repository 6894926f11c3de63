//! The home of chessbench on disk: one SQLite database, frozen binaries and a folder for each run.
//!
//! Any number of processes may hold a [`Store`] on one home. Readers never wait for the writer,
//! and whatever a method has stored survives a crash or a power cut.

mod codec;
mod database;
mod derived;
mod engines;
mod error;
mod frozen;
mod game_id;
mod games;
mod limited;
mod lock;
mod merge;
mod names;
mod open;
mod query;
mod runs;
mod text;
mod unpack;

pub use codec::{EncodedGame, pack, unpack};
pub use database::{check, from_json, to_json};
pub use error::Error;
pub use game_id::GameId;
pub use limited::LimitedReader;
pub use lock::Lock;
pub use merge::CopiedGames;
pub use names::{nearest, suggest};
pub use open::Store;
pub use query::{Filter, ForfeitCount, GameScore, GameSummary};
pub use text::read_text;
pub use unpack::read_unpacked;
