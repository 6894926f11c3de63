use std::{num::NonZeroUsize, process::ExitCode};

use anyhow::ensure;
use records::Termination;
use referee::Difference;
use sandbox::Jail;
use serde::Serialize;
use serde_json::json;
use store::{Filter, GameId, Store};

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

#[derive(Serialize)]
struct Verdict {
    id: GameId,
    identical: bool,
    difference: Option<Difference>,
    /// Why it could not be replayed.
    error: Option<String>,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let store = context.store_to_report()?;
    let mut ids = if args.all { wasm_games(&store)? } else { args.ids };
    ids.sort();
    ids.dedup();
    ids.iter().try_for_each(|&id| store.game_summary(id).map(drop))?;
    ensure!(
        !ids.is_empty(),
        "there is no wasm game; `chessbench compete --backend wasm` plays some"
    );
    let most = 4 * sandbox::cores().len();
    let jobs = args.jobs.map_or_else(tournament::default_jobs, |jobs| jobs.get().min(most));

    let (bar, mut verdicts) = (bars::counting("games", Some(ids.len() as u64)), Vec::new());
    tournament::verify(&store, &Jail::new()?, &ids, jobs, |id, outcome| {
        bar.inc(1);
        let error = outcome.as_ref().err().map(ToString::to_string);
        let difference = outcome.ok().flatten();
        let trouble = difference.as_ref().map(|found| format!("game {id} differs: {found}"));
        let trouble = trouble.or(error.clone());
        verdicts.push(Verdict { id, identical: trouble.is_none(), difference, error });
        trouble
            .filter(|_| !context.json)
            .is_none_or(|text| bar.suspend(|| output::say(text)).is_ok())
    })?;
    bar.finish_and_clear();

    verdicts.sort_by_key(|verdict| verdict.id);
    let identical = verdicts.iter().filter(|verdict| verdict.identical).count();
    if context.json {
        output::json(&json!({"identical": identical == ids.len(), "games": verdicts}))?;
    } else {
        let games = output::count(ids.len() as u64, "game");
        output::say(format_args!("{identical} of {games} replayed exactly."))?;
    }
    Ok(if identical == ids.len() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn wasm_games(store: &Store) -> anyhow::Result<Vec<GameId>> {
    let mut ids = Vec::new();
    for pool in store.pools()? {
        if !pool.starts_with("import:") && pool.split(',').any(|part| part == brief::WASM_POOL) {
            let filter = Filter::of_pool(pool).and_unscored();
            store.for_each_game(&filter, |game| {
                ids.extend((game.termination != Termination::Void).then_some(game.id));
                anyhow::Ok(())
            })?;
        }
    }
    Ok(ids)
}
