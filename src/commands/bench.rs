use std::process::ExitCode;

use anyhow::Context as _;
use entries::{Forecast, GamesToPlay, RunSelection};
use records::run::RunRecord;
use report::{Board, Layout};
use sandbox::Jail;
use serde::Serialize;
use store::Store;
use tournament::{Field, Goal, Plan, Strategy, View};

use super::compete::Scope;
use crate::{
    board::{self, Format},
    context::Context,
    generation::{self, RunFlags, explain},
    interrupt, model, output,
    play::{self, NatsOptions, PlayOptions, Played, Progress},
};

/// The most games that a newcomer plays in one go, unless the user says.
const DEFAULT_GAMES: u64 = 400;

/// Take models from the brief to a rating: generate, place each engine on the board, and print it
///
/// A new engine meets every entry and anchor with both colours, and then whoever will narrow its
/// interval most. Repeating the command carries on where it stopped, and pays for nothing twice.
/// The exit status is 1 if a run leaves no engine.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench bench anthropic/claude-opus-4-7 --effort high --dry-run
  chessbench bench openai/gpt-5.5 gemini/gemini-3.1-pro-preview --samples 3 --max-cost 10
  chessbench bench local/my-model --base-url http://localhost:8080/v1 --precision 100
  chessbench bench replay/mailbox --time-control movetime:50")]
pub struct Args {
    /// provider/model, or a short name from chessbench.toml
    #[arg(id = "MODEL", required_unless_present_any = ["model", "resume", "redo"])]
    models: Vec<String>,
    /// Only say how long it will take and what it will cost
    #[arg(long)]
    dry_run: bool,
    #[command(flatten)]
    flags: RunFlags,
    /// Stop once both ends of the 95% interval are this near, taking the board as exact
    #[arg(long, value_name = "ELO", default_value_t = 50.0, value_parser = precision, help_heading = "Placement")]
    precision: f64,
    /// Give each new engine at most this many more games [default: 400]
    #[arg(long, value_name = "N", help_heading = "Placement")]
    max_games: Option<u64>,
    #[command(flatten, next_help_heading = "Placement")]
    scope: Scope,
    #[command(flatten)]
    play: PlayOptions,
    #[command(flatten)]
    server: NatsOptions,
}

fn precision(text: &str) -> Result<f64, &'static str> {
    let elo = text.trim_start_matches(['±', '+']).parse().ok();
    elo.filter(|elo| (1.0..=10_000.0).contains(elo)).ok_or("give Elo from 1 to 10000, such as 50")
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let Scope { until_games, forever, engines } = args.scope;
    let field = Field { engines, gauntlet: Vec::new() };
    // Each model's first run is kept or resumed, so repeating the command pays for nothing twice.
    let (batch, corpus) = args.flags.batch(context, &args.models, RunSelection::Total(1))?;
    let backend = batch.backend().map_err(explain)?;
    let mut plan =
        Plan::new(args.play.rules(backend)?, field, Vec::from_iter(until_games.map(Goal::Total)));
    plan.jobs = args.play.jobs(backend);
    plan.nats = args.server.nats()?;
    let placement =
        Placement { precision: args.precision, max_games: args.max_games.unwrap_or(DEFAULT_GAMES) };
    if args.dry_run {
        let lacks = |run: &str, error| {
            Context::warn(&format!("{run} could not begin: {}", model::explain(error)));
        };
        let planned = batch.dry_run(lacks).map_err(explain)?;
        let games = GamesToPlay {
            pool: &plan.pool,
            backend,
            controls: &plan.rules.controls,
            opponents: &plan.field.engines,
            for_precision: tournament::games_for_precision(placement.precision),
            max_games: placement.max_games,
            jobs: plan.jobs,
        };
        let forecast = Forecast::new(context.runs(&context.store_to_read()?), &planned, &games)?;
        if context.json {
            output::json(&forecast)
        } else {
            output::say(report::figures::forecast(&forecast))
        }?;
        return Ok(ExitCode::SUCCESS);
    }

    let runs = generation::drive(context, &batch, corpus)?;
    let store = context.store()?;
    let played = placement.play(&store, &plan, &runs, "bench").context(
        "the runs are kept, but their engines were not placed; repeat the command to carry on",
    )?;
    if forever && !interrupt::requested() {
        play::play(&store, &Jail::new()?, &plan, "bench", Progress::new())?;
    }
    report(context, &store, &plan.pool, &runs, played)
}

/// How far to go in placing new engines.
pub struct Placement {
    pub precision: f64,
    pub max_games: u64,
}

impl Placement {
    /// Places the engines of `runs`, under the rules of `plan` and against its field.
    pub fn play(
        &self,
        store: &Store,
        plan: &Plan,
        runs: &[RunRecord],
        command: &str,
    ) -> anyhow::Result<Played> {
        let Placement { precision, max_games } = *self;
        let mut plan = plan.clone();
        plan.field.gauntlet = runs.iter().filter_map(|run| run.engine.clone()).collect();
        if plan.field.gauntlet.is_empty() || interrupt::requested() {
            return Ok(Played { interrupted: interrupt::requested(), ..Played::default() });
        }
        plan.strategy = Strategy::Placement { precision, max_games };
        plan.goals.push(Goal::More(max_games.saturating_mul(plan.field.gauntlet.len() as u64)));
        let jail = Jail::new()?;
        play::register_anchors(store, &jail)?;
        play::register_rungs(store, &plan)?;
        play::play(store, &jail, &plan, command, Progress::new())
    }
}

/// `bench --json`.
#[derive(Serialize)]
struct Benched<'a, B> {
    #[serde(flatten)]
    board: B,
    runs: &'a [RunRecord],
    placement: Played,
}

/// Prints the board, and gives the exit status.
pub fn report(
    context: &Context,
    store: &Store,
    pool: &str,
    runs: &[RunRecord],
    played: Played,
) -> anyhow::Result<ExitCode> {
    let mut board = Board::of_pool(store, pool, None, &View::default())?;
    board.also_show(runs.iter().filter_map(|run| run.engine.clone()));
    if context.json {
        output::json(&Benched { board: board.json()?, runs, placement: played })?;
    } else {
        board::print(&board, Layout::Ratings, Format::Table)?;
    }
    Ok(generation::exit_status(runs))
}
