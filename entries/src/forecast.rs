//! What it will take, in hours and dollars, to make a batch of runs and place their engines.

use llm::Usage;
use play::{Placement, Tournament, games_by_control, games_for_precision};
use records::{
    EngineRecord, Role, TimeControl,
    run::{RunRecord, Tokens},
};
use serde::Serialize;
use store::{Filter, Store};

use crate::{limits::BatchLimits, plan::PlannedRun, runs::Runs};

/// What a run is taken to use, until the home has real ones to go by.
const ASSUMED_TOKENS: Tokens =
    Tokens { input: 1_000_000, cached: 850_000, cache_write: None, reasoning: 0, output: 100_000 };
const ASSUMED_SECONDS: f64 = 1800.0;
const ASSUMED: &str = "assumed: 1M tokens in, 85% of them cached, 100k out, 30 minutes";
/// The moves that one side makes after the opening, in a game between equals.
const MOVES: f64 = 65.0;
const NODES_PER_SECOND: f64 = 1e6;

/// The estimate for a whole batch.
#[derive(Debug, Serialize)]
pub struct Forecast {
    /// The time for the slowest run and then all the games, if that is known.
    pub hours: Option<f64>,
    /// The cost of all runs, within their limit, if each is known.
    pub cost_usd: Option<f64>,
    pub jobs: usize,
    pub runs: Vec<RunForecast>,
}

/// What one run and its engine have yet to take.
#[derive(Debug, Serialize)]
pub struct RunForecast {
    pub run: String,
    /// The cost, unless the model has no price.
    pub cost_usd: Option<f64>,
    pub generating_hours: f64,
    pub games: u64,
    /// Their time on one core. It is unknown under a limit on depth.
    pub core_hours: Option<f64>,
    /// What the cost and the model's time are estimated from.
    pub basis: String,
}

impl Forecast {
    /// Estimates the `planned` runs from those that the home has finished, and the games that would
    /// place their engines in `tournament`.
    pub fn new(
        home: Runs,
        planned: &[PlannedRun],
        tournament: &Tournament,
        placement: Placement,
        limits: BatchLimits,
    ) -> Result<Forecast, store::Error> {
        let mut past = home.all()?;
        past.retain(|run| run.status.is_over() && !run.is_replay() && run.spent.tokens.is_some());
        let new_engines = planned.iter().filter(|planned| planned.is_driven()).count();
        let opponents =
            (field_size(home.store, tournament)? + new_engines).saturating_sub(1) as u64;
        let Tournament { pool, rules, jobs, field, .. } = tournament;
        let mut by_control = games_by_control(&rules.controls, placement.precision);
        let has_rungs = pool.is_board() && field.engines.is_empty();
        if !has_rungs {
            let even = games_for_precision(placement.precision) + 2 * opponents;
            by_control.fill(even as f64 / rules.controls.len() as f64);
        }
        let wanted = by_control.iter().sum::<f64>().round() as u64;

        let mut runs = Vec::new();
        for planned in planned {
            let played = match &planned.run.engine {
                Some(name) => home.store.count_games(&Filter::of_pool(pool).played_by(name))?,
                None if planned.is_driven() => 0,
                // A run that is kept and left no engine has nothing to play.
                None => wanted,
            };
            let games = wanted.saturating_sub(played).min(placement.max_games);
            // A rung takes next to no time.
            let sides = if has_rungs { games } else { 2 * games };
            let core_hours = seconds_a_side(&rules.controls, &by_control)
                .map(|seconds| seconds * sides as f64 / 3600.0);
            let (cost_usd, seconds, basis) = generating(planned, &past);
            let (run, generating_hours) = (planned.run.id.clone(), seconds / 3600.0);
            runs.push(RunForecast { run, cost_usd, generating_hours, games, core_hours, basis });
        }
        let generating = runs.iter().map(|run| run.generating_hours).fold(0.0, f64::max);
        let in_turn = runs.iter().map(|run| run.generating_hours).sum::<f64>();
        let generating =
            limits.parallel.map_or(0.0, |it| in_turn / it.get() as f64).max(generating);
        let playing = runs.iter().map(|run| run.core_hours).sum::<Option<f64>>();
        let hours = playing.map(|playing| generating + playing / *jobs as f64);
        let spent = planned.iter().filter_map(|planned| planned.run.spent.cost_usd).sum::<f64>();
        let left = limits.max_total_cost.map_or(f64::INFINITY, |most| (most - spent).max(0.0));
        let cost_usd =
            runs.iter().map(|run| run.cost_usd).sum::<Option<f64>>().map(|it| it.min(left));
        Ok(Forecast { hours, cost_usd, jobs: *jobs, runs })
    }
}

