//! The logistic curve and the 95% level. Inside the crate, ratings are natural log-odds.

use std::f64::consts::{LN_10, SQRT_2};

use statrs::function::erf::erfc;

/// Elo points in one unit of log-odds.
pub const ELO: f64 = 400.0 / LN_10;
/// Standard errors on each side of a 95% interval.
pub const Z95: f64 = 1.959_963_984_540_054;
/// The deviance at which a sweep has a probability of 5%: -2 ln 0.05.
pub const SWEEP_CUTOFF: f64 = 5.991_464_547_107_982;

/// The share of the points that a player expects when `elo` points stronger than its opponent.
///
/// ```
/// assert!((chessbench_rating::expected_score(400.0) - 10.0 / 11.0).abs() < 1e-12);
/// ```
pub fn expected_score(elo: f64) -> f64 {
    logistic(elo / ELO)
}

pub fn logistic(lead: f64) -> f64 {
    1.0 / (1.0 + (-lead).exp())
}

pub fn logit(score: f64) -> f64 {
    (score / (1.0 - score)).ln()
}

/// How far a hypothesis lies from the best fit.
#[derive(Clone, Copy, Debug)]
pub struct Evidence {
    /// Twice the log-likelihood lost, in units of the games' real variance.
    pub deviance: f64,
    /// The deviance at which this hypothesis leaves the 95% interval.
    pub cutoff: f64,
}

impl Evidence {
    /// Evidence from a likelihood that is a parabola.
    pub fn normal(deviance: f64) -> Evidence {
        Evidence { deviance, cutoff: Z95 * Z95 }
    }

    /// Evidence from a likelihood that has lost `drop` over `distance` and now falls at `slope`.
    ///
    /// The usual cutoff of 3.84 suits a parabola. A sweep makes a plateau and a cliff instead,
    /// where 3.84 would exclude ratings that produce that sweep one time in seven. So the cutoff
    /// moves to the sweep's exact one as the shape does, which tracks the mid-p binomial bounds.
    pub fn shaped(drop: f64, slope: f64, distance: f64, dispersion: f64) -> Evidence {
        let parabola = slope.abs() * distance / 2.0;
        let roundness = if parabola > 0.0 { (drop / parabola).clamp(0.0, 1.0) } else { 0.0 };
        Evidence {
            deviance: 2.0 * drop.max(0.0) / dispersion,
            cutoff: SWEEP_CUTOFF + roundness * roundness * (Z95 * Z95 - SWEEP_CUTOFF),
        }
    }

    /// Whether the hypothesis lies outside the 95% interval.
    pub fn rejects(self) -> bool {
        self.deviance > self.cutoff
    }

    /// The confidence that a lead is real, given this evidence against there being none. It
    /// passes 97.5% just where the 95% interval stops holding zero.
    pub fn confidence(self, leads: bool) -> f64 {
        let z = Z95 * (self.deviance / self.cutoff).sqrt();
        erfc(if leads { -z } else { z } / SQRT_2) / 2.0
    }
}
