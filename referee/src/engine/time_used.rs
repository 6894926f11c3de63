//! Adding up the time that an engine is charged, over all its processes.

use std::{
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering::Relaxed},
    },
    time::Duration,
};

/// The time that native engines have taken over everything that they were asked, whether or not they
/// answered. Waiting for a busy core is left out. Clones share one sum.
#[derive(Clone, Debug, Default)]
pub struct TimeUsed(Arc<AtomicU64>);

impl TimeUsed {
    pub fn total(&self) -> Duration {
        Duration::from_micros(self.0.load(Relaxed))
    }

    pub(super) fn add(&self, time: Duration) {
        self.0.fetch_add(time.as_micros() as u64, Relaxed);
    }
}
