use std::io::{self, Write};

use report::{Repro, game::GameJson};
use store::GameId;

use crate::{context::Context, output};

/// Show one game: the board, the clocks, and for a forfeit its cause and the raw lines around it
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench game 17
  chessbench game 17 --uci | less
  chessbench game 17 --pgn > game.pgn
  (chessbench game 17 --repro; sleep 10) | ./engine")]
pub struct Args {
    /// The game's number, from `chessbench games`
    id: GameId,
    /// Print the game as PGN
    #[arg(long, conflicts_with_all = ["uci", "json"])]
    pgn: bool,
    /// Print the whole raw log: > to the engine, < from it, ! its stderr, # the referee's remarks
    #[arg(long)]
    uci: bool,
    /// With --uci, print the engines' bytes exactly, control characters and all
    #[arg(long, requires = "uci", conflicts_with = "json")]
    raw: bool,
    /// Print the lines that reproduce a forfeit, ready to pipe into the engine
    #[arg(long, conflicts_with_all = ["pgn", "uci"])]
    repro: bool,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let store = context.store_to_report()?;
    let game = store.game(args.id)?;
    if args.pgn {
        io::stdout().write_all(referee::pgn(&game, &args.id.to_string())?.as_bytes())?;
    } else if args.repro {
        let repro = Repro::new(&game)?;
        context.show(&repro, repro.lines.join("\n"))?;
    } else if context.json {
        output::json(&GameJson::new(store.game_summary(args.id)?, &game, args.uci)?)?;
    } else if args.uci && game.log.is_empty() {
        output::note("This game came without a raw log.");
    } else if args.raw {
        io::stdout().write_all(&report::game::raw_log(&game))?;
    } else if args.uci {
        output::say(report::game::log(&game))?;
    } else {
        output::say(report::game::describe(args.id, &game)?)?;
    }
    Ok(())
}
