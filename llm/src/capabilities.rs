//! What a model turns out to accept.
//!
//! A table of models would be out of date within weeks. A rejected request is free and says what
//! is wrong with it, so the client asks in the usual way and learns from the answer.

use crate::hosts::Host;
use crate::{Fault, FaultKind, Settings, cap};

/// Words with which a server rejects a request for reasoning, or any field that it does not know.
const ABOUT_REASONING: [&str; 9] = [
    "reasoning",
    "thinking",
    "effort",
    "unknown field",
    "unknown parameter",
    "unrecognized",
    "extra inputs",
    "extra_forbidden",
    "additional properties",
];

/// What a vendor publishes about a model.
#[derive(Clone, Debug, Default)]
pub(crate) struct Description {
    /// Its largest cap on output tokens.
    pub maximum: Option<u64>,
    /// Whether it can reason.
    pub reasons: Option<bool>,
    /// It takes a budget of thinking tokens and not a level of effort.
    pub thinking_budget: bool,
    /// The hosts that a router has for it, the best first.
    pub hosts: Vec<Host>,
    /// The context that it was trained for, if its server takes the context's size from the request.
    pub context: Option<u64>,
    pub quantization: Option<String>,
}

/// What has been learned about a model from rejections.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capabilities {
    /// Its largest cap on output tokens.
    pub maximum: Option<u64>,
    /// It takes a budget of thinking tokens and not a level of effort.
    pub thinking_budget: bool,
    /// It has the effort `high` but not `medium`.
    pub no_medium: bool,
    /// It cannot be asked to reason, at least not with the other parameters.
    pub no_reasoning: bool,
    /// It takes no temperature, at least not while it reasons.
    pub no_temperature: bool,
    /// It will not show its reasoning, or a summary of it.
    pub no_summary: bool,
    /// It has no encrypted reasoning to return.
    pub no_encrypted_reasoning: bool,
    /// It wants `max_completion_tokens` in place of `max_tokens`.
    pub completion_tokens: bool,
}

impl Capabilities {
    /// What the rejection of a request with this `cap` teaches, if anything. Only a default ever
    /// gives way, and never what the user chose.
    pub fn learn(self, fault: &Fault, settings: &Settings, cap: u64) -> Option<Capabilities> {
        let message = fault.message.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        // llama.cpp and LiteLLM may answer 500 to an effort that the model does not take.
        let is_effort =
            fault.kind == FaultKind::Server && says(&["reasoning effort", "reasoning_effort"]);
        if fault.kind != FaultKind::Rejected && !is_effort {
            return None;
        }
        let (mut next, no_effort) = (self, settings.effort.is_none());
        let cap_is_default = settings.max_output_tokens.is_none();
        if says(&["use 'max_completion_tokens'"]) {
            next.completion_tokens = true;
        } else if let Some(maximum) = cap::maximum(&message, cap) {
            next.maximum = Some(cap_is_default.then_some(maximum)?);
        } else if says(&["temperature"]) && settings.temperature.is_some() {
            next.no_temperature = settings.temperature_is_default;
            next.no_reasoning |= no_effort && !settings.temperature_is_default;
        } else if says(&["adaptive", "thinking level is not", "thinking_level is not"]) {
            next.no_reasoning |= no_effort && self.thinking_budget;
            next.thinking_budget = true;
        } else if says(&["reasoning summaries", "reasoning.summary", "include_thoughts"]) {
            next.no_summary = true;
        } else if says(&["encrypted content is not supported"]) {
            next.no_encrypted_reasoning = true;
        } else if says(&ABOUT_REASONING) && no_effort && !self.no_reasoning {
            let offers_high = says(&["medium"]) && says(&["high"]) && !self.no_medium;
            (next.no_medium, next.no_reasoning) = (offers_high, !offers_high);
            next.no_summary |= says(&["thinking is not supported"]);
        } else if says(&["thinking is not supported"]) && no_effort {
            next.no_summary = true;
        } else if cap_is_default && cap::is_named(&message) {
            next.maximum = Some(cap::halved(cap)?);
        }
        (next != self).then_some(next)
    }
}
