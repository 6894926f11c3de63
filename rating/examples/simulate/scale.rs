//! Whether the scale's intervals hold on machines of any speed, for engines that gain unequally from time.

use std::f64::consts::LN_10;

use chessbench_rating::{
    Effort, Pairing, Results, SPEED_ERROR, UNEQUAL_GAIN, control_weights, expected_score, fit,
    next_control,
};

use crate::world::{DECISIVE, Sample, World, covers, half_width};

/// The milliseconds that the four standard controls give a move.
pub const CONTROLS: [f64; 4] = [50.0, 200.0, 500.0, 1500.0];
const LOWER: f64 = 1300.0;
const SPAN: f64 = 2326.0;
/// The distance between two rungs.
const STEP: f64 = 200.0;
/// About what a doubling of effort gives an engine in the middle of the scale.
const USUAL_GAIN: f64 = 115.0;

/// How a placement shares its games among the controls.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Design {
    EvenRotation,
    /// By cost, with each control then weighted as an equal. This is what `bench` does.
    Weighted,
    /// By cost, with no weights. It is cheaper, but a rating then leans to the fast controls.
    Pooled,
    FastestAlone,
}

impl Design {
    fn next_control(self, rounds: &[u64]) -> usize {
        match self {
            Design::EvenRotation => rounds.iter().sum::<u64>() as usize % CONTROLS.len(),
            Design::Weighted | Design::Pooled => next_control(&CONTROLS, rounds),
            Design::FastestAlone => 0,
        }
    }

    fn weights(self, rounds: &[u64]) -> Vec<f64> {
        if self == Design::Weighted { control_weights(rounds) } else { vec![1.0; rounds.len()] }
    }
}

struct Round {
    control: usize,
    /// What its rung counted as, above the lower anchor.
    handicap: f64,
    effort: Effort,
    /// The rung's half points as White and as Black.
    rung_scored: (u8, u8),
}

#[derive(Default)]
pub struct Placements {
    pub covered: Sample,
    /// Of the interval that the games alone would give.
    pub covered_by_games_alone: Sample,
    pub half_width: Sample,
    /// The cost of the same interval from the games alone, in arbitrary units.
    pub cost: Sample,
}

/// Places engines from 1000 to 3400 by `pairs` pairs of games, each on a machine of its own, from half to
/// four times the standard speed. Each is weaker by `weakness` Elo at the slowest control. Each pair is against the rung
/// nearest to the estimate so far, and the rungs' positions are taken as exact.
pub fn placements(design: Design, weakness: f64, pairs: usize, trials: u64) -> Placements {
    let standard = Effort(CONTROLS.map(f64::log2).iter().sum::<f64>() / 4.0);
    let mut outcome = Placements::default();
    for seed in 0..trials {
        let mut world = World::new(&[0.0, 0.0], DECISIVE, seed);
        let (strength, speed) = (world.uniform(1000.0, 3400.0), world.uniform(-1.0, 2.0).exp2());
        let extra_gain = UNEQUAL_GAIN * world.normal();
        let measured_speed = speed * (SPEED_ERROR / USUAL_GAIN * world.normal()).exp2();
        let strengths = [strength, strength, strength, strength - weakness];
        let truth = even_rating(strengths);
        // The first few games of a placement find the engine's strength roughly.
        let (mut estimate, mut rounds, mut played) =
            (truth + 150.0 * world.normal(), [0; 4], Vec::new());
        for round in 0..pairs {
            let at = design.next_control(&rounds);
            let (real, measured) =
                (Effort::new(CONTROLS[at], speed), Effort::new(CONTROLS[at], measured_speed));
            let rung = (position_of(estimate, measured) / STEP).round() * STEP;
            world.truth =
                vec![rung, position_of(strengths[at] + extra_gain * (real.0 - standard.0), real)];
            let handicap = SPAN * measured.between_anchors(rung);
            played.push(Round {
                control: at,
                handicap,
                effort: measured,
                rung_scored: world.pair(0, 1),
            });
            rounds[at] += 1;
            if round >= 4 && (round < 100 || round % 20 == 0) {
                estimate = improved(estimate, &played, &design.weights(&rounds));
            }
        }
        let (weights, mut results) = (design.weights(&rounds), Results::new(2));
        for &Round { control, handicap, rung_scored: (as_white, as_black), .. } in &played {
            let terms = Pairing::new(0, 1)
                .with_handicap(handicap.round() as i32)
                .with_weight(weights[control]);
            results.add_pair_of(terms, as_white, as_black, 1);
        }
        let sum = |of: &dyn Fn(&Round) -> f64| played.iter().map(of).sum::<f64>();
        let effort = sum(&|it| weights[it.control] * it.effort.0) / sum(&|it| weights[it.control]);
        let ms = sum(&|it| CONTROLS[it.control]);
        let by_games = fit(&results, &[(0, LOWER)]).rating(1);
        let rating = by_games.with_error(Effort(effort).scale_error(standard));
        outcome.covered.add(covers(rating, truth));
        outcome.covered_by_games_alone.add(covers(by_games, truth));
        outcome.half_width.add_known(half_width(rating));
        outcome.cost.add_known(half_width(by_games).map(|width| ms * width * width));
    }
    outcome
}

/// One step of Newton's method toward the rating that fits the rounds so far.
fn improved(estimate: f64, played: &[Round], weights: &[f64]) -> f64 {
    let (mut surplus, mut information) = (0.0, 1.0);
    for round in played {
        let (expected, weight) =
            (expected_score(estimate - LOWER - round.handicap), weights[round.control]);
        let points = 2.0 - f64::from(round.rung_scored.0 + round.rung_scored.1) / 2.0;
        surplus += weight * (points - 2.0 * expected);
        information += weight * 2.0 * expected * (1.0 - expected);
    }
    estimate + 400.0 / LN_10 * surplus / information
}

/// What endless games in an even rotation make of an engine with these strengths at the four controls.
fn even_rating(strengths: [f64; 4]) -> f64 {
    let surplus = |elo: f64| {
        let efforts = CONTROLS.map(|ms| Effort::new(ms, 1.0));
        let score =
            |(&own, effort)| expected_score(position_of(own, effort) - position_of(elo, effort));
        strengths.iter().zip(efforts).map(score).sum::<f64>() - 2.0
    };
    (0..50).fold(strengths[0], |elo, _| elo + 100.0 * surplus(elo))
}

/// The position on the ladder that counts as `elo` at this effort.
fn position_of(elo: f64, effort: Effort) -> f64 {
    let (at_zero, at_one) = (effort.between_anchors(0.0), effort.between_anchors(1.0));
    ((elo - LOWER) / SPAN - at_zero) / (at_one - at_zero)
}

#[cfg(test)]
mod tests {
    use super::{Design::*, *};

    #[test]
    fn intervals_hold_at_any_speed_and_control_only_with_the_error_of_the_scale() {
        for (design, pairs) in [(EvenRotation, 92), (Weighted, 133), (FastestAlone, 92)] {
            let run = placements(design, 0.0, pairs, 1000);
            assert!((93.0..=97.0).contains(&run.covered.percent()), "{}", run.covered.percent());
            assert!(run.covered_by_games_alone.percent() < 90.0);
        }
    }

    #[test]
    fn an_engine_that_is_much_weaker_at_one_control_pays_for_it_only_with_weights() {
        let covered = |design| placements(design, 600.0, 133, 1000).covered.percent();
        assert!((93.0..=97.0).contains(&covered(Weighted)), "{}", covered(Weighted));
        assert!(covered(Pooled) < 70.0);
    }
}