/// How many engines were named, or else play by default. The anchors count even if they are yet
/// to be registered.
fn field_size(store: &Store, tournament: &Tournament) -> Result<usize, store::Error> {
    let plays = |known: &EngineRecord| {
        !known.retired
            && known.plays_on(tournament.rules.backend)
            && matches!(known.role, Role::Entry | Role::Added)
    };
    Ok(match tournament.field.engines.len() {
        0 => brief::ANCHORS.len() + store.engines()?.into_iter().filter(plays).count(),
        named => named,
    })
}

/// One side's thinking in a game, averaged over the controls by their `games`.
fn seconds_a_side(controls: &[TimeControl], games: &[f64]) -> Option<f64> {
    let seconds = |control: &TimeControl| match *control {
        TimeControl::MoveTime(ms) => Some(MOVES * f64::from(ms) / 1e3),
        TimeControl::Clock { initial_ms, increment_ms } => {
            Some((f64::from(initial_ms) + MOVES * f64::from(increment_ms)) / 1e3)
        }
        TimeControl::Nodes(nodes) => Some(MOVES * f64::from(nodes) / NODES_PER_SECOND),
        _ => None,
    };
    let all = controls.iter().zip(games).map(|(control, games)| Some(seconds(control)? * games));
    Some(all.sum::<Option<f64>>()? / games.iter().sum::<f64>())
}

/// The dollars and seconds that a run has yet to take, and what they are estimated from.
fn generating(planned: &PlannedRun, past: &[RunRecord]) -> (Option<f64>, f64, String) {
    let PlannedRun { run, spec, .. } = planned;
    if !planned.is_driven() || run.is_replay() {
        return (Some(0.0), 0.0, if planned.is_driven() { "a replay" } else { "kept" }.to_owned());
    }
    let own: Vec<_> = past.iter().filter(|other| other.model == run.model).collect();
    let (like, whose) =
        if own.is_empty() { (past.iter().collect(), "other models") } else { (own, "this model") };
    let priced = |Tokens { input, cached, reasoning, output, .. }| {
        let price = spec.price.clone()?;
        // Where writes cost extra, whatever is not read from the cache is written to it for the next turn.
        let pays_for_writes = price.cache_write.is_some() || spec.settings.caches_for_an_hour();
        let cache_write = if pays_for_writes { input.saturating_sub(cached) } else { 0 };
        let usage = Usage { input, cached, cache_write, reasoning, output };
        Some(price.for_model(&spec.settings).of_requests(&usage, run.max_turns.into()))
    };
    let cost_like = |other: &&RunRecord| {
        other.spent.cost_usd.filter(|_| other.model == run.model).or(priced(other.spent.tokens?))
    };
    let (cost, seconds, basis) = match like.len() as f64 {
        0.0 => (priced(ASSUMED_TOKENS), ASSUMED_SECONDS, ASSUMED.to_owned()),
        runs => (
            like.iter().map(cost_like).sum::<Option<f64>>().map(|cost| cost / runs),
            like.iter().map(|other| other.spent.seconds).sum::<f64>() / runs,
            format!("{runs} {} of {whose}", if like.len() == 1 { "run" } else { "runs" }),
        ),
    };
    let capped = cost.map(|cost| cost.min(planned.cost_limit().unwrap_or(cost)));
    let cost = capped.map(|cost| (cost - run.spent.cost_usd.unwrap_or(0.0)).max(0.0));
    let no_price = if cost.is_none() { "; no price in chessbench.toml" } else { "" };
    (cost, (seconds - run.spent.seconds).max(0.0), basis + no_price)
}
