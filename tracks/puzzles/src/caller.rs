//! Asking models, many calls at once, and never paying for one twice.

use std::collections::BTreeMap;

use futures_util::{StreamExt, stream::FuturesUnordered};
use llm::{Client, Conversation, Earlier, FaultKind, Terms};
use records::{Digest, StopFlag};

use crate::{
    Error, Judgement, Ledger, Phase, Spending, Verdict,
    call::{Call, CallKeys},
    meter::{Account, CallMeter},
    optimizers::{Answer, ModelCaller, Question},
    prompt,
    target::{Clients, is_decision_model, with_temperature},
};

/// A filter or an empty reply may be about one question, so the others are still asked, unless so
/// many in a row go the same way.
const MOST_DOUBTFUL_IN_A_ROW: usize = 16;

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

/// The calls of one run.
pub(crate) struct Caller<'a> {
    clients: &'a Clients,
    options: &'a CallOptions,
    account: Account<'a>,
    keys: CallKeys,
    pub spending: BTreeMap<Phase, Spending>,
    /// The terms on which the target is tested, once it has answered.
    pub terms: Option<Terms>,
    empty_since: Option<jiff::Timestamp>,
    made: u32,
}

impl<'a> Caller<'a> {
    /// Takes up the calls that `scope` holds: each model keeps their terms, and those that were made
    /// without a price get its present one.
    pub fn new(
        clients: &'a Clients,
        options: &'a CallOptions,
        ledger: &'a Ledger,
        scope: Digest,
        spent_before: f64,
    ) -> Result<Caller<'a>, Error> {
        // Reasoning could use up the meta-model's small cap before it has written an instruction.
        clients.meta.as_ref().inspect(|meta| meta.keep_terms(&Terms::without_reasoning()));
        let stored = ledger.calls(scope)?;
        for (client, is_meta) in [(clients.meta.as_ref(), true), (Some(&clients.target), false)] {
            let Some(client) = client else { continue };
            let meta = Phase::CompileMeta.to_string();
            let own = || stored.iter().filter(|(key, _)| key.starts_with(&meta) == is_meta);
            for (key, call) in own() {
                let mut priced = call.clone();
                client.price().inspect(|price| priced.apply_price(price));
                if priced != *call {
                    ledger.add_call(scope, key, &priced)?;
                }
            }
            let answered = own().find(|(_, call)| call.error.is_none());
            answered.inspect(|(_, call)| client.keep_terms(&call.terms));
        }
        let empty_since = stored.iter().filter_map(|(_, call)| call.empty_since).min();
        let phases = [Phase::CompileTarget, Phase::CompileMeta, Phase::Evaluation];
        let spending = phases.map(|phase| (phase, Spending::default())).into();
        let (keys, made, known_cost, has_failed) = Default::default();
        let (max_cost_usd, stop) = (clients.max_cost_usd, &options.stop);
        let account =
            Account { ledger, scope, max_cost_usd, spent_before, stop, known_cost, has_failed };
        Ok(Caller { clients, options, account, keys, spending, terms: None, empty_since, made })
    }

    /// Makes `count` calls, or finds them in the ledger. Requests in flight are waited for when the
    /// run must stop.
    fn call(
        &mut self,
        phase: Phase,
        client: &Client,
        count: usize,
        conversation: impl Fn(usize) -> Conversation,
    ) -> Result<Vec<Call>, Error> {
        let (mut calls, mut missing) = (vec![Call::default(); count], Vec::new());
        let (account, empty_since, options) = (&self.account, self.empty_since, self.options);
        // Whether a call counts as it is, and need not be made again.
        let forgives = options.continue_on_error && phase != Phase::CompileMeta;
        let is_final = |call: &Call| call.error.is_none() || forgives && !call.fatal;
        for (index, place) in calls.iter_mut().enumerate() {
            let key = self.keys.next(phase, client.settings().temperature, &conversation(index));
            let stored = account.ledger.call(account.scope, &key)?;
            let cost = stored.as_ref().and_then(|call| call.cost_usd).unwrap_or(0.0);
            account.known_cost.set(account.known_cost.get() + cost);
            match stored {
                Some(call) if is_final(&call) => *place = call,
                _ => missing
                    .push((index, CallMeter { account, key, call: Call::unfinished(stored) })),
            }
        }
        self.made += (count - missing.len()) as u32;
        let ask = async |(index, mut meter): (usize, CallMeter<'_>)| {
            let earlier = Earlier { paused: meter.call.paused.clone(), empty_since };
            let reply = client.ask(&conversation(index), earlier, &mut meter, &mut |_| {}).await?;
            let kind = reply.as_ref().err().map(|fault| fault.kind);
            meter.update(|call| call.finish(reply))?;
            Ok((index, meter.call, matches!(kind, Some(FaultKind::Empty | FaultKind::Filter))))
        };
        let (mut missing, mut status, mut doubtful_in_a_row) = (missing.into_iter(), Ok(()), 0);
        let failure = |call: &Call| {
            let fault = call.error.as_ref().filter(|_| !is_final(call));
            fault.map_or(Ok(()), |fault| {
                Err(Error::Stopped(format!("the provider failed: {fault}")))
            })
        };
        llm::block_on(async {
            let mut in_flight = FuturesUnordered::new();
            loop {
                account.has_failed.set(status.is_err());
                let has_room = in_flight.len() < options.concurrency.max(1);
                if has_room
                    && status.is_ok()
                    && let Some(pending) = missing.next()
                {
                    let (calls, cost_usd) = (self.made, account.known_cost.get());
                    (options.progress)(Progress { phase, calls, cost_usd });
                    status = account.may_ask().map(|()| in_flight.push(ask(pending)));
                } else if let Some(ended) = in_flight.next().await {
                    status = status.and(ended.and_then(|(index, call, is_doubtful)| {
                        self.made += 1;
                        doubtful_in_a_row = if is_doubtful { doubtful_in_a_row + 1 } else { 0 };
                        calls[index] = call;
                        match &calls[index] {
                            _ if (1..MOST_DOUBTFUL_IN_A_ROW).contains(&doubtful_in_a_row) => Ok(()),
                            call if call.cost_usd.is_none() => account.check(false),
                            call => failure(call),
                        }
                    }));
                } else {
                    return status;
                }
            }
        })?;
        calls.iter().try_for_each(failure)?;
        calls.iter().for_each(|call| self.spending.entry(phase).or_default().add(call));
        Ok(calls)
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
        let answered = calls.iter().find(|call| call.error.is_none() && phase == Phase::Evaluation);
        self.terms = self.terms.take().or(answered.map(|call| call.terms.clone()));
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
