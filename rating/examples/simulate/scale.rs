//! Whether the scale's intervals hold on machines of any speed, for engines that gain unequally from time.

use chessbench_rating::{Effort, Pairing, Results, SPEED_ERROR, UNEQUAL_GAIN, fit};

use crate::world::{DECISIVE, Sample, World, covers, half_width};

/// The milliseconds that the four standard controls give a move.
pub const CONTROLS: [f64; 4] = [50.0, 200.0, 500.0, 1500.0];
const LOWER: f64 = 1300.0;
const SPAN: f64 = 2326.0;
/// The distance between two rungs.
const STEP: f64 = 200.0;
/// About what a doubling of effort gives an engine in the middle of the scale.
const USUAL_GAIN: f64 = 115.0;

#[derive(Default)]
pub struct Placements {
    pub covered: Sample,
    /// Of the interval that the games alone would give.
    pub covered_by_games_alone: Sample,
    pub half_width: Sample,
    pub miss: Sample,
}

/// Places engines from 1000 to 3400 by `pairs` pairs of games at `controls`, each on a machine of its
/// own, from half to four times the standard speed. The rungs' positions are taken as exact.
pub fn placements(controls: &[f64], pairs: usize, trials: u64) -> Placements {
    let standard = Effort(CONTROLS.map(f64::log2).iter().sum::<f64>() / 4.0);
    let mut outcome = Placements::default();
    for seed in 0..trials {
        let mut world = World::new(&[0.0, 0.0], DECISIVE, seed);
        let (truth, speed) = (world.uniform(1000.0, 3400.0), world.uniform(-1.0, 2.0).exp2());
        let extra_gain = UNEQUAL_GAIN * world.normal();
        let measured_speed = speed * (SPEED_ERROR / USUAL_GAIN * world.normal()).exp2();
        let (mut results, mut efforts) = (Results::new(2), Sample::default());
        for &ms in controls.iter().cycle().take(pairs) {
            let (real, measured) = (Effort::new(ms, speed), Effort::new(ms, measured_speed));
            let position = position_of(truth + extra_gain * (real.0 - standard.0), real);
            let rung = (position / STEP).round() * STEP;
            world.truth = vec![rung, position];
            let (as_white, as_black) = world.pair(0, 1);
            let handicap = (SPAN * measured.between_anchors(rung)).round() as i32;
            results.add_pair_of(Pairing { first: 0, second: 1, handicap }, as_white, as_black, 1);
            efforts.add(measured.0);
        }
        let by_games = fit(&results, &[(0, LOWER)]).rating(1);
        let rating = by_games.with_error(Effort(efforts.mean()).scale_error(standard));
        outcome.covered.add(covers(rating, truth));
        outcome.covered_by_games_alone.add(covers(by_games, truth));
        outcome.half_width.add_known(half_width(rating));
        outcome.miss.add_known(rating.elo.map(|elo| (elo - truth).abs()));
    }
    outcome
}

/// The position on the ladder that counts as `elo` at this effort.
fn position_of(elo: f64, effort: Effort) -> f64 {
    let (at_zero, at_one) = (effort.between_anchors(0.0), effort.between_anchors(1.0));
    ((elo - LOWER) / SPAN - at_zero) / (at_one - at_zero)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn intervals_hold_at_any_speed_and_control_only_with_the_error_of_the_scale() {
        for controls in [&CONTROLS[..], &CONTROLS[..1]] {
            let run = placements(controls, 92, 1000);
            assert!((93.0..=97.0).contains(&run.covered.percent()), "{}", run.covered.percent());
            assert!(run.covered_by_games_alone.percent() < 90.0);
        }
    }
}
