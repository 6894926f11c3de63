//! Which workers there are, and what they are doing.

use std::{
    collections::BTreeMap,
    fs,
    path::PathBuf,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use futures_util::StreamExt;
use serde::{Deserialize, Serialize};
use store::Store;

use super::connection::{Connection, LEASE, Trouble, WORKERS};

/// How often a worker gives a sign of life, and renews its leases.
pub(super) const PULSE: Duration = Duration::from_secs(1);

/// A worker's sign of life.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerStatus {
    /// What it is called.
    pub name: String,
    /// Its processor.
    pub cpu: String,
    /// Its speed as last measured, in the units of [`records::Machine`].
    pub speed: u64,
    /// That speed over the coordinator's.
    #[serde(default)]
    pub relative_speed: f64,
    /// How many games it plays at once.
    pub jobs: u32,
    /// The rounds that it has taken.
    pub in_hand: Vec<GameInHand>,
}

/// A round that a worker has taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct GameInHand {
    /// The home and the order that it belongs to.
    pub order: String,
    /// Its engines and its control, in words.
    pub game: String,
}

/// The signs of life that come from now on.
pub(super) fn listen(connection: &Connection) -> Result<Receiver<WorkerStatus>, Trouble> {
    let mut pulses = connection.runtime.block_on(connection.client.subscribe(WORKERS))?;
    let (sender, receiver) = mpsc::channel();
    connection.runtime.spawn(async move {
        while let Some(pulse) = pulses.next().await {
            let _ = serde_json::from_slice(&pulse.payload).map(|status| sender.send(status));
        }
    });
    Ok(receiver)
}

/// The workers that a coordinator has heard from lately.
#[derive(Default)]
pub(super) struct Roster(BTreeMap<String, (Instant, WorkerStatus)>);

impl Roster {
    /// Takes a sign of life. A worker with no jobs is leaving.
    pub fn hear(&mut self, status: WorkerStatus) {
        match status.jobs {
            0 => drop(self.0.remove(&status.name)),
            _ => drop(self.0.insert(status.name.clone(), (Instant::now(), status))),
        }
    }

    pub fn forget_the_silent(&mut self) {
        self.0.retain(|_, (heard, _)| heard.elapsed() < LEASE);
    }

    pub fn workers(&self) -> impl Iterator<Item = &WorkerStatus> {
        self.0.values().map(|(_, status)| status)
    }

    /// Leaves the roster where the site finds it. Games do not wait on that, so a failure is passed over.
    pub fn publish(&self, store: &Store) {
        let json = serde_json::to_vec(&self.workers().collect::<Vec<_>>()).unwrap_or_default();
        let draft = path(store).with_extension("new");
        let _ = fs::write(&draft, json).and_then(|()| fs::rename(draft, path(store)));
    }

    pub fn withdraw(store: &Store) {
        let _ = fs::remove_file(path(store));
    }
}

fn path(store: &Store) -> PathBuf {
    store.home().join(".workers.json")
}

/// The workers of the tournament that this home is coordinating now, if it is.
pub fn live_workers(store: &Store) -> Option<Vec<WorkerStatus>> {
    let age = fs::metadata(path(store)).ok()?.modified().ok()?.elapsed().unwrap_or_default();
    serde_json::from_slice(&fs::read(path(store)).ok().filter(|_| age < LEASE)?).ok()
}
