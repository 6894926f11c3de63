//! The record of a run: one JSON event a line.

mod publish;

use std::io::{self, Read};
use std::path::Path;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::usage::add_known;
use crate::{
    FailedAttempt, JournalError, PausedTurn, Price, Reply, Settings, Spent, Terms, ToolCall,
    ToolResult, ToolSchema, Usage,
};

/// The format that is written, and the newest that is read.
pub(crate) const VERSION: u64 = 1;
pub(crate) const LARGEST_FILE: u64 = 1 << 30;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Ending {
    /// The model stopped normally without a call, or the recording ran out.
    Finished,
    /// The last turn of the budget was used, and its calls were run.
    OutOfTurns,
    /// The conversation outgrew the model's context.
    ContextFull,
    /// The model declined.
    Refused,
    /// The limit on cost was reached, or can no longer be checked. Resumable.
    CostLimit,
    /// The vendor failed, or refused the key or the request. Resumable.
    VendorFault,
    /// A tool or the journal failed. Resumable.
    OurFault,
}

impl Ending {
    /// Whether the run was only interrupted. If so it says nothing about the model, and
    /// [`run`](crate::run) on the same journal goes on with it.
    pub fn is_resumable(self) -> bool {
        matches!(self, Ending::CostLimit | Ending::VendorFault | Ending::OurFault)
    }
}

/// A line of a transcript.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Entry {
    pub at: Timestamp,
    #[serde(flatten)]
    pub event: Event,
}

/// Something that happened in a run. Turns are numbered from 1.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    /// The first line: the file's format, the model, and all that it was shown at first.
    Start { version: u64, settings: Settings, system: String, user: String, tools: Vec<ToolSchema> },
    /// The run was resumed, with these settings.
    Resume { settings: Settings },
    /// An attempt at `turn` that failed, and so used no turn.
    Failure { turn: u32, attempt: FailedAttempt },
    /// The vendor has paused `turn`, and this much of it is paid for.
    Part { turn: u32, part: PausedTurn },
    /// The user has added a price. It gives a cost to all before it that had none.
    Price { price: Price },
    /// A finished turn.
    Turn { turn: u32, reply: Reply },
    /// The result of the call at index `call` of `turn`, to the tool `name`.
    Result { turn: u32, call: usize, name: String, result: ToolResult },
    /// What the model was told after a `turn` that went wrong outside any call.
    Notice { turn: u32, text: String },
    /// A remark for the user, which the model did not see.
    Warning { text: String },
    /// The run stopped, and why.
    End { ending: Ending, detail: Option<String> },
}

/// What a run has used so far.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Totals {
    /// Finished turns.
    pub turns: u32,
    /// Their tokens. `None` if there is no turn, or one whose tokens were not reported.
    pub usage: Option<Usage>,
    /// The time that the model took over them.
    pub seconds: f64,
    /// What the run cost, failed attempts and a paused turn included. `None` if the cost of any
    /// turn is unknown, or if nothing has a cost yet.
    pub cost_usd: Option<f64>,
    /// Requests that gave no turn.
    pub failed_attempts: u32,
    /// The tokens that were reported for those, which `usage` leaves out.
    pub failed_usage: Option<Usage>,
    /// The part of the cost that went on those.
    pub failed_cost_usd: Option<f64>,
    /// Whether part of a further turn has been paid for.
    pub is_paused: bool,
    /// The model as the vendor last reported it.
    pub model: Option<String>,
    /// The highest cap on output tokens that was sent.
    pub max_output_tokens: Option<u64>,
}

impl Totals {
    /// What counts against a [`Budget`](crate::Budget).
    pub fn spent(&self) -> Spent {
        let cost_usd = self.cost_usd.or((self.turns == 0 && !self.is_paused).then_some(0.0));
        Spent { turns: self.turns, cost_usd }
    }
}

/// A run's events, oldest first.
#[derive(Clone, Debug, Default)]
pub struct Transcript {
    pub(crate) entries: Vec<Entry>,
}

