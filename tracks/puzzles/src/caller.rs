//! Asking models, many calls at once, and never paying for one twice.

use std::{cell::Cell, collections::BTreeMap};

use futures_util::{StreamExt, stream};
use llm::{Client, Conversation, Protocol};
use records::Digest;
use tokio::runtime::Runtime;

use crate::{
    Error, Judgement, Ledger, Phase, Position, Prompt, Spending, Verdict,
    call::{Call, Keys},
    optimizers::{Answer, Oracle, Question},
    prompt,
};

/// The model that is tested, and the one that writes prompts for it.
#[derive(Clone, Debug)]
pub struct Models {
    pub(crate) target: Client,
    pub(crate) meta: Option<Client>,
}

impl Models {
    /// `target` answers the puzzles. An optimizer that consults a model needs `meta`.
    pub fn new(target: Client, meta: Option<Client>) -> Models {
        Models { target, meta }
    }
}

/// How calls are made.
#[derive(Clone, Copy)]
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

impl<'a> Terms<'a> {
    /// One call at a time, with no limit on cost, until one fails or `go_on` says to stop.
    pub fn new(go_on: &'a dyn Fn(Pulse) -> bool) -> Terms<'a> {
        Terms { concurrency: 1, continue_on_error: false, max_cost: None, spent_before: 0.0, go_on }
    }
}

/// How far a run has got.
#[derive(Clone, Copy, Debug)]
pub struct Pulse {
    /// What it is doing.
    pub phase: Phase,
    /// The calls that it has made.
    pub calls: u64,
    /// What they are known to have cost.
    pub cost_usd: f64,
}

pub(crate) fn runtime() -> Result<Runtime, Error> {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    runtime.map_err(|error| Error::Stopped(format!("cannot set up the network: {error}")))
}

pub(crate) fn is_chooser(client: &Client) -> bool {
    client.settings().protocol == Some(Protocol::Decisions)
}

/// A call that is not in the ledger, or is there as a failure.
struct Missing {
    index: usize,
    key: String,
    /// What its earlier tries have cost.
    wasted: f64,
}

/// The calls of one run.
pub(crate) struct Caller<'a> {
    models: &'a Models,
    terms: Terms<'a>,
    ledger: &'a Ledger,
    scope: Digest,
    runtime: Runtime,
    keys: Keys,
    pub spending: BTreeMap<Phase, Spending>,
    made: Cell<u64>,
    known_cost: Cell<f64>,
}

impl<'a> Caller<'a> {
    pub fn new(
        models: &'a Models,
        terms: Terms<'a>,
        ledger: &'a Ledger,
        scope: Digest,
    ) -> Result<Caller<'a>, Error> {
        let phases = [Phase::CompileTarget, Phase::CompileMeta, Phase::Evaluation];
        let spending = phases.map(|phase| (phase, Spending::default())).into();
        let (runtime, (keys, made, known_cost)) = (runtime()?, Default::default());
        Ok(Caller { models, terms, ledger, scope, runtime, keys, spending, made, known_cost })
    }

    /// Makes `count` calls, or finds them in the ledger.
    fn call(
        &mut self,
        phase: Phase,
        client: &Client,
        count: usize,
        conversation: impl Fn(usize) -> Conversation,
    ) -> Result<Vec<Call>, Error> {
        let (mut calls, mut missing) = (vec![Call::default(); count], Vec::new());
        for (index, place) in calls.iter_mut().enumerate() {
            let key = self.keys.next(phase, client.settings().temperature, &conversation(index));
            let stored = self.ledger.call(self.scope, &key)?;
            let cost = stored.as_ref().and_then(|call| call.cost_usd).unwrap_or(0.0);
            self.known_cost.update(|known| known + cost);
            match stored.filter(|call| self.stands(phase, call)) {
                Some(call) => *place = call,
                None => missing.push(Missing { index, key, wasted: cost }),
            }
        }
        self.made.update(|made| made + (count - missing.len()) as u64);
        self.runtime.block_on(self.make(phase, client, missing, conversation, &mut calls))?;
        calls.iter().for_each(|call| self.spending.entry(phase).or_default().add(call));
        Ok(calls)
    }

    /// Puts each missing call into its place. Those in flight are waited for when the run must stop.
    async fn make(
        &self,
        phase: Phase,
        client: &Client,
        missing: Vec<Missing>,
        conversation: impl Fn(usize) -> Conversation,
        calls: &mut [Call],
    ) -> Result<(), Error> {
        let halt: Cell<Option<Error>> = Cell::default();
        let may_begin = |_: &Missing| {
            let reason = halt.take().or_else(|| self.reason_to_stop(phase));
            let go_on = reason.is_none();
            halt.set(reason);
            go_on
        };
        let ask = async |it: Missing| {
            let completion = client.complete(&conversation(it.index), |_| {}).await;
            (Call::new(completion, it.wasted), it)
        };
        let flights = stream::iter(missing.into_iter().take_while(may_begin)).map(ask);
        let mut flights = std::pin::pin!(flights.buffer_unordered(self.terms.concurrency.max(1)));
        while let Some((call, missing)) = flights.next().await {
            let trouble = self.keep(phase, &missing, &call).err();
            halt.set(halt.take().or(trouble));
            calls[missing.index] = call;
        }
        halt.take().map_or(Ok(()), Err)
    }

    /// Stores a call the moment that it ends, and fails if it is a reason to begin no more.
    fn keep(&self, phase: Phase, missing: &Missing, call: &Call) -> Result<(), Error> {
        let cost = call.cost_usd.map_or(0.0, |cost| cost - missing.wasted);
        self.made.update(|made| made + 1);
        self.known_cost.update(|known| known + cost);
        self.ledger.add_call(self.scope, &missing.key, call)?;
        let reason = match &call.error {
            Some(fault) if !self.stands(phase, call) => format!("the provider failed: {fault}"),
            _ if call.cost_usd.is_none() && self.terms.max_cost.is_some() => {
                "the cost of a call is unknown, so --max-cost cannot be kept".to_owned()
            }
            _ => return Ok(()),
        };
        Err(Error::Stopped(reason))
    }

    /// Whether a call counts as it is, and need not be made again.
    fn stands(&self, phase: Phase, call: &Call) -> bool {
        let forgives = self.terms.continue_on_error && phase != Phase::CompileMeta;
        call.error.is_none() || forgives && !call.fatal
    }

    fn reason_to_stop(&self, phase: Phase) -> Option<Error> {
        let pulse = Pulse { phase, calls: self.made.get(), cost_usd: self.known_cost.get() };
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
        phase: Phase,
        questions: &[Question],
        sampled: bool,
    ) -> Result<Vec<(Answer, Call)>, Error> {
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
        let answers = self.put(Phase::CompileTarget, questions, sampled)?;
        Ok(answers.into_iter().map(|(answer, _)| answer).collect())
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
