//! From a [`ModelSpec`] to a client, checked as far as it can be without asking the vendor.

use std::{cell::RefCell, env, fs, path::Path};

use llm::{Client, Protocol, Settings};

use crate::{config::Config, error::Error, keys, spec::ModelSpec};

impl ModelSpec {
    /// A client with its key. If there is a `cost_limit`, it fails unless the cost will be known.
    pub fn client(&self, cost_limit: Option<f64>) -> Result<Client, Error> {
        let client = match (&self.settings.recording, &self.recording) {
            (None, Some(bundled)) => {
                // A client reads its recording from a file, and a bundled one has none.
                let copy = tempfile::NamedTempFile::new()
                    .and_then(|copy| fs::write(&copy, bundled).map(|()| copy))
                    .map_err(|cause| Error::Recording { path: env::temp_dir(), cause })?;
                self.client_with_recording(copy.path())?
            }
            _ => self.connect(&self.settings)?,
        };
        let model = self.settings.name();
        match cost_limit {
            Some(_) if self.settings.is_replay() => Err(Error::ReplayHasNoPrice(model)),
            Some(_) if !client.knows_cost() => {
                Err(Error::NoPrice { model, remedy: self.how_to_price() })
            }
            _ => Ok(client),
        }
    }

    /// A client with its key. If the model is a replay, it plays the file `recording`.
    pub fn client_with_recording(&self, recording: &Path) -> Result<Client, Error> {
        let recording = self.settings.is_replay().then(|| recording.to_owned());
        self.connect(&Settings { recording, ..self.settings.clone() })
    }

    /// Fails if the model's protocol has no tools.
    pub fn check_tools(&self) -> Result<(), Error> {
        let only_chooses = self.settings.protocol == Some(Protocol::Decisions);
        if only_chooses { Err(Error::NoTools) } else { Ok(()) }
    }

    /// Tells the user where to write down the model's price.
    pub fn how_to_price(&self) -> String {
        format!(
            "add [prices.\"{}\"] with `input` and `output`, in dollars per million tokens, to {}",
            self.settings.name(),
            Config::path(&self.home).display()
        )
    }

    fn connect(&self, settings: &Settings) -> Result<Client, Error> {
        let (unreadable, refused) = (RefCell::new(None), RefCell::new(None));
        let client = Client::new(settings, |variable| {
            let found = keys::find(&self.home, variable);
            let key = found.map_err(|error| unreadable.replace(Some(error))).ok()??;
            let server = settings.server()?;
            if self.consent.allows(variable, &server) {
                return Some(key);
            }
            let (variable, server) = (variable.to_owned(), server.to_string());
            refused.borrow_mut().get_or_insert(Error::KeyNotAllowed { variable, server });
            None
        });
        // The client may have fallen back on the provider's other variable, whose key could bill
        // another account. So an unreadable key is an error even if there is a client.
        match (unreadable.take(), client) {
            (Some(error), _) => Err(error),
            (None, Err(error)) => Err(refused.take().unwrap_or(error.into())),
            (None, Ok(client)) => Ok(client.with_price(self.price.clone())),
        }
    }
}
