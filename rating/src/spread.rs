//! How much the estimates would scatter if the games were played again.

use nalgebra::DMatrix;

use crate::{
    logistic::{Z95, logistic},
    model::Vector,
    results::Results,
};

/// The weight of the starting belief that games are independent and never drawn, in units of
/// information: that of eight even games. It keeps a few identical results from looking exact.
const SCEPTICISM: f64 = 2.0;

/// A weighted sum of parameters: a rating, or the distance between ratings.
#[derive(Clone, Debug)]
pub struct Contrast(pub Vec<(usize, f64)>);

impl Contrast {
    pub fn between(a: usize, b: usize) -> Contrast {
        Contrast(vec![(a, 1.0), (b, -1.0)])
    }

    pub fn reversed(&self) -> Contrast {
        Contrast(self.0.iter().map(|&(index, weight)| (index, -weight)).collect())
    }

    pub fn of(&self, x: &Vector) -> f64 {
        self.0.iter().map(|&(index, weight)| weight * x[index]).sum()
    }

    pub fn dense(&self, len: usize) -> Vector {
        let mut dense = Vector::zeros(len);
        self.0.iter().for_each(|&(index, weight)| dense[index] += weight);
        dense
    }

    fn times(&self, matrix: &DMatrix<f64>) -> Vector {
        let mut product = Vector::zeros(matrix.nrows());
        self.0.iter().for_each(|&(index, w)| product.axpy(w, &matrix.column(index), 1.0));
        product
    }

    fn variance(&self, covariance: &DMatrix<f64>) -> f64 {
        let row = |i: usize| self.0.iter().map(|&(j, w)| w * covariance[(j, i)]).sum::<f64>();
        self.0.iter().map(|&(i, w)| w * row(i)).sum::<f64>().max(0.0)
    }
}

#[derive(Clone, Debug)]
pub struct Spread {
    /// The covariance if games were independent and never drawn.
    covariance: DMatrix<f64>,
    /// The sandwich covariances from the two sums of `Tally::scatter`.
    observed: DMatrix<f64>,
    plain: DMatrix<f64>,
}

/// The uncertainty of one contrast, near the best fit.
pub struct Local {
    /// The real variance over the model's: below 1 for draws and for openings that favour a side.
    pub dispersion: f64,
    pub standard_error: f64,
    /// How all parameters follow when the contrast is pushed up by one.
    pub direction: Vector,
}

impl Local {
    /// Whether the likelihood is as good as a parabola over the whole interval. Curvature changes
    /// by at most the factor e^d when leads move by d, so the ends are then right to half an Elo.
    pub fn is_normal(&self) -> bool {
        Z95 * self.standard_error * self.stretch() <= 0.125
    }

    /// The most that any lead moves when the contrast moves by one.
    pub fn stretch(&self) -> f64 {
        self.direction.max().max(0.0) - self.direction.min().min(0.0)
    }
}

impl Spread {
    /// `counts` says whether the games of two players took part in the fit `x`.
    pub fn new(
        results: &Results,
        x: &Vector,
        covariance: DMatrix<f64>,
        counts: impl Fn(usize, usize) -> bool,
    ) -> Spread {
        let white = x[x.len() - 1];
        let mut observed = DMatrix::zeros(x.len(), x.len());
        let mut plain = observed.clone();
        for (pairing, tally) in results.tallies().filter(|(it, _)| counts(it.first, it.second)) {
            let (a, b) = (pairing.first, pairing.second);
            let lead = x[a] - x[b] + pairing.head_start();
            let sums = tally.scatter([white, -white].map(|edge| logistic(lead + edge)));
            let weight = pairing.weight();
            for (matrix, sum) in
                [(&mut observed, weight * weight * sums.0), (&mut plain, weight * sums.1)]
            {
                matrix[(a, a)] += sum;
                matrix[(b, b)] += sum;
                matrix[(a, b)] -= sum;
                matrix[(b, a)] -= sum;
            }
        }
        let sandwich = |filling: DMatrix<f64>| &covariance * filling * &covariance;
        Spread { observed: sandwich(observed), plain: sandwich(plain), covariance }
    }

    pub fn local(&self, contrast: &Contrast) -> Local {
        let (variance, dispersion) = self.variance_and_dispersion(contrast);
        let direction = contrast.times(&self.covariance) / variance;
        Local { dispersion, standard_error: (dispersion * variance).sqrt(), direction }
    }

    pub fn standard_error(&self, contrast: &Contrast) -> f64 {
        let (variance, dispersion) = self.variance_and_dispersion(contrast);
        (dispersion * variance).sqrt()
    }

    fn variance_and_dispersion(&self, contrast: &Contrast) -> (f64, f64) {
        let variance = contrast.variance(&self.covariance).max(f64::EPSILON.powi(2));
        let doubt = SCEPTICISM * variance * variance;
        // A ratio of two sandwiches, where the usual estimate divides by the model's variance:
        // sweeps leave no residuals, and would pass for precision. Two games that always agree
        // are the worst case, and count as one.
        let ratio =
            (contrast.variance(&self.observed) + doubt) / (contrast.variance(&self.plain) + doubt);
        (variance, ratio.min(2.0))
    }
}
