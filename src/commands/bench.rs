use std::process::ExitCode;

use anyhow::Context as _;
use entries::{Forecast, RunSelection};
use play::{Goal, Placement, PlayContext, Played};
use records::{EngineName, Pool, run::RunRecord};
use report::{Layout, Leaderboard};
use serde::Serialize;
use store::Store;

use super::compete::ExtentFlags;
use crate::{
    context::Context,
    flags::precision,
    generation::{self, RunFlags, explain},
    interrupt, model,
    playing::{self, NatsOptions, PlayOptions},
};

/// Benchmark models: have each write an engine, rate it, and print the board
///
/// A new engine plays the ladder's opponents of its own strength, at all four time controls, until its
/// rating is precise enough. Repeating the command carries on where it stopped, and pays for nothing twice.
/// The exit status is 1 if a run leaves no engine.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench bench anthropic/claude-opus-4-7 --effort high --dry-run
  chessbench bench openai/gpt-5.5 gemini/gemini-3.1-pro-preview --samples 3 --max-cost 10
  chessbench bench local/my-model --base-url http://localhost:8080/v1 --precision 100
  chessbench bench anthropic/claude-opus-4-7 --edition sparring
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
    /// Stop once the games put both ends of the 95% interval within this many Elo
    #[arg(long, value_name = "ELO", default_value_t = 50.0, value_parser = precision, help_heading = "Placement")]
    precision: f64,
    /// Play at most this many more games for each new engine [default: 400]
    #[arg(long, value_name = "N", help_heading = "Placement")]
    max_games: Option<u64>,
    #[command(flatten, next_help_heading = "Placement")]
    extent: ExtentFlags,
    #[command(flatten)]
    play: PlayOptions,
    #[command(flatten)]
    server: NatsOptions,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let ExtentFlags { until_games, forever, engines } = args.extent;
    // Each model's first run is kept or resumed, so repeating the command pays for nothing twice.
    let (batch, corpus) = args.flags.batch(context, &args.models, RunSelection::Total(1))?;
    let backend = batch.backend().map_err(explain)?;
    let mut tournament = args.play.tournament(backend)?;
    tournament.remote = args.server.remote()?;
    tournament.field.engines = engines;
    tournament.goals = Goal::limits(None, until_games);
    let placement = Placement {
        precision: args.precision,
        max_games: args.max_games.unwrap_or(Placement::DEFAULT_GAMES),
    };
    if args.dry_run {
        let lacks = |run: &str, error| {
            Context::warn(&format!("{run} could not begin: {}", model::explain(error)));
        };
        let planned = batch.dry_run(lacks).map_err(explain)?;
        let store = context.store_to_read()?;
        let forecast =
            Forecast::new(context.runs(&store), &planned, &tournament, placement, batch.limits)?;
        context.show(&forecast, report::figures::forecast(&forecast))?;
        return Ok(ExitCode::SUCCESS);
    }

    let runs = generation::drive(context, &batch, corpus)?;
    let store = context.store()?;
    let place = |with: PlayContext| play::place(with, &tournament, engines_of(&runs), placement);
    let played = playing::run(&store, "bench", place).context(
        "the runs are kept, but their engines were not placed; repeat the command to carry on",
    )?;
    if forever && !interrupt::flag().is_set() {
        playing::run(&store, "bench", |with| play::compete(with, &tournament))?;
    }
    report(context, &store, &tournament.pool, &runs, played)
}

pub fn engines_of(runs: &[RunRecord]) -> Vec<EngineName> {
    runs.iter()
        .filter(|run| run.withdrawal.is_none())
        .filter_map(|run| run.engine.clone())
        .collect()
}

/// `bench --json`.
#[derive(Serialize)]
struct Benched<'a> {
    #[serde(flatten)]
    board: &'a Leaderboard,
    runs: &'a [RunRecord],
    placement: Played,
}

/// Prints the board, and gives the exit status.
pub fn report(
    context: &Context,
    store: &Store,
    pool: &Pool,
    runs: &[RunRecord],
    played: Played,
) -> anyhow::Result<ExitCode> {
    let edition = runs.first().map(|run| run.model.edition);
    let mut board = Leaderboard::of_pool(store, edition, pool, None, &Default::default())?;
    board.always_shown = engines_of(runs);
    let benched = Benched { board: &board, runs, placement: played };
    context.show(&benched, board.text(Layout::Ratings, false))?;
    Ok(generation::exit_status(runs))
}
