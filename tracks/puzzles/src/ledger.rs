//! The track's own database, and the files of each run.

use std::{fs, path::PathBuf};

use records::Digest;
use rusqlite::{Connection, OptionalExtension, params};
use serde::{Serialize, de::DeserializeOwned};
use store::{Store, to_json};

use crate::{
    AnswerRow, Error, RegretParts, Run, Spending, call::Call, prompt::FILE_FORMAT, run::FOLDER,
};

const NAME: &str = "puzzles";
/// Format N is the result of the first N scripts. A released script never changes. JSON in a column
/// may gain fields that have defaults. Any other change that an older release could not read, such as
/// a new optimizer or setting, needs a new format, even if its script is empty.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];

/// The track's database, which holds every call and every finished run of a home.
#[derive(Debug)]
pub struct Ledger {
    db: Connection,
    home: PathBuf,
}

/// Checks the track's part of a home: its database is undamaged, and was not lost while its folder stayed.
pub fn check_home(store: &Store) -> Result<(), Error> {
    let ledger = Ledger::open_to_read(store)?;
    store::check(&ledger.db).map_err(Error::of_ledger)?;
    if ledger.runs()?.is_empty() && store.home().join(FOLDER).exists() {
        return Err(store::Error::OrphanedFolder(NAME).into());
    }
    Ok(())
}

impl Ledger {
    pub fn open(store: &Store) -> Result<Ledger, Error> {
        let db = store.track(NAME, MIGRATIONS).map_err(Error::of_ledger)?;
        // Hundreds of answers may come in a second. A kill loses none, and a power cut only the last few.
        db.pragma_update(None, "synchronous", "NORMAL")?;
        Ok(Ledger { db, home: store.home().to_owned() })
    }

    /// Opens it for reading. One that does not exist reads as empty, and is not created.
    pub fn open_to_read(store: &Store) -> Result<Ledger, Error> {
        let db = store.track_to_read(NAME, MIGRATIONS).map_err(Error::of_ledger)?;
        Ok(Ledger { db, home: store.home().to_owned() })
    }

    /// Every finished run, the earliest first.
    pub fn runs(&self) -> Result<Vec<Run>, Error> {
        let mut select = self.db.prepare("SELECT run FROM runs ORDER BY seq")?;
        let mut runs: Vec<Run> = select.query_and_then([], from_json)?.collect::<Result<_, _>>()?;
        for run in
            runs.iter_mut().filter(|run| run.regret.as_ref().is_some_and(|it| it.parts.is_none()))
        {
            let parts = RegretParts::of(&self.rows(run)?);
            run.regret.iter_mut().for_each(|regret| regret.parts = Some(parts));
        }
        Ok(runs)
    }

    /// The run with this name. The error suggests the nearest.
    pub fn run(&self, name: &str) -> Result<Run, Error> {
        let runs = self.runs()?;
        let nearest = || store::nearest(name, runs.iter().map(|run| &*run.name)).map(str::to_owned);
        let found = runs.iter().find(|run| run.name == name).cloned();
        found.ok_or_else(|| Error::NoRun { name: name.to_owned(), nearest: nearest() })
    }

    /// A run's answers, in the order of its test set.
    pub fn rows(&self, run: &Run) -> Result<Vec<AnswerRow>, Error> {
        let select = "SELECT answers FROM runs WHERE name = ?";
        self.db.query_row_and_then(select, [&run.name], from_json)
    }

    /// Stores a run in place of any with its name, and writes its files.
    pub(crate) fn save(&self, run: &Run, rows: &[AnswerRow]) -> Result<(), Error> {
        let upsert = "INSERT INTO runs (name, run, answers) VALUES (?1, ?2, ?3)
            ON CONFLICT (name) DO UPDATE SET run = ?2, answers = ?3";
        self.db.execute(upsert, [&run.name, &to_json(run), &to_json(&rows)])?;
        let folder = run.folder(&self.home);
        fs::create_dir_all(&folder).map_err(Error::file(&folder))?;
        let files = [
            ("compiled.json", pretty(&Versioned { format: FILE_FORMAT, fields: &run.prompt })),
            ("results.json", pretty(&rows)),
            ("run_config.json", pretty(&Versioned { format: FILE_FORMAT, fields: &run.config })),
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
        select.query_and_then([&short(scope), key], from_json)?.next().transpose()
    }

    pub(crate) fn add_call(&self, scope: Digest, key: &str, call: &Call) -> Result<(), Error> {
        let mut insert = self.db.prepare_cached("REPLACE INTO calls VALUES (?, ?, ?)")?;
        insert.execute([&short(scope), key, &to_json(call)])?;
        Ok(())
    }

    /// How many calls an optimizer has made in a scope, to either model, that did not fail.
    pub(crate) fn count_compile_calls(&self, scope: Digest) -> Result<usize, Error> {
        let count = "SELECT count(*) FROM calls
            WHERE scope = ? AND key GLOB 'compile_*' AND call ->> 'error' IS NULL";
        Ok(self.db.query_row(count, [short(scope)], |row| row.get::<_, u32>(0))? as usize)
    }

    /// What all the calls of a scope have used.
    pub(crate) fn spending(&self, scope: Digest) -> Result<Spending, Error> {
        let mut spending = Spending::default();
        self.calls(scope)?.iter().for_each(|(_, call)| spending.add(call));
        Ok(spending)
    }

    /// All the calls of a scope, with their keys.
    pub(crate) fn calls(&self, scope: Digest) -> Result<Vec<(String, Call)>, Error> {
        let mut select = self.db.prepare_cached("SELECT call, key FROM calls WHERE scope = ?")?;
        select.query_and_then([short(scope)], |row| Ok((row.get(1)?, from_json(row)?)))?.collect()
    }

    /// The best move and its score in centipawns. `search` is called only if they are not stored.
    pub(crate) fn analysis(
        &self,
        (engine, depth, fen): (&str, u32, &str),
        search: impl FnOnce() -> Result<(String, i32), Error>,
    ) -> Result<(String, i32), Error> {
        let select = "SELECT move, cp FROM analyses WHERE engine = ? AND depth = ? AND fen = ?";
        let stored = self.db.query_row(select, params![engine, depth, fen], |row| row.try_into());
        if let Some(known) = stored.optional()? {
            return Ok(known);
        }
        let (best, cp) = search()?;
        let replace = "REPLACE INTO analyses VALUES (?, ?, ?, ?, ?)";
        self.db.execute(replace, params![engine, depth, fen, best, cp])?;
        Ok((best, cp))
    }
}

/// A file that has its `format` before its other fields.
#[derive(Serialize)]
struct Versioned<T> {
    format: u64,
    #[serde(flatten)]
    fields: T,
}

fn pretty(value: &impl Serialize) -> String {
    serde_json::to_string_pretty(value).expect("a run is plain data") + "\n"
}

fn short(scope: Digest) -> String {
    format!("{scope:.16}")
}

/// The JSON in a row's first column.
fn from_json<T: DeserializeOwned>(row: &rusqlite::Row) -> Result<T, Error> {
    store::from_json(&row.get::<_, String>(0)?).map_err(Error::of_ledger)
}
