use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering},
};

/// The one way to ask long work to stop in good order. Clones share the flag.
///
/// Work that is stopped keeps what it has finished, so that the same call can carry on later.
#[derive(Clone, Debug, Default)]
pub struct StopFlag(Arc<AtomicBool>);

impl StopFlag {
    pub fn set(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub fn is_set(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A signal handler can set the flag through its own reference.
impl From<Arc<AtomicBool>> for StopFlag {
    fn from(flag: Arc<AtomicBool>) -> StopFlag {
        StopFlag(flag)
    }
}
