use report::{Card, DEFAULT_PRECISION};

use crate::{board::ModelsPool, context::Context, flags::precision, output};

/// Print the figure to quote for a model: the mean of its runs, with an interval and its provenance
///
/// The interval covers the luck of both the games and the runs. A run that left no engine, or was
/// withdrawn, counts as 0 Elo. Make several runs with `chessbench bench MODEL --samples N`.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench card anthropic/claude-opus-4-7
  chessbench card step-40000 --precision 50
  chessbench card step-40000 --format markdown >> MODEL_CARD.md")]
pub struct Args {
    /// The model: its name on the board, or provider/model
    model: String,
    /// Say how many more runs would bring the interval to within this
    #[arg(long, value_name = "ELO", default_value_t = DEFAULT_PRECISION, value_parser = precision)]
    precision: f64,
    /// How to print it
    #[arg(long, value_enum, default_value_t = Format::Text, ignore_case = true)]
    format: Format,
    #[command(flatten)]
    pool: ModelsPool,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    let board = args.pool.board(&store, &[&args.model])?;
    let card = Card::new(context.runs(&store), &board, board.model(&args.model)?, args.precision)?;
    match args.format {
        Format::Text => context.show(&card, card.text()),
        Format::Markdown => context.show(&card, card.markdown()),
        Format::Json => Ok(output::json(&card)?),
    }
}
