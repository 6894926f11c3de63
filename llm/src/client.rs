//! A model that can be asked for its next turn.

mod remote;

use std::fmt;
use std::sync::Arc;

use self::remote::Remote;
use crate::{
    Conversation, FailedAttempt, Fault, Price, Progress, Reply, RetryPolicy, Settings, SetupError,
    replay,
};

/// The answer to [`Client::complete`].
#[derive(Clone, Debug)]
pub struct Completion {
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
    retry_policy: RetryPolicy,
    source: Source,
}

#[derive(Clone)]
enum Source {
    Remote(Arc<Remote>),
    Replay(Arc<[Reply]>),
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
            let turns = replay::read(path).map_err(SetupError::Recording)?;
            settings.recording = std::path::absolute(path).ok().or(settings.recording);
            Source::Replay(turns.into())
        } else {
            Source::Remote(Arc::new(Remote::new(&mut settings, keys)?))
        };
        Ok(Client { settings, price: None, retry_policy: RetryPolicy::default(), source })
    }

    /// Sets the prices to use where the vendor gives no figure of its own.
    pub fn with_price(mut self, price: Option<Price>) -> Client {
        self.price = price.map(|price| price.for_model(&self.settings));
        self
    }

    pub fn with_temperature(mut self, temperature: Option<f64>) -> Client {
        self.settings.temperature = temperature;
        self
    }

    pub fn with_retry_policy(self, retry_policy: RetryPolicy) -> Client {
        Client { retry_policy, ..self }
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

    /// Asks for the next turn, retrying as long as [`RetryPolicy`] allows.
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

    /// Asks for the next turn. `failed` is called with each failed attempt at once, and returns
    /// whether another may be made.
    pub(crate) async fn ask(
        &self,
        conversation: &Conversation,
        progress: &mut impl FnMut(Progress<'_>),
        failed: impl FnMut(FailedAttempt) -> bool,
    ) -> Result<Reply, Fault> {
        let Client { settings, price, retry_policy, source } = self;
        match source {
            Source::Remote(remote) => {
                remote.ask(settings, *price, retry_policy, conversation, progress, failed).await
            }
            Source::Replay(turns) => replay::next(turns, conversation),
        }
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("settings", &self.settings).finish_non_exhaustive()
    }
}
