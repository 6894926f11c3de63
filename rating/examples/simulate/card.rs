//! Whether the interval of a model's card holds the model's true mean.

use chessbench_rating::RunAverage;

use crate::world::{DECISIVE, Sample, World};

/// The standard errors of one engine's own games, and of the ladder that all are placed on.
const OWN_ERROR: f64 = 25.0;
const SHARED_ERROR: f64 = 30.0;

/// Whether each interval covered, and its half width, for models from 1200 to 3000 whose engines have
/// this `scatter`, and whose runs leave no engine with the chance `failure`.
pub fn cards(runs: usize, scatter: f64, failure: f64, trials: u64) -> (Sample, Sample) {
    let (mut covered, mut half_widths) = (Sample::default(), Sample::default());
    for seed in 0..trials {
        let mut world = World::new(&[], DECISIVE, seed << 12 | runs as u64);
        let (strength, shared) = (world.uniform(1200.0, 3000.0), SHARED_ERROR * world.normal());
        let mut ratings = Vec::new();
        for _ in 0..runs {
            if world.uniform(0.0, 1.0) >= failure {
                ratings.push(strength + scatter.hypot(OWN_ERROR) * world.normal() + shared);
            }
        }
        let error = OWN_ERROR.hypot(SHARED_ERROR);
        let card = RunAverage::of(&ratings, runs - ratings.len(), error, 3626.0);
        let RunAverage { low, high, .. } = card.expect("there are runs");
        covered.add((low..=high).contains(&((1.0 - failure) * strength)));
        half_widths.add((high - low) / 2.0);
    }
    (covered, half_widths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_interval_holds_the_mean_of_a_model_that_often_fails() {
        for runs in [10, 20] {
            let covered = cards(runs, 300.0, 0.2, 600).0.percent();
            assert!((93.0..=97.0).contains(&covered), "{runs} runs: {covered}");
        }
    }
}
