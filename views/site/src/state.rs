//! Telling when a home has changed.

use std::{fs, path::Path};

use records::Digest;
use store::Store;

use crate::Error;

/// A hash that changes with all that a board or a list of runs is made from. It is taken from the files
/// before they are read, so that a page is never newer in its hash than in what it shows.
pub(crate) fn state_of(store: &Store) -> Result<Digest, Error> {
    let mut stamps = Vec::from(database_files(store.home()));
    stamps.push(stamp(&store.home().join("ladder.jsonl")));
    for id in store.run_ids()? {
        let folder = entries::folder(store, &id);
        let status = folder.is_driven().to_string();
        stamps.extend([status, stamp(&folder.manifest_path()), stamp(&folder.transcript_path())]);
        stamps.extend(database_files(&folder.curve_path()));
    }
    Ok(Digest::of(stamps.join("\n")))
}

fn database_files(home: &Path) -> [String; 2] {
    Store::files(home).map(|file| stamp(&file))
}

/// A file's length and time. An empty one counts as absent, since every reader of a database leaves one.
fn stamp(file: &Path) -> String {
    let found = fs::metadata(file).ok().filter(|it| it.len() > 0);
    found.map(|it| format!("{} {:?}", it.len(), it.modified().ok())).unwrap_or_default()
}
