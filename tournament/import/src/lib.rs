//! Taking in other people's results: the original ChessBench's, a PGN file, a run's bundle, or
//! a whole home with [`merge()`].
//!
//! Each source is read through once before anything is stored, so a bad one leaves the home as it
//! was. Engines and games are known by their ids at the source, so an import can be repeated.

mod bundle;
mod error;
mod foreign;
mod generations;
mod importer;
mod merge;
mod original;
mod pgn;
mod players;
mod rounds;
mod runs;
mod source;

pub use bundle::write_bundle;
pub use error::Error;
pub use importer::{Imported, Importer};
pub use merge::{EngineMergeNote, Merged, merge};
pub use source::{Source, SourceKind};
