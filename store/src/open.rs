//! Opening a home, and bringing its database up to date.

use std::{
    fs,
    path::{self, Path, PathBuf},
    time::Duration,
};

use rusqlite::{Connection, TransactionBehavior};

use crate::{Error, Lock};

const DATABASE: &str = "chessbench.sqlite3";

/// `ChBe`, in the header field that SQLite keeps for telling applications' files apart.
const APPLICATION_ID: u32 = 0x4368_4265;

/// Format N is the result of the first N scripts. A released script never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];

/// An open home.
#[derive(Debug)]
pub struct Store {
    home: PathBuf,
    pub(crate) db: Connection,
}

impl Store {
    /// Opens the home, creating it if need be.
    pub fn open(home: &Path) -> Result<Store, Error> {
        let home = path::absolute(home).map_err(Error::io(home))?;
        fs::create_dir_all(&home).map_err(Error::io(&home))?;
        let path = home.join(DATABASE);
        let opening = |cause| Error::Open { path: path.clone(), cause };
        let store = Store { db: Connection::open(&path).map_err(opening)?, home };
        store.prepare().map_err(|error| match error {
            Error::Database(cause) => opening(cause),
            Error::Damaged(cause) => Error::Damaged(format!("{}: {cause}", path.display())),
            other => other,
        })?;
        Ok(store)
    }

    /// Opens the home for a command that only reports. A home that does not exist reads as empty,
    /// and is not created.
    pub fn open_to_read(home: &Path) -> Result<Store, Error> {
        let path = home.join(DATABASE);
        if path.try_exists().map_err(Error::io(&path))? {
            return Store::open(home);
        }
        let store = Store { home: home.to_owned(), db: Connection::open_in_memory()? };
        store.migrate()?;
        store.db.pragma_update(None, "query_only", true)?;
        Ok(store)
    }

    /// Makes all later reads see the games and engines as they are now. Nothing more can be stored
    /// through this handle.
    pub fn hold_snapshot(&self) -> Result<(), Error> {
        self.db.execute_batch("PRAGMA query_only = ON; BEGIN")?;
        self.format().map(drop)
    }

    /// Reads the whole database, and fails at the first damage that SQLite finds.
    pub fn check(&self) -> Result<(), Error> {
        match self.db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
            verdict if verdict == "ok" => Ok(()),
            damage => Err(Error::Damaged(damage.replace('\n', " "))),
        }
    }

    /// The home's folder.
    pub fn home(&self) -> &Path {
        &self.home
    }

    fn prepare(&self) -> Result<(), Error> {
        self.db.busy_timeout(Duration::from_secs(60))?;
        self.db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
        if self.format()? < MIGRATIONS.len() {
            // SQLite does not wait its turn when two processes switch to WAL at once.
            let _alone = Lock::wait(self, "migration")?;
            self.db.pragma_update(None, "journal_mode", "WAL")?;
            self.migrate()?;
        }
        Ok(())
    }

    fn migrate(&self) -> Result<(), Error> {
        let transaction = self.write()?;
        for script in &MIGRATIONS[self.format()?..] {
            transaction.execute_batch(script)?;
        }
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        Ok(transaction.commit()?)
    }

    /// The database's format, which is 0 when it is new. Refuses one that we must not touch.
    fn format(&self) -> Result<usize, Error> {
        let (application, found, tables): (i64, u32, u32) = self.db.query_row(
            "SELECT *, (SELECT count(*) FROM sqlite_schema)
             FROM pragma_application_id, pragma_user_version",
            [],
            |row| row.try_into(),
        )?;
        let (path, known) = (self.home.join(DATABASE), MIGRATIONS.len() as u32);
        if application != i64::from(APPLICATION_ID) && (tables > 0 || found > 0) {
            Err(Error::Foreign(path))
        } else if found > known {
            Err(Error::Newer { path, found, known })
        } else {
            Ok(found as usize)
        }
    }

    /// Begins a transaction that holds the write lock from the start.
    pub(crate) fn write(&self) -> rusqlite::Result<rusqlite::Transaction<'_>> {
        rusqlite::Transaction::new_unchecked(&self.db, TransactionBehavior::Immediate)
    }
}
