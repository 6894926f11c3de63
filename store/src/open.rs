//! Opening a home.

use std::{
    fs,
    path::{self, Path, PathBuf},
    time::SystemTime,
};

use rusqlite::{Connection, Transaction, TransactionBehavior};

use crate::{Error, check, database::Database, derived};

/// Format N is the result of the first N scripts. A released script never changes.
///
/// The number covers all that the database holds. A release that stores what an earlier one would
/// misread or drop, such as a new termination or a new field of an engine, adds a script, if only an
/// empty one. The earlier release then refuses the home, where it would else take it for damaged.
const MIGRATIONS: &[&str] =
    &[include_str!("../migrations/1.sql"), include_str!("../migrations/2.sql")];

/// Enough for a coordinator's batch of games. SQLite writes part of a larger transaction twice.
const WRITE_CACHE_KIB: i64 = 16 << 10;

#[derive(Debug)]
pub struct Store {
    home: PathBuf,
    pub(crate) db: Connection,
    /// When its database was last written, if it is being read without SQLite's locks.
    unlocked_since: Option<SystemTime>,
}

impl Store {
    /// Opens the home, creating it if need be.
    pub fn open(home: &Path) -> Result<Store, Error> {
        let home = folder(home)?;
        fs::create_dir_all(&home).map_err(Error::writing(&home))?;
        let db = main_database(&home).open()?;
        db.pragma_update(None, "cache_size", -WRITE_CACHE_KIB)?;
        Ok(Store { db, home, unlocked_since: None })
    }

    /// Opens the home for a command that only reports. A home that does not exist reads as empty,
    /// and is not created.
    pub fn open_to_read(home: &Path) -> Result<Store, Error> {
        let home = folder(home)?;
        Ok(Store { db: main_database(&home).open_to_read()?, home, unlocked_since: None })
    }

    /// Opens a home that must exist, and changes none of its files, even if it has an older format.
    pub fn open_untouched(home: &Path) -> Result<Store, Error> {
        let home = folder(home)?;
        let database = main_database(&home);
        let written = database.last_written().ok_or_else(|| Error::NoHome(home.clone()))?;
        let unlocked_since = Some(written).filter(|_| !database.has_log());
        Ok(Store { db: database.open_untouched()?, home, unlocked_since })
    }

    /// Fails if a process has written to the home since it was opened untouched.
    pub(crate) fn check_unchanged(&self) -> Result<(), Error> {
        match self.unlocked_since {
            since @ Some(_) if since != main_database(&self.home).last_written() => {
                Err(Error::ChangedMeanwhile(self.home.clone()))
            }
            _ => Ok(()),
        }
    }

    /// Opens the database `NAME.sqlite3` of a further track, and brings it up to date. Its format N
    /// is the result of the first N of `migrations`.
    pub fn track(&self, name: &str, migrations: &[&str]) -> Result<Connection, Error> {
        Database::new(&self.home, name, migrations).open()
    }

    /// Whether a further track has a database here.
    pub fn has_track(&self, name: &str) -> bool {
        self.home.join(format!("{name}.sqlite3")).exists()
    }

    /// Opens the database of a further track for reading. One that does not exist reads as empty, and
    /// is not created.
    pub fn track_to_read(&self, name: &str, migrations: &[&str]) -> Result<Connection, Error> {
        Database::new(&self.home, name, migrations).open_to_read()
    }

    /// Makes all later reads see the games and engines as they are now. Nothing more can be stored
    /// through this handle.
    pub fn hold_snapshot(&self) -> Result<(), Error> {
        self.db.execute_batch("PRAGMA query_only = ON; BEGIN")?;
        Ok(self.db.query_row("SELECT count(*) FROM engines", [], |_| Ok(()))?)
    }

    /// Reads the whole database, and fails at the first damage that SQLite finds.
    pub fn check(&self) -> Result<(), Error> {
        check(&self.db)
    }

    /// The files of the main database of `home`: itself, and its log.
    pub fn files(home: &Path) -> [PathBuf; 2] {
        main_database(home).files()
    }

    pub fn home(&self) -> &Path {
        &self.home
    }

    /// Begins a transaction that holds the write lock from the start. It fails if a newer release has
    /// migrated the home since it was opened, as one may during a long tournament.
    pub(crate) fn write(&self) -> Result<Transaction<'_>, Error> {
        let transaction = Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)?;
        main_database(&self.home).format(&transaction)?;
        Ok(transaction)
    }
}

impl AsRef<Path> for Store {
    fn as_ref(&self) -> &Path {
        &self.home
    }
}

fn main_database(home: &Path) -> Database<'_> {
    Database::new(home, "chessbench", MIGRATIONS).filled_by(derived::fill).with_large_pages()
}

/// The home's absolute path, unless a file lies there.
fn folder(home: &Path) -> Result<PathBuf, Error> {
    if home.is_file() {
        return Err(Error::NotAFolder(home.to_owned()));
    }
    path::absolute(home).map_err(Error::io(home))
}
