//! The puzzle track's words and tables.

mod run;
mod sets;
mod table;

pub use run::{
    breakdown, describe, describe_all, facts, forecast, list, position_sheet, progress, regret_of,
    rollouts, show,
};
pub use sets::{confirmation, drawn, mined, shortfall, written};
pub use table::{PuzzleCell, PuzzleRow, PuzzleTable, Transfer, tables};
