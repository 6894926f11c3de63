//! Playing stored wasm games again.

use std::time::Duration;

use records::{GameRecord, Termination};
use referee::Difference;
use sandbox::Jail;
use store::{GameId, Store};

use crate::{
    Error,
    launch::Executables,
    venue::Venue,
    workers::{Job, Workers},
};

/// Replays each game, `jobs` at a time, and tells `report` of its first difference, if it has one,
/// or why it could not be replayed. It ends early when `report` returns false. No game is stored.
pub fn verify(
    store: &Store,
    jail: &Jail,
    games: &[GameId],
    jobs: usize,
    mut report: impl FnMut(GameId, Result<Option<Difference>, Error>) -> bool,
) -> Result<(), Error> {
    let mut executables = Executables::new(jail);
    let mut workers = Workers::start(store.home(), jail, jobs.min(games.len()))?;
    let (mut waiting, mut in_hand) = (games.iter(), Vec::new());
    loop {
        let (id, outcome) = if let Some(&id) = workers.has_room().then(|| waiting.next()).flatten()
        {
            match prepare(store, &mut executables, id) {
                Ok((stored, job)) => {
                    workers.play(vec![job]);
                    in_hand.push((id, stored));
                    continue;
                }
                Err(error) => (id, Err(error)),
            }
        } else if in_hand.is_empty() {
            return Ok(());
        } else {
            let Some(replay) = workers.finished(Duration::from_secs(1))? else { continue };
            let at = in_hand.iter().position(|(_, stored)| stored.spec == replay.spec);
            let (id, stored) = in_hand.remove(at.expect("a replay keeps its spec"));
            (id, compare(id, &stored, &replay))
        };
        if !report(id, outcome) {
            return Ok(());
        }
    }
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
    let job = executables.job(store, stored.spec.clone()).map_err(|error| refuse(&error))?;
    Ok((stored, job))
}

fn compare(
    id: GameId,
    stored: &GameRecord,
    replay: &GameRecord,
) -> Result<Option<Difference>, Error> {
    match replay.faults.first().filter(|_| replay.termination == Termination::Void) {
        Some(fault) => Err(Error::NotReplayable(id, fault.detail.clone())),
        None => Ok(referee::first_difference(stored, replay)),
    }
}
