//! Joining another home's runs, engines and games to this one's.

mod engine_merger;

use std::path::Path;

use engines::Ladder;
use entries::{RunMergeNote, RunMerger};
use records::{EngineName, EngineRecord, Pool, Role};
use sandbox::Jail;
use store::{CopiedGames, Lock, Store};

pub use self::engine_merger::EngineMergeNote;
use self::engine_merger::EngineMerger;
use crate::Error;

/// What a merge has added, and what the user should know about it.
pub struct Merged {
    pub runs: Vec<String>,
    pub engines: Vec<EngineName>,
    pub games: CopiedGames,
    pub run_notes: Vec<RunMergeNote>,
    pub engine_notes: Vec<EngineMergeNote>,
    /// Whether the other home has puzzle runs or agents' series, which stay there.
    pub has_tracks: bool,
}

/// Adds to the home at `home` whatever it lacks of the home at `other`, which is only read. Every step
/// can be repeated. `progress` is told how many games have been copied, and of how many.
pub fn merge(home: &Path, other: &Path, progress: impl FnMut(u64, u64)) -> Result<Merged, Error> {
    let other = Store::open_untouched(other)?;
    if other.home().canonicalize().ok() == home.canonicalize().ok() {
        return Err(Error::Invalid("it is this home".to_owned()));
    }
    other.hold_snapshot()?;
    let (their_engines, their_links) = (other.engines()?, Ladder::own(&other)?);
    let (store, jail) = (Store::open(home)?, Jail::new()?);
    let _no_games = Lock::take(&store, "tournament", "`chessbench merge`")?;
    let _no_links = Lock::take(&store, "ladder", "`chessbench merge`")?;
    let _no_runs = Lock::wait(&store, "runs")?;
    let mut runs = RunMerger::new(&store)?;
    let their_runs = runs.results_of(&other)?;

    if !their_links.links().is_empty() {
        let mut links = Ladder::own(&store)?;
        their_links.links().iter().for_each(|link| links.add(link.clone()));
        links.save(&store)?;
    }
    // This home's own anchors and rungs come first, since they are known to run here.
    if their_engines.iter().any(|known| known.role == Role::Anchor) {
        engines::register_anchors(&store, &jail)?;
    }
    if their_engines.iter().any(|known| known.role == Role::Rung) {
        engines::register_rungs(&store)?;
    }

    let mut engines = EngineMerger::new(&store, &other, &jail);
    for theirs in &their_runs {
        let run = runs.take(&other, theirs)?;
        if let Some(known) =
            their_engines.iter().find(|known| known.run.as_ref() == Some(&theirs.id))
        {
            engines.take_built(known, &run)?;
        }
    }
    // The engine of a run that stays behind stays with it, unless that run has lost its folder.
    let stands_alone = |known: &&EngineRecord| {
        known.role != Role::Guest && known.run.as_ref().is_none_or(|id| !other.run_dir(id).exists())
    };
    for known in their_engines.iter().filter(stands_alone) {
        engines.take(known)?;
    }
    let names = engines.names()?;
    Ok(Merged {
        games: store.copy_games(&other, &names, Pool::is_among_engines, progress)?,
        runs: runs.added,
        run_notes: runs.notes,
        engines: engines.added,
        engine_notes: engines.notes,
        has_tracks: other.has_track("puzzles") || other.has_track("agents"),
    })
}
