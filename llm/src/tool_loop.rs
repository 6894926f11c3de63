//! The loop that gives a model turns and runs its calls.

mod halt;
mod history;
mod meter;
mod notices;

use std::convert::Infallible;

use self::halt::Halt;
use self::history::{conversation, empty_since, mismatch};
use self::meter::JournalMeter;
use self::notices::{explain, follow_up};
use crate::transcript::VERSION;
use crate::{
    Client, Conversation, Earlier, Ending, Event, FaultKind, Journal, Message, Meter, Progress,
    Reply, Stop, Task, ToolCall, ToolResult, Tools, Totals, cap,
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
        self.client.price().map_or(Ok(()), |price| self.journal.apply_price(price))?;
        self.journal.transcript().terms().inspect(|terms| self.client.keep_terms(terms));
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
            self.request(turns + 1, &conversation, tools).await?;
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

    async fn request(
        &mut self,
        turn: u32,
        conversation: &Conversation,
        tools: &mut impl Tools,
    ) -> Result<(), Halt> {
        let ToolLoop { client, task, journal, progress } = self;
        let transcript = journal.transcript();
        let earlier =
            Earlier { paused: transcript.paused().cloned(), empty_since: empty_since(transcript) };
        let mut meter = JournalMeter { journal, budget: task.budget, tools, turn };
        meter.may_ask()?;
        progress(Progress::Turn { turn, of: task.budget.max_turns.unwrap_or(u32::MAX) });
        let reply = client.ask(conversation, earlier, &mut meter, progress).await?;
        let reply = reply.map_err(|fault| match fault.kind {
            FaultKind::EndOfRecording => Halt(Ending::Finished, None),
            // If not even the task fits, or the context is tiny, the server is set up wrongly.
            FaultKind::ContextFull if turn > 1 && !cap::names_small_context(&fault) => {
                Halt(Ending::ContextFull, Some(fault.message))
            }
            _ => Halt(Ending::VendorFault, Some(fault.with_remedy())),
        })?;
        journal.append(Event::Turn { turn, reply: reply.clone() })?;
        progress(Progress::Replied {
            turn,
            reply: &reply,
            spent: journal.transcript().totals().spent(),
        });
        Ok(())
    }
}
