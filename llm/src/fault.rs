//! A vendor's failures, and which of them are worth another try.

use std::fmt;
use std::time::Duration;

use reqwest::header::HeaderMap;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::Usage;
use crate::secret::Secrets;

const LONGEST_MESSAGE: usize = 2000;

/// Words, in lower case, with which vendors say that the money or the day's allowance is gone.
/// "quota" alone is not among them: Gemini says that of a limit that lifts within the minute.
const EXHAUSTED: [&str; 12] = [
    "insufficient_quota",
    "billing_error",
    "credit_balance_exhausted",
    "credit balance",
    "spend_limit",
    "spend limit",
    "spending limit",
    "usage_limit_exceeded",
    "api usage limits",
    "exceeded_current_quota_error",
    "insufficient balance",
    "free-models-per-day",
];

/// Words with which they say that the prompt does not fit.
const OVERFLOWING: [&str; 11] = [
    "context_length_exceeded",
    "exceed_context_size",
    "maximum context length",
    "maximum prompt length",
    "exceed context limit",
    "exceeds the context window",
    "exceeds the available context",
    "prompt is too long",
    "exceeds the maximum number of tokens",
    "exceeded model token limit",
    "longer than the maximum model length",
];

const BAD_KEY: [&str; 5] = [
    "authentication_error",
    "invalid_api_key",
    "api_key_invalid",
    "api key not valid",
    "incorrect api key",
];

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
}

impl Fault {
    pub(crate) fn new(kind: FaultKind, message: impl Into<String>) -> Fault {
        use FaultKind::*;
        let retry = matches!(kind, RateLimit | Server | Unreachable | Stream);
        Fault { kind, status: None, message: message.into(), retry, delay: None }
    }

    /// From a response that is not a success.
    pub(crate) fn from_response(status: u16, headers: &HeaderMap, body: &str) -> Fault {
        let header = |name| headers.get(name).and_then(|value| value.to_str().ok());
        let delay = header("retry-after-ms")
            .and_then(|ms| seconds(ms).map(|wait| wait / 1000))
            .or_else(|| header("retry-after").and_then(|when| seconds(when).or(until(when))));
        let body = serde_json::from_str(body).unwrap_or_else(|_| Value::from(body));
        let mut fault = Fault::classify(status, &body, delay);
        if !matches!(fault.kind, FaultKind::Quota | FaultKind::BadKey | FaultKind::ContextFull) {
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
        let all = error.to_string().to_lowercase();
        let says = |words: &[&str]| words.iter().any(|word| all.contains(word));
        let kind = match status {
            // OpenRouter's answer while the money is only reserved for other requests.
            402 if delay.is_some() => FaultKind::RateLimit,
            402 => FaultKind::Quota,
            _ if says(&EXHAUSTED) => FaultKind::Quota,
            429 if says(&["perday", "limit: 0,", "limit: 0\\", "limit: 0\""]) => FaultKind::Quota,
            403 | 429 if delay.is_none() && says(&["credits"]) => FaultKind::Quota,
            429 => FaultKind::RateLimit,
            401 | 403 => FaultKind::BadKey,
            _ if says(&BAD_KEY) => FaultKind::BadKey,
            _ if says(&OVERFLOWING) => FaultKind::ContextFull,
            408 | 409 | 500 | 502.. => FaultKind::Server,
            _ => FaultKind::Rejected,
        };
        let mut details = error["details"].as_array().into_iter().flatten();
        let delay = delay.or_else(|| {
            details.find_map(|detail| seconds(detail["retryDelay"].as_str()?.strip_suffix('s')?))
        });
        let mut message = words(error);
        if let Some(delay) = delay.filter(|delay| delay.as_secs() > 60 && kind != FaultKind::Quota)
        {
            message += &format!("; it asks for a wait of {} s", delay.as_secs());
        }
        Fault { status: Some(status), delay, ..Fault::new(kind, message) }
    }

    /// Makes the message fit to store and show. Keys are masked before it is shortened, so that no
    /// part of one survives.
    pub(crate) fn cleaned(mut self, secrets: &Secrets) -> Fault {
        let masked = secrets.mask(&self.message).replace(char::is_control, " ");
        let line = masked.split_whitespace().collect::<Vec<_>>().join(" ");
        self.message = line.chars().take(LONGEST_MESSAGE).collect();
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

fn until(date: &str) -> Option<Duration> {
    let then = jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(date).ok()?;
    Some(then.duration_since(jiff::Timestamp::now()).try_into().unwrap_or_default())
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
