use std::process::ExitCode;

use anyhow::anyhow;
use records::Pool;
use report::{Comparison, ComparisonError, Leaderboard};
use standings::FitOptions;

use crate::{
    context::{Context, Usage},
    flags::BackendFlag,
    output,
};

/// Compare two models over all their runs, counting those that left no engine
///
/// One run says little about a model, so make several with `chessbench bench MODEL --samples N`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench compare anthropic/claude-opus-4-7 openai/gpt-5.5
  chessbench compare opus-high opus-low --json")]
pub struct Args {
    /// A model: its name on the board, or provider/model
    a: String,
    /// The other
    b: String,
    /// Take the ratings from this pool [default: the board of --backend]
    #[arg(long, value_name = "POOL")]
    pool: Option<Pool>,
    #[command(flatten)]
    backend: BackendFlag,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let pool = &args.pool.clone().unwrap_or(Pool::board(args.backend.backend));
    let board =
        Leaderboard::of_pool(&context.store_to_report()?, pool, None, &FitOptions::default())?;
    let comparison = Comparison::new(&board, &args.a, &args.b).map_err(|error| match error {
        ComparisonError::SameModel(_) => anyhow!(Usage(error.to_string())),
        _ => error.into(),
    })?;
    output::show(context.json, &comparison, &comparison)?;
    Ok(ExitCode::SUCCESS)
}
