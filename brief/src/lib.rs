//! The fixed rules of chessbench, as data: what a model is told and how its engine is played.
//!
//! An [`Edition`] holds the prompts, the tools and the budget of turns. A new tool begins as a
//! variant of [`ToolName`], in `tools.rs`.
//!
//! ```
//! use chessbench_brief::STANDARD;
//!
//! assert_eq!((STANDARD.turns, STANDARD.tools.len()), (20, 3));
//! ```

mod edition;
mod play;
mod tools;

pub use edition::{Edition, STANDARD};
pub use play::{
    ANCHORS, Anchor, LIMITS, MEGALODON, STANDARD_POOL, STOCKFISH, TIME_CONTROLS, WASM_POOL,
    board_of, book, pool,
};
pub use tools::{Tool, ToolName};

// SHIM: everything from here on, for tests/wasm.
pub use shim::*;
#[allow(missing_docs)]
mod shim {
    use super::*;
    pub fn hash(backend: records::Backend) -> records::Digest {
        STANDARD.hash(backend)
    }
    pub fn tools(backend: records::Backend) -> [Tool; 3] {
        std::array::from_fn(|at| STANDARD.tools[at].describe(backend))
    }
}
