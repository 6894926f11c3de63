//! Whether the scale's intervals hold on machines of any speed, for engines that gain unequally from time.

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
/// four times the standard speed. Each is weaker by `weakness` Elo at the slowest control. The rungs'
/// positions are taken as exact.
pub fn placements(design: Design, weakness: f64, pairs: usize, trials: u64) -> Placements {
    let standard = Effort(CONTROLS.map(f64::log2).iter().sum::<f64>() / 4.0);
    let mut outcome = Placements::default();
    for seed in 0..trials {
        let mut world = World::new(&[0.0, 0.0], DECISIVE, seed);
        let (strength, speed) = (world.uniform(1000.0, 3400.0), world.uniform(-1.0, 2.0).exp2());
        let extra_gain = UNEQUAL_GAIN * world.normal();
        let measured_speed = speed * (SPEED_ERROR / USUAL_GAIN * world.normal()).exp2();
        let strengths = [strength, strength, strength, strength - weakness];
        let (truth, rounds) = (even_rating(strengths), rounds(design, pairs));
        let weights =
            if design == Design::Weighted { control_weights(&rounds) } else { vec![1.0; 4] };
        let (mut results, mut effort, mut total, mut ms) = (Results::new(2), 0.0, 0.0, 0.0);
        for (at, control) in CONTROLS.into_iter().enumerate() {
            let (real, measured) =
                (Effort::new(control, speed), Effort::new(control, measured_speed));
            let rung = (position_of(truth, real) / STEP).round() * STEP;
            world.truth =
                vec![rung, position_of(strengths[at] + extra_gain * (real.0 - standard.0), real)];
            let handicap = (SPAN * measured.between_anchors(rung)).round() as i32;
            for _ in 0..rounds[at] {
                let (as_white, as_black) = world.pair(0, 1);
                results.add_pair_of(
                    Pairing::new(0, 1).with_handicap(handicap).with_weight(weights[at]),
                    as_white,
                    as_black,
                    1,
                );
                (effort, total, ms) =
                    (effort + weights[at] * measured.0, total + weights[at], ms + control);
            }
        }
        let by_games = fit(&results, &[(0, LOWER)]).rating(1);
        let rating = by_games.with_error(Effort(effort / total).scale_error(standard));
        outcome.covered.add(covers(rating, truth));
        outcome.covered_by_games_alone.add(covers(by_games, truth));
        outcome.half_width.add_known(half_width(rating));
        outcome.cost.add_known(half_width(by_games).map(|width| ms * width * width));
    }
    outcome
}

/// The pairs of games at each control.
fn rounds(design: Design, pairs: usize) -> [u64; 4] {
    let mut rounds = [0; 4];
    for round in 0..pairs {
        let control = match design {
            Design::EvenRotation => round % 4,
            Design::Weighted | Design::Pooled => next_control(&CONTROLS, &rounds),
            Design::FastestAlone => 0,
        };
        rounds[control] += 1;
    }
    rounds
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
