//! What a `bench` will take, in hours and dollars.

use llm::Usage;
use records::{
    EngineRecord, Role, TimeControl,
    run::{RunRecord, Tokens},
};
use report::figures;
use serde::Serialize;
use serde_json::json;
use store::{Filter, Store};
use tournament::Plan;

use crate::{
    context::Context,
    generation::{self, Foreseen},
    output::{self, Table},
};

/// What a run is taken to use, until the home has real ones to go by.
const ASSUMED_TOKENS: Tokens =
    Tokens { input: 1_000_000, cached: 850_000, reasoning: 0, output: 100_000 };
const ASSUMED_SECONDS: f64 = 1800.0;
const ASSUMED: &str = "assumed: 1M tokens in, 85% of them cached, 100k out, 30 minutes";
/// The moves that one side makes after the opening, in a game between equals.
const MOVES: f64 = 65.0;
const NODES_PER_SECOND: f64 = 1e6;

#[derive(Serialize)]
struct Forecast {
    run: String,
    cost_usd: Option<f64>,
    generating_hours: f64,
    games: u64,
    /// On one core. Unknown under a limit on depth.
    core_hours: Option<f64>,
    basis: String,
}

pub fn print(
    context: &Context,
    runs: &[Foreseen],
    plan: &Plan,
    precision: f64,
    max_games: u64,
) -> anyhow::Result<()> {
    let store = context.store_to_read()?;
    let mut past = generation::readable_runs(&store)?;
    past.retain(|run| run.status.is_over() && !run.is_replay() && run.spent.tokens.is_some());
    let new_engines = runs.iter().filter(|foreseen| foreseen.driven).count() as u64;
    let opponents = (opponents(&store, plan)? + new_engines).saturating_sub(1);
    let wanted = 2 * opponents + tournament::games_for_precision(precision);

    let mut forecasts = Vec::new();
    for foreseen in runs {
        let games = games_left(&store, plan, foreseen, wanted)?.min(max_games);
        // Against a rung, which is most of the time, only one side thinks for long.
        let thinkers = games + games.min(2 * opponents);
        let core_hours = seconds_a_side(&plan.rules.controls).map(|s| s * thinkers as f64 / 3600.0);
        let (cost_usd, seconds, basis) = generating(foreseen, &past);
        let (run, generating_hours) = (foreseen.run.id.clone(), seconds / 3600.0);
        forecasts.push(Forecast { run, cost_usd, generating_hours, games, core_hours, basis });
    }
    let cost = forecasts.iter().map(|forecast| forecast.cost_usd).sum::<Option<f64>>();
    let generating = forecasts.iter().map(|forecast| forecast.generating_hours).fold(0.0, f64::max);
    let playing = forecasts.iter().map(|forecast| forecast.core_hours).sum::<Option<f64>>();
    let hours = playing.map(|playing| generating + playing / plan.jobs as f64);
    if context.json {
        let json = json!({"hours": hours, "cost_usd": cost, "jobs": plan.jobs, "runs": forecasts});
        return Ok(output::json(&json)?);
    }

    let in_hours = |hours: Option<f64>| hours.map_or("unknown".to_owned(), |h| format!("{h:.1} h"));
    let mut table = Table::new(&["Run", ">Cost", ">Generating", ">Games", ">Core time", "Basis"]);
    for Forecast { run, cost_usd, generating_hours, games, core_hours, basis } in forecasts {
        let (generating, playing) = (in_hours(Some(generating_hours)), in_hours(core_hours));
        table.row([run, figures::dollars(cost_usd), generating, games.to_string(), playing, basis]);
    }
    let cores = output::count(plan.jobs as u64, "core");
    Ok(output::say(format_args!(
        "{table}\n\nEstimated time on {cores}: {}. Estimated cost: {}. Nothing was started.",
        in_hours(hours),
        figures::dollars(cost)
    ))?)
}

/// How many engines play by default, or were named, the anchors included even if they are yet to
/// be registered.
fn opponents(store: &Store, plan: &Plan) -> anyhow::Result<u64> {
    let plays = |known: &EngineRecord| {
        !known.retired
            && known.plays_on(plan.rules.backend)
            && matches!(known.role, Role::Entry | Role::Added)
    };
    let entrants = store.engines()?.into_iter().filter(plays);
    Ok(match plan.field.engines.len() {
        0 => brief::ANCHORS.len() + entrants.count(),
        named => named,
    } as u64)
}

fn games_left(store: &Store, plan: &Plan, foreseen: &Foreseen, wanted: u64) -> anyhow::Result<u64> {
    let Some(engine) = foreseen.run.engine.clone() else {
        return Ok(if foreseen.driven { wanted } else { 0 });
    };
    let own = Filter::of_pool(&plan.pool).played_by(engine);
    Ok(wanted.saturating_sub(store.count_games(&own)?))
}

/// One side's thinking in a game, averaged over the controls.
fn seconds_a_side(controls: &[TimeControl]) -> Option<f64> {
    let seconds = |control: &TimeControl| match *control {
        TimeControl::MoveTime(ms) => Some(MOVES * f64::from(ms) / 1e3),
        TimeControl::Clock { initial_ms, increment_ms } => {
            Some((f64::from(initial_ms) + MOVES * f64::from(increment_ms)) / 1e3)
        }
        TimeControl::Nodes(nodes) => Some(MOVES * f64::from(nodes) / NODES_PER_SECOND),
        _ => None,
    };
    Some(controls.iter().map(seconds).sum::<Option<f64>>()? / controls.len() as f64)
}

/// The dollars and seconds that a run has yet to take, and what that rests on.
fn generating(foreseen: &Foreseen, past: &[RunRecord]) -> (Option<f64>, f64, String) {
    let run = &foreseen.run;
    if !foreseen.driven || run.is_replay() {
        return (Some(0.0), 0.0, if foreseen.driven { "a replay" } else { "kept" }.to_owned());
    }
    let own: Vec<_> = past.iter().filter(|other| other.model == run.model).collect();
    let (like, whose) =
        if own.is_empty() { (past.iter().collect(), "other models") } else { (own, "this model") };
    let priced = |Tokens { input, cached, reasoning, output }| {
        // In a run, whatever is not read from the cache is written to it for the next turn.
        let cache_write = input.saturating_sub(cached);
        Some(foreseen.price?.of(&Usage { input, cached, cache_write, reasoning, output }))
    };
    let cost_like = |other: &&RunRecord| {
        other.spent.cost_usd.filter(|_| other.model == run.model).or(priced(other.spent.tokens?))
    };
    let (cost, seconds, basis) = match like.len() as f64 {
        0.0 => (priced(ASSUMED_TOKENS), ASSUMED_SECONDS, ASSUMED.to_owned()),
        runs => (
            like.iter().map(cost_like).sum::<Option<f64>>().map(|cost| cost / runs),
            like.iter().map(|other| other.spent.seconds).sum::<f64>() / runs,
            format!("{} of {whose}", output::count(like.len() as u64, "run")),
        ),
    };
    let capped = cost.map(|cost| cost.min(foreseen.max_cost.unwrap_or(cost)));
    let cost = capped.map(|cost| (cost - run.spent.cost_usd.unwrap_or(0.0)).max(0.0));
    let no_price = if cost.is_none() { "; no price in chessbench.toml" } else { "" };
    (cost, (seconds - run.spent.seconds).max(0.0), basis + no_price)
}
