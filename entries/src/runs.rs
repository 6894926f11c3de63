//! Reading and finding the runs of a home.

use harness::Folder;
use records::{
    EngineName,
    run::{CountsAs, RunRecord},
};
use store::Store;

use crate::{error::Error, setting::has_other_brief};

/// The runs of a home. One that was made under another version of its brief reads as non-standard.
#[derive(Clone, Copy)]
pub struct Runs<'a> {
    pub store: &'a Store,
    /// Is told of each run that is left out because it cannot be read.
    pub warn: &'a dyn Fn(&harness::Error),
}

impl Runs<'_> {
    /// The run `id`, if it has a manifest.
    pub fn get(&self, id: &str) -> Result<Option<RunRecord>, harness::Error> {
        let Some(mut run) = folder(self.store, id).record()? else { return Ok(None) };
        if run.standing.is_live() && has_other_brief(&run) {
            run.standing = CountsAs::NonStandard;
        }
        if let Some(withdrawal) = &mut run.withdrawal {
            withdrawal.was = std::mem::replace(&mut run.standing, CountsAs::Withdrawn);
        }
        Ok(Some(run))
    }

    /// The runs that can be read, the earliest first.
    pub fn all(&self) -> Result<Vec<RunRecord>, store::Error> {
        let read = |id: &String| self.get(id).inspect_err(self.warn).ok()?;
        Ok(self.store.run_ids()?.iter().filter_map(read).collect())
    }

    /// The run with this id, or else the one that built the engine, or is the entry, of this name.
    pub fn find(&self, name: &str) -> Result<RunRecord, Error> {
        if self.store.run_ids()?.iter().any(|id| id == name)
            && let Some(run) = self.get(name)?
        {
            return Ok(run);
        }
        let runs = self.all()?;
        let typed = EngineName::from(name);
        let is_named = |run: &&RunRecord| {
            let is_entry = run.place() == CountsAs::Entry && run.entrant == name;
            is_entry || run.engine.as_ref() == Some(&typed) || typed == run.id
        };
        if let Some(run) = runs.iter().find(is_named) {
            return Ok(run.clone());
        }
        check_listed(self.store)?;
        let nearest = store::nearest(name, runs.iter().map(|run| run.id.as_str()));
        Err(Error::NoRun { name: name.into(), nearest: nearest.map(Into::into) })
    }

    /// Each run whose folder is gone, with the name of its engine if that is still in play.
    pub fn missing(&self) -> Result<Vec<(String, Option<EngineName>)>, store::Error> {
        let engines = self.store.engines()?;
        let with_engine = |id: String| {
            let mut in_play = engines.iter().filter(|known| !known.retired);
            let engine = in_play.find(|known| known.run.as_ref() == Some(&id));
            (id, engine.map(|known| known.engine.name.clone()))
        };
        let ids = self.store.run_ids()?.into_iter();
        Ok(ids.filter(|id| !self.store.run_dir(id).exists()).map(with_engine).collect())
    }
}

pub fn folder(store: &Store, id: &str) -> Folder {
    Folder::new(store.run_dir(id))
}

/// Fails if the home has folders of runs that its database does not list. One of them may be a
/// model's entry, which must not be paid for again.
pub fn check_listed(store: &Store) -> Result<(), Error> {
    let lost = unlisted(store)?;
    if lost.is_empty() { Ok(()) } else { Err(Error::Unlisted(lost)) }
}

/// The folders that have a manifest, whether or not it can be read, and are not in the database.
pub(crate) fn unlisted(store: &Store) -> Result<Vec<String>, store::Error> {
    let mut folders = store.unlisted_folders()?;
    folders.retain(|name| !matches!(folder(store, name).record(), Ok(None)));
    Ok(folders)
}

/// Every run as its manifest has it, the earliest first. A run that cannot be read is an error
/// here, because it may be any model's entry.
pub(crate) fn manifests(store: &Store) -> Result<Vec<RunRecord>, Error> {
    check_listed(store)?;
    let read = |id: String| {
        let record = folder(store, &id).record();
        record.map_err(|cause| Error::Unreadable { run: id, cause }).transpose()
    };
    store.run_ids()?.into_iter().filter_map(read).collect()
}
