//! SHIM: the whole file.

use play::{Placement, Played, Tournament};
use store::Store;

use super::run;

// SHIM: use `run`.
pub fn compete(store: &Store, it: &Tournament, command: &str) -> anyhow::Result<Played> {
    run(store, command, |context| play::compete(context, it))
}

// SHIM: use `run`.
pub fn place(
    store: &Store,
    it: &Tournament,
    new: Vec<String>,
    placement: Placement,
    command: &str,
) -> anyhow::Result<Played> {
    run(store, command, |context| play::place(context, it, new, placement))
}
