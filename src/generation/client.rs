//! From a request to a client, checked as far as it can be without asking the vendor.

use std::{cell::RefCell, fs, path::Path};

use anyhow::bail;
use llm::{Client, Price, SetupError};
use records::run::{Prices, RunRecord};

use super::{Request, keys};
use crate::{config::Config, context::Usage};

impl Request {
    /// Fails if `run` could not begin: a missing key, a bad recording, a limit with no price.
    pub(super) fn check(&self, run: &RunRecord, home: &Path) -> anyhow::Result<()> {
        let client = match (&self.settings.recording, &self.recording) {
            (None, Some(bundled)) => {
                let copy = tempfile::NamedTempFile::new()?;
                fs::write(&copy, bundled)?;
                self.client(home, Some(copy.path()))?
            }
            (path, _) => self.client(home, path.as_deref())?,
        };
        self.check_tools()?;
        self.check_price(&client, self.max_cost(run), home)
    }

    /// Fails if its protocol has no tools.
    pub fn check_tools(&self) -> anyhow::Result<()> {
        if self.settings.protocol == Some(llm::Protocol::Decisions) {
            bail!(Usage("a decision model calls no tools, so it can only answer puzzles".into()));
        }
        Ok(())
    }

    /// Fails if there is a limit on cost that `client` could not be held to.
    pub fn check_price(
        &self,
        client: &Client,
        limit: Option<f64>,
        home: &Path,
    ) -> anyhow::Result<()> {
        if limit.is_none() || client.knows_cost() {
            return Ok(());
        }
        let model = self.settings.name();
        bail!(Usage(if self.settings.is_replay() {
            format!("{model} is a replay, which has no price; leave out --max-cost")
        } else {
            format!(
                "no price is known for {model}, so --max-cost cannot be kept; {}, \
                 or pass --max-cost none",
                self.how_to_price(home)
            )
        }))
    }

    pub(super) fn how_to_price(&self, home: &Path) -> String {
        format!(
            "add [prices.\"{}\"] with `input` and `output`, in dollars per million tokens, to {}",
            self.settings.name(),
            Config::path(home).display()
        )
    }

    /// The user's prices for it, as a manifest keeps them.
    pub(super) fn prices(&self) -> Option<Prices> {
        let Price { input, output, cached, cache_write } = self.price?;
        Some(Prices { input, output, cached, cache_write })
    }

    /// A client with its key. A replay plays the file `recording`.
    pub fn client(&self, home: &Path, recording: Option<&Path>) -> anyhow::Result<Client> {
        let mut settings = self.settings.clone();
        if settings.is_replay() {
            settings.recording = recording.map(Path::to_owned);
        }
        let unreadable = RefCell::new(None);
        let client = Client::new(&settings, |variable| {
            keys::find(home, variable).unwrap_or_else(|error| {
                unreadable.replace(Some(error));
                None
            })
        });
        // Falling back on the provider's other variable could bill another account.
        if let Some(error) = unreadable.take() {
            return Err(error);
        }
        Ok(client.map_err(setup)?.with_price(self.price))
    }
}

/// What the command line got wrong is wrong usage. What the machine lacks is a failure.
pub(super) fn setup(error: SetupError) -> anyhow::Error {
    use SetupError::{MalformedKey, MissingKey, Recording, Tls};
    match error {
        MissingKey { .. } | MalformedKey { .. } | Recording(_) | Tls(_) => error.into(),
        _ => Usage(error.to_string()).into(),
    }
}
