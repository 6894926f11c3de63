//! A reply as it comes off the wire, before it is known to be a turn.

use serde_json::{Value, json};

use super::format::Request;
use super::json::{count, object, text, written_arguments};
use crate::progress::StreamProgress;
use crate::secret::Secrets;
use crate::{Fault, FaultKind, Flaw, Message, Reply, Stop, ToolCall, ToolSchema, Usage};

/// The name of a call whose own is lost or makes no sense.
pub(crate) const UNNAMED: &str = "unnamed";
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
        let (arguments, flaw) = match written_arguments(&arguments) {
            _ if cut => (json!({}), Some(Flaw::Cut(arguments))),
            Some(object) => (object.into(), None),
            _ if matches!(arguments.trim(), "" | "null") => (json!({}), None),
            _ => (json!({}), Some(Flaw::Unparseable(arguments))),
        };
        ToolCall { id, name, arguments, flaw }
    }

    /// Takes off what a server's parser has left on the name, as in `functions.write_file:0`. A
    /// plain name that no tool has is the model's own mistake, and stays.
    fn mend_name(&mut self, tools: &[ToolSchema]) {
        let words = self.name.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        let is_named = |tool: &&ToolSchema| {
            words
                .clone()
                .any(|word| !word.is_empty() && word.trim_start_matches(&tool.name).is_empty())
        };
        match tools.iter().filter(is_named).collect::<Vec<_>>()[..] {
            [tool] => self.name.clone_from(&tool.name),
            _ if self.name.is_empty()
                || self.name.contains(['<', '>', '{', '}', '|', '"', '\n']) =>
            {
                self.name = UNNAMED.to_owned();
            }
            _ => {}
        }
    }
}

/// Makes a raw call fit to send back, with the name and the arguments that it was taken to have.
/// Servers parse the history, and some answer broken JSON with a 500.
pub(super) fn echo_call(raw: &mut Value, call: &ToolCall) {
    raw["name"] = call.name.as_str().into();
    if object(text(&raw["arguments"])).is_none() {
        raw["arguments"] = call.arguments.to_string().into();
    }
}

/// As much of a reply as has arrived.
#[derive(Default)]
pub(crate) struct PartialReply {
    pub progress: StreamProgress,
    /// Its `calls`, `stop` and cap are not set until [`finish`](Self::finish).
    pub reply: Reply,
    pub calls: Vec<Call>,
    pub end: End,
    /// The server closed the stream in good order, and gave no reason for the stop.
    pub lacks_reason: bool,
    pub is_from_ollama: bool,
}

impl PartialReply {
    /// No request is free of tokens, so all zeros mean that the server did not count.
    pub fn set_usage(&mut self, usage: Usage) {
        if usage != Usage::default() {
            self.reply.usage = Some(usage);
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

    /// The reply to `request` as far as it got, and how it really ended.
    pub fn finish(mut self, request: &Request<'_>) -> (Reply, End) {
        let end = self.real_end(request);
        let stop = if let End::Stopped(stop) = end { stop } else { Stop::Normal };
        self.calls.iter_mut().for_each(|call| call.mend_name(&request.conversation.tools));
        // Only the last call can have been under way; those before it are whole.
        let cut = matches!(stop, Stop::Cut | Stop::ContextFull).then_some(self.calls.len());
        let calls = (1..).zip(self.calls).map(|(nth, call)| call.parse(cut == Some(nth))).collect();
        (Reply { calls, stop, max_output_tokens: Some(request.cap), ..self.reply }, end)
    }

    fn real_end(&self, request: &Request<'_>) -> End {
        let usage = self.reply.usage;
        let counts =
            usage.iter().flat_map(|it| [it.output, it.output.saturating_sub(it.reasoning)]);
        let at_cap = counts.filter_map(|n| n.checked_sub(request.cap)).any(|by| by <= OVERSHOOT);
        let gave_reason = |message: &Message| matches!(message, Message::Assistant { reply, .. } if !reply.vendor_stop.is_empty());
        match &self.end {
            // Some servers give a reply that the cap has cut another reason.
            End::Stopped(Stop::Normal | Stop::Malformed) if at_cap => End::Stopped(Stop::Cut),
            End::Stopped(Stop::ContextFull) if at_cap && request.context.is_some() => {
                End::Stopped(Stop::Cut)
            }
            End::Failed(fault) if at_cap && fault.kind == FaultKind::Unfinished => {
                End::Stopped(Stop::Cut)
            }
            // A proxy may close a stream that broke behind it. Taken as whole, it would end the run.
            End::Stopped(_)
                if self.lacks_reason
                    && self.calls.is_empty()
                    && usage.is_none()
                    && request.conversation.messages.iter().any(gave_reason) =>
            {
                End::Open
            }
            end => end.clone(),
        }
    }
}

/// Reads usage and cost as Chat Completions and Responses give them, under their own two names.
pub(super) fn read_usage(usage: &Value, [input, output]: [&str; 2], partial: &mut PartialReply) {
    let details = |side: &str| &usage[format!("{side}_tokens_details")];
    let cached = [
        &details(input)["cached_tokens"],
        &usage["prompt_cache_hit_tokens"],
        &usage["cached_tokens"],
        &usage["cache_read_input_tokens"],
    ];
    let written = [
        &details(input)["cache_write_tokens"],
        &details(input)["cache_creation_tokens"],
        &details(input)["cache_creation_input_tokens"],
        &usage["cache_creation_input_tokens"],
    ];
    let mut tokens = Usage {
        input: count(&usage[format!("{input}_tokens")]),
        cached: cached.into_iter().map(count).max().unwrap_or_default(),
        cache_write: written.into_iter().map(count).max().unwrap_or_default(),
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
