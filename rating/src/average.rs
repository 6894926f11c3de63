//! One figure for a model, over runs that each gave an engine or none.

use statrs::distribution::{Beta, ContinuousCDF, StudentsT};

use crate::{logistic::Z95, samples::Summary};

/// The spread of a model's engines is expected to be about this many Elo. That belief weighs as much as
/// four runs, so that a few runs which happen to agree do not look exact.
const USUAL_SPREAD: f64 = 300.0;
const BELIEF_RUNS: f64 = 4.0;
/// The number of values at which the share of runs that give an engine is evaluated.
const GRID: usize = 64;

/// The mean result of a model's runs, where a run without an engine counts as 0 Elo.
///
/// Its 95% interval joins three doubts: how often a run gives an engine (a beta distribution), how strong
/// such engines are on average (Student's t), and an error that all their ratings share.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RunAverage {
    pub mean: f64,
    pub low: f64,
    pub high: f64,
    runs: usize,
    /// The variance of one run's result, and of the error that no number of runs removes.
    run_variance: f64,
    shared_variance: f64,
}

impl RunAverage {
    /// Of engines with these `ratings`, and of so many `failures`. A rating counts as at least 0, and
    /// all have a standard error of `shared_error` in common. With no engine to go by, one is taken to be
    /// worth at most `ceiling`. It is `None` if there is no run.
    pub fn of(
        ratings: &[f64],
        failures: usize,
        shared_error: f64,
        ceiling: f64,
    ) -> Option<RunAverage> {
        let ratings: Vec<_> = ratings.iter().map(|elo| elo.max(0.0)).collect();
        let (engines, runs) = (ratings.len() as f64, ratings.len() + failures);
        let success = Beta::new(engines + 1.0, failures as f64 + 1.0).ok().filter(|_| runs > 0)?;
        let Summary { mean: strength, spread, .. } = Summary::of(&ratings);
        let freedom = (engines - 1.0).max(0.0) + BELIEF_RUNS;
        let squares = spread.map_or(0.0, |spread| (engines - 1.0) * spread.powi(2));
        let variance = (squares + BELIEF_RUNS * USUAL_SPREAD.powi(2)) / freedom;

        let mean = strength.unwrap_or(0.0) * engines / runs as f64;
        let (low, high) = match strength {
            None => (0.0, success.inverse_cdf(0.975) * ceiling),
            Some(strength) => {
                let error = (variance / engines).sqrt().hypot(shared_error);
                let curve = StudentsT::new(strength, error, freedom).ok()?;
                let shares =
                    (0..GRID).map(|at| success.inverse_cdf((at as f64 + 0.5) / GRID as f64));
                let shares: Vec<_> = shares.collect();
                let below = |elo: f64| {
                    shares.iter().map(|share| curve.cdf(elo / share)).sum::<f64>() / GRID as f64
                };
                let most = ceiling.max(strength + Z95 * error);
                (quantile(below, 0.025, most), quantile(below, 0.975, most))
            }
        };
        let share = (engines + 1.0) / (runs as f64 + 2.0);
        let run_variance =
            share * variance + share * (1.0 - share) * strength.unwrap_or(ceiling / 2.0).powi(2);
        let (low, high, shared_variance) =
            (low.min(mean), high.max(mean), (share * shared_error).powi(2));
        Some(RunAverage { mean, low, high, runs, run_variance, shared_variance })
    }

    /// About how many more runs would bring the interval to ± `precision`, if they went as these did.
    /// It is `None` if the error that the ratings share is wider than that already.
    pub fn more_runs_for(&self, precision: f64) -> Option<usize> {
        if (self.high - self.low) / 2.0 <= precision {
            return Some(0);
        }
        let room =
            Some((precision / Z95).powi(2) - self.shared_variance).filter(|&room| room > 0.0)?;
        Some(((self.run_variance / room).ceil() as usize).saturating_sub(self.runs).max(1))
    }
}

/// The value from 0 to `most` at which the distribution function `below` reaches `chance`.
fn quantile(below: impl Fn(f64) -> f64, chance: f64, most: f64) -> f64 {
    let (mut low, mut high) = (0.0, most);
    while high - low > 0.25 {
        let middle = (low + high) / 2.0;
        *(if below(middle) < chance { &mut low } else { &mut high }) = middle;
    }
    low
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn a_run_without_an_engine_counts_as_zero() {
        let average = RunAverage::of(&[2000.0, 2400.0, -300.0], 1, 20.0, 3626.0).unwrap();
        assert_eq!(average.mean, 1100.0);
        assert_eq!(RunAverage::of(&[], 0, 20.0, 3626.0), None);
        let hopeless = RunAverage::of(&[], 10, 0.0, 3626.0).unwrap();
        assert!(hopeless.low == 0.0 && (1000.0..1100.0).contains(&hopeless.high), "{hopeless:?}");
    }

    #[test]
    fn the_runs_that_are_asked_for_reach_the_precision() {
        let average = |times: usize| {
            let ratings = [1700.0, 1900.0, 2100.0, 2300.0].repeat(times);
            RunAverage::of(&ratings, times, 30.0, 3626.0).unwrap()
        };
        let then = average((10 + average(2).more_runs_for(150.0).unwrap()).div_ceil(5));
        assert!((125.0..=155.0).contains(&((then.high - then.low) / 2.0)), "{then:?}");
        assert_eq!(average(2).more_runs_for(30.0), None);
        assert_eq!(average(2).more_runs_for(1000.0), Some(0));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 32, ..Default::default() })]

        #[test]
        fn the_interval_holds_the_mean_and_losing_an_engine_never_raises_it(
            ratings in vec(-500.0..4000.0f64, 1..12),
            failures in 0..5usize,
        ) {
            let all = RunAverage::of(&ratings, failures, 30.0, 3626.0).unwrap();
            prop_assert!(0.0 <= all.low && all.low <= all.mean && all.mean <= all.high, "{all:?}");
            let fewer = RunAverage::of(&ratings[1..], failures + 1, 30.0, 3626.0).unwrap();
            prop_assert!(fewer.mean <= all.mean + 1e-9);
        }
    }
}
