use std::{io, num::NonZeroUsize, path::PathBuf};

use clap::value_parser;
use engines::Ladder;
use play::LadderOptions;
use sandbox::Jail;
use store::Store;

use crate::{bars, context::Context, interrupt, output, playing};

/// Show the ladder between the anchors, or play more of its games
///
/// The rungs are engines at fixed node counts. Their games are the same on every machine, so the
/// totals for some versions ship with chessbench.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench ladder
  chessbench ladder play
  chessbench leaderboard --rungs")]
pub struct Args {
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    Play(Play),
    /// Print every link as a line of JSON; saved as ladder.jsonl, they serve any other home
    Export,
}

/// Play the links that this home's engines lack, continuing where it stopped
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench ladder play
  chessbench ladder play --games 200 --stockfish-nodes 100,300,1000,3000")]
struct Play {
    /// Play until each link has this many games in all, or fewer in proportion above 4,000 nodes. Unlike
    /// in `compete`, these are not more games
    #[arg(long, visible_alias = "until-games", value_name = "N", default_value_t = LadderOptions::default().games, value_parser = value_parser!(u32).range(2..=2000))]
    games: u32,
    /// The node counts of Stockfish's rungs
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = LadderOptions::default().stockfish_nodes, value_parser = value_parser!(u32).range(1..=1_000_000))]
    stockfish_nodes: Vec<u32>,
    /// The node counts of the reference engine's rungs
    #[arg(long, value_name = "N,N", value_delimiter = ',', default_values_t = LadderOptions::default().reference_nodes, value_parser = value_parser!(u32).range(1..=1_000_000))]
    reference_nodes: Vec<u32>,
    /// Link each rung to the same rung of this other version of Stockfish, not to its neighbours
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
    /// Play even the links whose totals ship with chessbench, as a check on them
    #[arg(long)]
    afresh: bool,
    /// How many games to play at once [default, and at most: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let export = matches!(args.command, Some(Command::Export));
    if let Some(Command::Play(args)) = args.command {
        play_links(&context.store()?, args)?;
    }
    let ladder = Ladder::load(&context.store_to_read()?)?;
    match export {
        true => ladder.write(io::stdout().lock())?,
        false => context.show(&ladder.links(), report::engine::ladder(&ladder))?,
    }
    Ok(())
}

fn play_links(store: &Store, args: Play) -> anyhow::Result<()> {
    let Play { games, stockfish_nodes, reference_nodes, against, afresh, jobs } = args;
    let jail = Jail::new()?;
    playing::register_named_anchors(store, &jail, &brief::ANCHORS.map(|anchor| anchor.name))?;
    let jobs = jobs.map_or_else(engines::default_jobs, NonZeroUsize::get);
    let options = LadderOptions { reference_nodes, stockfish_nodes, games, against, jobs, afresh };
    let bar = bars::counting("games", None);
    let progress = |played, wanted| {
        bar.set_length(wanted);
        bar.set_position(played);
        if bar.is_hidden() {
            output::note(format_args!("{played}/{wanted} games"));
        }
    };
    play::extend_ladder(store, &jail, &options, progress, &interrupt::flag())?;
    bar.finish_and_clear();
    Ok(())
}
