use std::io;

use records::{EngineName, Pool, Termination, TimeControl};
use store::Filter;

use crate::{context::Context, flags, output};

/// List games, from every pool
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench games --forfeits --engine mine
  chessbench games --engine mine --engine stockfish --time-control movetime:50
  chessbench games --pgn > all.pgn")]
pub struct Args {
    /// Only this engine's games; twice, only the games between the two
    #[arg(long = "engine", value_name = "NAME")]
    engines: Vec<EngineName>,
    /// Only games lost by forfeit, with a sum of the causes for each engine
    #[arg(long)]
    forfeits: bool,
    /// Only games that ended this way
    #[arg(long, value_name = "CAUSE", visible_alias = "cause", value_parser = flags::named::<Termination>())]
    termination: Option<Termination>,
    /// Only games at this control
    #[arg(long = "time-control", value_name = "CONTROL")]
    control: Option<TimeControl>,
    /// Only games of this pool
    #[arg(long, value_name = "POOL")]
    pool: Option<Pool>,
    /// Games with no result too: the void ones, and those in which neither engine started
    #[arg(long, conflicts_with = "forfeits")]
    all: bool,
    /// How many of the latest games the table shows; --json and --pgn give every match
    #[arg(long, value_name = "N", default_value_t = 40, conflicts_with_all = ["pgn", "json"])]
    limit: u32,
    /// Print the games as PGN
    #[arg(long, conflicts_with = "json")]
    pgn: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    let Args { pool, engines, control, termination, forfeits, .. } = args;
    let scored = Filter { pool, engines, control, termination, forfeits, ..Filter::default() };
    let filter = if args.all || termination.is_some() { scored.and_unscored() } else { scored };
    let out = || io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    match (args.pgn, context.json) {
        (true, _) => report::games::write_pgn::<anyhow::Error>(&store, &filter, out())?,
        (_, true) => report::games::write_json::<anyhow::Error>(&store, &filter, out())?,
        _ => output::say(report::games::list(&store, &filter, args.limit)?)?,
    }
    Ok(())
}
