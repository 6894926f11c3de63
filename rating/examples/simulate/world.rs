//! Players of known strength, and the games between them.

use chessbench_rating::{Rating, Results, expected_score};
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use statrs::distribution::{ContinuousCDF, Normal};

/// How games go. Whatever the style, a pair's expected score lies on the logistic curve.
#[derive(Clone, Copy)]
pub struct Style {
    /// The share of draws between equals.
    pub draws: f64,
    /// Between equals, what the opening adds to White's expected score.
    pub bias: f64,
    /// Whether the rater is told that the games came in pairs.
    pub paired: bool,
}

pub const DECISIVE: Style = Style { draws: 0.0, bias: 0.0, paired: true };
pub const DRAWISH: Style = Style { draws: 0.6, bias: 0.0, paired: true };
pub const BIASED: Style = Style { draws: 0.6, bias: 0.2, paired: true };

#[derive(Clone)]
pub struct World {
    pub truth: Vec<f64>,
    pub results: Results,
    style: Style,
    rng: ChaCha8Rng,
}

impl World {
    pub fn new(truth: &[f64], style: Style, seed: u64) -> World {
        let (results, rng) = (Results::new(truth.len()), ChaCha8Rng::seed_from_u64(seed));
        World { truth: truth.to_vec(), results, style, rng }
    }

    pub fn join(&mut self, elo: f64) -> usize {
        self.truth.push(elo);
        self.results.add_player()
    }

    pub fn uniform(&mut self, low: f64, high: f64) -> f64 {
        self.rng.random_range(low..high)
    }

    pub fn normal(&mut self) -> f64 {
        Normal::standard().inverse_cdf(self.uniform(f64::EPSILON, 1.0))
    }

    /// The half points of `a` as White and as Black, from one opening.
    pub fn pair(&mut self, a: usize, b: usize) -> (u8, u8) {
        let score = expected_score(self.truth[a] - self.truth[b]);
        let edge = 2.0 * self.style.bias * score.min(1.0 - score);
        (self.game(score + edge), self.game(score - edge))
    }

    pub fn play(&mut self, a: usize, b: usize, pairs: usize) {
        for _ in 0..pairs {
            let (as_white, as_black) = self.pair(a, b);
            if self.style.paired {
                self.results.add_pair(a, b, as_white, as_black, 1);
            } else {
                self.results.add_game(a, b, as_white, 1);
                self.results.add_game(b, a, 2 - as_black, 1);
            }
        }
    }

    pub fn round_robin(&mut self, pairs: usize) {
        for b in 0..self.truth.len() {
            (0..b).for_each(|a| self.play(a, b, pairs));
        }
    }

    fn game(&mut self, score: f64) -> u8 {
        let underdog = score.min(1.0 - score);
        let draw = self.style.draws.min(2.0 * underdog).min(4.0 * self.style.draws * underdog);
        let roll = self.uniform(0.0, 1.0);
        u8::from(roll < score - draw / 2.0) + u8::from(roll < score + draw / 2.0)
    }
}

/// Whether the interval holds `truth`. A missing end holds everything on its side.
pub fn covers(rating: Rating, truth: f64) -> bool {
    rating.low.is_none_or(|low| low <= truth) && rating.high.is_none_or(|high| truth <= high)
}

pub fn half_width(rating: Rating) -> Option<f64> {
    Some((rating.high? - rating.low?) / 2.0)
}

/// The values that one figure took over the trials.
#[derive(Default)]
pub struct Sample(Vec<f64>);

impl Sample {
    pub fn add(&mut self, value: impl Into<f64>) {
        self.0.push(value.into());
    }

    pub fn add_known(&mut self, value: Option<f64>) {
        self.0.extend(value);
    }

    pub fn mean(&self) -> f64 {
        self.0.iter().sum::<f64>() / self.0.len() as f64
    }

    pub fn percent(&self) -> f64 {
        100.0 * self.mean()
    }

    pub fn max(&self) -> f64 {
        self.0.iter().copied().fold(f64::NEG_INFINITY, f64::max)
    }

    pub fn standard_error(&self) -> f64 {
        let (mean, count) = (self.mean(), self.0.len() as f64);
        (self.0.iter().map(|v| (v - mean).powi(2)).sum::<f64>() / (count - 1.0) / count).sqrt()
    }
}
