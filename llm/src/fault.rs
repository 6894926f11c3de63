//! A vendor's failures, and which of them are worth another try.

mod kinds;

use std::fmt;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::secret::Secrets;
use crate::{Bill, Reply, Usage};

const LONGEST_MESSAGE: usize = 2000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
pub enum FaultKind {
    /// The key is wrong, or may not use this model.
    #[strum(to_string = "the key was refused")]
    BadKey,
    /// The account's money or daily allowance is used up.
    #[strum(to_string = "the quota is exhausted")]
    Quota,
    #[strum(to_string = "the rate limit was reached")]
    RateLimit,
    #[strum(to_string = "the server failed")]
    Server,
    #[strum(to_string = "the server cannot be reached")]
    Unreachable,
    /// Also for a reply that fell silent or made no sense.
    #[strum(to_string = "the reply broke off")]
    Stream,
    #[strum(to_string = "the request was rejected")]
    Rejected,
    #[strum(to_string = "the context is full")]
    ContextFull,
    #[strum(to_string = "the reply ended for an unknown reason")]
    UnknownStop,
    #[strum(to_string = "the recording is over")]
    EndOfRecording,
    /// One request needs more tokens than the account may use in a minute.
    #[strum(to_string = "the request is too large for the account's rate limit")]
    TooLarge,
    #[strum(to_string = "the server's tool parser gave no usable call")]
    ToolParser,
    #[strum(to_string = "the reply is empty")]
    Empty,
    #[strum(to_string = "the vendor's filter blocked the reply")]
    Filter,
    /// The server gives the model less context than the model has.
    #[strum(to_string = "the server's context is too small")]
    Truncated,
    #[strum(to_string = "the server has too little memory")]
    Memory,
    /// The vendor paused the reply, and it cannot be continued.
    #[strum(to_string = "the reply is unfinished")]
    Unfinished,
}

impl FaultKind {
    /// What the user can do about it, where the vendor's words do not say.
    fn remedy(self) -> Option<&'static str> {
        Some(match self {
            FaultKind::Quota => "Add credit to the account, or wait for its allowance",
            FaultKind::TooLarge => "Waiting will not help: have the vendor raise the limit",
            FaultKind::ToolParser => {
                "Check that the server runs the tool parser and the chat template of this model. \
                 Then go on; a call that the server cannot parse never counts against a model"
            }
            FaultKind::Empty => {
                "Check the server and its context, and go on later. If the model still says \
                 nothing in an hour, that counts as its answer"
            }
            FaultKind::Filter => {
                "A filter never counts against a model: go on to ask again, or use another vendor"
            }
            FaultKind::Truncated | FaultKind::ContextFull => {
                "Start the server with a larger context; for Ollama, set OLLAMA_CONTEXT_LENGTH"
            }
            FaultKind::UnknownStop => "Go on to ask again, or try a newer version of chessbench",
            FaultKind::Memory => "Free some, or use a larger machine",
            FaultKind::Unfinished => {
                "Go on to ask again, or use the provider `gemini`, which can continue a reply"
            }
            _ => return None,
        })
    }
}

/// A request that gave no turn. It is never the model's doing.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Fault {
    pub kind: FaultKind,
    /// The HTTP status. It is 200 for an error inside a stream.
    pub status: Option<u16>,
    /// The vendor's own words where it gave any: one line, with keys masked.
    pub message: String,
    #[serde(skip)]
    pub(crate) retry: bool,
    /// The wait that the server asked for.
    #[serde(skip)]
    pub(crate) delay: Option<Duration>,
    /// Whether we stopped waiting for the reply.
    #[serde(skip)]
    pub(crate) timed_out: bool,
    /// What the model wrote, where the server's tool parser quotes it.
    #[serde(skip)]
    pub(crate) generated: Option<Box<str>>,
}

/// A request that gave no turn, and what it is known to have cost.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedAttempt {
    pub fault: Fault,
    /// The tokens that the server had reported by then.
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    /// As much of the reply as arrived, in the vendor's own form. It is never used.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub raw: Value,
    /// Each request, if this is a paused turn that was given up. The figures above are their sums.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Bill>,
}

impl FailedAttempt {
    pub(crate) fn new(reply: Reply, fault: Fault) -> FailedAttempt {
        let Reply { usage, cost_usd, seconds, raw, parts, .. } = reply;
        FailedAttempt { fault, usage, cost_usd, seconds, raw, parts }
    }

