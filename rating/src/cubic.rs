//! The profile likelihood near its peak, as a cubic. That takes one pass over the games, where the exact
//! profile takes dozens, and so makes a large board quick.

use crate::{logistic::Evidence, spread::Local};

/// How far any lead may move, in log-odds, for the cubic to place a bound within half an Elo.
const REACH: f64 = 0.35;

/// The values of a contrast below its best one.
pub struct Cubic {
    curvature: f64,
    /// How fast the curvature grows with the contrast.
    skew: f64,
    dispersion: f64,
}

impl Cubic {
    /// There is none unless it holds as far as `distance`. `skew` is called only if it does.
    pub fn within(distance: f64, local: &Local, skew: impl FnOnce() -> f64) -> Option<Cubic> {
        let Local { dispersion, standard_error, .. } = *local;
        (distance * local.stretch() <= REACH).then(|| Cubic {
            curvature: dispersion / standard_error.powi(2),
            skew: skew(),
            dispersion,
        })
    }

    /// The evidence against the contrast being `distance` below its best value.
    pub fn against(&self, distance: f64) -> Evidence {
        let drop = distance.powi(2) * (self.curvature / 2.0 - self.skew * distance / 6.0);
        let slope = distance * (self.curvature - self.skew * distance / 2.0);
        Evidence::shaped(drop, slope, distance, self.dispersion)
    }

    /// How far below the best value the 95% interval ends, from a `guess` that is near.
    pub fn margin(&self, guess: f64) -> f64 {
        (0..4).fold(guess, |distance, _| {
            let Evidence { deviance, cutoff } = self.against(distance);
            distance * (cutoff / deviance).sqrt()
        })
    }
}
