//! The model's folder. Every path that a model names is opened through a cap-std `Dir`.

use std::{
    collections::BTreeMap,
    fs,
    io::{self, ErrorKind, Read, Write},
    path::{Component, Path, PathBuf},
};

use cap_std::fs::{Dir, Metadata, OpenOptions};
use rustix::io::Errno;

use crate::{Error, disk, error::At};

/// The largest file that a model may write or read.
pub(crate) const MAX_FILE_BYTES: u64 = 2 << 20;
/// How many files a model may write.
pub(crate) const MAX_FILES: usize = 1000;
/// How large the files that a model wrote may be together.
pub(crate) const MAX_TOTAL_BYTES: u64 = 32 << 20;
/// How many parts a path may have.
pub(crate) const MAX_DEPTH: usize = 16;
const MAX_PATH_BYTES: usize = 255;

/// Why a tool did not do as it was asked.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    /// The model's mistake, in words for the model. The run goes on.
    #[error("{0}")]
    Mistake(String),
    /// Our fault, which stops the run and is never shown to the model.
    #[error(transparent)]
    Fault(#[from] Error),
}

pub(crate) fn mistake<T>(message: impl Into<String>) -> Result<T, Failure> {
    Err(Failure::Mistake(message.into()))
}

/// The model's folder, and the sizes of the files that the model wrote there.
pub(crate) struct Workspace {
    path: PathBuf,
    dir: Dir,
    /// Where a file is written before it is moved into place, on the same file system.
    staging: Dir,
    ledger: PathBuf,
    /// What a build leaves behind is not counted, since no tool could delete it.
    written: BTreeMap<String, u64>,
}

impl Workspace {
    const FOLDER: &str = "workspace";
    const LEDGER: &str = "written.json";
    const STAGED: &str = ".staged-source";

    /// Opens the workspace of the run in `run_path`, creating it if need be.
    pub(crate) fn open(run_path: &Path) -> Result<Workspace, Error> {
        let path = run_path.join(Self::FOLDER);
        fs::create_dir_all(&path).at(&path)?;
        let staging = Dir::open_ambient_dir(run_path, cap_std::ambient_authority()).at(run_path)?;
        let dir = staging.open_dir(Self::FOLDER).at(&path)?;
        Workspace::with_ledger(path, dir, staging, run_path)
    }

    /// Opens a folder of the user's choice, which may be a file system of its own. What is known of it
    /// is kept in `state`.
    pub(crate) fn open_anywhere(path: &Path, state: &Path) -> Result<Workspace, Error> {
        let dir = Dir::open_ambient_dir(path, cap_std::ambient_authority()).at(path)?;
        let staging = dir.try_clone().at(path)?;
        Workspace::with_ledger(path.to_owned(), dir, staging, state)
    }

    fn with_ledger(
        path: PathBuf,
        dir: Dir,
        staging: Dir,
        state: &Path,
    ) -> Result<Workspace, Error> {
        let ledger = state.join(Self::LEDGER);
        let written = disk::load(&ledger)?.unwrap_or_default();
        Ok(Workspace { path, dir, staging, ledger, written })
    }

    pub(crate) fn open_if_there(run_path: &Path) -> Result<Option<Workspace>, Error> {
        run_path.join(Self::FOLDER).is_dir().then(|| Workspace::open(run_path)).transpose()
    }

    pub(crate) fn path(&self) -> PathBuf {
        self.path.clone()
    }

    pub(crate) fn wrote(&self, path: &str) -> bool {
        self.written.contains_key(path)
    }

    pub(crate) fn read(&self, path: &str) -> Result<String, Failure> {
        let path = &relative(path)?;
        // Opening a FIFO would block, so the kind is checked first. No build is running now.
        let metadata = self.dir.metadata(path).map_err(|error| self.blame(path, error))?;
        require_file(path, &metadata)?;
        if metadata.len() > MAX_FILE_BYTES {
            return mistake(format!(
                "{path} has {} bytes, and read_file reads at most {MAX_FILE_BYTES}.",
                metadata.len()
            ));
        }
        let mut bytes = Vec::new();
        self.dir
            .open(path)
            .and_then(|file| file.take(MAX_FILE_BYTES).read_to_end(&mut bytes))
            .map_err(|error| self.blame(path, error))?;
        match String::from_utf8(bytes) {
            Ok(text) if self.wrote(path) || !text.contains('\0') => Ok(text),
            _ => mistake(format!("{path} is a binary file, and read_file reads only UTF-8 text.")),
        }
    }

    /// Creates or replaces the file at `path`. Doing it twice is the same as doing it once.
    pub(crate) fn write(&mut self, path: &str, content: &str) -> Result<(), Failure> {
        let path = &relative(path)?;
        self.require_room(path, content.len() as u64)?;
        self.put(path, content)?;
        self.written.insert(path.clone(), content.len() as u64);
        Ok(disk::save(&self.ledger, &self.written)?)
    }

