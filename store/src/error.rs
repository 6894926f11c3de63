use std::{
    io,
    path::{Path, PathBuf},
};

use records::{Digest, EngineName, NameError};
use rusqlite::{ErrorCode, ffi};

use crate::{GameId, suggest};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{} is a file, and a home is a folder; choose another with --home", .0.display())]
    NotAFolder(PathBuf),
    #[error("{} holds no chessbench.sqlite3, so it is not a home", .0.display())]
    NoHome(PathBuf),
    #[error("another process began to write to {} meanwhile; repeat the command to carry on", .0.display())]
    ChangedMeanwhile(PathBuf),
    #[error("the run of `{0}` is withdrawn; `chessbench run withdraw --undo` brings it back")]
    Withdrawn(EngineName),
    #[error("the home is read-only ({0}); make it writable, or choose another with --home")]
    ReadOnly(String),
    #[error("cannot open {}: {cause}; check the file and its folder, or choose another home with --home", path.display())]
    Open { path: PathBuf, cause: rusqlite::Error },
    #[error("{} is not a chessbench database; choose another home with --home", .0.display())]
    Foreign(PathBuf),
    #[error("{} has format {found} and this chessbench reads up to {known}; upgrade chessbench", path.display())]
    Newer { path: PathBuf, found: u32, known: u32 },
    #[error(
        "the disk is full; all that was stored is whole, so free some space and run the command again"
    )]
    DiskFull,
    #[error("the database failed: {0}")]
    Database(rusqlite::Error),
    #[error(
        "the database is damaged: {0}; restore chessbench.sqlite3 from a backup, or move it away and take the runs back with `chessbench run recover`"
    )]
    Damaged(String),
    #[error(
        "{0}.sqlite3 holds nothing of the folder `{0}`; restore it from a backup, or move that folder out of the home"
    )]
    OrphanedFolder(&'static str),
    #[error(transparent)]
    BadName(#[from] NameError),
    #[error("there is already an engine named `{0}`; choose another name")]
    EngineExists(EngineName),
    #[error(
        "the anchor `{0}` has played in this home and cannot be replaced; use another home, or another name"
    )]
    AnchorPlayed(EngineName),
    #[error("there is no engine named `{name}`; {}", suggest(nearest, "engine"))]
    NoEngine { name: String, nearest: Option<String> },
    #[error("the home already holds `{0}`; choose another run id")]
    RunExists(String),
    #[error("there is no game {0}; `chessbench games` lists them")]
    NoGame(GameId),
    #[error("this game of the schedule is already stored")]
    GameExists,
    #[error("the frozen binary {} has changed: its hash is now {found:.12}; {RESTORE}", path.display())]
    Tampered { path: PathBuf, found: Digest },
    #[error("the frozen binary {} is missing; {RESTORE}", .0.display())]
    Deleted(PathBuf),
    #[error("this home is in use by {0}")]
    Locked(String),
}

const RESTORE: &str = "`chessbench engine add NAME FILE` with the same executable restores it (a \
    model's is in its run's folder, under builds), or `chessbench engine retire NAME` does without";

impl Error {
    pub(crate) fn io(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| match cause.kind() {
            io::ErrorKind::StorageFull => Error::DiskFull,
            io::ErrorKind::ReadOnlyFilesystem => Error::ReadOnly(path.display().to_string()),
            _ => Error::Io { path: path.to_owned(), cause },
        }
    }

    /// The same for a step that writes, where a lack of permission means a read-only home.
    pub(crate) fn writing(path: &Path) -> impl Fn(io::Error) -> Error {
        move |cause| match cause.kind() {
            io::ErrorKind::PermissionDenied => Error::ReadOnly(path.display().to_string()),
            _ => Error::io(path)(cause),
        }
    }

    pub(crate) fn damaged(cause: impl ToString) -> Error {
        Error::Damaged(cause.to_string())
    }
}

impl From<rusqlite::Error> for Error {
    fn from(error: rusqlite::Error) -> Error {
        // On a full disk, SQLite first fails to grow the index of its write-ahead log.
        let has_no_index = extended_code(&error) == Some(ffi::SQLITE_IOERR_SHMSIZE);
        match error.sqlite_error_code() {
            Some(code) if code == ErrorCode::DiskFull || has_no_index => Error::DiskFull,
            Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase) => Error::damaged(error),
            Some(ErrorCode::ReadOnly) => Error::ReadOnly(error.to_string()),
            _ => Error::Database(error),
        }
    }
}

/// Whether a statement failed because a row with the same key exists.
pub(crate) fn is_duplicate(error: &rusqlite::Error) -> bool {
    extended_code(error) == Some(ffi::SQLITE_CONSTRAINT_UNIQUE)
}

fn extended_code(error: &rusqlite::Error) -> Option<i32> {
    error.sqlite_error().map(|error| error.extended_code.get())
}
