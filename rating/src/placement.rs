//! Rating one newcomer in few games.

use crate::{
    fit::{Fit, Rating, fit, terms},
    logistic::{ELO, Z95, logistic},
    model::Term,
    results::Results,
};

/// An opponent serves as a yardstick once its own rating is known to within this many Elo.
const YARDSTICK_MARGIN: f64 = 150.0;
/// How far past the field, in Elo, a newcomer without a bound on that side is looked for.
const BEYOND_THE_FIELD: f64 = 800.0;
/// How far past the field, in Elo, a bound must lie for the search to be given up.
const OFF_THE_SCALE: f64 = 400.0;
/// The number of ratings at which the belief about the newcomer is evaluated.
const GRID: usize = 64;

/// A newcomer against the board as it stands: its well-rated opponents are taken as exact.
///
/// ```
/// use chessbench_rating::{Placement, Results, fit};
///
/// let board = [(0, 1300.0), (1, 1900.0), (2, 2500.0), (3, 3626.0)];
/// let mut results = Results::new(5);
/// results.add_pair(4, 1, 2, 2, 3);
/// results.add_pair(4, 3, 0, 0, 3);
/// let placement = Placement::new(&results, &fit(&results, &board), 4, |_| false);
/// assert!(placement.precision().unwrap() > 500.0);
/// assert_eq!(placement.next_opponent(&[0, 1, 2, 3], |_| 0.0, |_| 1.0), Some(2));
/// ```
#[derive(Clone, Debug)]
pub struct Placement {
    newcomer: usize,
    rating: Rating,
    /// The rating of each player that is a yardstick.
    yardsticks: Vec<Option<f64>>,
    /// The newcomer's games against yardsticks, with the newcomer as `a`.
    games: Vec<Term>,
}

impl Placement {
    /// Where `newcomer` stands, given `board`: the fit of `results`, its own games included. Those
    /// for whom `is_rung` holds are yardsticks however wide their intervals are.
    ///
    /// # Panics
    ///
    /// If `newcomer` is not in the field.
    pub fn new(
        results: &Results,
        board: &Fit,
        newcomer: usize,
        is_rung: impl Fn(usize) -> bool,
    ) -> Placement {
        let margin = |p| ELO * Z95 * board.spread.standard_error(&board.contrast(p));
        let serves = |p| p != newcomer && (is_rung(p) || margin(p) <= YARDSTICK_MARGIN);
        let yardstick = |p| board.elo(p).filter(|_| serves(p));
        let yardsticks: Vec<_> = (0..board.players()).map(yardstick).collect();
        let pins: Vec<_> = (0..board.players()).filter_map(|p| Some((p, yardsticks[p]?))).collect();
        let own = results.of_player(newcomer);
        let games = terms(&own, false).into_iter().map(|term| match term {
            Term { a, .. } if a == newcomer => term,
            Term { a, b, colour, head_start, won, lost } => {
                Term { a: b, b: a, colour, head_start: -head_start, won: lost, lost: won }
            }
        });
        let games = games.filter(|term| yardsticks[term.b].is_some()).collect();
        Placement { newcomer, rating: fit(&own, &pins).rating(newcomer), yardsticks, games }
    }

    /// The newcomer's rating, with an interval that leaves out the board's own error.
    pub fn rating(&self) -> Rating {
        self.rating
    }

    /// The longer side of that interval in Elo, or `None` while it has no finite rating.
    pub fn precision(&self) -> Option<f64> {
        let Rating { elo, low, high, .. } = self.rating;
        Some((elo? - low?).max(high? - elo?))
    }

    /// Whether its bound lies so far past every yardstick that more games would only move the bound.
    pub fn is_off_the_scale(&self) -> bool {
        let Rating { elo, low, high, .. } = self.rating;
        let beyond = |yardstick: f64| {
            low.is_some_and(|low| low > yardstick + OFF_THE_SCALE)
                || high.is_some_and(|high| high < yardstick - OFF_THE_SCALE)
        };
        // The machine's speed moves the bound, so the yardsticks must be moved with it.
        let as_met = |p: usize| Some(self.yardsticks[p]? + self.mean_handicap(p));
        elo.is_none()
            && !self.games.is_empty()
            && (0..self.yardsticks.len()).filter_map(as_met).all(beyond)
    }

    /// The Elo that `opponent` had beyond its rating in its games with the newcomer, on average.
    fn mean_handicap(&self, opponent: usize) -> f64 {
        let terms = || self.games.iter().filter(|term| term.b == opponent);
        let games: f64 = terms().map(|term| term.won + term.lost).sum();
        terms().map(|term| -term.head_start * ELO * (term.won + term.lost) / games).sum()
    }

    /// The one of `candidates` whose next game will say most about the newcomer for its `cost`. That halves the
    /// range while it is wide, and is the nearest in strength once it is narrow. `None` if no
    /// candidate is a yardstick. `handicap` gives the Elo that each would have beyond its rating.
    pub fn next_opponent(
        &self,
        candidates: &[usize],
        handicap: impl Fn(usize) -> f64,
        cost: impl Fn(usize) -> f64,
    ) -> Option<usize> {
        let belief = self.belief();
        let usable = candidates.iter().filter(|&&candidate| candidate != self.newcomer);
        let worth = usable.filter_map(|&p| {
            Some((p, information(&belief, self.yardsticks[p]? + handicap(p)) / cost(p)))
        });
        worth.rev().max_by(|a, b| a.1.total_cmp(&b.1)).map(|(player, _)| player)
    }

    /// The likelihood of the newcomer's games as (Elo, probability), over a little more than its
    /// interval.
    fn belief(&self) -> Vec<(f64, f64)> {
        let Rating { low, high, .. } = self.rating;
        let known = || self.yardsticks.iter().flatten().copied().chain(low).chain(high);
        let low = low.unwrap_or(known().fold(f64::INFINITY, f64::min) - BEYOND_THE_FIELD);
        let high = high.unwrap_or(known().fold(f64::NEG_INFINITY, f64::max) + BEYOND_THE_FIELD);
        let grid = (0..=GRID).map(|i| low + (high - low) * (1.5 * i as f64 / GRID as f64 - 0.25));
        let logs: Vec<_> = grid.map(|elo| (elo, self.log_likelihood(elo))).collect();
        let peak = logs.iter().map(|point| point.1).fold(f64::NEG_INFINITY, f64::max);
        let total: f64 = logs.iter().map(|point| (point.1 - peak).exp()).sum();
        logs.into_iter().map(|(elo, log)| (elo, (log - peak).exp() / total)).collect()
    }

    fn log_likelihood(&self, elo: f64) -> f64 {
        let against = |term: &Term| {
            Some(term.likelihood(term.head_start + (elo - self.yardsticks[term.b]?) / ELO))
        };
        self.games.iter().filter_map(against).sum()
    }
}

/// The mutual information between the newcomer's rating and one game against `opponent`.
fn information(belief: &[(f64, f64)], opponent: f64) -> f64 {
    let chances = || belief.iter().map(|&(elo, weight)| (logistic((elo - opponent) / ELO), weight));
    let overall = entropy(chances().map(|(chance, weight)| chance * weight).sum());
    overall - chances().map(|(chance, weight)| entropy(chance) * weight).sum::<f64>()
}

fn entropy(chance: f64) -> f64 {
    [chance, 1.0 - chance].into_iter().filter(|&p| p > 0.0).map(|p| -p * p.ln()).sum()
}
