//! The fixed rules of chessbench, as data: what a model is told and how its engine is played.
//!
//! Changing what a model sees changes [`hash`], and needs a new [`VERSION`].
//!
//! ```
//! assert_eq!(chessbench_brief::TURNS, 20);
//! assert_eq!(chessbench_brief::tools(Default::default()).len(), 3);
//! ```

mod play;
mod prompt;

pub use play::{
    ANCHORS, Anchor, LIMITS, MEGALODON, STANDARD_POOL, STOCKFISH, TIME_CONTROLS, WASM_POOL,
    board_of, book, pool,
};
pub use prompt::{
    COMPILE_ENGINE, READ_FILE, SYSTEM_PROMPT, TURNS, Tool, USER_MESSAGE, VERSION, WRITE_FILE, hash,
    tools,
};
