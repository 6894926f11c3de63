//! What the commands that play games share.

mod nats;
mod options;
mod progress;

use sandbox::Jail;
use store::Store;
use tournament::Plan;

pub use self::{
    nats::NatsOptions,
    options::PlayOptions,
    progress::{Played, Progress},
};
use crate::output;

/// Registers the anchors if the home lacks them, and says so if one cannot be had.
pub fn register_anchors(store: &Store, jail: &Jail) -> anyhow::Result<()> {
    if let Some(missing) = tournament::register_anchors(store, jail)? {
        output::note(format_args!(
            "warning: {missing}. Until then `{}` is the only anchor.",
            brief::MEGALODON.name
        ));
    }
    Ok(())
}

/// Registers the ladder's rungs if the plan's pool has them, and says so if Stockfish's are lacking.
pub fn register_rungs(store: &Store, plan: &Plan) -> anyhow::Result<()> {
    if brief::board_of(&plan.pool).is_some()
        && !tournament::register_rungs(store)?
        && let Ok(stockfish) = store.engine(brief::STOCKFISH.name)
    {
        output::note(format_args!(
            "warning: there is no ladder for {:.40}, so intervals between the anchors stay wide. \
             `chessbench ladder play` makes one.",
            stockfish.check.id_name.as_deref().unwrap_or("this Stockfish")
        ));
    }
    Ok(())
}

/// Registers the anchors only if one of `names` is an anchor's.
pub fn register_named_anchors(store: &Store, jail: &Jail, names: &[&str]) -> anyhow::Result<()> {
    let is_named = |anchor: &str| names.iter().any(|name| name.eq_ignore_ascii_case(anchor));
    if brief::ANCHORS.iter().any(|anchor| is_named(anchor.name)) {
        register_anchors(store, jail)?;
    }
    Ok(())
}

/// Plays a tournament for the command `command`, showing its progress.
pub fn play(
    store: &Store,
    jail: &Jail,
    plan: &Plan,
    command: &str,
    mut progress: Progress,
) -> anyhow::Result<Played> {
    tournament::compete(store, jail, plan, &format!("`chessbench {command}`"), &mut progress)?;
    Ok(progress.played())
}
