//! Taking back runs whose folders have outlived the database that listed them.

use records::run::{CountsAs, RunRecord};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{
    error::Error,
    register::register,
    runs::{Runs, folder, unlisted},
};

/// Lists each such run again, in the order of their starts, and registers its engine.
pub fn recover(runs: Runs) -> Result<Vec<RunRecord>, Error> {
    let store = runs.store;
    let _alone = Lock::wait(store, "runs")?;
    // The manifests are read as they are, since an entry under another brief is still an entry.
    let manifest = |id: &String| folder(store, id).record().inspect_err(runs.warn).ok()?;
    let listed: Vec<_> = store.run_ids()?.iter().filter_map(manifest).collect();
    let mut lost: Vec<RunRecord> = Vec::new();
    for name in unlisted(store)? {
        let Some(run) = folder(store, &name).record()? else { continue };
        if let Some(reason) = obstacle(store, &name, &run, listed.iter().chain(&lost)) {
            return Err(Error::Unrecoverable { folder: name, reason });
        }
        lost.push(run);
    }
    lost.sort_by_key(|run| run.started);
    let jail = Jail::new()?;
    for run in &lost {
        // The engine is registered first, so that a recovery that is stopped can be repeated.
        if let (Some(_), Some(build)) = (&run.engine, &run.build) {
            register(store, &jail, run, build)?;
        }
        store.list_run(&run.id)?;
    }
    Ok(lost)
}

/// Why `run` cannot be listed beside the `others`, if it cannot.
fn obstacle<'a>(
    store: &Store,
    folder_name: &str,
    run: &RunRecord,
    mut others: impl Iterator<Item = &'a RunRecord>,
) -> Option<String> {
    let is_rival = |other: &&RunRecord| {
        [run.standing, other.standing] == [CountsAs::Entry; 2] && other.entrant == run.entrant
    };
    let namesake = run.engine.as_ref().and_then(|name| store.engine(name).ok());
    if folder_name != run.id {
        Some(format!("it is a copy of the run `{}`", run.id))
    } else if run.standing == CountsAs::Imported {
        Some("it was imported, and can be imported again".to_owned())
    } else if let Some(other) = others.find(is_rival) {
        Some(format!("`{}` is the entry of the same model", other.id))
    } else {
        let taken = namesake.filter(|known| known.run.as_ref() != Some(&run.id))?;
        Some(format!("another engine is named `{}`", taken.engine.name))
    }
}
