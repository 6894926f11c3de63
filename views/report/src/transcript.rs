//! A transcript for a reader. What the model or the compiler wrote is indented, so that it cannot
//! pass for a heading.

use llm::{Entry, Event, Reply};

use crate::facts::arguments;

/// One entry of a transcript as headed sections, each of which begins with a line break.
pub(crate) fn sections(entry: &Entry) -> Vec<String> {
    vec![match &entry.event {
        Event::Start { system, .. } if system.is_empty() => return Vec::new(),
        Event::Start { system, user, .. } => {
            return vec![section("system prompt", system), section("user message", user)];
        }
        Event::Turn { turn, reply } => return reply_sections(*turn, reply),
        Event::Resume { .. } => section(&format!("resumed at {:.0}", entry.at), ""),
        Event::Failure { turn, attempt } => {
            section(&format!("turn {turn}: failed request"), &attempt.fault.to_string())
        }
        Event::Part { turn, .. } => section(&format!("turn {turn}: paused by the vendor"), ""),
        Event::Price { .. } => section("a price is applied to the earlier turns", ""),
        Event::Result { turn, call, name, result } => {
            let kind = if result.is_error { "error" } else { "result" };
            section(&format!("turn {turn}: {kind} of call {}, {name}", call + 1), &result.text)
        }
        Event::Notice { turn, text } => section(&format!("turn {turn}: the model is told"), text),
        Event::Warning { text } => section("warning", text),
        Event::End { ending, detail } => {
            section(&format!("end: {ending}"), detail.as_deref().unwrap_or_default())
        }
    }]
}

fn reply_sections(turn: u32, reply: &Reply) -> Vec<String> {
    let told = |text: &String| section(&format!("turn {turn}: the model is first told"), text);
    let mut sections = Vec::from_iter(reply.reminder.as_ref().map(told));
    if !reply.reasoning.is_empty() {
        sections.push(section(&format!("turn {turn}: reasoning"), &reply.reasoning));
    }
    if !reply.text.is_empty() || reply.calls.is_empty() {
        sections.push(section(&format!("turn {turn}: reply"), &reply.text));
    }
    for (number, call) in (1..).zip(&reply.calls) {
        let path = call.path().unwrap_or("");
        let heading = format!("turn {turn}: call {number}, {} {path}", call.name);
        sections.push(section(heading.trim_end(), &arguments(call)));
    }
    sections
}

fn section(heading: &str, body: &str) -> String {
    let body: String = body.lines().flat_map(|line| ["\n    ", line]).collect();
    format!("\n--- {}{body}", heading.replace('\n', " "))
}
