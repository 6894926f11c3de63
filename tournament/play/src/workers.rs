//! What is known of the workers on other machines, and the file in which the site finds it.

use std::{fs, path::PathBuf, time::Duration};

use serde::{Deserialize, Serialize};
use store::Store;

/// A file that is older than this was left by a coordinator that died.
const STALE_AFTER: Duration = Duration::from_secs(10);

/// What a worker says of itself in each heartbeat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct WorkerStatus {
    pub name: String,
    pub cpu: String,
    /// Its speed as last measured, in the units of [`records::Machine`].
    pub speed: u64,
    /// That speed over the coordinator's.
    #[serde(default)]
    pub relative_speed: f64,
    pub jobs: u32,
    /// The rounds that it has taken.
    pub in_hand: Vec<RoundInHand>,
}

/// A round that a worker has taken.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RoundInHand {
    /// The home and the order that it belongs to.
    pub order: String,
    /// Its engines and its control, in words.
    pub game: String,
}

/// Writes the workers where [`live_workers`] finds them. A failure is ignored, since games matter more.
pub fn publish_workers(store: &Store, workers: &[WorkerStatus]) {
    let json = serde_json::to_vec(workers).unwrap_or_default();
    let draft = path(store).with_extension("new");
    let _ = fs::write(&draft, json).and_then(|()| fs::rename(draft, path(store)));
}

/// Removes what [`publish_workers`] wrote.
pub fn withdraw_workers(store: &Store) {
    let _ = fs::remove_file(path(store));
}

fn path(store: &Store) -> PathBuf {
    store.home().join(".workers.json")
}

/// The workers of the tournament that this home is coordinating now, if it is.
pub fn live_workers(store: &Store) -> Option<Vec<WorkerStatus>> {
    let age = fs::metadata(path(store)).ok()?.modified().ok()?.elapsed().unwrap_or_default();
    serde_json::from_slice(&fs::read(path(store)).ok().filter(|_| age < STALE_AFTER)?).ok()
}
