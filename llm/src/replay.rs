//! Recorded turns, played in place of a model.

use std::path::Path;

use serde::Deserialize;
use serde_json::{Value, json};

use crate::transcript::{self, Transcript};
use crate::{Conversation, Fault, FaultKind, JournalError, Message, Reply, ToolCall, wire};

const FORM: &str = "each line must be one JSON object with `tool_calls`, in UTF-8";

/// A line of a sample.
#[derive(Deserialize)]
struct SampleTurn {
    text: Option<String>,
    tool_calls: Vec<SampleCall>,
}

#[derive(Deserialize)]
struct SampleCall {
    name: String,
    #[serde(default)]
    arguments: Value,
}

pub(crate) struct Recording {
    turns: Vec<Reply>,
}

impl Recording {
    /// Reads a sample or a transcript, which its first line tells apart.
    pub fn read(path: &Path) -> Result<Recording, JournalError> {
        let bytes = transcript::read_file(path)?;
        let first = transcript::lines(&bytes).next().map(|line| serde_json::from_slice(line.1));
        let turns = match first {
            Some(Ok(Value::Object(fields))) if fields.contains_key("event") => {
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
        Ok(Recording { turns })
    }

    /// The turn that follows those which `conversation` holds already.
    pub fn next(&self, conversation: &Conversation) -> Result<Reply, Fault> {
        let is_reply = |message: &&Message| matches!(message, Message::Assistant { .. });
        let played = conversation.messages.iter().filter(is_reply).count();
        self.turns.get(played).cloned().ok_or_else(|| Fault::new(FaultKind::EndOfRecording, ""))
    }
}

/// A replay asks no vendor, so it claims no model, tokens or cost.
fn unbilled(reply: &Reply) -> Reply {
    let Reply { text, reasoning, calls, stop, vendor_stop, .. } = reply.clone();
    Reply { text, reasoning, calls, stop, vendor_stop, ..Reply::default() }
}

fn sampled(turn: SampleTurn) -> Reply {
    let call = |SampleCall { name, arguments }| match arguments {
        Value::Null => ToolCall::new(name, json!({})),
        Value::String(arguments) => wire::Call { id: String::new(), name, arguments }.parse(false),
        other => wire::Call { id: String::new(), name, arguments: other.to_string() }.parse(false),
    };
    let calls = turn.tool_calls.into_iter().map(call).collect();
    Reply { text: turn.text.unwrap_or_default(), calls, ..Reply::default() }
}
