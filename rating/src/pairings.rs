//! The games that the board as a whole needs most.

use std::f64::consts::PI;

use nalgebra::DMatrix;

use crate::{
    fit::{mean_pin, pins, start, terms},
    logistic::{ELO, logistic},
    model::{Model, Vector},
    results::Results,
};

/// The spread in Elo of the vague prior that gives newcomers and sweepers a place to start from.
/// It steers the choice of games and never enters a rating.
const PRIOR_SPREAD: f64 = 1000.0;

/// The next `count` pairings among `candidates`, each for a pair of games, most useful first.
/// Only those that `may_meet` allows are chosen.
///
/// Each pairing is the one that removes the largest share of the candidates' variances, given those
/// before it. Absolute amounts would give all the games to a player that always loses, since its
/// variance never shrinks. The list is empty with fewer than two candidates.
/// It panics if a candidate is not in the field.
pub fn informative_pairings_where(
    results: &Results,
    anchors: &[(usize, f64)],
    candidates: &[usize],
    count: usize,
    may_meet: impl Fn(usize, usize) -> bool,
) -> Vec<(usize, usize)> {
    let pins = pins(results.players(), anchors);
    assert!(
        candidates.iter().all(|&player| player < pins.len()),
        "a candidate is not in the field"
    );
    let free = pins.iter().map(Option::is_none).chain([false]).collect();
    let model = Model { terms: terms(results, false), free, prior: (ELO / PRIOR_SPREAD).powi(2) };
    let best = model.maximise(start(&pins, mean_pin(&pins)));
    let covariance = model.covariance(&best).select_rows(candidates).select_columns(candidates);
    let mut belief = Belief { candidates, x: best.x.select_rows(candidates), covariance };
    std::iter::from_fn(|| belief.take_best(&may_meet)).take(count).collect()
}

/// The belief about the candidates, indexed by their place in the list.
struct Belief<'a> {
    candidates: &'a [usize],
    x: Vector,
    covariance: DMatrix<f64>,
}

impl Belief<'_> {
    /// Picks a pairing, and shrinks the covariance as if it had been played.
    fn take_best(&mut self, may_meet: impl Fn(usize, usize) -> bool) -> Option<(usize, usize)> {
        let mut relative = self.covariance.clone();
        for (index, mut row) in relative.row_iter_mut().enumerate() {
            row /= self.covariance[(index, index)].max(f64::MIN_POSITIVE);
        }
        let shares = &self.covariance * relative;
        let all = (0..self.candidates.len()).flat_map(|b| (0..b).map(move |a| (a, b)));
        let distinct = all.filter(|&(a, b)| {
            let (a, b) = (self.candidates[a], self.candidates[b]);
            a != b && may_meet(a, b)
        });
        let worth = distinct.map(|(a, b)| (a, b, self.gain(a, b) * difference(&shares, a, b)));
        let (a, b, _) = worth.max_by(|one, other| one.2.total_cmp(&other.2))?;
        let link = self.covariance.column(a) - self.covariance.column(b);
        self.covariance.ger(-self.gain(a, b), &link, &link, 1.0);
        Some((self.candidates[a], self.candidates[b]))
    }

    /// The factor of the rank-one update that two games between `a` and `b` make.
    fn gain(&self, a: usize, b: usize) -> f64 {
        let variance = difference(&self.covariance, a, b);
        let lead = (self.x[a] - self.x[b]).abs();
        let two_games = |slope: f64| 2.0 * slope * logistic(-slope * lead) * logistic(slope * lead);
        // Averaged over a normal belief, a logistic curve is close to a flatter logistic curve.
        // That may lower the hopes for a close pairing, but not raise those for a sweep: a normal
        // belief would expect upsets that the games have already ruled out.
        let flatter = (1.0 + PI * variance / 8.0).sqrt().recip();
        let information = two_games(flatter).min(two_games(1.0));
        information / (1.0 + information * variance)
    }
}

fn difference(matrix: &DMatrix<f64>, a: usize, b: usize) -> f64 {
    (matrix[(a, a)] + matrix[(b, b)] - 2.0 * matrix[(a, b)]).max(0.0)
}
