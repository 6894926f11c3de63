//! The track's own database, and the files of each run.

use std::{fs, path::PathBuf};

use records::Digest;
use rusqlite::{Connection, OptionalExtension, params};
use serde::Serialize;
use store::{Store, from_json, to_json};

use crate::{Error, Row, Run, calls::Call};

const NAME: &str = "puzzles";
/// Format N is the result of the first N scripts. A released script never changes.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];

/// The calls and the runs of a home.
#[derive(Debug)]
pub struct Ledger {
    db: Connection,
    folder: PathBuf,
}

impl Ledger {
    /// Opens it, creating it if need be.
    pub fn open(store: &Store) -> Result<Ledger, Error> {
        let ledger = Ledger { db: store.track(NAME, MIGRATIONS)?, folder: store.home().join(NAME) };
        // Hundreds of answers may come in a second. A kill loses none, and a power cut only the last few.
        ledger.db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(ledger)
    }

    /// Opens it for reading. One that does not exist reads as empty, and is not created.
    pub fn open_to_read(store: &Store) -> Result<Ledger, Error> {
        Ok(Ledger { db: store.track_to_read(NAME, MIGRATIONS)?, folder: store.home().join(NAME) })
    }

    /// Every finished run, the earliest first.
    pub fn runs(&self) -> Result<Vec<Run>, Error> {
        let mut select = self.db.prepare("SELECT run FROM runs ORDER BY seq")?;
        select.query_and_then([], |row| Ok(from_json(&row.get::<_, String>(0)?)?))?.collect()
    }

    /// The run with this name. The error suggests the nearest.
    pub fn run(&self, name: &str) -> Result<Run, Error> {
        let runs = self.runs()?;
        let nearest = || store::nearest(name, runs.iter().map(|run| &*run.name)).map(str::to_owned);
        let found = runs.iter().find(|run| run.name == name).cloned();
        found.ok_or_else(|| Error::NoRun { name: name.to_owned(), nearest: nearest() })
    }

    /// A run's answers, in the order of its test set.
    pub fn rows(&self, run: &Run) -> Result<Vec<Row>, Error> {
        let json: String =
            self.db.query_row("SELECT answers FROM runs WHERE name = ?", [&run.name], |row| {
                row.get(0)
            })?;
        Ok(from_json(&json)?)
    }

    /// The folder that holds a run's files.
    pub fn folder(&self, run: &Run) -> PathBuf {
        self.folder.join(&run.name)
    }

    /// Stores a run, or stores it anew, and writes its files.
    pub(crate) fn save(&self, run: &Run, rows: &[Row]) -> Result<(), Error> {
        let upsert = "INSERT INTO runs (name, run, answers) VALUES (?1, ?2, ?3)
            ON CONFLICT (name) DO UPDATE SET run = ?2, answers = ?3";
        self.db.execute(upsert, [&run.name, &to_json(run), &to_json(&rows)])?;
        let folder = self.folder(run);
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        fn pretty(value: &impl Serialize) -> String {
            serde_json::to_string_pretty(value).expect("a run is plain data") + "\n"
        }
        let files = [
            ("compiled.json", pretty(&run.prompt)),
            ("results.json", pretty(&rows)),
            ("run_config.json", pretty(&run.config)),
            ("summary.json", pretty(&run.summary())),
        ];
        let write = |(name, text)| {
            fs::write(folder.join(name), text).map_err(Error::file(folder.join(name)))
        };
        files.into_iter().try_for_each(write)
    }

    pub(crate) fn call(&self, scope: Digest, key: &str) -> Result<Option<Call>, Error> {
        let mut select =
            self.db.prepare_cached("SELECT call FROM calls WHERE scope = ? AND key = ?")?;
        let json = select.query_row([&format!("{scope:.16}"), key], |row| row.get::<_, String>(0));
        Ok(json.optional()?.map(|json| from_json(&json)).transpose()?)
    }

    pub(crate) fn add_call(&self, scope: Digest, key: &str, call: &Call) -> Result<(), Error> {
        let mut insert = self.db.prepare_cached("REPLACE INTO calls VALUES (?, ?, ?)")?;
        insert.execute([&format!("{scope:.16}"), key, &to_json(call)])?;
        Ok(())
    }

    pub(crate) fn count_calls(&self, scope: Digest, phase: crate::Phase) -> Result<u64, Error> {
        let count = "SELECT count(*) FROM calls WHERE scope = ? AND key GLOB ? AND call ->> 'error' IS NULL";
        let values = [format!("{scope:.16}"), format!("{phase}-*")];
        Ok(self.db.query_row(count, values, |row| row.get::<_, u32>(0))?.into())
    }

    /// The best move and its worth, from the ledger or else from `search`.
    pub(crate) fn analysis(
        &self,
        (engine, depth, fen): (&str, u32, &str),
        search: impl FnOnce() -> Result<(String, i32), Error>,
    ) -> Result<(String, i32), Error> {
        let select = "SELECT move, cp FROM analyses WHERE engine = ? AND depth = ? AND fen = ?";
        if let Some(known) = self
            .db
            .query_row(select, params![engine, depth, fen], |row| row.try_into())
            .optional()?
        {
            return Ok(known);
        }
        let (best, cp) = search()?;
        self.db.execute(
            "REPLACE INTO analyses VALUES (?, ?, ?, ?, ?)",
            params![engine, depth, fen, best, cp],
        )?;
        Ok((best, cp))
    }
}
