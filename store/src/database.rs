//! Opening one of a home's databases, and bringing it up to date.

use std::{
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use percent_encoding::{NON_ALPHANUMERIC, percent_encode};
use rusqlite::{Connection, Transaction, TransactionBehavior, backup::Backup};
use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Lock};

/// `ChBe`, in the header field that SQLite keeps for telling applications' files apart.
const APPLICATION_ID: u32 = 0x4368_4265;

/// The part of a migration that SQL cannot do. It is given the format that the database had before.
type Fill = fn(&Connection, usize) -> Result<(), Error>;

pub(crate) struct Database<'a> {
    home: &'a Path,
    path: PathBuf,
    migrations: &'a [&'a str],
    fill: Fill,
    /// The size of its pages, if it is created.
    page_size: u32,
}

impl<'a> Database<'a> {
    pub fn new(home: &'a Path, name: &str, migrations: &'a [&'a str]) -> Database<'a> {
        Database {
            page_size: 4096,
            home,
            path: home.join(format!("{name}.sqlite3")),
            migrations,
            fill: |_, _| Ok(()),
        }
    }

    /// Has `fill` run after the scripts, in the same transaction.
    pub fn filled_by(self, fill: Fill) -> Database<'a> {
        Database { fill, ..self }
    }

    /// For rows as large as a game's log, which small pages would write in many pieces.
    pub fn with_large_pages(self) -> Database<'a> {
        Database { page_size: 16_384, ..self }
    }

    pub fn open(&self) -> Result<Connection, Error> {
        let opening = |cause| Error::Open { path: self.path.clone(), cause };
        let db = Connection::open(&self.path).map_err(opening)?;
        self.prepare(&db).map_err(|error| match error {
            Error::Database(cause) => opening(cause),
            Error::Damaged(cause) => Error::Damaged(format!("{}: {cause}", self.path.display())),
            other => other,
        })?;
        Ok(db)
    }

    pub fn open_to_read(&self) -> Result<Connection, Error> {
        if self.path.try_exists().map_err(Error::io(&self.path))? {
            return self.open().or_else(|error| match error {
                Error::ReadOnly(_) | Error::Open { .. } => self.open_untouched().or(Err(error)),
                _ => Err(error),
            });
        }
        let db = Connection::open_in_memory()?;
        self.migrate(&db)?;
        db.pragma_update(None, "query_only", true)?;
        Ok(db)
    }

    /// Opens a database without writing to it. One of an older format is read through a temporary copy,
    /// which is migrated in its place.
    pub fn open_untouched(&self) -> Result<Connection, Error> {
        let path = percent_encode(self.path.as_os_str().as_encoded_bytes(), NON_ALPHANUMERIC);
        // SQLite must not create a log here. With none, the file is whole and no process has it open.
        let mode = if self.has_log() { "mode=ro" } else { "immutable=1" };
        let opening = |cause| Error::Open { path: self.path.clone(), cause };
        let db = Connection::open(format!("file:{path}?{mode}")).map_err(opening)?;
        if self.format(&db)? == self.migrations.len() {
            return Ok(db);
        }
        let mut copy = Connection::open("")?;
        Backup::new(&db, &mut copy)?.run_to_completion(i32::MAX, Duration::ZERO, None)?;
        self.migrate(&copy)?;
        copy.pragma_update(None, "query_only", true)?;
        Ok(copy)
    }

    pub fn files(&self) -> [PathBuf; 2] {
        [self.path.clone(), self.path.with_extension("sqlite3-wal")]
    }

    pub fn has_log(&self) -> bool {
        self.files()[1].exists()
    }

    /// When its file was last written, if it exists.
    pub fn last_written(&self) -> Option<SystemTime> {
        self.path.metadata().and_then(|file| file.modified()).ok()
    }

    fn prepare(&self, db: &Connection) -> Result<(), Error> {
        db.busy_timeout(Duration::from_secs(60))?;
        db.execute_batch("PRAGMA foreign_keys = ON; PRAGMA synchronous = FULL")?;
        if self.format(db)? < self.migrations.len() {
            // SQLite does not wait its turn when two processes switch to WAL at once.
            let _alone = Lock::wait(self.home, "migration")?;
            db.pragma_update(None, "page_size", self.page_size)?;
            db.pragma_update(None, "journal_mode", "WAL")?;
            self.migrate(db)?;
        }
        Ok(())
    }

    fn migrate(&self, db: &Connection) -> Result<(), Error> {
        let transaction = Transaction::new_unchecked(db, TransactionBehavior::Immediate)?;
        let before = self.format(db)?;
        for script in &self.migrations[before..] {
            transaction.execute_batch(script)?;
        }
        (self.fill)(&transaction, before)?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
        transaction.pragma_update(None, "user_version", self.migrations.len() as u32)?;
        Ok(transaction.commit()?)
    }

    /// The database's format, which is 0 when it is new. Refuses one that we must not touch.
    pub fn format(&self, db: &Connection) -> Result<usize, Error> {
        let sql = "SELECT *, (SELECT count(*) FROM sqlite_schema)
                   FROM pragma_application_id, pragma_user_version";
        let (application, found, tables): (i64, u32, u32) =
            db.prepare_cached(sql)?.query_row([], |row| row.try_into())?;
        let (path, known) = (self.path.clone(), self.migrations.len() as u32);
        if application != i64::from(APPLICATION_ID) && (tables > 0 || found > 0) {
            Err(Error::Foreign(path))
        } else if found > known {
            Err(Error::Newer { path, found, known })
        } else {
            Ok(found as usize)
        }
    }
}

/// Reads the whole of a database, and fails at the first damage that SQLite finds.
pub fn check(db: &Connection) -> Result<(), Error> {
    match db.query_row("PRAGMA quick_check(1)", [], |row| row.get::<_, String>(0))? {
        verdict if verdict == "ok" => Ok(()),
        damage => Err(Error::Damaged(damage.replace('\n', " "))),
    }
}

/// Plain data as the text of a column.
pub fn to_json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("what is stored is plain data")
}

/// What [`to_json`] was given. Anything else means that the database is damaged.
pub fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    serde_json::from_str(json).map_err(Error::damaged)
}
