//! The fit of a whole field, and each player's rating with its interval.

use std::{borrow::Cow, sync::OnceLock};

use crate::{
    cubic::Cubic,
    graph::Graph,
    logistic::{ELO, Z95},
    model::{Model, Point, Term, Vector},
    profile::{Optimum, Profile},
    results::{Pairing, Results},
    spread::{Contrast, Local, Spread},
};

/// The furthest from zero that a rating can be pinned.
pub const MAX_ELO: f64 = 100_000.0;

/// A player's rating and its 95% interval.
///
/// After a perfect score, alone or as one of a group, only `low` is known; after a zero score only
/// `high`. An anchor has its pin in all three.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rating {
    /// The maximum-likelihood rating, if that is finite.
    pub elo: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
    /// Whether the rating was given and not fitted.
    pub anchored: bool,
    /// The reason, when not even a bound is known.
    pub unrated: Option<Unrated>,
}

impl Rating {
    /// The same rating, with an interval that also covers an independent error. That error's own 95%
    /// interval reaches so far `below` and `above`.
    pub fn widened(self, below: f64, above: f64) -> Rating {
        let widen = |end: f64, by: f64, way: f64| match self.elo {
            Some(elo) => elo + way * (end - elo).hypot(by),
            None => end + way * by,
        };
        let low = self.low.map(|low| widen(low, below, -1.0));
        Rating { low, high: self.high.map(|high| widen(high, above, 1.0)), ..self }
    }

    /// The same for an error with this standard deviation.
    pub fn with_error(self, standard_error: f64) -> Rating {
        self.widened(Z95 * standard_error, Z95 * standard_error)
    }
}

/// Why nothing is known of a player's rating.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
pub enum Unrated {
    #[strum(to_string = "no games")]
    NoGames,
    #[strum(to_string = "no chain of games links it to an anchor")]
    NoPathToAnchor,
    /// Only in a centred fit.
    #[strum(to_string = "no chain of games links it to the main group of players")]
    NoPathToField,
    /// For example, it lost every game to a player that has itself only a lower bound.
    #[strum(to_string = "linked to rated players only by sweeps that bound it neither way")]
    Unbounded,
}

/// The choices of [`fit_with`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Options {
    /// Fit one advantage for White, common to all games.
    pub white_advantage: bool,
    /// Without anchors, the largest group with a finite fit averages this rating, and intervals are
    /// of the distance from that average. A group of one is reported as an anchor.
    pub centre: Option<f64>,
}

/// Fits ratings to `results` by maximum likelihood, holding each `(player, elo)` of `anchors`.
///
/// It never fails. An anchor that is not in the field, or not a number within [`MAX_ELO`], pins
/// nothing; of two for one player the last counts.
pub fn fit(results: &Results, anchors: &[(usize, f64)]) -> Fit {
    fit_with(results, anchors, Options::default())
}

pub fn fit_with(results: &Results, anchors: &[(usize, f64)], options: Options) -> Fit {
    let players = results.players();
    let pins = pins(players, anchors);
    let pinned: Vec<usize> = (0..players).filter(|&player| pins[player].is_some()).collect();
    let graph = Graph::new(results, &pinned);
    let mut games = vec![0.0; players];
    for (Pairing { first: a, second: b, .. }, tally) in results.tallies() {
        let (won, lost) = tally.points();
        games[a] += won + lost;
        games[b] += won + lost;
    }
    let centre = options.centre.filter(|centre| pinned.is_empty() && centre.abs() <= MAX_ELO);
    let reference = pinned.first().copied().or_else(|| centre.and(main_group(&graph, &games)));
    let zero = centre.unwrap_or_else(|| mean_pin(&pins));

    // Every group is fitted, so that bounds and comparisons can use the games inside it. One
    // without an anchor holds its first player still.
    let anchored = |player| pinned.first().is_some_and(|&anchor| graph.same_group(player, anchor));
    let moves = |p: usize| if anchored(p) { pins[p].is_none() } else { graph.group(p) != p };
    let (terms, sweeps) = terms(results, options.white_advantage)
        .into_iter()
        .partition(|term| graph.same_group(term.a, term.b));
    let free = (0..players).map(moves).chain([options.white_advantage]).collect();
    let model = Model { terms, free, prior: 0.0 };
    let best = model.maximise(start(&pins, zero));
    let covariance = model.covariance(&best);
    let spread = Spread::new(results, &best.x, covariance, |a, b| graph.same_group(a, b));
    let skew =
        |(term, weight): (&Term, &f64)| -weight * (term.lead(best.x.as_slice()) / 2.0).tanh();
    let skews = model.terms.iter().zip(&best.weights).map(skew).collect();
    let ratings = vec![OnceLock::new(); players];
    let centred = centre.is_some();
    Fit {
        pins,
        games,
        graph,
        reference,
        centred,
        zero,
        model,
        sweeps,
        best,
        skews,
        spread,
        ratings,
    }
}

