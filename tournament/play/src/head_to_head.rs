//! A match between two engines, with pentanomial statistics and an SPRT.

use std::collections::HashMap;

use rating::{Hypothesis, Pentanomial, Sprt, SprtError};
use records::{EngineName, Pool, Side};
use serde::Serialize;
use standings::{Estimate, Record};
use store::{Filter, GameSummary};

use crate::{Error, Goal, PlayContext, Tournament, compete::play_until};

/// The length of a match that no limit and no verdict ends sooner.
const DEFAULT_GAMES: u64 = 1000;

/// The hypotheses and the error rates of a sequential probability ratio test.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct SprtSettings {
    /// The first engine's lead under the null hypothesis, in logistic Elo.
    pub elo0: f64,
    /// Its lead under the alternative.
    pub elo1: f64,
    /// The chance of wrongly accepting the alternative.
    pub alpha: f64,
    /// The chance of wrongly accepting the null hypothesis.
    pub beta: f64,
}

impl SprtSettings {
    pub fn test(&self) -> Result<Sprt, SprtError> {
        Sprt::new(self.elo0, self.elo1, self.alpha, self.beta)
    }
}

/// How a match stands, seen from its first engine.
#[derive(Clone, Debug, Serialize)]
pub struct MatchResult {
    /// The engine under test.
    pub a: EngineName,
    /// Its opponent.
    pub b: EngineName,
    pub pool: Pool,
    /// The first engine's results.
    #[serde(flatten)]
    pub record: Record,
    /// How many pairs of games scored 0, 0.5, 1, 1.5 and 2 points.
    pub pentanomial: [u64; 5],
    /// The first engine's lead.
    #[serde(flatten)]
    pub lead: Estimate,
    /// The likelihood that it is the stronger.
    pub los: f64,
    pub sprt: Option<SprtResult>,
}

#[derive(Clone, Copy, Debug, Serialize)]
pub struct SprtResult {
    #[serde(flatten)]
    pub settings: SprtSettings,
    /// The log-likelihood ratio.
    pub llr: f64,
    /// The ratio at which H0 is accepted.
    pub lower: f64,
    /// The ratio at which H1 is accepted.
    pub upper: f64,
    /// The hypothesis whose bound was crossed first. Games that end later do not undo it.
    #[serde(serialize_with = "by_name")]
    pub accepted: Option<Hypothesis>,
}

fn by_name<S: serde::Serializer>(accepted: &Option<Hypothesis>, out: S) -> Result<S::Ok, S::Error> {
    accepted.map(|hypothesis| format!("{hypothesis:?}")).serialize(out)
}

/// Plays `a`, the engine under test, against `b` under the rules and goals of `tournament`. With no
/// goal it ends after 1,000 games in all. It has a pool of its own, whose games it continues.
pub fn play_match(
    context: PlayContext,
    mut tournament: Tournament,
    [a, b]: [EngineName; 2],
    sprt: Option<SprtSettings>,
) -> Result<MatchResult, Error> {
    let store = context.store;
    let (a, b) = (store.engine(&a)?.engine.name, store.engine(&b)?.engine.name);
    let (pool, test) = (tournament.rules.match_pool(), sprt.map(|sprt| sprt.test()).transpose()?);
    let mut score = Score { first: a.clone(), test, ..Score::default() };
    store.for_each_game(&Filter::of_pool(&pool).played_by(&a).played_by(&b), |game| {
        score.add(&game);
        Ok::<_, Error>(())
    })?;
    if score.verdict.is_none() {
        tournament.goals.extend(tournament.goals.is_empty().then_some(Goal::Total(DEFAULT_GAMES)));
        tournament.field.engines = vec![a.clone(), b.clone()];
        tournament.pool = pool.clone();
        play_until(context, &tournament, |game| {
            score.add(game);
            score.verdict.is_some()
        })?;
    }
    let Score { record, pairs, verdict: accepted, .. } = score;
    let sprt = sprt.zip(test).map(|(settings, test)| {
        let (lower, upper) = test.bounds();
        SprtResult { settings, llr: test.llr(&pairs), lower, upper, accepted }
    });
    let (lead, los) = (pairs.difference().into(), pairs.likelihood_of_superiority());
    Ok(MatchResult { a, b, pool, record, pentanomial: pairs.0, lead, los, sprt })
}

/// The running score of the engine named `first`. Games must be added in the order they were stored.
#[derive(Default)]
struct Score {
    first: EngineName,
    test: Option<Sprt>,
    record: Record,
    pairs: Pentanomial,
    /// The first engine's half points in each round that has one game so far.
    lone: HashMap<u32, u8>,
    verdict: Option<Hypothesis>,
}

impl Score {
    fn add(&mut self, game: &GameSummary) {
        let Some(result) = game.result else { return };
        let side = if game.white == self.first { Side::White } else { Side::Black };
        self.record.add(result.half_points(side), 1);
        let Some(partner) = self.lone.insert(game.round, result.half_points(side)) else { return };
        self.lone.remove(&game.round);
        self.pairs.add_pair(partner, result.half_points(side));
        self.verdict = self.verdict.or_else(|| self.test?.verdict(&self.pairs));
    }
}
