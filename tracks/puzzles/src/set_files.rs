//! Writing a training set and a test set.

use std::{
    fmt::Display,
    fs::Permissions,
    io::Write,
    os::unix::fs::PermissionsExt,
    path::{self, Path, PathBuf},
};

use serde::Serialize;
use tempfile::NamedTempFile;

use crate::{Error, Puzzle, Set};

/// Where two new sets go.
pub struct SetFiles {
    pub train: PathBuf,
    pub test: PathBuf,
    pub overwrite: bool,
}

#[derive(Serialize)]
pub struct WrittenSets {
    pub train: WrittenSet,
    pub test: WrittenSet,
}

#[derive(Serialize)]
pub struct WrittenSet {
    pub file: String,
    pub puzzles: usize,
    pub positions: usize,
}

impl SetFiles {
    /// Fails now if they could not be written later, or if one would replace the other or `source`.
    pub(crate) fn check(&self, source: Option<&Path>) -> Result<(), Error> {
        let mut places = Vec::from_iter(source.and_then(|path| path.canonicalize().ok()));
        for path in [&self.train, &self.test] {
            if path.exists() && !self.overwrite {
                return Err(Error::Exists(path.clone()));
            }
            draft(path)?;
            let place = path.canonicalize().or_else(|_| path::absolute(path));
            let place = place.map_err(Error::file(path))?;
            if places.contains(&place) {
                return Err(Error::SameFile);
            }
            places.push(place);
        }
        Ok(())
    }

    pub(crate) fn write(&self, train: &[Puzzle], test: &[Puzzle]) -> Result<WrittenSets, Error> {
        Ok(WrittenSets { train: write(&self.train, train)?, test: write(&self.test, test)? })
    }
}

fn write(path: &Path, puzzles: &[Puzzle]) -> Result<WrittenSet, Error> {
    let mut file = draft(path)?;
    file.write_all(&Set::csv(puzzles)).map_err(|error| unwritable(path, error))?;
    file.persist(path).map_err(|error| unwritable(path, error.error))?;
    let positions = puzzles.iter().map(Puzzle::length).sum();
    Ok(WrittenSet { file: path.display().to_string(), puzzles: puzzles.len(), positions })
}

/// A temporary file beside `path`, so that the set appears whole or not at all.
fn draft(path: &Path) -> Result<NamedTempFile, Error> {
    let absolute = path::absolute(path).map_err(Error::file(path))?;
    let folder = absolute.parent().unwrap_or(Path::new("/"));
    if !folder.is_dir() {
        return Err(unwritable(path, "its folder does not exist"));
    }
    let file =
        tempfile::Builder::new().permissions(Permissions::from_mode(0o666)).tempfile_in(folder);
    file.map_err(|error| unwritable(path, error.kind()))
}

fn unwritable(path: &Path, reason: impl Display) -> Error {
    Error::Invalid(format!("cannot write {}: {reason}", path.display()))
}
