//! Asking models, many calls at once, and never paying for one twice.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream::FuturesUnordered};
use llm::{Budget, Client, Conversation, Spent};
use records::{Digest, StopFlag};

use crate::{
    Error, Judgement, Ledger, Phase, Spending, Verdict,
    call::{Call, CallKeys},
    optimizers::{Answer, ModelCaller, Question},
    prompt,
    target::{Clients, is_decision_model, with_temperature},
};

pub struct CallOptions {
    /// How many may be in flight.
    pub concurrency: usize,
    /// Whether a call that fails counts as a wrong answer, in place of stopping the run.
    pub continue_on_error: bool,
    /// Is called before each call.
    pub progress: Box<dyn Fn(Progress)>,
    /// Once it is set no call is begun. Those in flight are waited for, and stored.
    pub stop: StopFlag,
}

#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub phase: Phase,
    pub calls: u32,
    /// What the calls so far are known to have cost.
    pub cost_usd: f64,
}

/// A call that is not in the ledger, or is there as a failure.
struct PendingCall {
    index: usize,
    key: String,
    /// What its earlier tries have cost.
    wasted: f64,
}

/// The calls of one run.
pub(crate) struct Caller<'a> {
    clients: &'a Clients,
    options: &'a CallOptions,
    ledger: &'a Ledger,
    scope: Digest,
    /// What the earlier runs or games of the same command have cost.
    spent_before: f64,
    keys: CallKeys,
    pub spending: BTreeMap<Phase, Spending>,
    made: u32,
    known_cost: f64,
}

impl<'a> Caller<'a> {
    pub fn new(
        clients: &'a Clients,
        options: &'a CallOptions,
        ledger: &'a Ledger,
        scope: Digest,
        spent_before: f64,
    ) -> Caller<'a> {
        let phases = [Phase::CompileTarget, Phase::CompileMeta, Phase::Evaluation];
        let spending = phases.map(|phase| (phase, Spending::default())).into();
        let (keys, made, known_cost) = Default::default();
        Caller { clients, options, ledger, scope, spent_before, keys, spending, made, known_cost }
    }

    /// Makes `count` calls, or finds them in the ledger. Those in flight are waited for when the run
    /// must stop.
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
            self.known_cost += cost;
            match stored.filter(|call| self.is_final(phase, call)) {
                Some(call) => *place = call,
                None => missing.push(PendingCall { index, key, wasted: cost }),
            }
        }
        self.made += (count - missing.len()) as u32;
        let ask = async |pending: PendingCall| {
            let completion = client.complete(&conversation(pending.index), |_| {}).await;
            (Call::new(completion, pending.wasted), pending)
        };
        let (mut missing, mut status) = (missing.into_iter(), Ok(()));
        llm::block_on(async {
            let mut in_flight = FuturesUnordered::new();
            loop {
                let has_room = in_flight.len() < self.options.concurrency.max(1);
                if has_room
                    && status.is_ok()
                    && let Some(pending) = missing.next()
                {
                    status = self.before_call(phase).map(|()| in_flight.push(ask(pending)));
                } else if let Some((call, pending)) = in_flight.next().await {
                    status = status.and(self.store_call(phase, &pending, &call));
                    calls[pending.index] = call;
                } else {
                    return status;
                }
            }
        })?;
        calls.iter().for_each(|call| self.spending.entry(phase).or_default().add(call));
        Ok(calls)
    }

    /// Stores a call the moment that it ends, and fails if it is a reason to begin no more.
    fn store_call(
        &mut self,
        phase: Phase,
        pending: &PendingCall,
        call: &Call,
    ) -> Result<(), Error> {
        self.made += 1;
        self.known_cost += call.cost_usd.map_or(0.0, |cost| cost - pending.wasted);
        self.ledger.add_call(self.scope, &pending.key, call)?;
        match (&call.error, call.cost_usd) {
            (Some(fault), _) if !self.is_final(phase, call) => {
                Err(Error::Stopped(format!("the provider failed: {fault}")))
            }
            (_, None) => self.check_budget(None),
            _ => Ok(()),
        }
    }

    /// Whether a call counts as it is, and need not be made again.
    fn is_final(&self, phase: Phase, call: &Call) -> bool {
        let forgives = self.options.continue_on_error && phase != Phase::CompileMeta;
        call.error.is_none() || forgives && !call.fatal
    }

    /// `cost_usd` is what this run has cost, if that is known.
    fn check_budget(&self, cost_usd: Option<f64>) -> Result<(), Error> {
        let budget = Budget { max_turns: None, max_cost_usd: self.clients.max_cost_usd };
        let cost_usd = cost_usd.map(|cost| self.spent_before + cost);
        budget.check(Spent { turns: self.made, cost_usd }).map_err(Error::OverBudget)
    }

    /// Reports progress, and fails if no further call may begin.
    fn before_call(&self, phase: Phase) -> Result<(), Error> {
        self.check_budget(Some(self.known_cost))?;
        (self.options.progress)(Progress { phase, calls: self.made, cost_usd: self.known_cost });
        if self.options.stop.is_set() {
            return Err(Error::Stopped("interrupted".to_owned()));
        }
        Ok(())
    }

    /// Asks the target, and gives each answer with its call.
    pub fn ask(
        &mut self,
        phase: Phase,
        questions: &[Question],
        sampled: bool,
    ) -> Result<Vec<(Answer, Call)>, Error> {
        let target = &self.clients.target;
        let client = if sampled { with_temperature(target, 1.0) } else { target.clone() };
        let is_choice = is_decision_model(target);
        let conversation = |at: usize| questions[at].0.conversation(questions[at].1, is_choice);
        let calls = self.call(phase, &client, questions.len(), conversation)?;
        let judge = |(call, (_, position)): (Call, &Question)| {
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

impl ModelCaller for Caller<'_> {
    fn ask_target(&mut self, questions: &[Question], sampled: bool) -> Result<Vec<Answer>, Error> {
        let answers = self.ask(Phase::CompileTarget, questions, sampled)?;
        Ok(answers.into_iter().map(|(answer, _)| answer).collect())
    }

    fn ask_meta(
        &mut self,
        requests: &[String],
        temperature: Option<f64>,
    ) -> Result<Vec<String>, Error> {
        let meta =
            self.clients.meta.as_ref().expect("the optimizer was checked to have a meta-model");
        let client = temperature.map_or_else(|| meta.clone(), |it| with_temperature(meta, it));
        let conversation = |at: usize| Conversation::new("", &requests[at]);
        let calls = self.call(Phase::CompileMeta, &client, requests.len(), conversation)?;
        Ok(calls.into_iter().map(|call| call.text).collect())
    }
}
