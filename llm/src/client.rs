//! A model that can be asked for its next turn.

mod choices;
mod remote;
mod turn;

use std::convert::Infallible;
use std::fmt;
use std::sync::Arc;

use self::remote::Remote;
pub use self::turn::Earlier;
use self::turn::Turn;
use crate::{
    Conversation, FailedAttempt, Fault, Meter, PausedTurn, Price, Progress, Reply, RetryPolicy,
    Settings, SetupError, Terms, replay,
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
        Ok(Client {
            retry_policy: RetryPolicy::for_server(&settings),
            settings,
            price: None,
            source,
        })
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

    /// The prices, with their defaults filled in.
    pub fn price(&self) -> Option<&Price> {
        self.price.as_ref()
    }

    pub fn retry_policy(&self) -> RetryPolicy {
        self.retry_policy
    }

    /// Has this client and its clones ask on the terms of an earlier reply from now on. Otherwise
    /// they keep those of their own first reply.
    pub fn keep_terms(&self, terms: &Terms) {
        if let Source::Remote(remote) = &self.source {
            let mut learned = remote.learned();
            learned.host_is_chosen = terms.host.is_some() || terms.defaults == 0;
            learned.terms = Some(terms.clone());
        }
    }

    /// Whether replies will have a cost, from the vendor or from a price. Refuse a limit on cost
    /// if not. A replay has none.
    pub fn knows_cost(&self) -> bool {
        let reported = self.settings.known_provider().is_some_and(|known| known.reports_cost);
        !self.settings.is_replay() && (reported || self.price.is_some())
    }

    /// Asks for the next turn without a budget, retrying as long as [`RetryPolicy`] allows.
    pub async fn complete(
        &self,
        conversation: &Conversation,
        mut progress: impl FnMut(Progress<'_>),
    ) -> Completion {
        let mut meter = Unlimited(Vec::new());
        let Ok(reply) = self.ask(conversation, Earlier::default(), &mut meter, &mut progress).await;
        Completion { reply, failed: meter.0 }
    }

    /// Asks for the next turn, and accounts to `meter` for every request. The outer error is the
    /// meter's.
    pub async fn ask<M: Meter>(
        &self,
        conversation: &Conversation,
        earlier: Earlier,
        meter: &mut M,
        progress: &mut impl FnMut(Progress<'_>),
    ) -> Result<Result<Reply, Fault>, M::Error> {
        let remote = match &self.source {
            Source::Remote(remote) => remote,
            Source::Replay(turns) => return Ok(replay::next(turns, conversation)),
        };
        let turn = Turn {
            remote,
            settings: &self.settings,
            price: self.price.as_ref(),
            policy: self.retry_policy,
            conversation,
            earlier,
            reminder: None,
            unusable_replies: 0,
        };
        turn.ask(meter, progress).await
    }
}

/// Collects the failed attempts, and allows any number.
struct Unlimited(Vec<FailedAttempt>);

impl Meter for Unlimited {
    type Error = Infallible;

    fn may_ask(&mut self) -> Result<(), Infallible> {
        Ok(())
    }

    fn failed(&mut self, attempt: FailedAttempt) -> Result<(), Infallible> {
        self.0.push(attempt);
        Ok(())
    }

    fn paused(&mut self, _: &PausedTurn) -> Result<(), Infallible> {
        Ok(())
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("settings", &self.settings).finish_non_exhaustive()
    }
}
