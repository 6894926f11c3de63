//! Playing stored wasm games again.

use std::{collections::BTreeSet, time::Duration};

use engines::Executables;
use records::{GameRecord, Termination};
use referee::Difference;
use sandbox::Jail;
use serde::Serialize;
use store::{Filter, GameId, Store};

use crate::{Error, Job, Runner, local::LocalRunner};

/// What replaying some games showed.
#[derive(Debug, Serialize)]
pub struct Verification {
    /// Whether every game came out exactly as it is stored.
    pub identical: bool,
    /// Each game, in order.
    pub games: Vec<Replay>,
}

#[derive(Debug, Serialize)]
pub struct Replay {
    pub id: GameId,
    pub identical: bool,
    pub difference: Option<Difference>,
    pub error: Option<String>,
}

/// Every wasm game that was played in this home and is not void.
pub fn wasm_games(store: &Store) -> Result<Vec<GameId>, Error> {
    let mut ids = Vec::new();
    for pool in store.pools()? {
        if !pool.is_imported() && !pool.backend.is_native() {
            store.for_each_game(&Filter::of_pool(&pool).and_unscored(), |game| {
                ids.extend((game.termination != Termination::Void).then_some(game.id));
                Ok::<_, Error>(())
            })?;
        }
    }
    Ok(ids)
}

/// Replays each game, `jobs` at a time, and stores nothing. `report` is given each as it ends, and an
/// error from it ends the work.
pub fn verify<E: From<Error>>(
    store: &Store,
    jail: &Jail,
    ids: &BTreeSet<GameId>,
    jobs: usize,
    mut report: impl FnMut(&Replay) -> Result<(), E>,
) -> Result<Verification, E> {
    ids.iter().try_for_each(|&id| store.game_summary(id).map(drop)).map_err(Error::from)?;
    let mut executables = Executables::new(jail);
    let mut runner = LocalRunner::start(store.home(), jail, jobs.min(ids.len()))?;
    let (mut waiting, mut in_hand, mut games) = (ids.iter(), Vec::new(), Vec::new());
    while games.len() < ids.len() {
        let (id, outcome) = if let Some(&id) = runner.has_room().then(|| waiting.next()).flatten() {
            match prepare(store, &mut executables, id) {
                Ok((stored, job)) => {
                    runner.play(vec![job]);
                    in_hand.push((id, stored));
                    continue;
                }
                Err(error) => (id, Err(error)),
            }
        } else {
            let Some(replay) = runner.finished(Duration::from_secs(1))? else { continue };
            let at = in_hand.iter().position(|(_, stored)| stored.spec == replay.spec);
            let (id, stored) = in_hand.remove(at.expect("a replay keeps its spec"));
            match replay.faults.first().filter(|_| replay.termination == Termination::Void) {
                Some(fault) => (id, Err(Error::NotReplayable(id, fault.detail.clone()))),
                None => (id, Ok(referee::first_difference(&stored, &replay))),
            }
        };
        let (identical, error) =
            (matches!(outcome, Ok(None)), outcome.as_ref().err().map(Error::to_string));
        let replay = Replay { id, identical, error, difference: outcome.ok().flatten() };
        report(&replay)?;
        games.push(replay);
    }
    games.sort_by_key(|game| game.id);
    Ok(Verification { identical: games.iter().all(|game| game.identical), games })
}

fn prepare(
    store: &Store,
    executables: &mut Executables,
    id: GameId,
) -> Result<(GameRecord, Job), Error> {
    let stored = store.game(id)?;
    let refuse = |why: &dyn ToString| Error::NotReplayable(id, why.to_string());
    let Some(rules) = &stored.spec.wasm else {
        return Err(refuse(&"it was played in real time; only games of --backend wasm repeat"));
    };
    if stored.termination == Termination::Void {
        return Err(refuse(&"it is void, through a fault of the machine's"));
    }
    sandbox::wasm::check_rules(rules).map_err(|error| refuse(&error))?;
    let job = Job::new(store, executables, stored.spec.clone()).map_err(|error| refuse(&error))?;
    Ok((stored, job))
}
