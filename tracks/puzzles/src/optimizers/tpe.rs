//! The tree-structured Parzen estimator, over a pair of choices, as Optuna's multivariate one is.

use rand::{RngExt, distr::weighted::WeightedIndex, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;

use super::algorithm::first_best;

/// Until there are this many trials, a choice is uniform.
const STARTUP: usize = 10;
const DRAWS: usize = 24;
/// The most trials that count as good, and the most that have full weight in a mixture.
const FULL: usize = 25;

pub type Pair = [usize; 2];

/// One kernel for each trial, and a uniform one, with their weights.
struct Mixture {
    sizes: Pair,
    kernels: Vec<(Option<Pair>, f64)>,
}

impl Mixture {
    /// `trials` are in the order in which they were made. The oldest of many weigh less.
    fn new(trials: &[Pair], sizes: Pair) -> Mixture {
        let (count, old) = (trials.len(), trials.len().saturating_sub(FULL));
        let least = 1.0 / count as f64;
        let weight = |at: usize| {
            if at < old { least + (1.0 - least) * at as f64 / (old - 1).max(1) as f64 } else { 1.0 }
        };
        let kernels = trials.iter().enumerate().map(|(at, &pair)| (Some(pair), weight(at)));
        Mixture { sizes, kernels: kernels.chain([(None, 1.0)]).collect() }
    }

    /// The chance of `choice` for one of the two variables under one kernel.
    fn chance(&self, kernel: Option<Pair>, variable: usize, choice: usize) -> f64 {
        let floor = 1.0 / self.kernels.len() as f64;
        let peak = |is_it: bool| f64::from(u8::from(is_it));
        let is_observed = kernel.is_some_and(|pair| pair[variable] == choice);
        (floor + peak(is_observed)) / (floor * self.sizes[variable] as f64 + peak(kernel.is_some()))
    }

    fn density(&self, pair: Pair) -> f64 {
        let under = |&(kernel, weight): &(_, f64)| {
            weight * self.chance(kernel, 0, pair[0]) * self.chance(kernel, 1, pair[1])
        };
        self.kernels.iter().map(under).sum::<f64>()
            / self.kernels.iter().map(|it| it.1).sum::<f64>()
    }

    fn draw(&self, random: &mut ChaCha8Rng) -> Pair {
        let (kernel, _) =
            *self.kernels.choose_weighted(random, |it| it.1).expect("the weights are positive");
        [0, 1].map(|variable| {
            let chances = (0..self.sizes[variable]).map(|it| self.chance(kernel, variable, it));
            random.sample(WeightedIndex::new(chances).expect("the chances are positive"))
        })
    }
}

/// The next pair to try, given each trial so far with its score, and how many choices each variable has.
pub fn suggest(trials: &[(Pair, f64)], sizes: Pair, random: &mut ChaCha8Rng) -> Pair {
    if trials.len() < STARTUP {
        return sizes.map(|size| random.random_range(0..size));
    }
    let mut ranked = Vec::from_iter(0..trials.len());
    ranked.sort_by(|&a, &b| trials[b].1.total_cmp(&trials[a].1));
    let (good, rest) = ranked.split_at_mut(trials.len().div_ceil(10).min(FULL));
    let [good, rest] = [good, rest].map(|group| {
        group.sort_unstable();
        Mixture::new(&group.iter().map(|&at| trials[at].0).collect::<Vec<_>>(), sizes)
    });
    let draws: Vec<_> = (0..DRAWS).map(|_| good.draw(random)).collect();
    draws[first_best(draws.iter().map(|&pair| good.density(pair) / rest.density(pair)))]
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;

    use super::*;

    #[test]
    fn a_mixture_sums_to_one_and_the_search_beats_chance() {
        let (sizes, mut random) = ([9, 18], ChaCha8Rng::seed_from_u64(1));
        let worth = |pair: Pair| f64::from(u8::from(pair[0] == 4) + u8::from(pair[1] % 6 == 1));
        let mut late = 0.0;
        for _ in 0..20 {
            let mut trials = Vec::new();
            for _ in 0..40 {
                let pair = suggest(&trials, sizes, &mut random);
                trials.push((pair, worth(pair)));
            }
            late += trials[20..].iter().map(|trial| trial.1).sum::<f64>() / 400.0;
            let mixture =
                Mixture::new(&trials.iter().map(|trial| trial.0).collect::<Vec<_>>(), sizes);
            let total: f64 = (0..9 * 18).map(|at| mixture.density([at / 18, at % 18])).sum();
            assert!((total - 1.0).abs() < 1e-9);
        }
        assert!(late > 2.0 * (1.0 / 9.0 + 1.0 / 6.0), "{late}");
    }
}
