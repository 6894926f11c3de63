//! The cap on a reply's tokens, and what a rejection says about one that was too high.

use crate::{Fault, FaultKind};

/// The cap for every model that can write so much, unless the user chose another.
pub(crate) const DEFAULT: u64 = 128_000;
/// The cap under the defaults of version 0.1, for a model whose maximum is not published.
pub(crate) const UNPUBLISHED: u64 = 64_000;

/// With less room than this for a reply, the context counts as full.
const LEAST_ROOM: u64 = 1024;
/// If an account allows less than this, the reply would most likely be cut and its cost wasted.
const LEAST_ALLOWANCE: u64 = 4096;
/// Left spare when a cap is fitted, since some servers only estimate the prompt.
const MARGIN: u64 = 64;
/// No model that calls tools has a context below this, so a smaller one is the server's setting.
pub(crate) const LEAST_CONTEXT: u64 = 8192;

const NAMES: [&str; 7] = [
    "max_tokens",
    "max_completion_tokens",
    "max_output_tokens",
    "maxoutputtokens",
    "max_new_tokens",
    "max tokens",
    "maximum tokens",
];

/// Whether a rejection, in lower case, speaks of the cap.
pub(crate) fn is_named(message: &str) -> bool {
    NAMES.iter().any(|name| message.contains(name))
}

/// The model's largest cap, if the rejection gives it.
pub(crate) fn maximum(message: &str, cap: u64) -> Option<u64> {
    let leads = ["at most", "[1,", " > ", "less than or equal to", "<=", "max_model_len="];
    let exclusive = || number_after(message, &["(inclusive) to"])?.checked_sub(1);
    let named = number_after(message, &leads).or_else(exclusive);
    named.filter(|most| is_named(message) && (1..cap).contains(most))
}

/// The next cap to try when a server gives no figure.
pub(crate) fn halved(cap: u64) -> Option<u64> {
    Some(cap / 2).filter(|half| *half >= LEAST_ROOM)
}

/// A smaller cap that may fit, where a server counts the unwritten reply against the context.
pub(crate) fn room_left(fault: &Fault, cap: u64) -> Option<u64> {
    if fault.kind != FaultKind::ContextFull {
        return None;
    }
    let message = fault.message.to_lowercase();
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
    let after = |leads: &[&str]| number_after(&message, leads);
    let context = after(&["maximum context length", "model token limit:", "must be <=", " > "]);
    let prompt = after(&["context limit:", "request has", "given:"])
        .or_else(|| after(&["you requested", "(requested:"])?.checked_sub(cap));
    let may_count_reply = is_named(&message)
        || says(&["completion", "output", "exceeds budget"])
        || says(&["input_too_large"]) && !says(&["prompt is too long"]);
    let room = match (context, prompt) {
        // Some servers stop counting once they know that it does not fit.
        (Some(context), _) if says(&["at least", "characters"]) => cap.min(context) / 4 * 3,
        (Some(context), Some(prompt)) => context.checked_sub(prompt)?.checked_sub(MARGIN)?,
        // A rejection is free, so the context is not called full until a small cap has failed too.
        _ if may_count_reply => cap / 2,
        _ => return None,
    };
    (LEAST_ROOM..cap).contains(&room).then_some(room)
}

/// A smaller cap that the account's credit, or its limit of tokens a minute, would allow.
pub(crate) fn allowance(fault: &Fault, cap: u64) -> Option<u64> {
    let message = fault.message.to_lowercase();
    let after = |lead| number_after(&message, &[lead]);
    let allowed = match fault.kind {
        FaultKind::Quota => after("can only afford")?,
        FaultKind::TooLarge => {
            cap.saturating_add(after(": limit")?).checked_sub(after(", requested")?)?
        }
        _ => return None,
    };
    allowed.checked_sub(MARGIN).filter(|allowed| (LEAST_ALLOWANCE..cap).contains(allowed))
}

/// Whether a full context is one that the server was started with, far below any model's own.
pub(crate) fn names_small_context(fault: &Fault) -> bool {
    let leads = [
        "available context size (",
        "context length of",
        "context length is",
        "exceeds context length",
        "n_ctx",
    ];
    number_after(&fault.message.to_lowercase(), &leads).is_some_and(|size| size < LEAST_CONTEXT)
}

/// The first number after the first of `leads` that occurs.
fn number_after(message: &str, leads: &[&str]) -> Option<u64> {
    let rest = leads.iter().find_map(|lead| Some(message.split_once(lead)?.1))?;
    let rest = rest.trim_start_matches(|c: char| !c.is_ascii_digit());
    let number = rest.split(|c: char| !c.is_ascii_digit() && c != ',').next()?;
    number.replace(',', "").parse::<u32>().ok().map(u64::from)
}
