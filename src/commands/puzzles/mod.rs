//! `chessbench puzzles`: one file for each group of its commands.

mod asking;
mod data;
mod eval;
mod flag_file;
mod reports;
mod rollout;

use std::process::ExitCode;

use crate::context::Context;

/// Score a model on chess puzzles, and optimize its prompt
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench puzzles eval openrouter/openai/gpt-4o-mini --limit 20
  chessbench puzzles draw
  chessbench puzzles eval my-model --test puzzle_test.csv --train puzzle_train.csv --optimizer gepa --seeds 42,43,44
  chessbench puzzles report")]
pub struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    Draw(data::Draw),
    Mine(data::Mine),
    Confirm(data::Confirm),
    Eval(Box<eval::Args>),
    /// List the finished runs
    List,
    Show(reports::Show),
    Report(reports::Report),
    Regret(reports::Regret),
    Rollout(Box<rollout::Args>),
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    match args.command {
        Command::Draw(args) => args.run(context),
        Command::Mine(args) => args.run(context),
        Command::Confirm(args) => args.run(context),
        Command::Eval(args) => eval::run(context, *args),
        Command::List => reports::list(context),
        Command::Show(args) => args.run(context),
        Command::Report(args) => args.run(context),
        Command::Regret(args) => args.run(context),
        Command::Rollout(args) => rollout::run(context, *args),
    }?;
    Ok(ExitCode::SUCCESS)
}
