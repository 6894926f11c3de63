//! Which workers there are, and what they are doing.

use std::{
    collections::BTreeMap,
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use futures_util::StreamExt;
use play::WorkerStatus;

use crate::connection::{Connection, LEASE, NatsError, WORKERS};

/// How often a worker sends a heartbeat, and renews its leases.
pub(crate) const HEARTBEAT: Duration = Duration::from_secs(1);

/// The heartbeats that come from now on.
pub(crate) fn listen(connection: &Connection) -> Result<Receiver<WorkerStatus>, NatsError> {
    let mut heartbeats = connection.runtime.block_on(connection.client.subscribe(WORKERS))?;
    let (sender, receiver) = mpsc::channel();
    connection.runtime.spawn(async move {
        while let Some(heartbeat) = heartbeats.next().await {
            let _ = serde_json::from_slice(&heartbeat.payload).map(|status| sender.send(status));
        }
    });
    Ok(receiver)
}

/// The workers that a coordinator has heard from lately.
#[derive(Default)]
pub(crate) struct Roster(BTreeMap<String, (Instant, WorkerStatus)>);

impl Roster {
    /// Takes a heartbeat. A worker with no jobs is leaving.
    pub fn hear(&mut self, status: WorkerStatus) {
        match status.jobs {
            0 => drop(self.0.remove(&status.name)),
            _ => drop(self.0.insert(status.name.clone(), (Instant::now(), status))),
        }
    }

    pub fn drop_silent_workers(&mut self) {
        self.0.retain(|_, (heard, _)| heard.elapsed() < LEASE);
    }

    pub fn workers(&self) -> impl Iterator<Item = &WorkerStatus> {
        self.0.values().map(|(_, status)| status)
    }
}
