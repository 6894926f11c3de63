//! A server, and what its clients have found out about it.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, MutexGuard};

use tokio::sync::OnceCell;

use crate::capabilities::{Capabilities, Description};
use crate::http::Endpoint;
use crate::providers::{Dialect, PROVIDERS};
use crate::secret::Secrets;
use crate::{Fault, Protocol, Settings, SetupError, Terms, wire};

pub(super) struct Remote {
    pub endpoint: Endpoint,
    /// Whether the server has ever answered.
    pub reached: AtomicBool,
    /// Whether the server is Ollama, by its provider's name or by a reply.
    pub is_ollama: AtomicBool,
    /// Held by the one request that may choose a router's host.
    pub choosing_host: tokio::sync::Mutex<()>,
    /// What the server says of the model, and what it says once it is known to be Ollama.
    descriptions: [OnceCell<Description>; 2],
    learned: Mutex<Learned>,
}

/// What earlier turns have settled. Only a request that was answered adds to it.
#[derive(Clone, Default)]
pub(super) struct Learned {
    pub capabilities: Capabilities,
    pub terms: Option<Terms>,
    /// Whether the host in the terms is final, even if there is none.
    pub host_is_chosen: bool,
    /// The largest context that Ollama has been asked for. It loads the model anew for another size.
    pub context: u64,
}

impl Remote {
    /// Also fills in the provider's defaults.
    pub fn new(
        settings: &mut Settings,
        keys: impl Fn(&str) -> Option<String>,
    ) -> Result<Remote, SetupError> {
        let known = settings.known_provider();
        let base = match (settings.base_url.take(), known) {
            (Some(base), _) => base,
            (None, Some(known)) => known.base_url.parse()?,
            (None, None) => {
                let names: Vec<_> = PROVIDERS.iter().map(|it| it.name).chain(["replay"]).collect();
                let (provider, known) = (settings.provider.clone(), names.join(", "));
                return Err(SetupError::UnknownProvider { provider, known });
            }
        };
        settings.base_url = Some(base.clone());
        let usual = known.map_or(Protocol::ChatCompletions, |known| known.protocol);
        let protocol = *settings.protocol.get_or_insert(usual);
        Ok(Remote {
            endpoint: Endpoint::new(base, protocol, Secrets::find(settings, keys)?)?,
            reached: AtomicBool::new(false),
            is_ollama: AtomicBool::new(settings.dialect() == Dialect::Ollama),
            choosing_host: tokio::sync::Mutex::default(),
            descriptions: Default::default(),
            learned: Mutex::default(),
        })
    }

    pub fn learned(&self) -> MutexGuard<'_, Learned> {
        self.learned.lock().expect("no holder panics")
    }

    /// What the server says of the model. It is asked until it has answered once.
    pub async fn description(&self, settings: &Settings) -> Result<Description, Fault> {
        let protocol = self.endpoint.protocol;
        let is_ollama = self.is_ollama.load(Ordering::Relaxed);
        let wire = wire::of(protocol, is_ollama);
        let cell = &self.descriptions[usize::from(is_ollama)];
        match cell.get_or_try_init(|| self.endpoint.look_up(wire, settings)).await {
            Ok(description) => Ok(description.clone()),
            // These two cannot be asked on the right terms without it.
            Err(fault) if is_ollama || settings.dialect() == Dialect::OpenRouter => Err(fault),
            Err(_) => Ok(Description::default()),
        }
    }
}
