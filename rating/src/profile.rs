//! The profile likelihood: the best fit that is left when one contrast is held at a given value.

use std::borrow::Cow;

use crate::{
    logistic::Evidence,
    model::{Model, Point, Vector},
    spread::Contrast,
};

const MAX_STEPS: usize = 200;
/// The search for a bound ends with a step this short, about a third of an Elo.
const RESOLUTION: f64 = 0.002;

/// Explores the values of a contrast below its best one.
pub struct Profile<'a> {
    model: Cow<'a, Model>,
    optimum: Optimum,
    contrast: Vector,
    /// The latest solution, and how it follows the contrast: the next search starts from these.
    x: Vector,
    direction: Vector,
}

/// The best fit. A profile measures how far the likelihood drops below this one.
#[derive(Clone, Copy)]
pub struct Optimum {
    pub likelihood: f64,
    /// The contrast's value there. Infinite after a sweep.
    pub value: f64,
    pub dispersion: f64,
}

impl<'a> Profile<'a> {
    /// Moving `x` by `direction` must raise the contrast by one, and leave held parameters alone.
    pub fn new(
        model: Cow<'a, Model>,
        optimum: Optimum,
        contrast: &Contrast,
        x: Vector,
        direction: Vector,
    ) -> Self {
        Profile { model, optimum, contrast: contrast.dense(x.len()), x, direction }
    }

    /// The evidence against the contrast being as low as `value`.
    pub fn against(&mut self, value: f64) -> Evidence {
        self.probe(value).0
    }

    /// The low end of the 95% interval, by Newton's method inside a bracket.
    pub fn lower_bound(&mut self, guess: f64) -> f64 {
        let (mut outside, mut inside) = (f64::NEG_INFINITY, self.optimum.value);
        let (mut value, mut stride) = (guess, 2.0);
        for _ in 0..MAX_STEPS {
            let (evidence, slope) = self.probe(value);
            *(if evidence.rejects() { &mut outside } else { &mut inside }) = value;
            // The root of the deviance is close to a straight line.
            let root = evidence.deviance.sqrt();
            let step = (root - evidence.cutoff.sqrt()) * root * self.optimum.dispersion / slope;
            let next = if evidence.deviance > 0.01 && step.abs() < stride {
                value + step
            } else {
                stride *= 2.0;
                value + if evidence.rejects() { stride } else { -stride } / 2.0
            };
            let next =
                if (outside..=inside).contains(&next) { next } else { (outside + inside) / 2.0 };
            if (next - value).abs() < RESOLUTION {
                return next;
            }
            value = next;
        }
        value
    }

    /// The evidence against `value`, and the slope of the log-likelihood there.
    fn probe(&mut self, value: f64) -> (Evidence, f64) {
        let shift = value - self.contrast.dot(&self.x);
        let mut point = self.model.at(&self.x + &self.direction * shift);
        let mut newton = self.newton_step(&point);
        for _ in 0..MAX_STEPS {
            if newton.gain < 1e-3 * self.optimum.dispersion {
                break;
            }
            point = self.model.advance(&point, &newton.step);
            newton = self.newton_step(&point);
        }
        let Optimum { likelihood, value: best, dispersion } = self.optimum;
        let drop = likelihood - point.likelihood - newton.gain;
        self.x = point.x;
        (Evidence::shaped(drop, newton.slope, best - value, dispersion), newton.slope.abs())
    }

    /// Newton's step among those that keep the contrast, by projected conjugate gradients. A board
    /// takes thousands of these, and each would cost the cube of the players by factorising.
    fn newton_step(&self, point: &Point) -> Newton {
        let scale = self.model.only_free(self.model.diagonal(point).map(f64::recip));
        let normal = self.contrast.component_mul(&scale);
        let mut slope = 0.0;
        // What the residual has along the contrast is the constraint's force: the profile's slope.
        let mut project = |residual: &mut Vector| {
            let force = normal.dot(residual) / normal.dot(&self.contrast);
            residual.axpy(-force, &self.contrast, 1.0);
            slope += force;
            residual.component_mul(&scale)
        };
        let mut residual = point.gradient.clone();
        let mut heading = project(&mut residual);
        let mut size = residual.dot(&heading);
        let enough = (size * 1e-6).max(1e-12);
        let (mut step, mut gain) = (Vector::zeros(residual.len()), 0.0);
        for _ in 0..2 * residual.len() {
            if size <= enough {
                break;
            }
            let bend = self.model.curvature_times(point, &heading);
            let length = size / heading.dot(&bend).max(size * 1e-15);
            step.axpy(length, &heading, 1.0);
            gain += length * size / 2.0;
            residual.axpy(-length, &bend, 1.0);
            let scaled = project(&mut residual);
            let previous = std::mem::replace(&mut size, residual.dot(&scaled));
            heading.axpy(1.0, &scaled, size / previous);
        }
        Newton { step, gain, slope }
    }
}

struct Newton {
    step: Vector,
    /// The log-likelihood that the step should gain.
    gain: f64,
    /// The profile's slope after it.
    slope: f64,
}
