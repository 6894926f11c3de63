//! The puzzle track's tables.

mod run;
mod table;

pub use run::{position_sheet, puzzle_breakdown, puzzle_facts};
pub use table::{Outcome, PuzzleRow, PuzzleTable, Transfer};
