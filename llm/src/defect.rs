//! Replies that cannot be used, and whose doing they are.
//!
//! From one reply alone, a server's failure often cannot be told from a model's. So such a reply is
//! asked for again, and then stops the run. It counts against the model only with evidence that it
//! is the model's own, and being resumed is no such evidence.

use jiff::{SignedDuration, Timestamp};

use crate::markup::{self, Markup};
use crate::wire::UNNAMED;
use crate::{Fault, FaultKind, Flaw, Reply, Stop, ToolCall, ToolSchema};

/// A server that still gives empty replies after this long is taken to work as it should.
const LONGEST_OUTAGE: SignedDuration = SignedDuration::from_hours(1);

/// What is wrong with a reply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Defect {
    /// It has neither words nor calls.
    Empty,
    /// The server lost or rejected a call, or gave one whose name or arguments make no sense.
    Garbled,
    /// What the model wrote for a call can be seen, and the server made no call of it.
    Unparsed(Markup),
    /// The vendor's filter blocked it.
    Filtered,
}

impl Defect {
    pub fn of_reply(reply: &Reply, tools: &[ToolSchema]) -> Option<Defect> {
        let is_garbled = |call: &ToolCall| {
            call.name == UNNAMED || matches!(call.flaw, Some(Flaw::Unparseable(_)))
        };
        let is_blank = reply.text.trim().is_empty();
        let words = if is_blank { &reply.reasoning } else { &reply.text };
        match reply.stop {
            Stop::Cut | Stop::ContextFull | Stop::Refused => None,
            Stop::Malformed => Some(Defect::Garbled),
            _ if !reply.calls.is_empty() => {
                reply.calls.iter().any(is_garbled).then_some(Defect::Garbled)
            }
            _ => markup::find(words, tools)
                .map(Defect::Unparsed)
                .or(is_blank.then_some(Defect::Empty)),
        }
    }

    /// For a fault that stands in the place of a reply.
    pub fn of_fault(fault: &Fault, tools: &[ToolSchema]) -> Option<Defect> {
        let written = fault.generated.as_deref().and_then(|text| markup::find(text, tools));
        match fault.kind {
            FaultKind::Filter => Some(Defect::Filtered),
            FaultKind::ToolParser if written == Some(Markup::Broken) => {
                written.map(Defect::Unparsed)
            }
            FaultKind::ToolParser => Some(Defect::Garbled),
            _ => None,
        }
    }

    /// Whether it is the model's own, once asking again has not helped.
    pub fn counts(self, reply: &Reply, empty_since: Option<Timestamp>) -> bool {
        match self {
            Defect::Unparsed(markup) => markup == Markup::Broken,
            // Even a model that says nothing writes the token that ends its reply.
            Defect::Empty => {
                empty_since.is_some_and(|it| Timestamp::now().duration_since(it) >= LONGEST_OUTAGE)
                    && reply.usage.is_some_and(|usage| usage.output > 0)
            }
            Defect::Garbled | Defect::Filtered => false,
        }
    }

    /// How the reply has ended, if it counts.
    pub fn stop(self, reply: &Reply) -> Stop {
        if self == Defect::Empty { reply.stop } else { Stop::Malformed }
    }

    /// The fault of an attempt that gave `reply`.
    pub fn fault(self, reply: &Reply) -> Fault {
        let (kind, what) = match self {
            Defect::Empty => (FaultKind::Empty, "it has neither words nor calls"),
            Defect::Garbled => (FaultKind::ToolParser, "a call is lost or garbled"),
            Defect::Unparsed(_) => (FaultKind::ToolParser, "a call is left in the reply's text"),
            Defect::Filtered => (FaultKind::Filter, "it was stopped"),
        };
        match reply.vendor_stop.as_str() {
            "" => Fault::new(kind, what),
            reason => Fault::new(kind, format!("{what} ({reason})")),
        }
    }

    /// What the model is told when asking again in the same words has not helped.
    pub fn reminder(self) -> &'static str {
        match self {
            Defect::Empty => "Your last reply was empty. Go on, or say that you are done.",
            Defect::Garbled | Defect::Unparsed(_) => {
                "Your last tool call could not be read, and was not run. Make it again; \
                 if it was long, split it into smaller calls."
            }
            Defect::Filtered => {
                "Your last reply was blocked by a content filter, and nothing in it was run. \
                 Go on, in your own words and in smaller steps."
            }
        }
    }
}
