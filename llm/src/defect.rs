//! Replies that cannot be used, and whose doing they are.
//!
//! From one reply alone, a server's failure often cannot be told from a model's. So such a reply is
//! asked for again, then stops the run, and counts against the model only with more evidence.

use std::time::Duration;

use jiff::Timestamp;

use crate::markup::{self, Markup};
use crate::wire::UNNAMED;
use crate::{Conversation, Fault, FaultKind, Flaw, Message, Reply, Stop, ToolCall, ToolSchema};

/// A server that still gives unusable replies after this long is taken to work as it should.
const LONGEST_OUTAGE: Duration = Duration::from_hours(1);

/// Which doubtful replies count against the model, given how its run has stopped before.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Blame {
    #[default]
    None,
    /// Garbled calls do. The run has stopped for them at this turn, and the user has gone on.
    GarbledCalls,
    /// Silence does too, since it has outlasted an outage.
    Silence,
}

impl Blame {
    /// The blame in a run that first stopped for an unusable reply at this time.
    pub fn since(stopped: Timestamp) -> Blame {
        let waited = Duration::try_from(Timestamp::now().duration_since(stopped));
        if waited.is_ok_and(|it| it >= LONGEST_OUTAGE) { Blame::Silence } else { Blame::None }
    }
}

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
    pub fn counts(self, blame: Blame, reply: &Reply, conversation: &Conversation) -> bool {
        let has_calls = |message: &Message| matches!(message, Message::Assistant { reply, .. } if !reply.calls.is_empty());
        match self {
            Defect::Unparsed(Markup::Broken) => true,
            Defect::Garbled | Defect::Unparsed(Markup::Bare) => blame >= Blame::GarbledCalls,
            // A server that has never parsed a call has no parser.
            Defect::Unparsed(Markup::Whole) => {
                blame >= Blame::GarbledCalls && conversation.messages.iter().any(has_calls)
            }
            // Even a model that says nothing writes the token that ends its reply.
            Defect::Empty => {
                blame == Blame::Silence && reply.usage.is_some_and(|usage| usage.output > 0)
            }
            Defect::Filtered => false,
        }
    }

    /// How the reply has ended, if it counts.
    pub fn stop(self, reply: &Reply) -> Stop {
        if self == Defect::Empty || !reply.calls.is_empty() { reply.stop } else { Stop::Malformed }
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
