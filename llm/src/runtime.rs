//! The one async runtime on which every track talks to models.

use std::{sync::LazyLock, time::Duration};

use records::StopFlag;
use tokio::runtime::{Builder, Runtime};

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| {
    let runtime = Builder::new_multi_thread().worker_threads(1).enable_all().build();
    runtime.expect("the system has a thread and a few descriptors to spare")
});

/// Runs `future` on the calling thread, and waits for it. Any number of threads may do so at once.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    RUNTIME.block_on(future)
}

/// Gives the result of `future`, or drops it and gives `None` once `stop` is set.
pub async fn unless_stopped<T>(stop: &StopFlag, future: impl Future<Output = T>) -> Option<T> {
    let stopped = async {
        while !stop.is_set() {
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    tokio::select! {
        biased;
        () = stopped => None,
        result = future => Some(result),
    }
}
