//! The scale: what a player at fixed nodes counts as, against an engine that thinks on a clock.
//!
//! Players at fixed nodes are the same on every machine, and their games with each other give each a
//! position on the ladder. A timed engine climbs that ladder as it gets more time or a faster core, and
//! so do both anchors. The scale therefore measures a position from where the anchors would stand, had
//! they thought with the same effort as the engine.

/// Names the curves below. Ratings of different versions cannot be compared.
pub const SCALE_VERSION: u32 = 2;

/// The speed of the standard core, as the referee measures speed.
pub const STANDARD_SPEED: f64 = 200e6;
/// The nodes that the upper anchor searches in a millisecond of the standard core.
pub const STOCKFISH_NODES_PER_MS: f64 = 430.0;

/// Where Stockfish would stand with endless nodes, how far below that it stands at 8,000, and the
/// share of that distance which is left after each doubling.
const STOCKFISH_CEILING: f64 = 2589.0;
const STOCKFISH_BELOW_CEILING: f64 = 1261.0;
const STOCKFISH_LEFT_BY_DOUBLING: f64 = 0.86;
/// Where Megalodon stands at 50 ms of the standard core, and what a doubling gives it.
const MEGALODON_AT_50_MS: f64 = -540.0;
const MEGALODON_PER_DOUBLING: f64 = 105.0;
/// The curves are not followed further than this, in milliseconds of the standard core.
const LEAST_MS: f64 = 4.0;
const MOST_MS: f64 = 16_000.0;

/// The standard deviation, over engines, of the Elo by which a doubling helps an engine more than it
/// helps the scale.
pub const UNEQUAL_GAIN: f64 = 25.0;
/// The standard error in Elo that comes from measuring a core by one task, when engines do others.
pub const SPEED_ERROR: f64 = 15.0;
/// The standard error in Elo of the distance between the anchors' curves.
pub const CURVE_ERROR: f64 = 40.0;

/// How much searching a move allows: the base-2 logarithm of its milliseconds on the standard core.
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
pub struct Effort(pub f64);

impl Effort {
    /// The effort of `ms` milliseconds on a core that is `speed` times as fast as the standard one.
    pub fn new(ms: f64, speed: f64) -> Effort {
        Effort((ms * speed).clamp(LEAST_MS, MOST_MS).log2())
    }

    /// Where `position` lies between the anchors at this effort: 0 at the lower and 1 at the upper.
    pub fn between_anchors(self, position: f64) -> f64 {
        let lower = MEGALODON_AT_50_MS + MEGALODON_PER_DOUBLING * (self.0 - 50f64.log2());
        let upper = stockfish_position(STOCKFISH_NODES_PER_MS * self.0.exp2());
        (position - lower) / (upper - lower)
    }

    /// The standard error that the scale cannot cancel, for a rating that is meant to hold at the
    /// effort `meant` and was measured at this one.
    pub fn scale_error(self, meant: Effort) -> f64 {
        (UNEQUAL_GAIN * (self.0 - meant.0)).hypot(SPEED_ERROR)
    }
}

/// Where Stockfish 15.1 stands on the ladder with so many nodes a move. It holds from 2,000 nodes up.
pub fn stockfish_position(nodes: f64) -> f64 {
    let doublings = (nodes / 8000.0).log2();
    STOCKFISH_CEILING - STOCKFISH_BELOW_CEILING * STOCKFISH_LEFT_BY_DOUBLING.powf(doublings)
}
