//! What is said after a merge.

use std::fmt;

use entries::RunMergeNote;
use import::{EngineMergeNote, Merged};
use records::EngineName;
use serde::Serialize;
use store::CopiedGames;

use crate::count;

/// `merge --json`. It displays as a few sentences.
#[derive(Serialize)]
pub struct MergeOutcome {
    /// The runs and the engines that were new, as this home names them.
    runs: Vec<String>,
    engines: Vec<EngineName>,
    #[serde(flatten)]
    games: CopiedGames,
    /// Each name that was changed, each entry that became a sample, and whatever was left behind.
    notes: Vec<String>,
}

impl From<Merged> for MergeOutcome {
    fn from(Merged { runs, engines, games, run_notes, engine_notes, has_tracks }: Merged) -> Self {
        let tracks = "Puzzle runs and agents' series are not merged, and stay in the other home.";
        let notes = run_notes.iter().map(of_run).chain(engine_notes.iter().map(of_engine));
        let notes = notes.chain(has_tracks.then(|| tracks.to_owned())).collect();
        MergeOutcome { runs, engines, games, notes }
    }
}

impl fmt::Display for MergeOutcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let CopiedGames { games, known_games } = self.games;
        let (runs, engines) = (self.runs.len() as u64, self.engines.len() as u64);
        let (runs, engines, games) =
            (count(runs, "run"), count(engines, "engine"), count(games, "game"));
        write!(f, "Added {runs}, {engines} and {games}.")?;
        if known_games > 0 {
            write!(f, " Already here: {}.", count(known_games, "game"))?;
        }
        self.notes.iter().try_for_each(|note| write!(f, "\n{note}"))
    }
}

fn of_run(note: &RunMergeNote) -> String {
    match note {
        RunMergeNote::Unfinished(run) => {
            format!(
                "Run `{run}` is not over, and stays in the other home. Finish it there, and merge again."
            )
        }
        RunMergeNote::IdTaken { there, here } => {
            format!("Run `{there}` is `{here}` here, since its id was taken.")
        }
        RunMergeNote::EntrantTaken { there, here } => {
            format!(
                "The entrant `{there}` is `{here}` here, since another model or engine has its name."
            )
        }
        RunMergeNote::Sample { run, entry } => {
            format!(
                "Run `{run}` is a sample now, since `{entry}` began earlier and stays the entry."
            )
        }
        RunMergeNote::Replaced { run, by } => {
            format!("Run `{run}` had stopped here, and `{by}` takes its place.")
        }
        RunMergeNote::WithdrawnThere(run) => format!(
            "Run `{run}` is withdrawn in the other home but not here; `chessbench run withdraw` does that."
        ),
    }
}

fn of_engine(note: &EngineMergeNote) -> String {
    match note {
        EngineMergeNote::NameTaken { there, here } => {
            format!("The engine `{there}` is `{here}` here, since another engine has its name.")
        }
        EngineMergeNote::Retired { engine, why } => {
            format!("The engine `{engine}` keeps its games but is retired here, since {why}.")
        }
    }
}
