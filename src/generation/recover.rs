//! Runs whose folders have outlived the database that listed them.

use anyhow::{bail, ensure};
use records::run::{RunRecord, Standing};
use sandbox::Jail;
use store::{Lock, Store};

use super::{folder, readable_runs, register::register, same_name};

/// Fails if the home has such runs. One may be a model's entry, which must not be paid for again.
pub fn check_listed(store: &Store) -> anyhow::Result<()> {
    let lost = unlisted(store)?;
    ensure!(
        lost.is_empty(),
        "the database does not list the runs in {}; restore it from a backup, or take them back \
         with `chessbench run recover`",
        lost.join(", ")
    );
    Ok(())
}

fn unlisted(store: &Store) -> anyhow::Result<Vec<String>> {
    let mut folders = store.unlisted_folders()?;
    folders.retain(|name| !matches!(folder(store, name).record(), Ok(None)));
    Ok(folders)
}

/// Lists each of them again, in the order of their starts, and registers its engine.
pub fn recover(store: &Store) -> anyhow::Result<Vec<RunRecord>> {
    let _alone = Lock::wait(store, "runs")?;
    let mut lost: Vec<RunRecord> = Vec::new();
    let listed = readable_runs(store)?;
    for name in unlisted(store)? {
        let Some(run) = folder(store, &name).record()? else { continue };
        if let Some(why) = obstacle(store, &name, &run, listed.iter().chain(&lost)) {
            bail!("cannot recover `{name}`: {why}. Move its folder out of the home");
        }
        lost.push(run);
    }
    lost.sort_by_key(|run| run.started);
    let jail = Jail::new()?;
    for run in &lost {
        // The engine comes first, so that a recovery that is stopped can be repeated.
        if run.engine.is_some() {
            register(store, &jail, run)?;
        }
        store.list_run(&run.id)?;
    }
    Ok(lost)
}

fn obstacle<'a>(
    store: &Store,
    folder_name: &str,
    run: &RunRecord,
    mut others: impl Iterator<Item = &'a RunRecord>,
) -> Option<String> {
    let is_rival = |other: &&RunRecord| {
        [run.standing, other.standing] == [Standing::Entry; 2]
            && (other.model == run.model || same_name(&other.entrant, &run.entrant))
    };
    let namesake = run.engine.as_ref().and_then(|name| store.engine(name).ok());
    if folder_name != run.id {
        Some(format!("it is a copy of the run `{}`", run.id))
    } else if run.standing == Standing::Imported {
        Some("it was imported, and can be imported again".to_owned())
    } else if let Some(other) = others.find(is_rival) {
        Some(format!("`{}` is the entry of the same model", other.id))
    } else {
        let taken = namesake.filter(|known| known.run.as_ref() != Some(&run.id))?;
        Some(format!("another engine is named `{}`", taken.engine.name))
    }
}
