//! What is said about a home, in words and tables that the terminal and the site share.
//!
//! Nothing here prints. Text from a model or an engine goes through [`clean`] on its way into any
//! table, so that it cannot steer a terminal or a spreadsheet.

#[cfg(feature = "tracks")]
pub mod agents;
mod board;
mod card;
mod comparison;
pub mod curve;
pub mod engine;
mod facts;
mod fault;
pub mod figures;
pub mod game;
pub mod games;
mod merged;
pub mod outcomes;
#[cfg(feature = "tracks")]
pub mod puzzles;
mod repro;
mod run_details;
pub mod runs;
pub mod score;
mod sheet;
mod text;
mod transcript;

pub use board::{Entrant, Layout, Leaderboard, NoModel};
pub use card::{Card, DEFAULT_PRECISION};
pub use comparison::{Comparison, ComparisonError};
pub use facts::{Turn, arguments, facts, is_compile, is_trial, turns};
pub use fault::FaultStory;
pub use merged::MergeOutcome;
pub use repro::{NoRepro, Repro};
pub use run_details::RunDetails;
pub use sheet::{Cell, CsvWriter, Sheet, markdown};
pub use text::{Table, clean, count, first_few, in_words, interval, labelled, one_line, result};
