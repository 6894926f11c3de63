//! What the commands that play games share.

#[cfg_attr(not(feature = "full"), path = "no_nats.rs")]
mod nats;
mod options;
mod progress;
mod scale_options;

use play::PlayContext;
use sandbox::Jail;
use store::Store;

use self::progress::Progress;
pub use self::{nats::NatsOptions, options::PlayOptions, scale_options::ScaleOptions};
use crate::{bars, interrupt, output};

/// Registers the anchors that the home lacks if one of `names` is an anchor's, and says so if one
/// cannot be had.
pub fn register_named_anchors(store: &Store, jail: &Jail, names: &[&str]) -> anyhow::Result<()> {
    if names.iter().any(|name| engines::anchor_named(name).is_some()) {
        engines::register_anchors(store, jail)?.inspect(|missing| output::note(missing.warning()));
    }
    Ok(())
}

/// Plays games for the command `command`. It shows their progress, and Ctrl-C stops them.
pub fn run<T, E: Into<anyhow::Error>>(
    store: &Store,
    command: &str,
    play: impl FnOnce(PlayContext) -> Result<T, E>,
) -> anyhow::Result<T> {
    let (jail, holder) = (&Jail::new()?, &format!("`chessbench {command}`"));
    let observer = &mut Progress { bar: bars::spinner(), workers: None };
    play(PlayContext { store, jail, holder, observer, stop: &interrupt::flag() }).map_err(E::into)
}
