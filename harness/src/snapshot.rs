//! The model's folder as it was just before a build.
//!
//! It serves twice: as the sources of the entry if the build succeeds, and to undo a build that was
//! cut short, since a Makefile may change its own sources.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs, io,
    path::Path,
};

use records::Digest;
use serde::{Deserialize, Serialize};
use walkdir::{DirEntry, WalkDir};

use crate::{
    Error, disk,
    error::At,
    workspace::{Failure, MAX_DEPTH, MAX_FILES, MAX_TOTAL_BYTES, Workspace},
};

/// The folder, inside a build's, that holds the copies.
pub(crate) const SOURCES: &str = "sources";

#[derive(Serialize, Deserialize)]
pub(crate) struct Snapshot {
    /// The text files that were copied: what the model wrote, and what earlier builds generated.
    pub(crate) sources: BTreeMap<String, Digest>,
    /// Everything that was there.
    listing: Listing,
}

type Item = (String, Kind);
type Listing = BTreeSet<Item>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    File,
    Folder,
    Other,
}

impl Snapshot {
    /// Copies the workspace's text into `build`. If that was done before, a build was cut short,
    /// and the workspace is put back as it was then.
    pub(crate) fn take_or_restore(workspace: &Workspace, build: &Path) -> Result<Snapshot, Error> {
        let index = build.join("before.json");
        if let Some(snapshot) = disk::load::<Snapshot>(&index)? {
            snapshot.restore(workspace, &build.join(SOURCES))?;
            return Ok(snapshot);
        }
        disk::remove_folder(build)?;
        let snapshot = Snapshot::take(workspace, &build.join(SOURCES))?;
        disk::save(&index, &snapshot)?;
        Ok(snapshot)
    }

    fn take(workspace: &Workspace, copies: &Path) -> Result<Snapshot, Error> {
        let listing = listing(workspace)?;
        let mut sources = BTreeMap::new();
        fs::create_dir_all(copies).at(copies)?;
        for (path, text) in texts(workspace, &listing)? {
            let copy = copies.join(&path);
            fs::create_dir_all(copy.parent().unwrap_or(copies)).at(&copy)?;
            disk::write_synced(&copy, text.as_bytes()).at(&copy)?;
            sources.insert(path, Digest::of(text));
        }
        Ok(Snapshot { sources, listing })
    }

    fn restore(&self, workspace: &Workspace, copies: &Path) -> Result<(), Error> {
        for (item, entry) in walk(workspace)? {
            let removed = match item.1 {
                _ if self.listing.contains(&item) => continue,
                Kind::Folder => fs::remove_dir_all(entry.path()),
                Kind::File | Kind::Other => fs::remove_file(entry.path()),
            };
            unless_locked_by_build(removed).at(entry.path())?;
        }
        for path in self.sources.keys() {
            let copy = copies.join(path);
            let text = fs::read_to_string(&copy).at(&copy)?;
            if unless_mistake(workspace.read(path))?.as_ref() != Some(&text) {
                unless_mistake(workspace.put(path, &text))?;
            }
        }
        Ok(())
    }
}

/// The text files that the workspace of the run in `run_path` holds now, as path and text.
pub(crate) fn text_files(run_path: &Path) -> Result<Vec<(String, String)>, Error> {
    let Some(workspace) = Workspace::open_if_there(run_path)? else { return Ok(Vec::new()) };
    texts(&workspace, &listing(&workspace)?)
}

/// Every file that the model wrote, and as much again of the text that its builds generated.
fn texts(workspace: &Workspace, listing: &Listing) -> Result<Vec<(String, String)>, Error> {
    let mut texts = Vec::new();
    let (mut generated_files, mut generated_bytes) = (0, 0);
    for (path, _) in listing.iter().filter(|(_, kind)| *kind == Kind::File) {
        let generated = !workspace.wrote(path);
        if generated && (generated_files >= MAX_FILES || generated_bytes >= MAX_TOTAL_BYTES) {
            continue;
        }
        let Some(text) = unless_mistake(workspace.read(path))? else { continue };
        if generated {
            generated_files += 1;
            generated_bytes += text.len() as u64;
        }
        texts.push((path.clone(), text));
    }
    Ok(texts)
}

fn listing(workspace: &Workspace) -> Result<Listing, Error> {
    Ok(walk(workspace)?.into_iter().map(|(item, _)| item).collect())
}

/// All that is in the workspace, contents before their folder. No link is followed.
fn walk(workspace: &Workspace) -> Result<Vec<(Item, DirEntry)>, Error> {
    let root = workspace.path();
    let mut found = Vec::new();
    for entry in WalkDir::new(&root).min_depth(1).max_depth(MAX_DEPTH).contents_first(true) {
        let Some(entry) = unless_locked_by_build(entry.map_err(Into::into)).at(&root)? else {
            continue;
        };
        let path = entry.path().strip_prefix(&root).expect("the walk began at the root");
        let kind = match entry.file_type() {
            kind if kind.is_file() => Kind::File,
            kind if kind.is_dir() => Kind::Folder,
            _ => Kind::Other,
        };
        found.push(((path.to_string_lossy().into_owned(), kind), entry));
    }
    Ok(found)
}

/// What a Makefile has locked us out of is left alone.
fn unless_locked_by_build<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(error) if error.kind() == io::ErrorKind::PermissionDenied => Ok(None),
        other => other.map(Some),
    }
}

fn unless_mistake<T>(result: Result<T, Failure>) -> Result<Option<T>, Error> {
    match result {
        Ok(value) => Ok(Some(value)),
        Err(Failure::Mistake(_)) => Ok(None),
        Err(Failure::Fault(error)) => Err(error),
    }
}
