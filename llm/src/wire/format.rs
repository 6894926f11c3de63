//! What each protocol implements: how a request is written, and how its reply is decoded.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use super::partial_reply::PartialReply;
use crate::capabilities::{Capabilities, Description};
use crate::hosts::Host;
use crate::{BaseUrl, Conversation, Effort, PausedTurn, Settings};

/// Stands in for the words of a turn that was cut off before it had any, which servers refuse to
/// be sent back.
pub(super) const NO_WORDS: &str = "(cut off)";

/// All that goes into one request.
pub(crate) struct Request<'a> {
    pub conversation: &'a Conversation,
    /// The settings, without a temperature that has given way.
    pub settings: Settings,
    pub capabilities: Capabilities,
    pub reasoning: Reasoning,
    pub cap: u64,
    /// The size of the context, if the request goes to Ollama's own route.
    pub context: Option<u64>,
    /// The only host that a router may use.
    pub host: Option<Host>,
    /// The turn so far, if the vendor has paused it.
    pub paused: Option<&'a PausedTurn>,
}

impl Request<'_> {
    /// The level that switches reasoning on, where a protocol has no other way.
    pub(super) fn usual_effort(&self) -> Effort {
        if self.capabilities.no_medium { Effort::High } else { Effort::Medium }
    }
}

/// What a request says about reasoning.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Reasoning {
    Chosen(Effort),
    /// It is switched on, at the model's own level where the vendor has a way to say that.
    Recommended,
    Unasked,
}

/// A request for a model's description. It is a POST if it has a body.
pub(crate) struct Lookup {
    pub url: Url,
    pub body: Option<Value>,
}

/// How one protocol's requests and replies are written.
pub(crate) trait WireFormat: Sync {
    fn url(&self, base: &BaseUrl, settings: &Settings) -> Url;

    fn headers(&self, key: Option<&str>, _: &Settings) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn body(&self, request: &Request<'_>) -> Value;

    fn decoder(&self) -> Box<dyn Decoder>;

    /// Where the vendor describes the model, if it does.
    fn lookup(&self, _: &BaseUrl, _: &Settings) -> Option<Lookup> {
        None
    }

    /// Reads the answer to that request.
    fn description(&self, _answer: &Value) -> Description {
        Description::default()
    }
}

/// Whether to read on.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Flow {
    More,
    /// The reply is whole, but its usage or an error may still follow within this time.
    Linger(Duration),
    Done,
}

/// Assembles one reply from its events.
pub(crate) trait Decoder: Send {
    fn event(&mut self, event: &Value, partial: &mut PartialReply) -> Flow;

    /// Is called for `[DONE]`, with which the server says that nothing more will come.
    fn close(&mut self, _: &mut PartialReply) {}

    /// Puts the raw turn, its text and its calls into the partial reply.
    fn finish(self: Box<Self>, partial: &mut PartialReply);
}
