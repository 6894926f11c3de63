//! Rebuilding a conversation from its journal, and checking that the run may be resumed.

use jiff::Timestamp;

use crate::defect::Defect;
use crate::{Client, Conversation, Ending, Event, FaultKind, Message, Protocol, Task, Transcript};

/// The conversation so far.
pub(super) fn conversation(transcript: &Transcript) -> Conversation {
    let mut conversation = Conversation::default();
    for entry in transcript.entries() {
        match (&entry.event, conversation.messages.last_mut()) {
            (Event::Start { system, user, tools, .. }, _) => {
                conversation = Conversation::new(system, user);
                conversation.tools = tools.clone();
                conversation.cache_key = Some(format!("run-{}", entry.at.as_nanosecond()));
            }
            (Event::Turn { reply, .. }, _) => {
                reply.reminder.iter().for_each(|text| conversation.remind(text));
                let reply = Box::new(reply.clone());
                conversation.messages.push(Message::Assistant { reply, results: Vec::new() });
            }
            (Event::Result { result, .. }, Some(Message::Assistant { results, .. })) => {
                results.push(result.clone());
            }
            (Event::Notice { text, .. }, _) => {
                conversation.messages.push(Message::User(text.clone()))
            }
            _ => {}
        }
    }
    conversation
}

/// When the run first stopped for an empty reply, if it has since its last turn that was not empty.
pub(super) fn empty_since(transcript: &Transcript) -> Option<Timestamp> {
    let (mut first_stop, mut last_fault) = (None, None);
    for entry in transcript.entries() {
        match &entry.event {
            Event::Failure { attempt, .. } => last_fault = Some(attempt.fault.kind),
            Event::End { ending: Ending::VendorFault, .. }
                if last_fault == Some(FaultKind::Empty) =>
            {
                first_stop = first_stop.or(Some(entry.at));
            }
            Event::Turn { reply, .. } if Defect::of_reply(reply, &[]) != Some(Defect::Empty) => {
                first_stop = None;
            }
            _ => {}
        }
    }
    first_stop
}

/// Why the journal's run cannot be carried on by this client with this task.
pub(super) fn mismatch(transcript: &Transcript, client: &Client, task: &Task) -> Option<String> {
    let Event::Start { settings, system, user, tools, .. } = transcript.events().next()? else {
        return None;
    };
    let now = client.settings();
    // Until there is a turn to send back, a wrong protocol can still be put right.
    let other_protocol =
        transcript.replies().next().is_some() && protocol_of_turns(transcript) != now.protocol;
    let what = if settings.name() != now.name() {
        format!("the model {}", settings.name())
    } else if other_protocol {
        "another protocol".to_owned()
    } else if (system, user, tools) != (&task.system, &task.user, &task.tools) {
        "another prompt or other tools".to_owned()
    } else {
        return None;
    };
    Some(format!("this run was begun with {what}; resume it with the same, or start a new one"))
}

/// The protocol that was in use when the first turn was given.
fn protocol_of_turns(transcript: &Transcript) -> Option<Protocol> {
    let before = transcript.events().take_while(|event| !matches!(event, Event::Turn { .. }));
    before.fold(None, |protocol, event| match event {
        Event::Start { settings, .. } | Event::Resume { settings } => settings.protocol,
        _ => protocol,
    })
}
