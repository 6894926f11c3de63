//! How engines are played and rated.

use records::{Limits, Opening, TimeControl};

/// The four controls that every pairing rotates through.
pub const TIME_CONTROLS: [TimeControl; 4] = [
    TimeControl::MoveTime(50),
    TimeControl::MoveTime(200),
    TimeControl::MoveTime(500),
    TimeControl::Clock { initial_ms: 60_000, increment_ms: 500 },
];

pub const LIMITS: Limits = Limits {
    max_plies: 400,
    // The real Megalodon overruns a per-move time by 30 to 60 ms.
    grace_ms: 100,
    overruns_add_up: true,
    // Room for an engine that searches for magic numbers or clears a large table as it starts.
    handshake_ms: 10_000,
    watchdog_ms: 60_000,
    memory_mib: 2048,
};

/// An engine whose rating is pinned, which fixes the scale.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Anchor {
    pub name: &'static str,
    pub elo: f64,
}

/// The upper anchor.
pub const STOCKFISH: Anchor = Anchor { name: "stockfish", elo: 3626.0 };
/// The lower anchor.
pub const MEGALODON: Anchor = Anchor { name: "megalodon", elo: 1300.0 };
pub const ANCHORS: [Anchor; 2] = [STOCKFISH, MEGALODON];

/// The opening book: distinct, balanced lines of eight plies.
pub fn book() -> Vec<Opening> {
    include_str!("../data/book.txt")
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| Opening { fen: None, moves: line.split(' ').map(str::to_owned).collect() })
        .collect()
}
