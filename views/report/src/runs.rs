//! A home's runs, as they count today.

use harness::Folder;
use records::run::{RunRecord, Standing};
use store::Store;

/// The run `id`, if it has a manifest. One under another edition of the brief is non-standard.
pub fn read_run(store: &Store, id: &str) -> Result<Option<RunRecord>, harness::Error> {
    let mut record = Folder::new(store.run_dir(id)).record()?;
    if let Some(run) = &mut record
        && run.brief_hash != brief::hash(run.model.backend)
        && run.standing.is_live()
    {
        run.standing = Standing::NonStandard;
    }
    Ok(record)
}

/// The runs that can be read, the earliest first. `warn` is told of each that cannot.
pub fn readable_runs(
    store: &Store,
    mut warn: impl FnMut(&harness::Error),
) -> Result<Vec<RunRecord>, store::Error> {
    let read = |id: &String| read_run(store, id).inspect_err(&mut warn).ok()?;
    Ok(store.run_ids()?.iter().filter_map(read).collect())
}
