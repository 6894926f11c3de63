//! The loop that gives a model turns and runs its calls.

mod halt;
mod history;
mod notices;

use std::convert::Infallible;

use self::halt::Halt;
use self::history::{conversation, mismatch};
use self::notices::{explain, follow_up};
use crate::providers::Dialect;
use crate::transcript::VERSION;
use crate::{
    Client, Conversation, Ending, Event, FaultKind, Journal, Message, Progress, Reply, Stop, Task,
    ToolCall, ToolResult, Tools, Totals,
};

/// How a run stands when [`run`] returns.
#[derive(Clone, Debug)]
pub struct Outcome {
    pub ending: Ending,
    /// One line on the cause, in the vendor's words where it has any.
    pub detail: Option<String>,
    /// What it has used, before it was resumed too.
    pub totals: Totals,
}

/// Runs `task` until it ends, or carries it on from where `journal` left off.
///
/// Dropping the future, or killing the process, is safe at any point. No finished turn is
/// requested again, and only calls without a recorded result are run again. If the journal has an
/// ending that is not resumable, that is returned and nothing is done. Resuming with another
/// model, protocol or prompt is [`Ending::OurFault`] and leaves the journal untouched.
pub async fn run(
    client: &Client,
    task: &Task,
    tools: &mut impl Tools,
    journal: &mut Journal,
    progress: impl FnMut(Progress<'_>),
) -> Outcome {
    let (ending, detail) = match journal.transcript().ending() {
        Some((ending, detail)) if !ending.is_resumable() => (ending, detail.map(str::to_owned)),
        _ => match mismatch(journal.transcript(), client, task) {
            Some(detail) => (Ending::OurFault, Some(detail)),
            None => ToolLoop { client, task, journal, progress }.run(tools).await,
        },
    };
    Outcome { ending, detail, totals: journal.transcript().totals() }
}

/// The state of one call of [`run`]. Every step is decided from the journal alone, so a resumed run
/// takes the same path as one that was never interrupted.
struct ToolLoop<'a, P> {
    client: &'a Client,
    task: &'a Task,
    journal: &'a mut Journal,
    progress: P,
}

impl<P: FnMut(Progress<'_>)> ToolLoop<'_, P> {
    async fn run(mut self, tools: &mut impl Tools) -> (Ending, Option<String>) {
        let Err(Halt(ending, detail)) = self.take_turns(tools).await;
        match self.journal.append(Event::End { ending, detail: detail.clone() }) {
            Err(error) if !ending.is_resumable() => (Ending::OurFault, Halt::from(error).1),
            _ => (ending, detail),
        }
    }

    async fn take_turns(&mut self, tools: &mut impl Tools) -> Result<Infallible, Halt> {
        let settings = self.client.settings().clone();
        let Task { system, user, tools: schemas, .. } = self.task.clone();
        self.journal.append(if self.journal.transcript().entries().is_empty() {
            Event::Start { version: VERSION, settings, system, user, tools: schemas }
        } else {
            Event::Resume { settings }
        })?;
        loop {
            let mut conversation = conversation(self.journal.transcript());
            let turns = self.journal.transcript().replies().count() as u32;
            if let Some(Message::Assistant { reply, results }) = conversation.messages.last_mut() {
                self.answer(turns, reply, results, tools).await?;
                if let Some(text) = follow_up(reply, self.task.closing_tool.as_deref())? {
                    self.journal.append(Event::Notice { turn: turns, text: text.clone() })?;
                    conversation.messages.push(Message::User(text));
                }
            }
            check_budget(self.task, self.journal)?;
            tools.may_go_on().map_err(|limit| Halt(Ending::CostLimit, Some(limit)))?;
            self.request(turns + 1, &conversation).await?;
        }
    }

    /// Gives a result to each call that lacks one, up to any that closes the run.
    async fn answer(
        &mut self,
        turn: u32,
        reply: &Reply,
        results: &mut Vec<ToolResult>,
        tools: &mut impl Tools,
    ) -> Result<(), Halt> {
        if reply.stop == Stop::Refused {
            return Ok(());
        }
        let task = self.task;
        let closes = |(call, result): (&ToolCall, &ToolResult)| {
            task.closing_tool.as_ref() == Some(&call.name) && !result.is_error
        };
        while !reply.calls.iter().zip(&*results).any(closes) {
            let index = results.len();
            let Some(call) = reply.calls.get(index) else { return Ok(()) };
            let result = match &call.flaw {
                Some(flaw) => ToolResult::error(explain(flaw, reply)),
                None => {
                    (self.progress)(Progress::Running { call });
                    let result = tools.call(call).await;
                    result.map_err(|fault| Halt(Ending::OurFault, Some(format!("{fault:#}"))))?
                }
            };
            let name = call.name.clone();
            let event = Event::Result { turn, call: index, name, result: result.clone() };
            self.journal.append(event)?;
            (self.progress)(Progress::Answered { call, result: &result });
            results.push(result);
        }
        Err(Halt(Ending::Finished, None))
    }

    async fn request(&mut self, turn: u32, conversation: &Conversation) -> Result<(), Halt> {
        let ToolLoop { client, task, journal, progress } = self;
        progress(Progress::Turn { turn, of: task.budget.max_turns.unwrap_or(u32::MAX) });
        let mut halt = None;
        let failed = |attempt| {
            let recorded = journal.append(Event::Failure { turn, attempt }).map_err(Halt::from);
            halt = recorded.and_then(|()| check_budget(task, journal)).err();
            halt.is_none()
        };
        let reply = client.ask(conversation, progress, failed).await.map_err(|fault| {
            halt.unwrap_or_else(|| match fault.kind {
                FaultKind::EndOfRecording => Halt(Ending::Finished, None),
                // If not even the task fits, the server is set up wrongly: the model did nothing.
                FaultKind::ContextFull if turn > 1 => {
                    Halt(Ending::ContextFull, Some(fault.message))
                }
                _ => Halt(Ending::VendorFault, Some(fault.to_string())),
            })
        })?;
        journal.append(Event::Turn { turn, reply: reply.clone() })?;
        progress(Progress::Replied { turn, reply: &reply });
        let warned = || journal.transcript().events().any(|it| matches!(it, Event::Warning { .. }));
        let cuts_silently = client.settings().dialect() == Dialect::Ollama;
        if cuts_silently && seems_truncated(conversation, &reply) && !warned() {
            let text = "Ollama seems to have cut the prompt, so the model cannot see its earlier \
                        turns; restart it with a larger OLLAMA_CONTEXT_LENGTH";
            journal.append(Event::Warning { text: text.to_owned() })?;
            progress(Progress::Warning { text });
        }
        Ok(())
    }
}

fn check_budget(task: &Task, journal: &Journal) -> Result<(), Halt> {
    Ok(task.budget.check(journal.transcript().totals().spent())?)
}

/// Whether the server counted far fewer tokens than the calls and results that it was sent hold.
fn seems_truncated(conversation: &Conversation, reply: &Reply) -> bool {
    const MOST_BYTES_PER_TOKEN: u64 = 8;
    let bytes = conversation.messages.iter().map(|message| match message {
        Message::User(text) | Message::Example(text) => text.len(),
        Message::Assistant { reply, results } => {
            let calls = reply.calls.iter().map(|call| call.arguments.to_string().len());
            calls.chain(results.iter().map(|result| result.text.len())).sum()
        }
    });
    let least = bytes.sum::<usize>() as u64 / MOST_BYTES_PER_TOKEN;
    reply.usage.is_some_and(|usage| usage.input < least)
}