/// The fitted ratings of a field. An interval is worked out when it is first asked for.
///
/// Methods panic when given a player that is not in the field.
#[derive(Clone, Debug)]
pub struct Fit {
    pins: Vec<Option<f64>>,
    games: Vec<f64>,
    pub(crate) graph: Graph,
    /// A member of the group that has finite ratings.
    reference: Option<usize>,
    centred: bool,
    /// The Elo of a contrast of zero.
    zero: f64,
    /// The games inside groups, and those between them.
    pub(crate) model: Model,
    pub(crate) sweeps: Vec<Term>,
    pub(crate) best: Point,
    /// How fast each term's curvature grows with its lead, at the best fit.
    skews: Vec<f64>,
    pub(crate) spread: Spread,
    ratings: Vec<OnceLock<Rating>>,
}

impl Fit {
    pub fn players(&self) -> usize {
        self.pins.len()
    }

    pub fn rating(&self, player: usize) -> Rating {
        *self.ratings[player].get_or_init(|| self.rate(player))
    }

    /// Just the `elo` of [`Fit::rating`], without the cost of its interval.
    pub fn elo(&self, player: usize) -> Option<f64> {
        self.reference.filter(|&reference| self.graph.same_group(player, reference))?;
        self.pins[player].or_else(|| Some(self.zero + ELO * self.contrast(player).of(&self.best.x)))
    }

    /// White's advantage in Elo, if [`Options::white_advantage`] asked for it. One imagined draw
    /// between equals keeps it finite when White wins every game.
    pub fn white_advantage(&self) -> Option<f64> {
        self.model.free[self.players()].then(|| ELO * self.best.x[self.players()])
    }

    fn rate(&self, player: usize) -> Rating {
        let Some(reference) = self.reference else { return self.unrated(player) };
        let elo = self.elo(player);
        let alone = self.centred && self.graph.members(reference).all(|member| member == player);
        if self.pins[player].is_some() || alone {
            return Rating { elo, low: elo, high: elo, anchored: true, unrated: None };
        }
        let up = self.contrast(player);
        let low = self.graph.reaches(player, reference).then(|| self.floor(&up, player, reference));
        let high = (self.graph.reaches(reference, player))
            .then(|| -self.floor(&up.reversed(), reference, player));
        if low.is_none() && high.is_none() {
            return self.unrated(player);
        }
        let [low, high] = [low, high].map(|end| end.map(|end| self.zero + ELO * end));
        Rating { elo, low, high, anchored: false, unrated: None }
    }

    fn unrated(&self, player: usize) -> Rating {
        let reason = match self.reference {
            _ if self.games[player] == 0.0 => Unrated::NoGames,
            Some(reference) if self.graph.joined(player, reference) => Unrated::Unbounded,
            _ if self.centred => Unrated::NoPathToField,
            _ => Unrated::NoPathToAnchor,
        };
        Rating { unrated: Some(reason), ..Rating::default() }
    }

    /// The rating of `player`, as a distance from `zero`.
    pub(crate) fn contrast(&self, player: usize) -> Contrast {
        let mut weights = vec![(player, 1.0)];
        if let Some(reference) = self.reference.filter(|_| self.centred) {
            let share = 1.0 / self.graph.members(reference).count() as f64;
            weights.extend(self.graph.members(reference).map(|member| (member, -share)));
        }
        Contrast(weights)
    }

    /// The lower bound of a contrast that rises with the group of `above` and falls with that of
    /// `below`, which it must reach.
    fn floor(&self, contrast: &Contrast, above: usize, below: usize) -> f64 {
        if !self.graph.same_group(above, below) {
            return self.bridge(contrast, above, below).lower_bound(contrast.of(&self.best.x));
        }
        let local = self.spread.local(contrast);
        let (best, margin) = (contrast.of(&self.best.x), Z95 * local.standard_error);
        if local.is_normal() {
            return best - margin;
        }
        match self.cubic(margin, &local) {
            Some(cubic) => best - cubic.margin(margin),
            None => self.profile(contrast, local).lower_bound(best - margin.min(2.0)),
        }
    }

    /// The profile of a contrast inside one group, if a cubic holds as far as `distance`.
    pub(crate) fn cubic(&self, distance: f64, local: &Local) -> Option<Cubic> {
        let (terms, direction) =
            (self.model.terms.iter().zip(&self.skews), local.direction.as_slice());
        Cubic::within(distance, local, || {
            terms.map(|(term, skew)| skew * term.lead_from(direction).powi(3)).sum()
        })
    }

