//! The statistics of a match played in pairs of games.

use crate::{
    fit::{Rating, Unrated},
    logistic::{ELO, Evidence, SWEEP_CUTOFF, logit},
};

/// The number of pairs in which the first player scored 0, ½, 1, 1½ and 2 points.
///
/// ```
/// use chessbench_rating::Pentanomial;
///
/// let pairs = Pentanomial([5, 20, 40, 30, 5]);
/// let difference = pairs.difference();
/// assert!((difference.elo.unwrap() - 17.4).abs() < 0.1);
/// assert!(difference.low.unwrap() < 0.0 && pairs.likelihood_of_superiority() < 0.975);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Pentanomial(pub [u64; 5]);

impl Pentanomial {
    /// Counts one pair, from the first player's half points in each of its games.
    ///
    /// # Panics
    ///
    /// If either exceeds 2.
    pub fn add_pair(&mut self, half_points_as_white: u8, half_points_as_black: u8) {
        assert!(half_points_as_white.max(half_points_as_black) <= 2, "a win is 2 half points");
        self.0[usize::from(half_points_as_white + half_points_as_black)] += 1;
    }

    pub fn pairs(&self) -> u64 {
        self.0.iter().fold(0, |sum, &count| sum.saturating_add(count))
    }

    /// The first player's share of the points, if there are any.
    pub fn score(&self) -> Option<f64> {
        let points: f64 = self.cells().map(|(score, count)| score * count).sum();
        let pairs: f64 = self.cells().map(|(_, count)| count).sum();
        (pairs > 0.0).then(|| points / pairs)
    }

    /// The first player's lead in Elo with its 95% interval: a bound only, after a sweep.
    pub fn difference(&self) -> Rating {
        let Some(score) = self.score() else {
            return Rating { unrated: Some(Unrated::NoGames), ..Rating::default() };
        };
        let elo = |score: f64| Some(ELO * logit(score)).filter(|elo| elo.is_finite());
        let end = |limit: f64| {
            let inside = |candidate| !self.against(candidate, score).rejects();
            (score != limit).then(|| bisect(score, limit, inside)).and_then(elo)
        };
        Rating { elo: elo(score), low: end(0.0), high: end(1.0), ..Rating::default() }
    }

    /// The probability that the first player is the stronger.
    pub fn likelihood_of_superiority(&self) -> f64 {
        match self.score() {
            Some(score) if score != 0.5 => self.against(0.5, score).confidence(score > 0.5),
            _ => 0.5,
        }
    }

    /// The log-likelihood lost by holding the expected score at `score`, and its slope in `score`.
    ///
    /// The five probabilities are otherwise free, so outcomes that never occurred may take a
    /// share. That gives identical results an interval, and lets a one-sided test end. The maximum
    /// is found through its Lagrange dual, which is concave in one bounded variable.
    pub(crate) fn loss(&self, score: f64) -> (f64, f64) {
        let misses = || self.cells().map(|(outcome, count)| (outcome - score, count));
        let rising = |tilt: f64| misses().map(|(d, n)| n * d / (1.0 + tilt * d)).sum::<f64>() > 0.0;
        let tilt = bisect(-1.0 / (1.0 - score), 1.0 / score, rising);
        let loss = misses().map(|(miss, count)| count * (tilt * miss).ln_1p()).sum();
        (loss, tilt * self.pairs() as f64)
    }

    fn against(&self, candidate: f64, observed: f64) -> Evidence {
        if candidate <= 0.0 || candidate >= 1.0 {
            return Evidence::normal(f64::INFINITY);
        }
        let (drop, slope) = self.loss(candidate);
        if self.cells().count() == 1 {
            return Evidence { deviance: 2.0 * drop, cutoff: SWEEP_CUTOFF };
        }
        let distance = (logit(candidate) - logit(observed)).abs();
        Evidence::shaped(drop, slope * candidate * (1.0 - candidate), distance, 1.0)
    }

    /// The score and the count of each outcome that occurred.
    fn cells(&self) -> impl Iterator<Item = (f64, f64)> {
        let all = self.0.into_iter().enumerate();
        all.filter(|&(_, count)| count > 0).map(|(index, count)| (index as f64 / 4.0, count as f64))
    }
}

/// The point between `from` and `to` at which `holds` stops being true.
fn bisect(mut from: f64, mut to: f64, holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..80 {
        let middle = (from + to) / 2.0;
        if middle == from || middle == to {
            break;
        }
        *(if holds(middle) { &mut from } else { &mut to }) = middle;
    }
    (from + to) / 2.0
}
