//! What every command is given.

use std::{fmt, path::PathBuf};

use entries::Runs;
use models::{BundledRecording, Config};
use records::EditionName;
use serde::Serialize;
use store::Store;

use crate::output;

/// The sample runs that are built in, each after the name of the model that replays it.
pub const SAMPLES: [BundledRecording; 3] = [
    (
        "replay/lanternfish",
        EditionName::Standard,
        include_bytes!("../runs/samples/lanternfish.jsonl"),
    ),
    ("replay/mailbox", EditionName::Standard, include_bytes!("../runs/samples/mailbox.jsonl")),
    ("replay/tenfold", EditionName::Sparring, include_bytes!("../runs/samples/tenfold.jsonl")),
];

/// The global options.
#[derive(Clone, Debug)]
pub struct Context {
    pub home: PathBuf,
    pub json: bool,
}

impl Context {
    pub fn config(&self) -> Result<Config, models::Error> {
        if let Some(misplaced) = Config::misplaced(&self.home) {
            let (misplaced, path) = (misplaced.display(), Config::path(&self.home));
            Context::warn(&format!("{misplaced} is not read; its place is {}", path.display()));
        }
        Config::load(&self.home, &SAMPLES)
    }

    /// The home's runs, with a warning for each that cannot be read.
    pub fn runs<'a>(&self, store: &'a Store) -> Runs<'a> {
        Runs { store, warn: &Context::warn }
    }

    /// Prints a result: `value` as JSON if that was asked for, and else `text`.
    pub fn show(&self, value: &impl Serialize, text: impl fmt::Display) -> anyhow::Result<()> {
        Ok(if self.json { output::json(value) } else { output::say(text) }?)
    }

    pub fn warn(problem: &impl fmt::Display) {
        output::note(format_args!("warning: {problem}"));
    }

    /// Opens the home for a command that adds to it, creating it if need be.
    pub fn store(&self) -> Result<Store, store::Error> {
        Store::open(&self.home)
    }

    /// Opens the home for a command that only reports. If there is none it says so, since a mistyped
    /// home would otherwise pass for empty.
    pub fn store_to_report(&self) -> Result<Store, store::Error> {
        if !self.home.exists() {
            let home = self.home.display();
            output::note(format_args!("There is no home at {home}; --home names another."));
        }
        self.store_to_read()
    }

    /// Opens the home without adding to it. One that does not exist reads as empty.
    pub fn store_to_read(&self) -> Result<Store, store::Error> {
        Store::open_to_read(&self.home)
    }
}

/// A mistake in the command line that the parser cannot see. The exit status is 2.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(pub String);