    /// Writes the file under another name and then moves it into place, so it is whole or absent.
    pub(crate) fn put(&self, path: &str, content: &str) -> Result<(), Failure> {
        let blame = |error| self.blame(path, error);
        let old = match self.dir.metadata(path) {
            Ok(metadata) => require_file(path, &metadata).map(|()| Some(metadata))?,
            Err(error) if error.kind() == ErrorKind::NotFound => None,
            Err(error) => return Err(blame(error)),
        };
        let target = self.path.join(path);
        self.stage(content, old).at(&target)?;
        let parent = path.rsplit_once('/').map_or(".", |(parent, _)| parent);
        let placed = self
            .dir
            .create_dir_all(parent)
            .and_then(|()| self.staging.rename(Self::STAGED, &self.dir, path));
        if let Err(error) = placed {
            self.staging.remove_file(Self::STAGED).at(&target)?;
            return Err(blame(error));
        }
        self.dir.open(parent).and_then(|folder| folder.sync_all()).map_err(blame)
    }

    /// The staged file is always a new one, since a link may lie under its name.
    fn stage(&self, content: &str, old: Option<Metadata>) -> io::Result<()> {
        match self.staging.remove_file(Self::STAGED) {
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => {}
        }
        let mut file = self
            .staging
            .open_with(Self::STAGED, OpenOptions::new().write(true).create_new(true))?;
        file.write_all(content.as_bytes())?;
        old.map_or(Ok(()), |old| file.set_permissions(old.permissions()))?;
        file.sync_all()
    }

    fn require_room(&self, path: &str, bytes: u64) -> Result<(), Failure> {
        let others = || self.written.iter().filter(|(other, _)| *other != path);
        if bytes > MAX_FILE_BYTES {
            mistake(format!(
                "The content has {bytes} bytes, and a file may have {MAX_FILE_BYTES}. \
                 Nothing was written; split it into smaller files."
            ))
        } else if others().count() >= MAX_FILES {
            mistake(format!(
                "You have written {MAX_FILES} files, which is the limit. \
                 Nothing was written; replace one of them instead."
            ))
        } else if others().map(|(_, size)| size).sum::<u64>() + bytes > MAX_TOTAL_BYTES {
            mistake(format!(
                "Your files may have {MAX_TOTAL_BYTES} bytes together. \
                 Nothing was written; first replace a large file with a smaller one."
            ))
        } else {
            Ok(())
        }
    }

    /// Only the errors that a path or a Makefile can cause are the model's.
    fn blame(&self, path: &str, error: io::Error) -> Failure {
        let problem = match (error.kind(), Errno::from_io_error(&error)) {
            (ErrorKind::NotFound, _) => "does not exist. Check the path, or write the file first",
            // cap-std reports a way out as a denial that has no error number.
            (ErrorKind::PermissionDenied, None) => {
                "leads out of the run directory through a symbolic link. Use another path"
            }
            (_, Some(Errno::ACCESS)) => "was made inaccessible by a build. Use another path",
            (ErrorKind::NotADirectory | ErrorKind::AlreadyExists, _) => {
                "goes through something that is not a folder. Use another path"
            }
            (_, Some(Errno::LOOP)) => "is a loop of symbolic links. Use another path",
            (ErrorKind::InvalidFilename, _) => "is too long. Use a shorter path",
            _ => return Failure::Fault(Error::Io { path: self.path().join(path), cause: error }),
        };
        Failure::Mistake(format!("{path} {problem}."))
    }
}

fn require_file(path: &str, metadata: &Metadata) -> Result<(), Failure> {
    if metadata.is_file() {
        Ok(())
    } else if metadata.is_dir() {
        mistake(format!("{path} is a folder. Give the path of a file."))
    } else {
        mistake(format!("{path} is not an ordinary file. Use another path."))
    }
}

/// The one spelling of a file's path inside the folder: `./a//b` is `a/b`.
fn relative(path: &str) -> Result<String, Failure> {
    const EXAMPLE: &str = "Give a file's path relative to the run directory, such as src/main.cpp.";
    if path.len() > MAX_PATH_BYTES {
        return mistake(format!("A path may have {MAX_PATH_BYTES} bytes. {EXAMPLE}"));
    }
    if path.contains(char::is_control) {
        return mistake(format!("The path holds a control character. {EXAMPLE}"));
    }
    let mut parts = Vec::new();
    for component in Path::new(path).components() {
        match component {
            Component::Normal(part) => parts.push(part.to_string_lossy()),
            Component::CurDir => {}
            Component::ParentDir => return mistake(format!("A path may not hold `..`. {EXAMPLE}")),
            _ => return mistake(format!("{path} is an absolute path. {EXAMPLE}")),
        }
    }
    if parts.is_empty() || path.ends_with('/') {
        return mistake(format!("`{path}` is a folder, not a file. {EXAMPLE}"));
    }
    if parts.len() > MAX_DEPTH {
        return mistake(format!("A path may have {MAX_DEPTH} parts. {EXAMPLE}"));
    }
    Ok(parts.join("/"))
}

#[cfg(test)]
mod tests;
