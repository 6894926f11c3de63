//! What the commands that play games share.

mod nats;
mod options;
mod progress;

pub use play::Played;
use play::{Placement, Tournament};
use sandbox::Jail;
use store::Store;

pub use self::{nats::NatsOptions, options::PlayOptions, progress::Progress};
use crate::{advice::advise, interrupt, output};

/// Registers the anchors if the home lacks them, and says so if one cannot be had.
pub fn register_anchors(store: &Store, jail: &Jail) -> anyhow::Result<()> {
    engines::register_anchors(store, jail)?.inspect(|missing| output::note(missing.warning()));
    Ok(())
}

/// Registers the anchors only if one of `names` is an anchor's.
pub fn register_named_anchors(store: &Store, jail: &Jail, names: &[&str]) -> anyhow::Result<()> {
    if names.iter().any(|name| engines::anchor_named(name).is_some()) {
        register_anchors(store, jail)?;
    }
    Ok(())
}

/// Plays a tournament for the command `command`, showing its progress.
pub fn compete(store: &Store, tournament: &Tournament, command: &str) -> anyhow::Result<Played> {
    let (jail, holder, stop) = (Jail::new()?, format!("`chessbench {command}`"), interrupt::flag());
    play::compete(store, &jail, tournament, &holder, &mut Progress::new(), &stop).map_err(advise)
}

/// Places new engines for the command `command`, showing their progress.
#[allow(dead_code)] // SHIM: until `bench` and `demo` call it.
pub fn place(
    store: &Store,
    tournament: &Tournament,
    newcomers: Vec<String>,
    placement: Placement,
    command: &str,
) -> anyhow::Result<Played> {
    let (jail, holder, stop) = (Jail::new()?, format!("`chessbench {command}`"), interrupt::flag());
    play::place(
        store,
        &jail,
        tournament,
        newcomers,
        placement,
        &holder,
        &mut Progress::new(),
        &stop,
    )
    .map_err(advise)
}

// SHIM: `compete` and `place` register the rungs themselves.
#[allow(dead_code)]
pub fn register_rungs(_: &Store, _: &tournament::Plan) -> anyhow::Result<()> {
    Ok(())
}

// SHIM: call `compete` or `place`.
#[allow(dead_code)]
pub fn play(
    store: &Store,
    _: &Jail,
    plan: &tournament::Plan,
    command: &str,
    _: Progress,
) -> anyhow::Result<Played> {
    compete(store, &plan.tournament(), command)
}
