//! The sequential probability ratio test, which ends a match as soon as it has an answer.

use crate::{logistic::expected_score, pentanomial::Pentanomial};

/// Further from zero, an expected score is too close to 0 or 1 to compute with.
const MAX_HYPOTHESIS: f64 = 4000.0;

/// A test of whether the first player leads by `elo0` or by `elo1`, in logistic Elo.
///
/// ```
/// use chessbench_rating::{Hypothesis, Pentanomial, Sprt};
///
/// let test = Sprt::new(0.0, 20.0, 0.05, 0.05)?;
/// assert_eq!(test.verdict(&Pentanomial([1, 4, 10, 5, 2])), None);
/// assert_eq!(test.verdict(&Pentanomial([10, 40, 100, 70, 30])), Some(Hypothesis::H1));
/// # Ok::<(), chessbench_rating::SprtError>(())
/// ```
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sprt {
    scores: [f64; 2],
    bounds: (f64, f64),
}

/// The hypothesis that a test accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hypothesis {
    /// The lead is `elo0` rather than `elo1`.
    H0,
    /// The lead is `elo1` rather than `elo0`.
    H1,
}

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum SprtError {
    #[error(
        "cannot test elo0 = {0} against elo1 = {1}: give an elo0 below elo1, both within \
         ±{MAX_HYPOTHESIS}, such as 0 and 10"
    )]
    Hypotheses(f64, f64),
    #[error(
        "cannot test with alpha = {0} and beta = {1}: give error rates above 0 that add up to \
         less than 1, such as 0.05 each"
    )]
    ErrorRates(f64, f64),
}

impl Sprt {
    /// A test that wrongly accepts H1 at the rate `alpha`, and H0 at the rate `beta`.
    pub fn new(elo0: f64, elo1: f64, alpha: f64, beta: f64) -> Result<Sprt, SprtError> {
        let scores = [elo0, elo1].map(expected_score);
        if !(-MAX_HYPOTHESIS <= elo0 && scores[0] < scores[1] && elo1 <= MAX_HYPOTHESIS) {
            return Err(SprtError::Hypotheses(elo0, elo1));
        }
        if !(alpha > 0.0 && beta > 0.0 && alpha + beta < 1.0) {
            return Err(SprtError::ErrorRates(alpha, beta));
        }
        let bounds = (beta.ln() - (1.0 - alpha).ln(), (1.0 - beta).ln() - alpha.ln());
        Ok(Sprt { scores, bounds })
    }

    /// The log-likelihood ratio of H1 to H0, each with the five outcomes at their likeliest.
    pub fn llr(&self, pairs: &Pentanomial) -> f64 {
        pairs.loss(self.scores[0]).0 - pairs.loss(self.scores[1]).0
    }

    /// The ratios at which H0 and H1 are accepted.
    pub fn bounds(&self) -> (f64, f64) {
        self.bounds
    }

    /// The accepted hypothesis, or `None` while more pairs are needed.
    pub fn verdict(&self, pairs: &Pentanomial) -> Option<Hypothesis> {
        match self.llr(pairs) {
            llr if llr <= self.bounds.0 => Some(Hypothesis::H0),
            llr if llr >= self.bounds.1 => Some(Hypothesis::H1),
            _ => None,
        }
    }
}
