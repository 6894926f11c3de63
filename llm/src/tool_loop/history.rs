//! Rebuilding a conversation from its journal, and checking that the run may be resumed.

use crate::{Client, Conversation, Event, Message, Protocol, Task, Transcript};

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
