//! A reply as it comes off the wire, before it is known to be a turn.

use serde_json::{Value, json};

use super::json::{count, object};
use crate::progress::StreamProgress;
use crate::secret::Secrets;
use crate::usage::add_known;
use crate::{FailedAttempt, Fault, FaultKind, Flaw, Price, Reply, Stop, ToolCall, Usage};

/// How far past the cap a server's count may be for the reply still to have been stopped by it.
/// Further than that, the server ignored the cap.
const OVERSHOOT: u64 = 2;

/// How a stream ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum End {
    /// It has not ended yet.
    #[default]
    Open,
    Stopped(Stop),
    /// The vendor wants another request to go on, with this token if it gave one.
    Paused(Option<String>),
    /// For a reason that we do not know.
    Unknown,
    Failed(Fault),
}

impl End {
    /// For a stop `reason` that stands for a fault.
    pub fn failed_with(kind: FaultKind, reason: &str) -> End {
        End::Failed(Fault::new(kind, format!("it stopped with {reason}")))
    }
}

/// A call whose arguments are still text.
#[derive(Default)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl Call {
    /// A call that was `cut` stays so even if it parses: some servers close the braces themselves.
    pub fn parse(self, cut: bool) -> ToolCall {
        let Call { id, name, arguments } = self;
        let (arguments, flaw) = match object(&arguments) {
            _ if cut => (json!({}), Some(Flaw::Cut(arguments))),
            Some(object) => (object.into(), None),
            _ if matches!(arguments.trim(), "" | "null") => (json!({}), None),
            _ => (json!({}), Some(Flaw::Unparseable(arguments))),
        };
        ToolCall { id, name, arguments, flaw }
    }
}

/// As much of a reply as has arrived.
#[derive(Default)]
pub(crate) struct PartialReply {
    pub progress: StreamProgress,
    /// Its `calls`, `stop` and cap are not set until [`into_reply`](Self::into_reply).
    pub reply: Reply,
    pub calls: Vec<Call>,
    pub end: End,
}

impl PartialReply {
    /// No request is free of tokens, so all zeros mean that the server did not count.
    pub fn set_usage(&mut self, usage: Usage) {
        if usage != Usage::default() {
            self.reply.usage = Some(usage);
        }
    }

    /// Prices it, and notices a cut that the server reported as a normal stop.
    pub fn price_and_check_cap(&mut self, price: Option<Price>, cap: u64) {
        let Some(usage) = self.reply.usage else { return };
        self.reply.cost_usd = self.reply.cost_usd.or(price.map(|price| price.of(&usage)));
        let counts = [usage.output, usage.output.saturating_sub(usage.reasoning)];
        let at_cap = counts.iter().any(|n| n.checked_sub(cap).is_some_and(|by| by <= OVERSHOOT));
        if at_cap && matches!(self.end, End::Stopped(Stop::Normal | Stop::Malformed)) {
            self.end = End::Stopped(Stop::Cut);
        }
    }

    /// Whether it is empty or malformed. That may be the vendor's failure, so it is worth asking
    /// again. `before` is the earlier parts of its turn.
    pub fn may_be_vendors_fault(&self, before: Option<&PartialReply>) -> bool {
        let is_empty = |it: &PartialReply| it.calls.is_empty() && it.reply.text.trim().is_empty();
        match self.end {
            End::Stopped(Stop::Malformed) => true,
            // If an empty reply were accepted, it would end the run.
            End::Stopped(Stop::Normal) => is_empty(self) && before.is_none_or(is_empty),
            _ => false,
        }
    }

    pub fn mask(&mut self, secrets: &Secrets) {
        let Reply { raw, text, reasoning, vendor_stop, model, served_by, .. } = &mut self.reply;
        secrets.mask_json(raw);
        let calls =
            self.calls.iter_mut().flat_map(|it| [&mut it.id, &mut it.name, &mut it.arguments]);
        for text in calls.chain([text, reasoning, vendor_stop]).chain(model).chain(served_by) {
            secrets.mask_reply(text);
        }
    }

    /// This part of a paused turn, joined on to those before it.
    pub fn after(mut self, before: Option<PartialReply>) -> PartialReply {
        let Some(PartialReply { reply: before, calls, .. }) = before else { return self };
        let reply = &mut self.reply;
        if let (Value::Array(earlier), Value::Array(later)) = (before.raw, &mut reply.raw) {
            later.splice(..0, earlier);
        }
        reply.text.insert_str(0, &before.text);
        reply.reasoning.insert_str(0, &before.reasoning);
        reply.usage = add_known(before.usage, reply.usage);
        reply.cost_usd = add_known(before.cost_usd, reply.cost_usd);
        reply.seconds += before.seconds;
        self.calls.splice(..0, calls);
        self
    }

    pub fn into_reply(self, stop: Stop, cap: u64) -> Reply {
        // Only the last call can have been under way; those before it are whole.
        let cut = matches!(stop, Stop::Cut | Stop::ContextFull).then_some(self.calls.len());
        let calls = (1..).zip(self.calls).map(|(nth, call)| call.parse(cut == Some(nth)));
        Reply { calls: calls.collect(), stop, max_output_tokens: Some(cap), ..self.reply }
    }

    pub fn into_failure(self, fault: Fault) -> FailedAttempt {
        let Reply { usage, cost_usd, seconds, raw, .. } = self.reply;
        FailedAttempt { fault, usage, cost_usd, seconds, raw }
    }
}

/// Reads usage and cost as Chat Completions and Responses give them, under their own two names.
pub(super) fn read_usage(usage: &Value, [input, output]: [&str; 2], partial: &mut PartialReply) {
    let details = |side: &str| &usage[format!("{side}_tokens_details")];
    let cached = [
        &details(input)["cached_tokens"],
        &usage["prompt_cache_hit_tokens"],
        &usage["cached_tokens"],
    ];
    let mut tokens = Usage {
        input: count(&usage[format!("{input}_tokens")]),
        cached: cached.into_iter().map(count).max().unwrap_or_default(),
        cache_write: count(&details(input)["cache_write_tokens"]),
        reasoning: count(&details(output)["reasoning_tokens"]),
        output: count(&usage[format!("{output}_tokens")]),
    };
    // xAI leaves reasoning out of its output, which only the total gives away.
    let beyond_input = count(&usage["total_tokens"]).saturating_sub(tokens.input);
    if beyond_input == tokens.output.saturating_add(tokens.reasoning) {
        tokens.output = beyond_input;
    }
    partial.set_usage(tokens);
    read_cost(usage, partial);
}

/// Reads the vendor's own figure for the cost, which is among the usage in every protocol.
pub(super) fn read_cost(usage: &Value, partial: &mut PartialReply) {
    // With the user's own upstream key, OpenRouter's `cost` is only its fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or_default();
    let cost = usage["cost"].as_f64().map(|cost| cost + upstream);
    let ticks = usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks / 1e10);
    partial.reply.cost_usd = cost.or(ticks).filter(|&cost| cost >= 0.0).or(partial.reply.cost_usd);
}
