//! The order in which runs were started. All else about a run is in its folder.

use std::{collections::BTreeSet, fs, io, path::PathBuf};

use records::EngineName;

use crate::{Error, Store, error::is_duplicate};

/// Names in a home that belong to something else, whether or not it exists yet.
const RESERVED: [&str; 6] = ["engines", "cache", "puzzles", "agents", "samples", "demo"];

impl Store {
    /// Lists a new run last in the start order, and creates and returns its empty folder.
    pub fn start_run(&self, id: &str) -> Result<PathBuf, Error> {
        EngineName::check(id)?;
        let folder = self.run_dir(id);
        if !self.is_free_for_run(id) {
            return Err(Error::RunExists(id.to_owned()));
        }
        self.list_run(id)?;
        fs::create_dir(&folder).map_err(Error::writing(&folder))?;
        Ok(folder)
    }

    /// Whether no file or folder of the home has this name, or ever will.
    pub fn is_free_for_run(&self, id: &str) -> bool {
        let is_a_file = [".sqlite3", ".toml", ".jsonl"].iter().any(|kind| id.contains(kind));
        !RESERVED.contains(&id) && !is_a_file && !self.run_dir(id).exists()
    }

    /// Puts a run last in the start order, and leaves its folder as it is.
    pub fn list_run(&self, id: &str) -> Result<(), Error> {
        EngineName::check(id)?;
        let transaction = self.write()?;
        match transaction.execute("INSERT INTO runs (id) VALUES (?)", [id]) {
            Err(error) if is_duplicate(&error) => Err(Error::RunExists(id.to_owned())),
            inserted => Ok(inserted.and_then(|_| transaction.commit())?),
        }
    }

    /// The home's folders that belong to no listed run, in order of name.
    pub fn unlisted_folders(&self) -> Result<Vec<String>, Error> {
        let entries: Vec<_> = match fs::read_dir(self.home()) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            found => found.and_then(Iterator::collect).map_err(Error::io(self.home()))?,
        };
        // A new run is listed before its folder is made. Reading in the opposite order keeps a run
        // that another process is starting from looking unlisted.
        let listed = BTreeSet::from_iter(self.run_ids()?);
        let folders = entries.iter().filter(|entry| entry.path().is_dir());
        let names = folders.filter_map(|entry| entry.file_name().into_string().ok());
        Ok(BTreeSet::from_iter(names).difference(&listed).cloned().collect())
    }

    /// Every run's id, the earliest first.
    pub fn run_ids(&self) -> Result<Vec<String>, Error> {
        let mut select = self.db.prepare("SELECT id FROM runs ORDER BY seq")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    pub fn run_dir(&self, id: &str) -> PathBuf {
        self.home().join(id)
    }
}
