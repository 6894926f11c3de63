//! What every command is given.

use std::{fmt, path::PathBuf};

use store::Store;

use crate::output;

/// The global options.
#[derive(Clone, Debug)]
pub struct Context {
    /// The folder that holds the database and the runs.
    pub home: PathBuf,
    /// Whether results are printed as JSON.
    pub json: bool,
}

impl Context {
    /// Opens the home for a command that adds to it, creating it if need be.
    pub fn store(&self) -> Result<Store, store::Error> {
        Store::open(&self.home)
    }

    /// Opens the home for a command that only reports, and says so if there is none.
    pub fn store_to_report(&self) -> Result<Store, store::Error> {
        self.note_missing_home();
        self.store_to_read()
    }

    /// A mistyped home would otherwise pass for an empty one.
    pub fn note_missing_home(&self) {
        if !self.home.exists() {
            let home = self.home.display();
            output::note(format_args!("There is no home at {home}; --home names another."));
        }
    }

    /// Opens the home without adding to it. One that does not exist reads as empty.
    pub fn store_to_read(&self) -> Result<Store, store::Error> {
        Store::open_to_read(&self.home)
    }
}

/// A mistake in the command line that the parser cannot see. The exit status is 2.
#[derive(Debug)]
pub struct Usage(pub String);

impl fmt::Display for Usage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for Usage {}
