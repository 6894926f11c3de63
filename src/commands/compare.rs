use anyhow::anyhow;
use report::{Comparison, ComparisonError};

use crate::{
    board::ModelsPool,
    context::{Context, Usage},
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
    #[command(flatten)]
    pool: ModelsPool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let board = args.pool.board(&context.store_to_report()?, &[&args.a, &args.b])?;
    let comparison = Comparison::new(&board, &args.a, &args.b).map_err(|error| match error {
        ComparisonError::SameModel(_) => anyhow!(Usage(error.to_string())),
        _ => error.into(),
    })?;
    context.show(&comparison, &comparison)
}
