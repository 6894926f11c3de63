//! The loop that gives a model turns and runs its calls.

mod history;
mod notices;

use self::history::{conversation, mismatch};
use self::notices::{explain, follow_up};
use crate::transcript::VERSION;
use crate::vendor::Vendor;
use crate::{
    Client, Conversation, Ending, Event, FaultKind, Journal, JournalError, Message, Progress,
    Reply, Stop, ToolCall, ToolResult, ToolSchema, Totals, Transcript,
};

/// A failure of ours inside a tool, such as a full disk. It stops the run resumably, and the
/// model never hears of it.
pub type ToolFault = Box<dyn std::error::Error + Send + Sync>;

/// What a model can do.
pub trait Tools {
    /// Runs one call. Calls come one at a time, in the model's order, and never with a
    /// [`flaw`](ToolCall::flaw).
    ///
    /// An unknown tool or a bad argument is the model's mistake: answer [`ToolResult::error`].
    /// A call that was under way when a run was interrupted is made again when it resumes.
    fn call(&mut self, call: &ToolCall) -> impl Future<Output = Result<ToolResult, ToolFault>>;

    /// Is asked before each turn, for a limit that is shared with other runs. An error says which,
    /// and stops the run with [`Ending::CostLimit`].
    fn may_go_on(&mut self) -> Result<(), String> {
        Ok(())
    }
}

/// What a model is asked to do, and within what budget.
#[derive(Clone, Debug)]
pub struct Task {
    /// The system prompt.
    pub system: String,
    /// The one user message.
    pub user: String,
    /// The tools on offer.
    pub tools: Vec<ToolSchema>,
    /// How many replies the model may give. A failed request is not one.
    pub max_turns: u32,
    /// No request is made once the run, earlier sittings included, has cost this many dollars, so
    /// the last one may go past it. See [`Client::knows_cost`].
    pub max_cost_usd: Option<f64>,
    /// The tool that ends the run once a call of it has worked. Without one, a reply that has no call
    /// ends it.
    pub closing_tool: Option<String>,
}

impl Task {
    /// A task with no limit on cost.
    pub fn new(
        system: impl Into<String>,
        user: impl Into<String>,
        tools: Vec<ToolSchema>,
        max_turns: u32,
    ) -> Task {
        let (system, user) = (system.into(), user.into());
        Task { system, user, tools, max_turns, max_cost_usd: None, closing_tool: None }
    }
}

/// How a run stands when [`run`] returns.
#[derive(Clone, Debug)]
pub struct Outcome {
    /// Why it stopped.
    pub ending: Ending,
    /// One line on the cause, in the vendor's words where it has any.
    pub detail: Option<String>,
    /// What it has used, earlier sittings included.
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
            None => Sitting { client, task, journal, progress }.sit(tools).await,
        },
    };
    Outcome { ending, detail, totals: journal.transcript().totals() }
}

/// Why the loop stops.
struct Halt(Ending, Option<String>);

impl From<JournalError> for Halt {
    fn from(error: JournalError) -> Halt {
        Halt(Ending::OurFault, Some(format!("cannot write the transcript: {error}")))
    }
}

/// One unbroken stretch of a run. Every step is decided from the journal alone, so a resumed run
/// takes the same path as one that was never interrupted.
struct Sitting<'a, P> {
    client: &'a Client,
    task: &'a Task,
    journal: &'a mut Journal,
    progress: P,
}

impl<P: FnMut(Progress<'_>)> Sitting<'_, P> {
    async fn sit(mut self, tools: &mut impl Tools) -> (Ending, Option<String>) {
        let Err(Halt(ending, detail)) = self.take_turns(tools).await;
        match self.journal.append(Event::End { ending, detail: detail.clone() }) {
            Err(error) if !ending.is_resumable() => (Ending::OurFault, Halt::from(error).1),
            _ => (ending, detail),
        }
    }

    async fn take_turns(
        &mut self,
        tools: &mut impl Tools,
    ) -> Result<std::convert::Infallible, Halt> {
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
            if turns >= self.task.max_turns {
                return Err(Halt(Ending::OutOfTurns, None));
            }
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
            self.journal.append(Event::Result {
                turn,
                call: index,
                name,
                result: result.clone(),
            })?;
            (self.progress)(Progress::Answered { call, result: &result });
            results.push(result);
        }
        Err(Halt(Ending::Finished, None))
    }

    async fn request(&mut self, turn: u32, conversation: &Conversation) -> Result<(), Halt> {
        let Sitting { client, task, journal, progress } = self;
        check_cost(task, journal.transcript())?;
        progress(Progress::Turn { turn, of: task.max_turns });
        let mut halt = None;
        let failed = |attempt| {
            let recorded = journal.append(Event::Failure { turn, attempt }).map_err(Halt::from);
            halt = recorded.and_then(|()| check_cost(task, journal.transcript())).err();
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
        let silent_cutter = client.settings().vendor() == Vendor::Ollama;
        if silent_cutter && seems_truncated(conversation, &reply) && !warned() {
            let text = "Ollama seems to have cut the prompt, so the model cannot see its earlier \
                        turns; restart it with a larger OLLAMA_CONTEXT_LENGTH";
            journal.append(Event::Warning { text: text.to_owned() })?;
            progress(Progress::Warning { text });
        }
        Ok(())
    }
}

fn check_cost(task: &Task, transcript: &Transcript) -> Result<(), Halt> {
    let Some(limit) = task.max_cost_usd else { return Ok(()) };
    let totals = transcript.totals();
    let detail = match totals.cost_usd {
        None if totals.turns > 0 => {
            "the cost of a turn is unknown, so the limit cannot be kept; resume without it".into()
        }
        spent if spent.unwrap_or_default() < limit => return Ok(()),
        spent => format!(
            "${:.4} is spent and the limit is ${limit}; resume with a higher one",
            spent.unwrap_or_default()
        ),
    };
    Err(Halt(Ending::CostLimit, Some(detail)))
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
