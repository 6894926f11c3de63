use std::path::PathBuf;

use anyhow::Context as _;
use report::MergeOutcome;

use crate::{bars, context::Context};

/// Take another home's runs, engines and games into this one
///
/// The other home is only read. Repeating the command adds only what is new, and completes a merge
/// that was stopped. Where both homes have an entry for one model, the earlier run stays the entry.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench merge /mnt/other-machine/runs
  chessbench --home team merge ~/runs --json")]
pub struct Args {
    /// The other home
    #[arg(value_name = "HOME")]
    other: PathBuf,
}

pub fn run(context: &Context, Args { other }: Args) -> anyhow::Result<()> {
    let bar = bars::counting("games", None);
    let progress = |copied, all| {
        bar.set_length(all);
        bar.set_position(copied);
    };
    let merged = import::merge(&context.home, &other, progress);
    bar.finish_and_clear();
    let outcome =
        MergeOutcome::from(merged.with_context(|| format!("cannot merge {}", other.display()))?);
    context.show(&outcome, &outcome)
}
