//! Telling what kind of fault an error is, from its status and its words.

use super::FaultKind;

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
const OVERFLOWING: [&str; 24] = [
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
    "longer than the model's context length",
    "longer than the context length",
    "input_too_large",
    "tokens) exceeds budget",
    "input is too long",
    "context size has been exceeded",
    "exceeds context size",
    "exceeds context length",
    "exceeds the context length",
    "greater than the context length",
    "loaded with context length of only",
    ">= n_ctx",
    "tokens + `max_new_tokens` must be",
];

const BAD_KEY: [&str; 5] = [
    "authentication_error",
    "invalid_api_key",
    "api_key_invalid",
    "api key not valid",
    "incorrect api key",
];

/// Words with which a server says that it could not parse what the model wrote for a call.
const UNPARSED: [&str; 12] = [
    "tool_use_failed",
    "output_parse_failed",
    "failed to call a function",
    "error parsing tool call",
    "failed to parse tool call",
    "tool call parsing failed",
    "failed to parse input at pos",
    "output that does not match the expected",
    "xml syntax error",
    "failed to parse xml",
    "expected element type",
    "unexpected tokens remaining in message header",
];

const FILTERED: [&str; 8] = [
    "content_filter",
    "content_policy",
    "content filtering policy",
    "content management policy",
    "data_inspection_failed",
    "content exists risk",
    "was flagged",
    "considered high risk",
];

/// `error` is in lower case. `has_delay` says whether the server named a time to wait.
pub(super) fn classify(status: u16, error: &str, has_delay: bool) -> FaultKind {
    let says = |words: &[&str]| words.iter().any(|word| error.contains(word));
    match status {
        // OpenRouter's answer while the money is only reserved for other requests.
        402 if has_delay => FaultKind::RateLimit,
        402 => FaultKind::Quota,
        // Such an error quotes the model, so no other words in it can be trusted.
        _ if says(&UNPARSED) => FaultKind::ToolParser,
        _ if says(&EXHAUSTED) => FaultKind::Quota,
        413 | 429 if says(&["request too large for"]) => FaultKind::TooLarge,
        429 if says(&["perday", "limit: 0,", "limit: 0\\", "limit: 0\""]) => FaultKind::Quota,
        403 | 429 if !has_delay && says(&["credits"]) => FaultKind::Quota,
        429 => FaultKind::RateLimit,
        _ if says(&FILTERED) => FaultKind::Filter,
        401 | 403 => FaultKind::BadKey,
        _ if says(&BAD_KEY) => FaultKind::BadKey,
        _ if says(&OVERFLOWING) => FaultKind::ContextFull,
        500 if says(&["requires more system memory"]) => FaultKind::Memory,
        408 | 409 | 500 | 502.. => FaultKind::Server,
        _ => FaultKind::Rejected,
    }
}
