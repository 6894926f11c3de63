//! A transcript for a reader. What the model or the compiler wrote is indented, so that it cannot
//! pass for a heading.

use std::io;

use llm::{Event, Reply, Transcript};

use crate::output;

pub fn print(transcript: &Transcript) -> io::Result<()> {
    transcript.entries().iter().try_for_each(|entry| match &entry.event {
        Event::Start { system, user, .. } if !system.is_empty() => {
            section("system prompt", system)?;
            section("user message", user)
        }
        Event::Resume { .. } => section(&format!("resumed at {:.0}", entry.at), ""),
        Event::Failure { turn, attempt } => {
            section(&format!("turn {turn}: failed request"), &attempt.fault.to_string())
        }
        Event::Turn { turn, reply } => print_reply(*turn, reply),
        Event::Result { turn, call, name, result } => {
            let kind = if result.is_error { "error" } else { "result" };
            section(&format!("turn {turn}: {kind} of call {}, {name}", call + 1), &result.text)
        }
        Event::Notice { turn, text } => section(&format!("turn {turn}: the model is told"), text),
        Event::Warning { text } => section("warning", text),
        Event::End { ending, detail } => {
            section(&format!("end: {ending}"), detail.as_deref().unwrap_or_default())
        }
        _ => Ok(()),
    })
}

fn print_reply(turn: u32, reply: &Reply) -> io::Result<()> {
    if !reply.reasoning.is_empty() {
        section(&format!("turn {turn}: reasoning"), &reply.reasoning)?;
    }
    if !reply.text.is_empty() || reply.calls.is_empty() {
        section(&format!("turn {turn}: reply"), &reply.text)?;
    }
    (1..).zip(&reply.calls).try_for_each(|(number, call)| {
        let heading =
            format!("turn {turn}: call {number}, {} {}", call.name, call.path().unwrap_or(""));
        section(heading.trim_end(), &report::arguments(call))
    })
}

fn section(heading: &str, body: &str) -> io::Result<()> {
    let body: String = body.lines().flat_map(|line| ["\n    ", line]).collect();
    output::say(format_args!("\n--- {}{body}", heading.replace('\n', " ")))
}
