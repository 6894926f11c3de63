//! The likelihood, and Newton's method on it.
//!
//! The parameters are one rating a player and, last, White's advantage.

use nalgebra::{Cholesky, DMatrix, DVector, Dyn};

pub type Vector = DVector<f64>;

const MAX_STEPS: usize = 500;
/// No rating moves further in one step, about 3,500 Elo: a flat likelihood asks for much more.
const MAX_MOVE: f64 = 20.0;
/// Keeps the curvature invertible where it underflows. It shortens steps and moves no optimum.
const RIDGE: f64 = 1e-13;

/// Games that share one expected score.
#[derive(Clone, Copy, Debug)]
pub struct Term {
    pub a: usize,
    pub b: usize,
    /// 1 where `a` had White, -1 where `b` had, and 0 where colours are not told apart.
    pub colour: f64,
    /// What `a` has in these games beyond the difference of the ratings.
    pub head_start: f64,
    /// The points of `a`.
    pub won: f64,
    /// The points of `b`.
    pub lost: f64,
}

impl Term {
    /// By how much `a` is the favourite.
    pub fn lead(&self, x: &[f64]) -> f64 {
        self.head_start + self.lead_from(x)
    }

    /// The part of the lead that the parameters give.
    pub fn lead_from(&self, x: &[f64]) -> f64 {
        x[self.a] - x[self.b] + self.colour * x[x.len() - 1]
    }

    /// The log-likelihood of these games at `lead`.
    pub fn likelihood(&self, lead: f64) -> f64 {
        self.at(lead).0
    }

    /// The log-likelihood, its slope and its curvature. Working from the underdog's odds keeps
    /// full precision in lopsided pairings.
    fn at(&self, lead: f64) -> (f64, f64, f64) {
        let odds = (-lead.abs()).exp();
        let favourite = 1.0 / (1.0 + odds);
        let underdog = odds * favourite;
        let (due, upsets) = if lead > 0.0 { (self.won, self.lost) } else { (self.lost, self.won) };
        let surplus = due * underdog - upsets * favourite;
        (
            -(due + upsets) * odds.ln_1p() - upsets * lead.abs(),
            if lead > 0.0 { surplus } else { -surplus },
            (due + upsets) * favourite * underdog,
        )
    }

    /// The transpose of [`Term::lead_from`]: shares `amount` among the parameters that the lead has.
    pub fn spread(&self, amount: f64, onto: &mut [f64]) {
        onto[self.a] += amount;
        onto[self.b] -= amount;
        if self.colour != 0.0 {
            onto[onto.len() - 1] += self.colour * amount;
        }
    }
}

#[derive(Clone, Debug)]
pub struct Model {
    pub terms: Vec<Term>,
    /// The parameters that may move.
    pub free: Vec<bool>,
    /// The precision of a normal prior around zero. Only the choice of pairings uses one.
    pub prior: f64,
}

/// The log-likelihood and its derivatives at `x`.
#[derive(Clone, Debug)]
pub struct Point {
    pub x: Vector,
    pub likelihood: f64,
    pub gradient: Vector,
    /// The curvature of each term.
    pub weights: Vec<f64>,
}

impl Model {
    pub fn at(&self, x: Vector) -> Point {
        let mut likelihood = -self.prior * x.norm_squared() / 2.0;
        let mut gradient = -self.prior * &x;
        let mut weights = Vec::with_capacity(self.terms.len());
        for term in &self.terms {
            let (value, slope, curvature) = term.at(term.lead(x.as_slice()));
            likelihood += value;
            term.spread(slope, gradient.as_mut_slice());
            weights.push(curvature);
        }
        Point { gradient: self.only_free(gradient), x, likelihood, weights }
    }

    /// The maximum of the likelihood, which must be finite.
    pub fn maximise(&self, start: Vector) -> Point {
        let mut point = self.at(start);
        for _ in 0..MAX_STEPS {
            let step = self.factor(&point).solve(&point.gradient);
            // Convergence is quadratic, so the step that passes this test leaves only rounding.
            let last = step.amax() < 1e-7;
            point = self.advance(&point, &step);
            if last {
                break;
            }
        }
        point
    }

    /// Goes as far along a Newton step as gains likelihood.
    pub fn advance(&self, from: &Point, step: &Vector) -> Point {
        let longest = step.amax();
        let mut share = (MAX_MOVE / longest).min(1.0);
        loop {
            let next = self.at(&from.x + step * share);
            // A logistic curve bends so slowly that a step this short always gains, even where
            // the gain is too small to show in the sum.
            if share * longest <= 1.0 / 3.0 || next.likelihood > from.likelihood {
                return next;
            }
            share /= 2.0;
        }
    }

    /// The inverse of the curvature, with zeros for the parameters that are held.
    pub fn covariance(&self, point: &Point) -> DMatrix<f64> {
        let mut covariance = self.factor(point).inverse();
        for held in (0..self.free.len()).filter(|&index| !self.free[index]) {
            covariance[(held, held)] = 0.0;
        }
        covariance
    }

    /// The diagonal of the curvature.
    pub fn diagonal(&self, point: &Point) -> Vector {
        let last = self.free.len() - 1;
        let mut diagonal = Vector::repeat(self.free.len(), self.prior + RIDGE);
        for (term, &weight) in self.terms.iter().zip(&point.weights) {
            if term.a != term.b {
                diagonal[term.a] += weight;
                diagonal[term.b] += weight;
            }
            diagonal[last] += term.colour.abs() * weight;
        }
        diagonal
    }

    /// The curvature times `v`, without building the matrix.
    pub fn curvature_times(&self, point: &Point, v: &Vector) -> Vector {
        let mut product = v * (self.prior + RIDGE);
        for (term, weight) in self.terms.iter().zip(&point.weights) {
            term.spread(weight * term.lead_from(v.as_slice()), product.as_mut_slice());
        }
        self.only_free(product)
    }

    pub fn only_free(&self, mut v: Vector) -> Vector {
        v.iter_mut().zip(&self.free).filter(|(_, free)| !**free).for_each(|(v, _)| *v = 0.0);
        v
    }

    fn factor(&self, point: &Point) -> Cholesky<f64, Dyn> {
        let last = self.free.len() - 1;
        let mut matrix = DMatrix::from_diagonal(&(self.diagonal(point) * (1.0 + RIDGE)));
        for (term, &weight) in self.terms.iter().zip(&point.weights) {
            let tilt = term.colour * weight;
            for (i, j, value) in
                [(term.a, term.b, -weight), (term.a, last, tilt), (term.b, last, -tilt)]
            {
                if i != j && self.free[i] && self.free[j] {
                    matrix[(i, j)] += value;
                    matrix[(j, i)] += value;
                }
            }
        }
        // Should rounding still spoil the matrix, more ridge mends it.
        loop {
            match matrix.clone().cholesky() {
                Some(factor) => return factor,
                None => matrix.set_diagonal(&(matrix.diagonal() * (1.0 + 1e-9))),
            }
        }
    }
}
