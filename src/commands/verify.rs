use std::{collections::BTreeSet, num::NonZeroUsize, process::ExitCode};

use anyhow::ensure;
use records::Backend;
use report::outcomes;
use sandbox::Jail;
use store::GameId;

use crate::{bars, context::Context, output};

/// Replay wasm games, and compare every move, clock reading and raw line
///
/// Nothing is stored. The exit status is 1 if a game differs, or cannot be replayed.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench verify 17
  chessbench verify --all --jobs 8")]
pub struct Args {
    /// The games' numbers
    #[arg(value_name = "ID", required_unless_present = "all")]
    ids: Vec<GameId>,
    /// Every wasm game that was played in this home
    #[arg(long, conflicts_with = "ids")]
    all: bool,
    /// How many games to replay at once [default: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let store = context.store_to_report()?;
    let ids = BTreeSet::from_iter(if args.all { play::wasm_games(&store)? } else { args.ids });
    ensure!(
        !ids.is_empty(),
        "there is no wasm game; `chessbench compete --backend wasm` plays some"
    );
    let jobs = args.jobs.map_or_else(engines::default_jobs, NonZeroUsize::get);
    let jobs = jobs.min(play::most_jobs(Backend::Wasm));

    let bar = bars::counting("games", Some(ids.len() as u64));
    let found = play::verify(&store, &Jail::new()?, &ids, jobs, |replay| {
        bar.inc(1);
        if let Some(problem) = outcomes::of_replay(replay).filter(|_| !context.json) {
            bar.suspend(|| output::say(problem))?;
        }
        anyhow::Ok(())
    })?;
    bar.finish_and_clear();
    context.show(&found, outcomes::of_verification(&found))?;
    Ok(if found.identical { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
