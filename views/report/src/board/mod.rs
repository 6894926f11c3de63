//! The board: ratings with all that a reader needs beside them.
//!
//! To add a column, see `columns.rs`.

mod columns;
mod layouts;
mod leaderboard;
mod models;
mod notes;

pub use self::{
    layouts::Layout,
    leaderboard::Leaderboard,
    models::{Model, Sample},
};
