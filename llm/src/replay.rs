//! Recorded turns, played in place of a model.

use std::path::Path;

use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;

use crate::transcript::{self, Transcript};
use crate::{Conversation, Fault, FaultKind, JournalError, Message, Reply, wire};

const FORM: &str = "each line must be one JSON object with `tool_calls`, in UTF-8";

/// Only a transcript's lines have an event.
#[derive(Deserialize)]
struct FirstLine {
    event: Option<IgnoredAny>,
}

/// A line of a sample.
#[derive(Deserialize)]
struct SampleTurn {
    text: Option<String>,
    tool_calls: Vec<SampleCall>,
}

#[derive(Deserialize)]
struct SampleCall {
    name: String,
    arguments: Option<Box<RawValue>>,
}

/// Reads a sample or a transcript, which its first line tells apart.
pub(crate) fn read(path: &Path) -> Result<Vec<Reply>, JournalError> {
    let bytes = transcript::read_file(path)?;
    let first = transcript::lines(&bytes).next().map(|line| serde_json::from_slice(line.1));
    let turns = match first {
        Some(Ok(FirstLine { event: Some(_) })) => {
            Transcript::parse(path, &bytes)?.0.replies().map(unbilled).collect()
        }
        _ => transcript::lines(&bytes)
            .map(|(line, text)| {
                serde_json::from_slice(text).map(sampled).map_err(|error| {
                    transcript::corrupt(path, line, &format_args!("{error}; {FORM}"))
                })
            })
            .collect::<Result<Vec<_>, _>>()?,
    };
    if turns.is_empty() {
        return Err(JournalError::Empty { path: path.to_owned() });
    }
    Ok(turns)
}

/// The turn that follows those which `conversation` holds already.
pub(crate) fn next(turns: &[Reply], conversation: &Conversation) -> Result<Reply, Fault> {
    let is_reply = |message: &&Message| matches!(message, Message::Assistant { .. });
    let played = conversation.messages.iter().filter(is_reply).count();
    turns.get(played).cloned().ok_or_else(|| Fault::new(FaultKind::EndOfRecording, ""))
}

/// A replay asks no vendor, so it claims no model, tokens or cost.
fn unbilled(reply: &Reply) -> Reply {
    let Reply { text, reasoning, calls, stop, vendor_stop, .. } = reply.clone();
    Reply { text, reasoning, calls, stop, vendor_stop, ..Reply::default() }
}

fn sampled(turn: SampleTurn) -> Reply {
    let call = |SampleCall { name, arguments }| {
        let written = arguments.as_deref().map_or("", RawValue::get);
        let arguments = serde_json::from_str(written).unwrap_or_else(|_| written.to_owned());
        wire::Call { id: String::new(), name, arguments }.parse(false)
    };
    let calls = turn.tool_calls.into_iter().map(call).collect();
    Reply { text: turn.text.unwrap_or_default(), calls, ..Reply::default() }
}
