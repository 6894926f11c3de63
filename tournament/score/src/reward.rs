//! The reward's steps. Every engine on a step gets more than any on the steps below.

use brief::{MEGALODON, STOCKFISH};
use rating::Effort;

pub const NO_BUILD: f64 = 0.0;
pub const NO_HANDSHAKE: f64 = 0.05;
const FAILING_CHECK: f64 = 0.1;
const FORFEITING: f64 = 0.15;
const PLAYING: f64 = 0.25;

/// The ratings that get the least and the greatest reward of an engine that plays.
const WEAKEST: f64 = -500.0;
const STRONGEST: f64 = 4000.0;

/// The curve from centipawns lost a move to a position on the ladder. It is fitted to the engines in
/// `docs/score.md`.
const POSITION_WITHOUT_LOSS: f64 = 1240.0;
const POSITION_PER_STEP: f64 = 1900.0;
const SMALL_LOSS: f64 = 48.0;

/// For an engine that starts, but passes only this many parts of the admission check.
pub fn failing_check(passed: usize) -> f64 {
    FAILING_CHECK + 0.004 * passed.min(10) as f64
}

/// For an engine that forfeits after this share of its moves.
pub fn forfeiting(share: f64) -> f64 {
    FORFEITING + 0.05 * share.clamp(0.0, 1.0)
}

pub fn playing_at(elo: f64) -> f64 {
    PLAYING + (1.0 - PLAYING) * ((elo - WEAKEST) / (STRONGEST - WEAKEST)).clamp(0.0, 1.0)
}

/// For an engine that loses these centipawns a move to the judge. The scale allows for its effort, so
/// that a faster machine gives no higher reward.
pub fn losing(loss_per_move: f64, effort: Effort) -> f64 {
    let position = POSITION_WITHOUT_LOSS - POSITION_PER_STEP * (loss_per_move / SMALL_LOSS).asinh();
    playing_at(MEGALODON.elo + (STOCKFISH.elo - MEGALODON.elo) * effort.between_anchors(position))
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn the_steps_never_overlap(passed in 0..50usize, share in -1.0..2.0, loss in -500.0..2000.0, speed in 0.1..10.0) {
            let playing = losing(loss, Effort::new(50.0, speed));
            let steps = [NO_BUILD, NO_HANDSHAKE, failing_check(passed), forfeiting(share), playing];
            prop_assert!(steps.is_sorted_by(|lower, upper| lower < upper) && playing <= 1.0);
        }

        #[test]
        fn losing_less_or_on_a_slower_core_earns_more(loss in 0.0..100.0, less in 0.1..1.0, speed in 0.5..2.0) {
            let reward = |loss, speed| losing(loss, Effort::new(50.0, speed));
            prop_assert!(reward(loss - less, speed) > reward(loss, speed));
            prop_assert!(reward(loss, speed) > reward(loss, 2.0 * speed));
        }
    }
}
