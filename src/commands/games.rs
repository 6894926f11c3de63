use std::{
    io::{self, Write},
    process::ExitCode,
};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use records::{Termination, TimeControl};
use serde::{Serializer, ser::SerializeSeq};
use store::{Filter, Store};
use strum::VariantNames;

use crate::{
    context::Context,
    output::{self, Table},
};

/// List games, from every pool
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench games --forfeits --engine mine
  chessbench games --engine mine --engine stockfish --time-control movetime:50
  chessbench games --pgn > all.pgn")]
pub struct Args {
    /// Only this engine's games; twice, only the games between the two
    #[arg(long = "engine", value_name = "NAME")]
    engines: Vec<String>,
    /// Only games lost by forfeit, with a sum of the causes for each engine
    #[arg(long)]
    forfeits: bool,
    /// Only games that ended this way
    #[arg(long, value_name = "CAUSE", visible_alias = "cause", value_parser = terminations())]
    termination: Option<Termination>,
    /// Only games at this control
    #[arg(long = "time-control", value_name = "CONTROL")]
    control: Option<TimeControl>,
    /// Only games of this pool
    #[arg(long, value_name = "POOL")]
    pool: Option<String>,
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

fn terminations() -> impl TypedValueParser<Value = Termination> {
    PossibleValuesParser::new(Termination::VARIANTS).try_map(|name| name.parse::<Termination>())
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let store = context.store_to_report()?;
    let mut filter = Filter::default();
    (filter.pool, filter.engines, filter.control) = (args.pool, args.engines, args.control);
    (filter.termination, filter.forfeits) = (args.termination, args.forfeits);
    filter.with_unscored = args.all || args.termination.is_some();
    let mut out = io::BufWriter::with_capacity(1 << 16, io::stdout().lock());
    if args.pgn {
        store.for_each_game(&filter, |game| {
            let pgn = referee::pgn(&store.game_without_log(game.id)?, &game.id.to_string())?;
            anyhow::Ok(out.write_all(pgn.as_bytes())?)
        })?;
    } else if context.json {
        let mut json = serde_json::Serializer::new(&mut out);
        let mut list = json.serialize_seq(None)?;
        store.for_each_game(&filter, |game| {
            anyhow::Ok(list.serialize_element(&game).map_err(io::Error::from)?)
        })?;
        list.end().map_err(io::Error::from)?;
        writeln!(out)?;
    } else {
        print_table(&store, &filter, args.limit)?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn print_table(store: &Store, filter: &Filter, limit: u32) -> anyhow::Result<()> {
    let total = store.count_games(filter)?;
    if total == 0 {
        return Ok(output::say(why_none(store, filter)?)?);
    }
    let games = store.last_games(filter, limit, 0)?;
    let mut table =
        Table::new(&[">Game", "White", "Black", "Result", "Ending", ">Plies", "Control", "Pool"]);
    for game in &games {
        let by = game.forfeited_by.as_ref().map(|name| format!(" by {name}")).unwrap_or_default();
        let ending = if by.is_empty() {
            game.termination.words().to_owned()
        } else {
            format!("forfeit{by}: {}", game.termination.words())
        };
        table.row([
            game.id.to_string(),
            game.white.clone(),
            game.black.clone(),
            output::result(game.result),
            ending,
            game.plies.to_string(),
            game.time_control.to_string(),
            game.pool.clone(),
        ]);
    }
    output::say(table)?;
    if filter.forfeits {
        let mut causes = Table::new(&["Engine", "Cause", ">Forfeits"]);
        let counts = store.forfeit_counts(filter)?;
        let has_none =
            |name: &&String| !counts.iter().any(|it| it.engine.eq_ignore_ascii_case(name));
        for name in filter.engines.iter().filter(has_none) {
            causes.row([name.clone(), "none".to_owned(), "0".to_owned()]);
        }
        for count in counts {
            causes.row([count.engine, count.cause.words().to_owned(), count.games.to_string()]);
        }
        output::say(format_args!("\n{causes}"))?;
    }
    let all = output::count(total, "game");
    let shown = if (games.len() as u64) < total {
        format!("The last {} of {all}", games.len())
    } else {
        all
    };
    Ok(output::say(format_args!("\n{shown}. `chessbench game ID` shows one."))?)
}

fn why_none(store: &Store, filter: &Filter) -> anyhow::Result<String> {
    let pools = store.pools()?;
    let mut wider = filter.clone();
    wider.forfeits = false;
    let (scored, unscored) =
        (store.count_games(&wider)?, store.count_games(&wider.and_unscored())?);
    Ok(if unscored > scored {
        let unscored = output::count(unscored - scored, "game");
        format!(
            "No game with a result matches. `chessbench games --all` shows {unscored} without one."
        )
    } else if pools.is_empty() {
        "No games yet; `chessbench compete` plays some.".to_owned()
    } else if filter.pool.as_ref().is_some_and(|pool| !pools.contains(pool)) {
        format!("That pool has no games. These have: {}", pools.join("  "))
    } else {
        "No game matches.".to_owned()
    })
}
