//! Noticing that a server has silently dropped part of a prompt, or run out of a tiny context.

use serde_json::Value;

use crate::cap::LEAST_CONTEXT;
use crate::{Conversation, Message, Reply, Stop};

/// Whether the server counted fewer tokens than the prompt must have. Some servers count oddly, so
/// unless this one `is_known_to_cut`, its count must also have fallen since the last turn.
pub(crate) fn prompt_was_cut(sent: &Conversation, reply: &Reply, is_known_to_cut: bool) -> bool {
    let Some(counted) = reply.usage.map(|usage| usage.input) else { return false };
    let least = words(&sent.system) + sent.messages.iter().map(words_of_message).sum::<u64>();
    let count = |message: &Message| match message {
        Message::Assistant { reply, .. } if reply.parts.is_empty() => Some(reply.usage?.input),
        _ => None,
    };
    if !is_known_to_cut {
        let earlier = sent.messages.iter().rev().find_map(count);
        return counted < least && earlier.is_some_and(|earlier| counted < earlier);
    }
    // After a user's message a template may drop old reasoning, but otherwise a prompt only grows.
    let grown = sent.messages.last().and_then(|last| Some(count(last)? + words_of_message(last)));
    counted < least.max(grown.unwrap_or(0))
}

/// The size of the context, if the reply was cut because it filled a server's tiny default one.
pub(crate) fn tiny_context(reply: &Reply) -> Option<u64> {
    let usage = reply.usage.filter(|usage| Some(usage.output) < reply.max_output_tokens)?;
    let used = usage.input.saturating_add(usage.output);
    let is_cut = matches!(reply.stop, Stop::Cut | Stop::ContextFull);
    [LEAST_CONTEXT / 4, LEAST_CONTEXT / 2]
        .into_iter()
        .find(|size| is_cut && size.abs_diff(used) <= 2)
}

/// A word is at least one token.
fn words(text: &str) -> u64 {
    text.split_whitespace().count() as u64
}

fn words_of_message(message: &Message) -> u64 {
    match message {
        Message::User(text) | Message::Example(text) => words(text),
        Message::Assistant { reply, results } => {
            let arguments = reply.calls.iter().filter_map(|call| call.arguments.as_object());
            let texts = arguments.flat_map(|fields| fields.values().filter_map(Value::as_str));
            texts.chain(results.iter().map(|result| result.text.as_str())).map(words).sum()
        }
    }
}
