//! What every command is given.

use std::{fmt, path::PathBuf};

use store::Store;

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

    /// Opens the home for a command that only reports.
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
