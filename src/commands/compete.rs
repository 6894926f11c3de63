use play::{Field, Goal, Schedule, Tournament};
use records::EngineName;
use report::outcomes::{self, TournamentOutcome};
use store::Filter;

use crate::{
    context::Context,
    flags::BackendFlag,
    playing::{self, NatsOptions, PlayOptions},
};

/// Play the round robin of entries and anchors, continuing where it stopped
///
/// The least-played pairing goes next, so a newcomer catches up. With no limit given, play ends
/// when every pairing has met equally often, with both colours at every control; the informative
/// schedule plays as many games as one such rotation has. The first Ctrl-C finishes the games in hand
/// and the second stops at once; neither loses a finished game.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench compete
  chessbench compete --until-games 5000
  chessbench compete --restart
  chessbench compete --schedule informative --max-games 500
  chessbench compete --gauntlet my-engine --time-control movetime:50 --max-games 100
  chessbench compete --engines a,b,c --openings-file book.epd --time-control clock:10000+100")]
pub struct Args {
    /// Play this many more games; --until-games gives a total instead
    #[arg(long, value_name = "N", visible_alias = "games")]
    max_games: Option<u64>,
    #[command(flatten)]
    extent: ExtentFlags,
    /// Start the round robin afresh. The earlier games are kept, in a pool of their own
    #[arg(long, conflicts_with_all = ["engines", "gauntlet"])]
    restart: bool,
    /// Only pairings with one of these engines
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    gauntlet: Vec<EngineName>,
    /// Which pairing goes next
    #[arg(long, value_enum, default_value_t = ScheduleName::LeastPlayed)]
    schedule: ScheduleName,
    #[command(flatten)]
    backend: BackendFlag,
    #[command(flatten)]
    play: PlayOptions,
    #[command(flatten)]
    server: NatsOptions,
}

// A doc comment here would become the help of each command that has these flags.
#[derive(Clone, clap::Args)]
pub struct ExtentFlags {
    /// Play until there are this many games in all: in the pool, or among the engines named
    #[arg(long, value_name = "N")]
    pub until_games: Option<u64>,
    /// Never stop playing the round robin, and take in engines as they are added
    #[arg(long, conflicts_with_all = ["max_games", "until_games"])]
    pub forever: bool,
    /// Only these engines [default: every entry, anchor and added engine]
    #[arg(long, value_name = "A,B", value_delimiter = ',')]
    pub engines: Vec<EngineName>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum ScheduleName {
    /// The one that has played least
    LeastPlayed,
    /// The one that narrows the intervals most, rungs of the ladder included
    Informative,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let ExtentFlags { until_games, forever, engines } = args.extent;
    let mut goals = Goal::limits(args.max_games, until_games);
    goals.extend((goals.is_empty() && !forever).then_some(Goal::Cycle));
    let schedule = match args.schedule {
        ScheduleName::LeastPlayed => Schedule::LeastPlayed,
        ScheduleName::Informative => Schedule::Informative,
    };
    let mut tournament = args.play.tournament(args.backend.backend)?;
    tournament.remote = args.server.remote()?;
    let field = Field { engines, gauntlet: args.gauntlet };
    let tournament = Tournament { field, schedule, goals, restart: args.restart, ..tournament };

    let (store, pool) = (context.store()?, &tournament.pool);
    let played = playing::run(&store, "compete", |it| play::compete(it, &tournament))?;
    let outcome =
        TournamentOutcome { pool, games: store.count_games(&Filter::of_pool(pool))?, played };
    context.show(&outcome, outcomes::of_tournament(&outcome))
}
