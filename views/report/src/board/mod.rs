//! The board: ratings with all that a reader needs beside them.
//!
//! To add a column, see `columns.rs`.

mod columns;
mod entrants;
mod gains;
mod layouts;
mod leaderboard;
mod notes;

pub use self::{
    entrants::{Entrant, NoModel},
    layouts::Layout,
    leaderboard::Leaderboard,
};