    /// The profile of a contrast inside one group.
    pub(crate) fn profile(&self, contrast: &Contrast, local: Local) -> Profile<'_> {
        let Point { x, likelihood, .. } = &self.best;
        let Local { dispersion, direction, .. } = local;
        let optimum = Optimum { likelihood: *likelihood, value: contrast.of(x), dispersion };
        Profile::new(Cow::Borrowed(&self.model), optimum, contrast, x.clone(), direction)
    }

    /// The profile once the group of `above` is held at a finite distance from that of `below`.
    /// That traps every group on a chain of sweeps between them, and brings those games in.
    pub(crate) fn bridge(&self, contrast: &Contrast, above: usize, below: usize) -> Profile<'_> {
        let graph = &self.graph;
        let between = |player| graph.reaches(above, player) && graph.reaches(player, below);
        let still = self.reference.filter(|&reference| between(reference)).unwrap_or(below);
        let mut model = self.model.clone();
        model.terms.extend(self.sweeps.iter().filter(|term| between(term.a) && between(term.b)));
        let mut direction = Vector::zeros(self.players() + 1);
        let (mover, way) =
            if graph.same_group(above, still) { (below, -1.0) } else { (above, 1.0) };
        for player in (0..self.players()).filter(|&p| between(p) && !graph.same_group(p, still)) {
            model.free[player] = true;
            direction[player] = if graph.same_group(player, mover) { way } else { 0.0 };
        }
        let Point { x, likelihood, .. } = &self.best;
        // Sweeps show nothing of draws or openings, so their games count at face value.
        let optimum = Optimum { likelihood: *likelihood, value: f64::INFINITY, dispersion: 1.0 };
        Profile::new(Cow::Owned(model), optimum, contrast, x.clone(), direction)
    }
}

/// Each player's pinned rating.
pub(crate) fn pins(players: usize, anchors: &[(usize, f64)]) -> Vec<Option<f64>> {
    let mut pins = vec![None; players];
    for &(player, elo) in anchors {
        if player < players && elo.abs() <= MAX_ELO {
            pins[player] = Some(elo);
        }
    }
    pins
}

pub(crate) fn mean_pin(pins: &[Option<f64>]) -> f64 {
    pins.iter().flatten().sum::<f64>() / pins.iter().flatten().count().max(1) as f64
}

/// The parameters with the anchors in place and everyone else at `zero`.
pub(crate) fn start(pins: &[Option<f64>], zero: f64) -> Vector {
    let ratings = pins.iter().map(|pin| pin.map_or(0.0, |elo| (elo - zero) / ELO));
    Vector::from_iterator(pins.len() + 1, ratings.chain([0.0]))
}

pub(crate) fn terms(results: &Results, by_colour: bool) -> Vec<Term> {
    let mut terms = Vec::new();
    for (pairing, tally) in results.tallies() {
        let (a, b, head_start) = (pairing.first, pairing.second, pairing.head_start());
        let term = |colour, (won, lost): (f64, f64)| Term {
            a,
            b,
            colour,
            head_start,
            won: won * pairing.weight(),
            lost: lost * pairing.weight(),
        };
        if by_colour {
            let [white, black] = tally.points_by_colour();
            terms.extend([term(1.0, white), term(-1.0, black)]);
        } else {
            terms.push(term(0.0, tally.points()));
        }
    }
    if by_colour && results.players() > 0 {
        terms.push(Term { a: 0, b: 0, colour: 1.0, head_start: 0.0, won: 0.5, lost: 0.5 });
    }
    terms
}

/// A player of the largest group; among equals, of the one with the most games.
fn main_group(graph: &Graph, games: &[f64]) -> Option<usize> {
    let played = (0..games.len()).filter(|&p| games[p] > 0.0 && graph.group(p) == p);
    let weight = |&p: &usize| {
        (graph.members(p).count(), graph.members(p).map(|m| games[m]).sum::<f64>() as u64)
    };
    played.rev().max_by_key(weight)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 200, ..Default::default() })]

        #[test]
        fn a_bound_from_the_cubic_is_within_half_an_elo_of_the_exact_one(games in vec((0..5usize, 0..5usize, 0..3u8, 1..150u64), 20..40)) {
            let mut results = Results::new(5);
            games.iter().for_each(|&(white, black, points, count)| results.add_game(white, black, points, count));
            let fit = fit(&results, &[(0, 0.0)]);
            for up in (1..5).filter(|&player| fit.elo(player).is_some()).map(|player| fit.contrast(player)) {
                for contrast in [up.reversed(), up] {
                    let (local, best) = (fit.spread.local(&contrast), contrast.of(&fit.best.x));
                    let guess = Z95 * local.standard_error;
                    let Some(cubic) = fit.cubic(guess, &local) else { continue };
                    let exact = fit.profile(&contrast, local).lower_bound(best - guess);
                    prop_assert!(ELO * (best - cubic.margin(guess) - exact).abs() < 0.5);
                }
            }
        }
    }
}