    /// The bill of each of its requests.
    pub fn bills(&self) -> Vec<Bill> {
        Bill { usage: self.usage, cost_usd: self.cost_usd }.or_parts(&self.parts)
    }
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        use FaultKind::*;
        let retry = matches!(kind, RateLimit | Server | Unreachable | Stream);
        let (status, delay, timed_out, generated) = Default::default();
        Fault { kind, status, message: message.into(), retry, delay, timed_out, generated }
    }

    pub(crate) fn timeout(message: String) -> Fault {
        Fault { timed_out: true, ..Fault::new(FaultKind::Stream, message) }
    }

    /// The fault in words, with what the user can do about it. This is for one that stops a run.
    pub fn with_remedy(&self) -> String {
        let cause = self.to_string();
        match self.kind.remedy() {
            Some(remedy) => format!("{}. {remedy}", cause.trim_end_matches('.')),
            None => cause,
        }
    }

    /// From a response that is not a success.
    pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Fault {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let delay = header("retry-after-ms")
            .and_then(|ms| seconds(ms).map(|wait| wait / 1000))
            .or_else(|| crate::web::retry_after(headers));
        let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        let mut fault = Fault::classify(status, &body, delay);
        if matches!(fault.kind, FaultKind::RateLimit | FaultKind::Server | FaultKind::Rejected) {
            let advice = header("x-should-retry").and_then(|advice| advice.parse().ok());
            fault.retry = advice.unwrap_or(fault.retry);
        }
        fault
    }

    /// From an error inside a stream, which is judged by the status that it stands for.
    pub(crate) fn from_event(event: &Value) -> Fault {
        let error = innermost(event);
        let code = error["code"].as_u64().or_else(|| error["code"].as_str()?.parse().ok());
        let names = format!("{} {}", error["type"], error["code"]);
        let status = match code {
            Some(code @ 400..600) => code as u16,
            _ if names.contains("rate_limit") => 429,
            _ if names.contains("permission") => 403,
            _ if names.contains("invalid_") || names.contains("not_found") => 400,
            _ => 500,
        };
        Fault { status: Some(200), ..Fault::classify(status, event, None) }
    }

    fn classify(status: u16, body: &Value, delay: Option<Duration>) -> Fault {
        // Only the error is searched: what surrounds it may hold the model's own words.
        let error = innermost(body);
        let kind = kinds::classify(status, &error.to_string().to_lowercase(), delay.is_some());
        let mut details = error["details"].as_array().into_iter().flatten();
        let delay = delay.or_else(|| {
            details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        });
        let mut message = words(error);
        if let Some(delay) = delay.filter(|delay| delay.as_secs() > 60 && kind != FaultKind::Quota)
        {
            message += &format!("; it asks for a wait of {} s", delay.as_secs());
        }
        let generated = error["failed_generation"].as_str().map(Box::from);
        Fault { status: Some(status), delay, generated, ..Fault::new(kind, message) }
    }

    /// Makes the message fit to store and show. Keys are masked before it is shortened, so that no
    /// part of one survives.
    pub(crate) fn cleaned(mut self, secrets: &Secrets) -> Fault {
        let masked = secrets.mask(&self.message).replace(char::is_control, " ");
        let line = masked.split_whitespace().collect::<Vec<_>>().join(" ");
        self.message = line.chars().take(LONGEST_MESSAGE).collect();
        self.generated = None;
        self
    }
}

/// The error itself, out of whatever it came wrapped in.
fn innermost(body: &Value) -> &Value {
    let body = body.get(0).unwrap_or(body);
    body.get("error").filter(|error| !error.is_null()).unwrap_or(body)
}

fn words(error: &Value) -> String {
    let Some(message) = error.as_str().or(error["message"].as_str()) else {
        return error.to_string();
    };
    // OpenRouter says "Provider returned error", and keeps the reason here.
    let upstream = error["metadata"]["raw"].as_str();
    let code = ["code", "status", "type"].iter().find_map(|key| error[key].as_str());
    match upstream.or(code) {
        Some(more) => format!("{message} ({more})"),
        None => message.to_owned(),
    }
}

fn seconds(text: &str) -> Option<Duration> {
    Duration::try_from_secs_f64(text.trim().parse().ok()?).ok()
}

impl fmt::Display for Fault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.kind)?;
        match self.status {
            Some(200) => f.write_str(" (error in the stream)")?,
            Some(status) => write!(f, " (HTTP {status})")?,
            None => {}
        }
        if self.message.is_empty() { Ok(()) } else { write!(f, ": {}", self.message) }
    }
}

impl std::error::Error for Fault {}
