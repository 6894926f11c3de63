//! Ctrl-C. The first asks for an orderly stop, and the second stops now.

use std::sync::{Arc, LazyLock, atomic::AtomicBool};

use records::StopFlag;
use signal_hook::{
    consts::{SIGINT, SIGTERM},
    flag,
};

static FLAG: LazyLock<StopFlag> = LazyLock::new(|| {
    let requested = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // Stopping now is safe: the kernel ends every engine, and the home is whole at any instant.
        flag::register_conditional_shutdown(signal, 1, Arc::clone(&requested))
            .and_then(|_| flag::register(signal, Arc::clone(&requested)))
            .expect("these signals can be caught");
    }
    requested.into()
});

/// The flag that the first Ctrl-C sets. Until this is first called, Ctrl-C ends the process at once.
pub fn flag() -> StopFlag {
    FLAG.clone()
}
