//! What each protocol implements: how a request is written, and how its reply is decoded.

use std::time::Duration;

use reqwest::Url;
use serde_json::Value;

use super::partial_reply::PartialReply;
use crate::capabilities::Capabilities;
use crate::{BaseUrl, Conversation, RetryPolicy, Settings};

/// Stands in for the words of a turn that was cut off before it had any, which servers refuse to
/// be sent back.
pub(super) const NO_WORDS: &str = "(cut off)";

/// All that goes into one request.
pub(crate) struct Request<'a> {
    pub conversation: &'a Conversation,
    pub settings: &'a Settings,
    pub retry_policy: &'a RetryPolicy,
    pub capabilities: Capabilities,
    pub cap: u64,
    /// The turn so far, if the vendor has paused it.
    pub paused: Option<&'a PartialReply>,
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
    fn description_url(&self, _: &BaseUrl, _: &Settings) -> Option<Url> {
        None
    }

    /// The largest cap on output tokens that such a description allows.
    fn maximum(&self, _description: &Value, _: &Settings) -> Option<u64> {
        None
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

    /// Puts the raw turn, its text and its calls into the partial reply.
    fn finish(self: Box<Self>, partial: &mut PartialReply);
}
