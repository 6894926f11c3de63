//! A small UCI engine of frozen strength, the lower anchor of chessbench.
//!
//! It never reads a clock. The time it is given becomes a number of nodes, so it plays the same
//! moves on every machine.
//!
//! ```
//! let input = "position fen 6k1/5ppp/8/8/8/8/8/R3K3 w - - 0 1\ngo movetime 50\n";
//! let mut output = Vec::new();
//! chessbench_reference_engine::run(input.as_bytes(), &mut output)?;
//! assert!(output.ends_with(b"bestmove a1a8\n"));
//! # Ok::<(), std::io::Error>(())
//! ```

mod budget;
mod eval;
mod game;
mod search;
mod uci;

pub use uci::run;

/// Names the engine's playing strength. Any change to the moves it chooses needs a new version
/// and a new calibration, because games of different versions cannot share a rating.
pub const STRENGTH_VERSION: u32 = 1;

/// Counts the lines of `plies` plies from the start. The referee times this to measure a core. It is
/// here because this crate is optimised in every build.
#[inline(never)]
pub fn perft(plies: u32) -> u64 {
    shakmaty::perft(&std::hint::black_box(shakmaty::Chess::default()), plies)
}
