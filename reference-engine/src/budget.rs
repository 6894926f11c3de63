//! Turns the limits of a `go` command into a number of nodes.

use shakmaty::Color;

/// What a millisecond of thinking time is worth. The calibration set this figure.
const NODES_PER_MS: u64 = 70;
/// Below this time a millisecond is worth less, in proportion. Without that it led at 50 ms.
const SHORT_MS: u64 = 100;
/// The thinking time of a `go` without limits. The search cannot be interrupted, so it must end.
const UNLIMITED_MS: u64 = 1000;
/// The most that one search may cost, for the same reason.
const MAX_NODES: u64 = 100_000_000;
const MAX_DEPTH: u64 = 64;

/// Where a search stops: at whichever of these comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Budget {
    pub nodes: u64,
    pub depth: u32,
}

/// Hands out the budgets of one game.
#[derive(Default)]
pub struct Planner {
    /// The first reading of our clock: the only one that the machine's speed has not touched.
    first_clock_ms: Option<u64>,
}

impl Planner {
    /// The budget of `side` for the words after `go`.
    pub fn budget(&mut self, words: &[&str], side: Color) -> Budget {
        let limit = |name| number_after(words, name);
        let increment = limit(side.fold_wb("winc", "binc")).unwrap_or(0);
        let clock = limit(side.fold_wb("wtime", "btime")).map(|ms| self.allowance(ms, increment));
        let time = [limit("movetime"), clock].into_iter().flatten().min();
        let depth = limit("depth");
        let nodes = [time.map(nodes_for), limit("nodes")].into_iter().flatten().min();
        let fallback = if depth.is_some() { MAX_NODES } else { nodes_for(UNLIMITED_MS) };
        Budget {
            nodes: nodes.unwrap_or(fallback).clamp(1, MAX_NODES),
            depth: depth.unwrap_or(MAX_DEPTH).clamp(1, MAX_DEPTH) as u32,
        }
    }

    /// Every move of a game gets the same nominal time. The time left matters only as a brake,
    /// on a machine so slow that the flag would otherwise fall.
    fn allowance(&mut self, left_ms: u64, increment_ms: u64) -> u64 {
        let first_ms = *self.first_clock_ms.get_or_insert(left_ms);
        (first_ms / 120).saturating_add(increment_ms).min(first_ms / 4).min(left_ms / 2)
    }
}

fn nodes_for(ms: u64) -> u64 {
    ms.saturating_mul(NODES_PER_MS * ms.min(SHORT_MS)) / SHORT_MS
}

/// Some referees report an overdrawn clock as a negative number, which counts as zero.
fn number_after(words: &[&str], name: &str) -> Option<u64> {
    let value = words.iter().skip_while(|&&word| word != name).nth(1)?;
    value.parse::<i64>().ok().map(|number| number.max(0).unsigned_abs())
}
