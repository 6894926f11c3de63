//! Asking models, many calls at once, and never paying for one twice.

use std::{cell::Cell, collections::HashMap};

use futures_util::{StreamExt, stream};
use llm::{Client, Completion, Conversation, FaultKind, Message, Protocol, Usage};
use records::Digest;
use serde::{Deserialize, Serialize};
use tokio::runtime::Runtime;

use crate::{
    Error, Judgement, Ledger, Position, Prompt, Verdict,
    optimizers::{Answer, Oracle, Question},
    prompt,
};

/// The model that is tested, and the one that writes prompts for it.
#[derive(Clone, Debug)]
pub struct Models {
    /// The one that answers the puzzles.
    pub target: Client,
    /// The one that an optimizer consults, if it does.
    pub meta: Option<Client>,
}

/// How calls are made.
pub struct Terms<'a> {
    /// How many may be in flight.
    pub concurrency: usize,
    /// Whether a call that fails counts as a wrong answer, in place of stopping the run.
    pub continue_on_error: bool,
    /// No call is begun once the run, with `spent_before`, has cost this many dollars.
    pub max_cost: Option<f64>,
    /// What the command's earlier runs have cost.
    pub spent_before: f64,
    /// Is told of each call, and says whether to make more.
    pub go_on: &'a dyn Fn(Pulse) -> bool,
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Pulse {
    /// What it is doing.
    pub phase: Phase,
    /// The calls that it has made.
    pub calls: u64,
    /// What they are known to have cost.
    pub cost_usd: f64,
}

/// What a call is for.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Phase {
    /// An optimizer asks the target.
    CompileTarget,
    /// An optimizer asks the meta-model.
    CompileMeta,
    /// The target is tested.
    Evaluation,
}

/// What some calls have used. A figure that is not known for each of them is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Spending {
    /// How many there were.
    pub calls: u64,
    /// How many of them failed for good.
    pub errors: u64,
    /// Their tokens.
    pub tokens: Option<Usage>,
    /// Their cost, that of failed attempts included.
    pub cost_usd: Option<f64>,
    /// The time that the model took, summed.
    pub seconds: f64,
}

impl Default for Spending {
    fn default() -> Spending {
        Spending {
            calls: 0,
            errors: 0,
            tokens: Some(Usage::default()),
            cost_usd: Some(0.0),
            seconds: 0.0,
        }
    }
}

impl Spending {
    fn add(&mut self, call: &Call) {
        self.calls += 1;
        self.errors += u64::from(call.error.is_some());
        self.tokens = self.tokens.zip(call.tokens).map(|(sum, more)| sum + more);
        self.cost_usd = self.cost_usd.zip(call.cost_usd).map(|(sum, more)| sum + more);
        self.seconds += call.seconds;
    }
}

/// A call as it is stored.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Call {
    pub text: String,
    /// Why there is no reply.
    pub error: Option<String>,
    /// Whether that would fail any call, as a wrong key does.
    #[serde(default)]
    fatal: bool,
    /// Whether the reply stopped at the cap on tokens.
    pub cut: bool,
    pub tokens: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
}

impl Call {
    /// `wasted` is what earlier tries at the same call have cost.
    fn new(Completion { reply, failed, .. }: Completion, wasted: f64) -> Call {
        let wasted = wasted + failed.iter().filter_map(|attempt| attempt.cost_usd).sum::<f64>();
        match reply {
            Ok(reply) => Call {
                cut: reply.stop == llm::Stop::Cut,
                text: reply.text,
                tokens: reply.usage,
                cost_usd: reply.cost_usd.map(|cost| cost + wasted),
                seconds: reply.seconds,
                ..Call::default()
            },
            Err(fault) => Call {
                fatal: matches!(
                    fault.kind,
                    FaultKind::BadKey | FaultKind::Quota | FaultKind::Unreachable
                ),
                error: Some(fault.to_string()),
                tokens: Some(Usage::default()),
                cost_usd: Some(wasted),
                ..Call::default()
            },
        }
    }
}

pub(crate) fn runtime() -> Result<Runtime, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::Stopped(format!("cannot set up the network: {error}")))
}

pub(crate) fn is_chooser(client: &Client) -> bool {
    client.settings().protocol == Some(Protocol::Decisions)
}

/// Names a run's calls in the ledger. Asking again is a new call, as nothing is cached.
#[derive(Default)]
pub(crate) struct Keys(HashMap<Digest, u64>);

impl Keys {
    pub fn next(
        &mut self,
        phase: Phase,
        temperature: Option<f64>,
        conversation: &Conversation,
    ) -> String {
        let text = |message: &Message| match message {
            Message::User(text) | Message::Example(text) => text.clone(),
            _ => String::new(),
        };
        let texts: Vec<_> = conversation.messages.iter().map(text).collect();
        let request = serde_json::json!([phase, temperature, conversation.system, texts]);
        let request = Digest::of(request.to_string());
        let count = self.0.entry(request).or_default();
        *count += 1;
        format!("{phase}-{request:.32}-{count}")
    }
}

/// The calls of one run.
pub(crate) struct Caller<'a> {
    models: &'a Models,
    terms: &'a Terms<'a>,
    ledger: &'a Ledger,
    scope: Digest,
    runtime: Runtime,
    keys: Keys,
    pub is_evaluating: bool,
    pub spending: [Spending; 3],
    known_cost: Cell<f64>,
}

