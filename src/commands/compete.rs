use std::process::ExitCode;

use sandbox::Jail;
use serde_json::json;
use store::Filter;
use tournament::{Field, Goal, Plan, Strategy};

use crate::{
    context::Context,
    flags::BackendFlag,
    output,
    play::{self, NatsOptions, PlayOptions, Progress},
};

/// Play the round robin of entries and anchors, continuing where it stopped
///
/// The least-played pairing goes next, so a newcomer catches up. With no limit given, play ends
/// when every pairing has met equally often, with both colours at every control. The first Ctrl-C
/// finishes the games in hand and the second stops at once; neither loses a finished game.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench compete
  chessbench compete --until-games 5000
  chessbench compete --schedule informative --max-games 500
  chessbench compete --gauntlet my-engine --time-control movetime:50 --max-games 100
  chessbench compete --engines a,b,c --openings-file book.epd --time-control clock:10000+100")]
pub struct Args {
    /// Play this many more games
    #[arg(long, value_name = "N", visible_alias = "games")]
    max_games: Option<u64>,
    #[command(flatten)]
    scope: Scope,
    /// Only pairings with one of these engines
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    gauntlet: Vec<String>,
    /// Which pairing goes next
    #[arg(long, value_enum, default_value_t = Order::LeastPlayed)]
    schedule: Order,
    #[command(flatten)]
    backend: BackendFlag,
    #[command(flatten)]
    play: PlayOptions,
    #[command(flatten)]
    server: NatsOptions,
}

// A doc comment here would become the help of each command that has these flags.
#[derive(Clone, clap::Args)]
pub struct Scope {
    /// Play until there are this many games in all: in the pool, or among the engines named
    #[arg(long, value_name = "N")]
    pub until_games: Option<u64>,
    /// Never stop playing the round robin, and take in engines as they are added
    #[arg(long, conflicts_with_all = ["max_games", "until_games"])]
    pub forever: bool,
    /// Only these engines [default: every entry, anchor and added engine]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub engines: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Order {
    /// The one that has played least
    LeastPlayed,
    /// The one that narrows the intervals most, rungs of the ladder included
    Informative,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let Scope { until_games, forever, engines } = args.scope;
    let mut goals: Vec<_> =
        args.max_games.map(Goal::More).into_iter().chain(until_games.map(Goal::Total)).collect();
    if goals.is_empty() && !forever {
        goals.push(Goal::Level);
    }
    let mut plan = Plan::new(
        args.play.rules(args.backend.backend)?,
        Field { engines, gauntlet: args.gauntlet },
        goals,
    );
    plan.jobs = args.play.jobs(args.backend.backend);
    plan.nats = args.server.nats()?;

    let (jail, store) = (Jail::new()?, context.store()?);
    play::register_anchors(&store, &jail)?;
    if args.schedule == Order::Informative {
        plan.strategy = Strategy::Informative;
        play::register_rungs(&store, &plan)?;
    }
    let played = play::play(&store, &jail, &plan, "compete", Progress::new())?;

    let pool = &plan.pool;
    let total = store.count_games(&Filter::of_pool(pool.clone()))?;
    if context.json {
        let play::Played { played, forfeits, void, interrupted } = played;
        output::json(&json!({
            "pool": pool, "games": total, "played": played, "forfeits": forfeits, "void": void,
            "interrupted": interrupted,
        }))?;
        return Ok(ExitCode::SUCCESS);
    }
    let games = output::count(played.played, "game");
    output::say(format_args!("Played {games}. The pool `{pool}` now has {total}."))?;
    let flag = if pool == brief::STANDARD_POOL { String::new() } else { format!(" --pool {pool}") };
    output::say(format_args!("Ratings: chessbench leaderboard{flag}"))?;
    if played.forfeits > 0 {
        output::say(format_args!("Forfeits ({}): chessbench games --forfeits", played.forfeits))?;
    }
    Ok(ExitCode::SUCCESS)
}
