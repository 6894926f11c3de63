//! SHIM: the whole file.
#![allow(dead_code)]

use play::{Placement, Played, Tournament};
use sandbox::Jail;
use store::Store;

use super::{Progress, run};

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

// SHIM: `compete` and `place` register the rungs themselves.
pub fn register_rungs(_: &Store, _: &tournament::Plan) -> anyhow::Result<()> {
    Ok(())
}

// SHIM: call `compete` or `place`.
pub fn play(
    store: &Store,
    _: &Jail,
    plan: &tournament::Plan,
    command: &str,
    _: Progress,
) -> anyhow::Result<Played> {
    compete(store, &plan.tournament(), command)
}
