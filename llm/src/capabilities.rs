//! What a model turns out to accept.
//!
//! A table of models would be out of date within weeks. A rejected request is free and says what
//! is wrong with it, so the client asks in the usual way and learns from the answer.

use crate::{Fault, FaultKind, Settings};

/// The cap on a reply's tokens when none is given and the model's maximum cannot be learned.
const DEFAULT_MAX_OUTPUT_TOKENS: u64 = 64_000;

/// With less room than this for a reply, the context counts as full.
const LEAST_ROOM: u64 = 1024;
/// Left spare when a cap is fitted to the context, since some servers only estimate the prompt.
const MARGIN: u64 = 64;

const CAP_NAMES: [&str; 4] =
    ["max_tokens", "max_completion_tokens", "max_output_tokens", "maxoutputtokens"];

/// What has been learned about a model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Capabilities {
    /// Its largest cap on output tokens.
    pub maximum: Option<u64>,
    /// It takes a budget of thinking tokens and not a level of effort.
    pub thinking_budget: bool,
    /// It will not show its reasoning, or a summary of it.
    pub no_summary: bool,
    /// It has no encrypted reasoning to return.
    pub no_encrypted_reasoning: bool,
    /// It wants `max_completion_tokens` in place of `max_tokens`.
    pub completion_tokens: bool,
}

impl Capabilities {
    pub fn cap(&self, settings: &Settings) -> u64 {
        settings.max_output_tokens.or(self.maximum).unwrap_or(DEFAULT_MAX_OUTPUT_TOKENS)
    }

    /// What a rejection teaches, if anything. A cap that the user chose is not replaced.
    pub fn learn(self, fault: &Fault, settings: &Settings) -> Option<Capabilities> {
        if fault.kind != FaultKind::Rejected {
            return None;
        }
        let message = fault.message.to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
        let mut next = self;
        if says(&["use 'max_completion_tokens'"]) {
            next.completion_tokens = true;
        } else if says(&["adaptive", "thinking level is not", "thinking_level is not"]) {
            next.thinking_budget = true;
        } else if says(&["reasoning summaries", "reasoning.summary", "include_thoughts"])
            || says(&["thinking is not supported"]) && settings.effort.is_none()
        {
            next.no_summary = true;
        } else if says(&["encrypted content is not supported"]) {
            next.no_encrypted_reasoning = true;
        } else if says(&CAP_NAMES) && settings.max_output_tokens.is_none() {
            let leads = ["at most", "[1,", " > ", "less than or equal to", "<=", "max_model_len="];
            let exclusive = || number_after(&message, &["(inclusive) to"])?.checked_sub(1);
            let maximum = number_after(&message, &leads).or_else(exclusive);
            next.maximum = Some(maximum.filter(|max| (1..self.cap(settings)).contains(max))?);
        }
        (next != self).then_some(next)
    }
}

/// A smaller cap that would fit, where a server counts the unwritten reply against the context.
pub(crate) fn room_left(fault: &Fault, cap: u64) -> Option<u64> {
    if fault.kind != FaultKind::ContextFull {
        return None;
    }
    let message = fault.message.to_lowercase();
    let after = |leads: &[&str]| number_after(&message, leads);
    let context = after(&["maximum context length is", "model token limit:", " > "])?;
    // Some servers stop counting once they know that it does not fit, so the cap is lowered in steps.
    let room = if message.contains("at least") || message.contains("characters") {
        cap.min(context) / 4 * 3
    } else {
        let prompt = after(&["context limit:", "request has"])
            .or_else(|| after(&["you requested", "(requested:"])?.checked_sub(cap))?;
        context.checked_sub(prompt)?.checked_sub(MARGIN)?
    };
    (LEAST_ROOM..cap).contains(&room).then_some(room)
}

/// The first number after the first of `leads` that occurs.
fn number_after(message: &str, leads: &[&str]) -> Option<u64> {
    let rest = leads.iter().find_map(|lead| Some(message.split_once(lead)?.1))?;
    let rest = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != ',').next()?;
    number.replace(',', "").parse().ok()
}