impl<'a> Caller<'a> {
    pub fn new(
        models: &'a Models,
        terms: &'a Terms,
        ledger: &'a Ledger,
        scope: Digest,
    ) -> Result<Caller<'a>, Error> {
        let (keys, is_evaluating, spending, known_cost) = Default::default();
        Ok(Caller {
            models,
            terms,
            ledger,
            scope,
            runtime: runtime()?,
            keys,
            is_evaluating,
            spending,
            known_cost,
        })
    }

    pub fn key(&mut self, phase: Phase, client: &Client, conversation: &Conversation) -> String {
        self.keys.next(phase, client.settings().temperature, conversation)
    }

    /// Makes `count` calls, or finds them in the ledger. Each is stored the moment that it ends, and
    /// those in flight are waited for when the run must stop.
    fn call(
        &mut self,
        phase: Phase,
        client: &Client,
        count: usize,
        conversation: impl Fn(usize) -> Conversation,
    ) -> Result<Vec<Call>, Error> {
        let (mut calls, mut missing) = (vec![Call::default(); count], Vec::new());
        let forgives = self.terms.continue_on_error && phase != Phase::CompileMeta;
        let stands = |call: &Call| call.error.is_none() || forgives && !call.fatal;
        for (index, place) in calls.iter_mut().enumerate() {
            let key = self.key(phase, client, &conversation(index));
            let stored = self.ledger.call(self.scope, &key)?;
            let cost = stored.as_ref().and_then(|call| call.cost_usd).unwrap_or(0.0);
            self.known_cost.update(|known| known + cost);
            match stored.filter(stands) {
                Some(call) => *place = call,
                None => missing.push((index, key, cost)),
            }
        }
        let made = Cell::new(
            self.spending.iter().map(|it| it.calls).sum::<u64>() + (count - missing.len()) as u64,
        );
        let halt: Cell<Option<Error>> = Cell::default();
        let may_begin = |_: &_| {
            let pulse = Pulse { phase, calls: made.get(), cost_usd: self.known_cost.get() };
            let reason = halt.take().or_else(|| self.reason_to_stop(pulse));
            let go_on = reason.is_none();
            halt.set(reason);
            go_on
        };
        let make = async |(index, key, wasted): (usize, String, f64)| {
            (
                index,
                key,
                wasted,
                Call::new(client.complete(&conversation(index), |_| {}).await, wasted),
            )
        };
        let flights = stream::iter(missing.into_iter().take_while(may_begin)).map(make);
        self.runtime.block_on(async {
            let mut flights = std::pin::pin!(flights.buffer_unordered(self.terms.concurrency));
            while let Some((index, key, wasted, call)) = flights.next().await {
                made.update(|made| made + 1);
                self.known_cost
                    .update(|known| known + call.cost_usd.map_or(0.0, |cost| cost - wasted));
                let trouble = match (self.ledger.add_call(self.scope, &key, &call), &call.error) {
                    (Err(error), _) => Some(error),
                    (_, Some(fault)) if !stands(&call) => {
                        Some(Error::Stopped(format!("the provider failed: {fault}")))
                    }
                    _ if call.cost_usd.is_none() && self.terms.max_cost.is_some() => {
                        Some(Error::Stopped(
                            "the cost of a call is unknown, so --max-cost cannot be kept".into(),
                        ))
                    }
                    _ => None,
                };
                halt.set(halt.take().or(trouble));
                calls[index] = call;
            }
        });
        halt.take().map_or(Ok(()), Err)?;
        calls.iter().for_each(|call| self.spending[phase as usize].add(call));
        Ok(calls)
    }

    fn reason_to_stop(&self, pulse: Pulse) -> Option<Error> {
        let spent = self.terms.spent_before + pulse.cost_usd;
        match self.terms.max_cost.filter(|&limit| spent >= limit) {
            Some(limit) => Some(Error::Stopped(format!(
                "at least ${spent:.4} is spent, and --max-cost is ${limit}, so raise that"
            ))),
            None => (!(self.terms.go_on)(pulse)).then(|| Error::Stopped("interrupted".to_owned())),
        }
    }

    /// Asks the target, and gives each answer with its call.
    pub fn put(
        &mut self,
        questions: &[Question],
        sampled: bool,
    ) -> Result<Vec<(Answer, Call)>, Error> {
        let phase = if self.is_evaluating { Phase::Evaluation } else { Phase::CompileTarget };
        let target = &self.models.target;
        let client = if sampled { with_temperature(target, 1.0) } else { target.clone() };
        let is_choice = is_chooser(target);
        let conversation = |at: usize| questions[at].0.conversation(questions[at].1, is_choice);
        let calls = self.call(phase, &client, questions.len(), conversation)?;
        let judge = |(call, (_, position)): (Call, &(&Prompt, &Position))| {
            let text = if is_choice { prompt::answer(&call.text) } else { call.text.clone() };
            let judgement = match call.error {
                Some(_) => Judgement::without_move(Verdict::Error),
                None => position.judge(&text),
            };
            (Answer { text, judgement }, call)
        };
        Ok(calls.into_iter().zip(questions).map(judge).collect())
    }
}

/// A model that is sent no temperature is not sent this one either.
fn with_temperature(client: &Client, temperature: f64) -> Client {
    client.clone().with_temperature(client.settings().temperature.map(|_| temperature))
}

impl Oracle for Caller<'_> {
    fn ask(&mut self, questions: &[Question], sampled: bool) -> Result<Vec<Answer>, Error> {
        Ok(self.put(questions, sampled)?.into_iter().map(|(answer, _)| answer).collect())
    }

    fn consult(
        &mut self,
        requests: &[String],
        temperature: Option<f64>,
    ) -> Result<Vec<String>, Error> {
        let meta = self.models.meta.as_ref().expect("an optimizer that consults has a meta-model");
        let client = temperature.map_or_else(|| meta.clone(), |it| with_temperature(meta, it));
        let conversation = |at: usize| Conversation::new("", &requests[at]);
        let calls = self.call(Phase::CompileMeta, &client, requests.len(), conversation)?;
        Ok(calls.into_iter().map(|call| call.text).collect())
    }
}
