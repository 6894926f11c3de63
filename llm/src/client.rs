//! A model that can be asked for its next turn.

mod remote;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use self::remote::Remote;
use crate::replay::Recording;
use crate::{Conversation, Fault, Price, Progress, Reply, Settings, SetupError, Usage};

/// How long a [`Client`] waits, and how often it tries.
#[derive(Clone, Copy, Debug)]
pub struct Patience {
    /// How many times a failed request is made again: 8. A server that has never been reached
    /// gets at most 2, since its address is probably wrong.
    pub retries: usize,
    /// The first wait, which doubles with each retry and gets up to as much again at random: 1 s.
    pub first_wait: Duration,
    /// Where the doubling stops: 60 s.
    pub longest_wait: Duration,
    /// A server that asks for a longer wait than this is given up on: 15 minutes.
    pub longest_server_delay: Duration,
    /// How long a stream may go without a byte: 15 minutes.
    pub idle: Duration,
    /// How long one reply may take, since keep-alives can go on for ever: 2 hours.
    pub longest_reply: Duration,
    /// How many bytes one reply's stream may hold: 256 MiB.
    pub largest_reply: usize,
    /// Whether waits between attempts are really slept. Tests turn it off.
    pub sleeps: bool,
}

impl Default for Patience {
    fn default() -> Patience {
        Patience {
            retries: 8,
            first_wait: Duration::from_secs(1),
            longest_wait: Duration::from_secs(60),
            longest_server_delay: Duration::from_mins(15),
            idle: Duration::from_mins(15),
            longest_reply: Duration::from_hours(2),
            largest_reply: 256 << 20,
            sleeps: true,
        }
    }
}

/// A request that gave no turn, and what it is known to have cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    /// What went wrong.
    pub fault: Fault,
    /// The tokens that the server had reported by then.
    pub usage: Option<Usage>,
    /// What they cost.
    pub cost_usd: Option<f64>,
    /// How long it took.
    pub seconds: f64,
    /// As much of the reply as arrived, in the vendor's own form. It is never used.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub raw: Value,
}

/// The answer to [`Client::complete`].
#[derive(Clone, Debug)]
pub struct Completion {
    /// The turn, or why there is none.
    pub reply: Result<Reply, Fault>,
    /// Every attempt that failed on the way, the last one too.
    pub failed: Vec<FailedAttempt>,
}

/// A model, ready to be asked. Clones share their connections, and any number of requests may be
/// in flight at once.
#[derive(Clone)]
pub struct Client {
    settings: Settings,
    price: Option<Price>,
    patience: Patience,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Remote(Arc<Remote>),
    Replay(Arc<Recording>),
}

impl Client {
    /// Checks the settings and finds the key by passing a variable's name to `keys`. Nothing is
    /// sent or written; a replay reads its recording.
    pub fn new(
        settings: &Settings,
        keys: impl Fn(&str) -> Option<String>,
    ) -> Result<Client, SetupError> {
        settings.check()?;
        let mut settings = settings.clone();
        let source = if settings.is_replay() {
            let path = settings.recording.as_ref().ok_or(SetupError::NoRecording)?;
            let recording = Recording::read(path).map_err(SetupError::Recording)?;
            settings.recording = std::path::absolute(path).ok().or(settings.recording);
            Source::Replay(Arc::new(recording))
        } else {
            Source::Remote(Arc::new(Remote::new(&mut settings, keys)?))
        };
        Ok(Client { settings, price: None, patience: Patience::default(), source })
    }

    /// Sets the prices to use where the vendor gives no figure of its own.
    pub fn with_price(mut self, price: Option<Price>) -> Client {
        self.price = price.map(|price| price.for_model(&self.settings));
        self
    }

    /// The same model at another temperature.
    pub fn with_temperature(mut self, temperature: Option<f64>) -> Client {
        self.settings.temperature = temperature;
        self
    }

    /// Replaces the default [`Patience`].
    pub fn with_patience(self, patience: Patience) -> Client {
        Client { patience, ..self }
    }

    /// The settings, with the base URL and protocol filled in and a recording's path made
    /// absolute. Store these to resume a run.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// Whether replies will have a cost, from the vendor or from a price. Refuse a limit on cost
    /// if not. A replay has none.
    pub fn knows_cost(&self) -> bool {
        let reported = self.settings.known_provider().is_some_and(|known| known.reports_cost);
        !self.settings.is_replay() && (reported || self.price.is_some())
    }

    /// Asks for the next turn, retrying as long as [`Patience`] allows.
    pub async fn complete(
        &self,
        conversation: &Conversation,
        mut progress: impl FnMut(Progress<'_>),
    ) -> Completion {
        let mut failed = Vec::new();
        let keep = |attempt| {
            failed.push(attempt);
            true
        };
        let reply = self.ask(conversation, &mut progress, keep).await;
        Completion { reply, failed }
    }

    /// Asks for the next turn. `failed` hears of each failed attempt at once, and says whether
    /// another may be made.
    pub(crate) async fn ask(
        &self,
        conversation: &Conversation,
        progress: &mut impl FnMut(Progress<'_>),
        failed: impl FnMut(FailedAttempt) -> bool,
    ) -> Result<Reply, Fault> {
        match &self.source {
            Source::Remote(remote) => remote.ask(self, conversation, progress, failed).await,
            Source::Replay(recording) => recording.next(conversation),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("settings", &self.settings).finish_non_exhaustive()
    }
}