impl Transcript {
    /// Reads a journal, even while it is being written. A torn last line is left out.
    pub fn read(path: impl AsRef<Path>) -> Result<Transcript, JournalError> {
        let path = path.as_ref();
        Ok(Transcript::parse(path, &read_file(path)?)?.0)
    }

    /// The transcript, and how many of the bytes it takes up.
    pub(crate) fn parse(path: &Path, bytes: &[u8]) -> Result<(Transcript, usize), JournalError> {
        let tail = bytes.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let torn = serde_json::from_slice::<Value>(tail).is_err();
        let whole = &bytes[..bytes.len() - if torn { tail.len() } else { 0 }];
        let mut transcript = Transcript::default();
        let mut order = Order::default();
        for (line, text) in lines(whole) {
            let value: Value =
                serde_json::from_slice(text).map_err(|error| corrupt(path, line, &error))?;
            if let Some(version) = value["version"].as_u64().filter(|&version| version > VERSION) {
                return Err(JournalError::TooNew { path: path.to_owned(), version });
            }
            let entry = Entry::deserialize(value).map_err(|error| corrupt(path, line, &error))?;
            if !order.admits(&entry.event) {
                return Err(corrupt(path, line, &"this event is out of order; a line is missing"));
            }
            transcript.push(entry);
        }
        Ok((transcript, whole.len()))
    }

    pub(crate) fn push(&mut self, entry: Entry) {
        if let Event::Price { price } = &entry.event {
            for earlier in &mut self.entries {
                match &mut earlier.event {
                    Event::Turn { reply, .. } => reply.apply_price(price),
                    Event::Part { part, .. } => part.reply.apply_price(price),
                    Event::Failure { attempt, .. } => {
                        attempt.cost_usd = attempt.cost_usd.or(price.of_bills(&attempt.bills()));
                    }
                    _ => {}
                }
            }
        }
        self.entries.push(entry);
    }

    /// Whether a price would give a cost to something that has none.
    pub fn lacks_price(&self) -> bool {
        self.events().any(|event| {
            let (cost_usd, bills) = match event {
                Event::Turn { reply, .. } => (reply.cost_usd, reply.bills()),
                Event::Part { part, .. } => (part.reply.cost_usd, part.reply.bills()),
                Event::Failure { attempt, .. } => (attempt.cost_usd, attempt.bills()),
                _ => return false,
            };
            cost_usd.is_none() && Price::default().of_bills(&bills).is_some()
        })
    }

    /// The model that the run was begun with.
    pub fn settings(&self) -> Option<&Settings> {
        match self.events().next()? {
            Event::Start { settings, .. } => Some(settings),
            _ => None,
        }
    }

    /// The terms of the first reply, which the run keeps.
    pub fn terms(&self) -> Option<&Terms> {
        let first = self.replies().next().or(self.paused().map(|part| &part.reply));
        first.map(|reply| &reply.terms)
    }

    /// The turn that the vendor has paused, unless it has been finished or given up since.
    pub(crate) fn paused(&self) -> Option<&PausedTurn> {
        self.events().rev().find_map(|event| match event {
            Event::Part { part, .. } => Some(Some(part)),
            Event::Turn { .. } => Some(None),
            Event::Failure { attempt, .. } if !attempt.parts.is_empty() => Some(None),
            _ => None,
        })?
    }

    pub fn entries(&self) -> &[Entry] {
        &self.entries
    }

    pub(crate) fn events(&self) -> impl DoubleEndedIterator<Item = &Event> {
        self.entries.iter().map(|entry| &entry.event)
    }

    /// The finished turns.
    pub fn replies(&self) -> impl DoubleEndedIterator<Item = &Reply> {
        self.events().filter_map(|event| match event {
            Event::Turn { reply, .. } => Some(reply),
            _ => None,
        })
    }

