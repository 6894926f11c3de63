use anyhow::anyhow;
use records::Pool;
use report::{Comparison, ComparisonError};

use crate::{
    context::{Context, Usage},
    flags::BackendFlag,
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

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let pool = &args.pool.unwrap_or(Pool::board(args.backend.backend));
    let board = context.board(&context.store_to_report()?, pool)?;
    let comparison = Comparison::new(&board, &args.a, &args.b).map_err(|error| match error {
        ComparisonError::SameModel(_) => anyhow!(Usage(error.to_string())),
        _ => error.into(),
    })?;
    context.show(&comparison, &comparison)
}
