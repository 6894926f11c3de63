//! Reading one reply from the bytes of its stream.

use serde::de::IgnoredAny;
use serde_json::json;

use super::format::{Decoder, Flow, WireFormat};
use super::json;
use super::partial_reply::{End, PartialReply};
use crate::sse::{Frame, Parser};
use crate::{Fault, FaultKind};

/// Turns the bytes of a stream into a [`PartialReply`].
pub(crate) struct Reader {
    parser: Parser,
    decoder: Box<dyn Decoder>,
    pub partial: PartialReply,
    flow: Flow,
}

impl Reader {
    pub fn new(wire: &dyn WireFormat) -> Reader {
        let (parser, partial) = Default::default();
        Reader { parser, decoder: wire.decoder(), partial, flow: Flow::More }
    }

    pub fn push(&mut self, bytes: &[u8]) -> Flow {
        for frame in self.parser.push(bytes) {
            self.frame(&frame);
        }
        self.flow
    }

    /// Ends the reply. `broken` is why the stream stopped, unless it closed in good order.
    pub fn finish(mut self, broken: Option<Fault>) -> PartialReply {
        for frame in self.parser.finish() {
            // What does not parse here was cut short, and the lack of an ending will say so.
            if frame.data.trim() == "[DONE]"
                || serde_json::from_str::<IgnoredAny>(&frame.data).is_ok()
            {
                self.frame(&frame);
            }
        }
        if let (End::Open, Some(fault)) = (&self.partial.end, broken) {
            self.partial.end = End::Failed(fault);
        }
        self.decoder.finish(&mut self.partial);
        self.partial
    }

    fn frame(&mut self, frame: &Frame) {
        if self.flow == Flow::Done {
            return;
        }
        let fault = match json::parse(&frame.data) {
            _ if frame.data.trim() == "[DONE]" => {
                self.decoder.close(&mut self.partial);
                self.flow = Flow::Done;
                return;
            }
            Ok(event) => {
                let flow = self.decoder.event(&event, &mut self.partial);
                let body = event.get(0).unwrap_or(&event);
                let is_error = !body["error"].is_null() || body["type"] == "error";
                if !is_error && frame.name != "error" {
                    self.flow = if flow == Flow::More { self.flow } else { flow };
                    return;
                }
                Fault::from_event(&event)
            }
            Err(_) if frame.name == "error" => Fault::from_event(&json!(frame.data)),
            Err(_) if matches!(frame.name.as_str(), "ping" | "keepalive") => return,
            // Skipping it could lose part of a file without anyone noticing.
            Err(why) => {
                Fault::new(FaultKind::Stream, format!("an event cannot be read as JSON: {why}"))
            }
        };
        self.partial.end = End::Failed(fault);
        self.flow = Flow::Done;
    }
}
