//! `chessbench puzzles`.

mod config;
mod eval;
mod sets;

use std::{io, io::Write, path::PathBuf};

use anyhow::{anyhow, bail};
use clap::value_parser;
use llm::Exhausted;
use puzzles::{Error, Ledger, Run, Set};
use report::puzzles::{self as words, PuzzleTable};

use self::sets::counter;
use crate::context::{Context, Usage};
use crate::{board::Format, output};

/// Score a model on chess puzzles, and optimize its prompt
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench puzzles eval openrouter/openai/gpt-4o-mini --limit 20
  chessbench puzzles draw
  chessbench puzzles eval my-model --test puzzle_test.csv --train puzzle_train.csv --optimizer gepa
  chessbench puzzles report")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Draw(sets::Draw),
    Mine(sets::Mine),
    /// Check with Stockfish that each of the solver's moves is the only good one
    Confirm {
        /// The sets [default: the two that ship]
        files: Vec<PathBuf>,
        /// Stockfish's depth
        #[arg(long, value_name = "N", default_value_t = 18, value_parser = value_parser!(u32).range(1..=60))]
        depth: u32,
    },
    Eval(config::EvalWithConfig),
    /// List the finished runs
    List,
    /// Show one run: its figures and its prompt, or each of its answers
    Show {
        /// The run
        run: String,
        /// Print a row for each position: answer, tokens, cost, latency and regret
        #[arg(long, conflicts_with = "json")]
        csv: bool,
    },
    /// Print the paper's table: each model's baseline and optimizers, over their seeds
    Report {
        /// How to write it; for CSV see `puzzles show`
        #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table, conflicts_with = "json")]
        format: Format,
    },
    /// Measure with Stockfish how much each of a run's answers gives away
    ///
    /// A mate counts as 100,000 centipawns, and an illegal or missing move as 200,000. Searches are kept,
    /// so a second run on the same positions is quick, and a stopped one goes on.
    Regret {
        /// The run
        run: String,
        /// Stockfish's depth
        #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=60))]
        depth: u32,
        /// Only puzzles in which the solver has at least so many moves; the paper takes 3
        #[arg(long, value_name = "N", default_value_t = 1)]
        min_length: usize,
    },
    Rollout(Box<eval::Rollout>),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    dispatch(context, args.command)
        .map_err(|error| error.downcast().map_or_else(|other| other, explain))
}

fn dispatch(context: &Context, command: Command) -> anyhow::Result<()> {
    match command {
        Command::Draw(args) => sets::draw(context, args)?,
        Command::Mine(args) => sets::mine(context, args)?,
        Command::Eval(args) => eval::eval(context, args.resolve()?)?,
        Command::Rollout(args) => eval::rollout(context, *args)?,
        Command::Confirm { files, depth } => {
            let open = |path: &PathBuf| Set::open(path).inspect(sets::warn_of_repeats);
            let sets = files.iter().map(open).collect::<Result<_, _>>()?;
            let result = puzzles::confirm(&context.store()?, sets, depth, counter("puzzles"))?;
            context.show(&result, words::confirmation(&result))?;
        }
        Command::List => {
            let runs = Ledger::open_to_read(&context.store_to_report()?)?.runs()?;
            let summaries: Vec<_> = runs.iter().map(Run::summary).collect();
            context.show(&summaries, words::list(&runs))?;
        }
        Command::Show { run, csv: false } => {
            let store = context.store_to_report()?;
            let run = Ledger::open_to_read(&store)?.run(&run)?;
            context.show(&run.details(), words::show(&run, store.home()))?;
        }
        Command::Show { run, csv: true } => {
            let ledger = Ledger::open_to_read(&context.store_to_report()?)?;
            let rows = ledger.rows(&ledger.run(&run)?)?;
            io::stdout().write_all(&words::position_sheet(&rows).csv()?)?;
        }
        Command::Report { format: Format::Csv } if !context.json => {
            bail!(Usage("the report has no CSV; see --json, or `puzzles show RUN --csv`".into()))
        }
        Command::Report { format } => {
            let all = PuzzleTable::all(&Ledger::open_to_read(&context.store_to_report()?)?.runs()?);
            let text = words::tables(&all, format == Format::Markdown);
            if format == Format::Json { output::json(&all)? } else { context.show(&all, text)? }
        }
        Command::Regret { run, depth, min_length } => {
            let store = context.store_to_report()?;
            let run = puzzles::add_regret(&store, &run, depth, min_length, counter("positions"))?;
            context.show(&run.regret, words::describe(&run, store.home()))?;
        }
    }
    Ok(())
}

/// Words an error in terms of flags, and marks it if it is wrong usage.
fn explain(error: Error) -> anyhow::Error {
    match error {
        Error::ConfigKey { .. } | Error::Conflict(..) | Error::SameFile => {
            Usage(error.to_string()).into()
        }
        Error::DecisionMetaModel => anyhow!("{error} with --meta-model"),
        Error::Exists(_) => anyhow!("{error}; pass --overwrite to replace it"),
        Error::NothingFits(_) => {
            anyhow!("{error}. Without --uniform N they must also fit the paper's strata")
        }
        Error::Download(_) => {
            anyhow!("{error}; try again, or fetch the file yourself and name it with --source")
        }
        Error::OverBudget(limit) => Error::Stopped(over_budget("at least ", limit)).into(),
        Error::Model(error) => crate::model::explain(error),
        other => other.into(),
    }
}

/// Why --max-cost stops either track. `about` qualifies the sum that is spent.
pub fn over_budget(about: &str, limit: Exhausted) -> String {
    match limit {
        Exhausted::Cost { spent, limit } => {
            format!("{about}${spent:.4} is spent, and --max-cost is ${limit}, so raise that")
        }
        _ => "the cost of a call is unknown, so --max-cost cannot be kept".to_owned(),
    }
}
