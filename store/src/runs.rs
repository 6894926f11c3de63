//! The order in which runs were started. All else about a run is in its folder.

use std::{fs, path::PathBuf};

use crate::{Error, Store, check_name, error::is_duplicate};

/// Names in a home that belong to something else, whether or not it exists yet.
const RESERVED: [&str; 5] = ["engines", "samples", "demo", "chessbench.toml", "chessbench.sqlite3"];

impl Store {
    /// Gives a new run its place in the start order, and returns its empty folder.
    pub fn start_run(&self, id: &str) -> Result<PathBuf, Error> {
        check_name(id)?;
        let folder = self.run_dir(id);
        if RESERVED.contains(&id) || folder.exists() {
            return Err(Error::RunExists(id.to_owned()));
        }
        match self.db.execute("INSERT INTO runs (id) VALUES (?)", [id]) {
            Err(error) if is_duplicate(&error) => return Err(Error::RunExists(id.to_owned())),
            other => other?,
        };
        fs::create_dir(&folder).map_err(Error::io(&folder))?;
        Ok(folder)
    }

    /// Every run's id, the earliest first.
    pub fn run_ids(&self) -> Result<Vec<String>, Error> {
        let mut select = self.db.prepare("SELECT id FROM runs ORDER BY seq")?;
        Ok(select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?)
    }

    /// The folder of the run `id`.
    pub fn run_dir(&self, id: &str) -> PathBuf {
        self.home().join(id)
    }
}