    /// Every call that has a result, with that result.
    pub fn results(&self) -> impl Iterator<Item = (&ToolCall, &ToolResult)> {
        let mut calls: &[ToolCall] = &[];
        self.events().filter_map(move |event| match event {
            Event::Turn { reply, .. } => {
                calls = &reply.calls;
                None
            }
            Event::Result { call, result, .. } => Some((calls.get(*call)?, result)),
            _ => None,
        })
    }

    /// How the run ended and any detail, or `None` if it is going on or was killed.
    pub fn ending(&self) -> Option<(Ending, Option<&str>)> {
        match self.events().rfind(|event| !matches!(event, Event::Price { .. }))? {
            Event::End { ending, detail } => Some((*ending, detail.as_deref())),
            _ => None,
        }
    }

    pub fn totals(&self) -> Totals {
        let mut totals = Totals::default();
        for event in self.events() {
            match event {
                Event::Turn { reply, .. } => {
                    totals.turns += 1;
                    totals.usage = add_known(totals.usage, reply.usage);
                    totals.seconds += reply.seconds;
                    totals.cost_usd = add_known(totals.cost_usd, reply.cost_usd);
                    totals.model = reply.model.clone().or(totals.model);
                    totals.max_output_tokens =
                        totals.max_output_tokens.max(reply.max_output_tokens);
                }
                Event::Failure { attempt, .. } => {
                    totals.failed_attempts += 1;
                    totals.failed_usage = add_known(totals.failed_usage, attempt.usage);
                    totals.failed_cost_usd = add_known(totals.failed_cost_usd, attempt.cost_usd);
                }
                _ => {}
            }
        }
        totals.usage = totals.usage.filter(|_| self.replies().all(|reply| reply.usage.is_some()));
        let paused = self.paused().map(|part| &part.reply);
        totals.is_paused = paused.is_some();
        let unfinished = add_known(totals.failed_cost_usd, paused.and_then(|part| part.cost_usd));
        totals.cost_usd = add_known(totals.cost_usd, unfinished)
            .filter(|_| self.replies().chain(paused).all(|reply| reply.cost_usd.is_some()));
        totals
    }
}

/// Checks that no turn or result is missing, since a run resumed without it would go wrong.
#[derive(Default)]
struct Order {
    started: bool,
    turn: u32,
    calls: std::ops::Range<usize>,
}

impl Order {
    fn admits(&mut self, event: &Event) -> bool {
        match event {
            Event::Start { .. } => !std::mem::replace(&mut self.started, true),
            Event::Turn { turn, reply } => {
                self.turn += 1;
                let unanswered = std::mem::replace(&mut self.calls, 0..reply.calls.len());
                self.started && *turn == self.turn && unanswered.is_empty()
            }
            Event::Result { turn, call, .. } => {
                *turn == self.turn && self.calls.next() == Some(*call)
            }
            _ => self.started,
        }
    }
}

pub(crate) fn read_file(path: &Path) -> Result<Vec<u8>, JournalError> {
    let read = || {
        let file = std::fs::File::open(path)?;
        let mut bytes = Vec::new();
        if file.metadata()?.len() > LARGEST_FILE
            || file.take(LARGEST_FILE + 1).read_to_end(&mut bytes)? as u64 > LARGEST_FILE
        {
            return Err(io::Error::other("it is larger than 1 GiB, which no transcript is"));
        }
        Ok(bytes)
    };
    read().map_err(|cause| JournalError::Io { path: path.to_owned(), cause })
}

/// The lines that are not blank, with their numbers.
pub(crate) fn lines(bytes: &[u8]) -> impl Iterator<Item = (usize, &[u8])> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
    (1..).zip(bytes.split(|&byte| byte == b'\n')).filter(|line| !line.1.trim_ascii().is_empty())
}

pub(crate) fn corrupt(path: &Path, line: usize, reason: &dyn std::fmt::Display) -> JournalError {
    // serde_json counts lines within the one line that it was given.
    let reason = reason.to_string().replace(" at line 1 column ", " at column ");
    JournalError::Corrupt { path: path.to_owned(), line, reason }
}
