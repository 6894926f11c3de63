//! The fixed rules of chessbench, as data: what a model is told and how its engine is played.
//!
//! An [`Edition`] holds the prompts, the tools and the budget of turns. A new tool begins as a
//! variant of [`ToolName`], in `tools.rs`.

mod edition;
mod play;
mod tools;

pub use edition::{Edition, SPARRING, STANDARD};
pub use play::{ANCHORS, Anchor, LIMITS, MEGALODON, STOCKFISH, TIME_CONTROLS, book};
pub use tools::{MOST_GAMES, RUN_ENGINE_TIME, SPARRING_CONTROLS, Tool, ToolName};
