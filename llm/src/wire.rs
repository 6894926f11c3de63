//! What the protocols have in common.
//!
//! Vendors add event types, fields and stop reasons without notice, so their JSON is read as
//! loose values and kept whole, and only what is needed is picked out.

mod chat;
mod decisions;
mod draft;
mod gemini;
mod json;
mod messages;
mod responses;

use std::time::Duration;

use reqwest::Url;
use serde_json::{Map, Value, json};

pub(crate) use self::draft::{Call, Draft, End};
use crate::progress::Live;
use crate::sse::{Frame, Parser};
use crate::tuning::Tuning;
use crate::{BaseUrl, Conversation, Fault, FaultKind, Protocol, Settings, Usage};

/// Stands in for the words of a turn that was cut off before it had any, which servers refuse to
/// be sent back.
const NO_WORDS: &str = "(cut off)";

/// All that goes into one request.
pub(crate) struct Request<'a> {
    pub conversation: &'a Conversation,
    pub settings: &'a Settings,
    pub tuning: Tuning,
    pub cap: u64,
    /// The turn so far, if the vendor has paused it.
    pub paused: Option<&'a Draft>,
}

/// A protocol.
pub(crate) trait Wire: Sync {
    fn protocol(&self) -> Protocol;

    fn url(&self, base: &BaseUrl, settings: &Settings) -> Url;

    /// The version that paths begin with, where base URLs are usually written without it.
    fn version(&self) -> Option<&'static str> {
        None
    }

    fn headers(&self, key: Option<&str>, _: &Settings) -> Vec<(&'static str, String)> {
        key.map(|key| ("authorization", format!("Bearer {key}"))).into_iter().collect()
    }

    fn body(&self, request: &Request<'_>) -> Value;

    fn decoder(&self) -> Box<dyn Decoder>;

    /// Where the vendor describes the model, if it does.
    fn description_path(&self, _: &Settings) -> Option<String> {
        None
    }

    /// The largest cap on output tokens that such a description allows.
    fn maximum(&self, _description: &Value, _: &Settings) -> Option<u64> {
        None
    }
}

pub(crate) fn of(protocol: Protocol) -> &'static dyn Wire {
    match protocol {
        Protocol::ChatCompletions => &chat::ChatCompletions,
        Protocol::Messages => &messages::Messages,
        Protocol::Responses => &responses::Responses,
        Protocol::Gemini => &gemini::Gemini,
        Protocol::Decisions => &decisions::Decisions,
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
    fn event(&mut self, event: &Value, draft: &mut Draft, live: &mut Live) -> Flow;

    /// Puts the raw turn, its text and its calls into the draft.
    fn finish(self: Box<Self>, draft: &mut Draft);
}

/// Turns the bytes of a stream into a [`Draft`].
pub(crate) struct Reader {
    parser: Parser,
    decoder: Box<dyn Decoder>,
    draft: Draft,
    flow: Flow,
    pub live: Live,
}

impl Reader {
    pub fn new(wire: &dyn Wire) -> Reader {
        let (parser, draft, live) = Default::default();
        Reader { parser, decoder: wire.decoder(), draft, flow: Flow::More, live }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Flow {
        for frame in self.parser.push(bytes) {
            self.frame(&frame);
        }
        self.flow
    }

    /// Ends the reply. `broken` is why the stream stopped, unless it closed in good order.
    pub fn finish(mut self, broken: Option<Fault>) -> Draft {
        for frame in self.parser.finish() {
            // What does not parse here was cut short, and the lack of an ending will say so.
            if serde_json::from_str::<Value>(&frame.data).is_ok() {
                self.frame(&frame);
            }
        }
        if let (End::Open, Some(fault)) = (&self.draft.end, broken) {
            self.draft.end = End::Failed(fault);
        }
        self.decoder.finish(&mut self.draft);
        self.draft
    }

    fn frame(&mut self, frame: &Frame) {
        if self.flow == Flow::Done {
            return;
        }
        let fault = match json::parse(&frame.data) {
            _ if frame.data.trim() == "[DONE]" => None,
            Ok(event) => {
                let flow = self.decoder.event(&event, &mut self.draft, &mut self.live);
                let body = event.get(0).unwrap_or(&event);
                let is_error = !body["error"].is_null() || body["type"] == "error";
                if !is_error && frame.name != "error" {
                    self.flow = if flow == Flow::More { self.flow } else { flow };
                    return;
                }
                Some(Fault::from_event(&event))
            }
            Err(_) if frame.name == "error" => Some(Fault::from_event(&json!(frame.data))),
            Err(_) if matches!(frame.name.as_str(), "ping" | "keepalive") => return,
            // Skipping it could lose part of a file without anyone noticing.
            Err(error) => Some(Fault::new(
                FaultKind::Stream,
                format!("an event cannot be read as JSON: {error}"),
            )),
        };
        if let Some(fault) = fault {
            self.draft.end = End::Failed(fault);
        }
        self.flow = Flow::Done;
    }
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or_default()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// Keeps `value` in `slot` if it is a string that says something.
fn note(slot: &mut Option<String>, value: &Value) {
    if !text(value).is_empty() {
        *slot = Some(text(value).to_owned());
    }
}

/// Adds `more` to the string at `key`, which is created if need be.
fn append(object: &mut Map<String, Value>, key: &str, more: &str) {
    match object.get_mut(key) {
        Some(Value::String(text)) => text.push_str(more),
        _ => drop(object.insert(key.to_owned(), more.into())),
    }
}

/// Arguments as text, whether they came as text or as JSON.
fn arguments(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// Makes a call's arguments fit to send back. Servers parse the history, and some answer broken
/// JSON with a 500, which would be retried in vain.
fn mend_arguments(call: &mut Value) {
    if json::object(text(&call["arguments"])).is_none() {
        call["arguments"] = "{}".into();
    }
}

/// Reads usage and cost as Chat Completions and Responses give them, under their own two names.
fn read_usage(usage: &Value, [input, output]: [&str; 2], draft: &mut Draft) {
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
    draft.set_usage(tokens);
    read_cost(usage, draft);
}

/// Reads the vendor's own figure for the cost, which is among the usage in every protocol.
fn read_cost(usage: &Value, draft: &mut Draft) {
    // With the user's own upstream key, OpenRouter's `cost` is only its fee.
    let upstream = usage["cost_details"]["upstream_inference_cost"].as_f64();
    let upstream = upstream.filter(|_| usage["is_byok"] == true).unwrap_or_default();
    let cost = usage["cost"].as_f64().map(|cost| cost + upstream);
    let ticks = usage["cost_in_usd_ticks"].as_f64().map(|ticks| ticks / 1e10);
    draft.cost_usd = cost.or(ticks).filter(|&cost| cost >= 0.0).or(draft.cost_usd);
}
