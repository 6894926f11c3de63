//! What the commands that run models share.
//!
//! Flags and config become a [`Request`]; a plan says which runs to keep, resume or start for
//! it; and [`carry_out`] drives those.

mod choices;
mod client;
mod drive;
mod foresee;
pub mod keys;
pub mod matches;
mod names;
mod plan;
mod progress;
mod recording;
mod recover;
mod register;
mod request;

use anyhow::{Context as _, bail};
use harness::Folder;
use records::run::{RunRecord, Standing};
use store::Store;

pub use choices::{Choices, CostLimit};
pub use drive::{Done, carry_out};
pub use foresee::{Foreseen, foresee};
pub use plan::Want;
pub use recover::{check_listed, recover};
pub use request::Request;

/// The folder of the run `id`.
pub fn folder(store: &Store, id: &str) -> Folder {
    Folder::new(store.run_dir(id))
}

/// Every run of the home, the earliest first. One that cannot be read may be any model's entry, so
/// nothing can be planned without it.
fn runs(store: &Store) -> anyhow::Result<Vec<RunRecord>> {
    check_listed(store)?;
    let must_read = |id: &String| {
        let advice = || format!("cannot read run `{id}`; mend it, or move its folder elsewhere");
        report::read_run(store, id).with_context(advice).transpose()
    };
    store.run_ids()?.iter().filter_map(must_read).collect()
}

/// The runs that can be read, with a warning for each that cannot.
pub fn readable_runs(store: &Store) -> anyhow::Result<Vec<RunRecord>> {
    let warn = |error: &harness::Error| crate::output::note(format_args!("warning: {error}"));
    Ok(report::readable_runs(store, warn)?)
}

/// The run with this id, or else the one that built the engine, or is the entry, of this name.
pub fn find(store: &Store, name: &str) -> anyhow::Result<RunRecord> {
    let ids = store.run_ids()?;
    if ids.iter().any(|id| id == name)
        && let Some(run) = report::read_run(store, name)?
    {
        return Ok(run);
    }
    let runs = readable_runs(store)?;
    let named = |run: &&RunRecord| {
        let entrant = (run.standing == Standing::Entry).then_some(&run.entrant);
        [Some(&run.id), run.engine.as_ref(), entrant]
            .into_iter()
            .flatten()
            .any(|n| same_name(n, name))
    };
    if let Some(run) = runs.iter().find(named) {
        return Ok(run.clone());
    }
    check_listed(store)?;
    match store::nearest(name, runs.iter().map(|run| run.id.as_str())) {
        Some(nearest) => bail!("there is no run `{name}`; did you mean `{nearest}`?"),
        None => bail!("there is no run `{name}`; `chessbench run list` shows them all"),
    }
}

/// Names that differ only in letter case are one name, as they are for engines.
fn same_name(a: &str, b: &str) -> bool {
    a.eq_ignore_ascii_case(b)
}
