//! What every command is given.

use std::{fmt, path::PathBuf};

use brief::Edition;
use entries::Runs;
use models::{BundledRecording, Config};
use store::Store;

use crate::output;

/// The sample runs that are built in, each after the name of the model that replays it.
pub const SAMPLES: [BundledRecording; 2] = [
    ("replay/lanternfish", include_bytes!("../runs/samples/lanternfish.jsonl")),
    ("replay/mailbox", include_bytes!("../runs/samples/mailbox.jsonl")),
];

/// The global options.
#[derive(Clone, Debug)]
pub struct Context {
    /// The folder that holds the database and the runs.
    pub home: PathBuf,
    /// Whether results are printed as JSON.
    pub json: bool,
}

impl Context {
    /// The edition of the brief that runs are made and counted under.
    pub fn edition(&self) -> &'static Edition {
        &brief::STANDARD
    }

    /// Reads the home's `chessbench.toml`.
    pub fn config(&self) -> Result<Config, models::Error> {
        if let Some(misplaced) = Config::misplaced(&self.home) {
            let (misplaced, path) = (misplaced.display(), Config::path(&self.home));
            Context::warn(&format!("{misplaced} is not read; its place is {}", path.display()));
        }
        Config::load(&self.home, &SAMPLES)
    }

    /// The home's runs, with a warning for each that cannot be read.
    pub fn runs<'a>(&self, store: &'a Store) -> Runs<'a> {
        Runs { store, edition: self.edition(), warn: &Context::warn }
    }

    pub fn warn(problem: &impl fmt::Display) {
        output::note(format_args!("warning: {problem}"));
    }

    /// Opens the home for a command that adds to it, creating it if need be.
    pub fn store(&self) -> Result<Store, store::Error> {
        Store::open(&self.home)
    }

    /// Opens the home for a command that only reports, and says so if there is none.
    pub fn store_to_report(&self) -> Result<Store, store::Error> {
        self.note_missing_home();
        self.store_to_read()
    }

    /// Says so if the home does not exist, since a mistyped one would otherwise pass for empty.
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
