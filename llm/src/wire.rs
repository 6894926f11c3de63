//! The protocols, one to a file. Each implements `WireFormat`, and has an arm in `of`.
//!
//! Vendors add event types, fields and stop reasons without notice, so their JSON is read as
//! loose values and kept whole, and only what is needed is picked out.

mod chat;
mod decisions;
mod format;
mod gemini;
mod json;
mod messages;
mod ollama;
mod partial_reply;
mod reader;
mod responses;

pub(crate) use self::format::{Flow, Lookup, Reasoning, Request, WireFormat};
pub(crate) use self::json::parse;
pub(crate) use self::partial_reply::{Call, End, PartialReply, UNNAMED};
pub(crate) use self::reader::Reader;
use crate::Protocol;

/// `to_ollama` chooses Ollama's own route in place of its Chat Completions.
pub(crate) fn of(protocol: Protocol, to_ollama: bool) -> &'static dyn WireFormat {
    match protocol {
        Protocol::ChatCompletions if to_ollama => &ollama::Ollama,
        Protocol::ChatCompletions => &chat::ChatCompletions,
        Protocol::Messages => &messages::Messages,
        Protocol::Responses => &responses::Responses,
        Protocol::Gemini => &gemini::Gemini,
        Protocol::Decisions => &decisions::Decisions,
    }
}
