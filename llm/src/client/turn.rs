//! Getting one turn out of a server, however many requests it takes.

use std::borrow::Cow;
use std::sync::atomic::Ordering;

use super::choices::Choices;
use super::remote::{Learned, Remote};
use crate::defect::Defect;
use crate::providers::Dialect;
use crate::retry::Retries;
use crate::wire::{End, Request};
use crate::{
    Conversation, FailedAttempt, Fault, FaultKind, Meter, PausedTurn, Price, Progress, Reply,
    RetryPolicy, Settings, Stop, Usage, truncation,
};

/// How many times one turn may be paused by the vendor and taken up again.
const MOST_CONTINUATIONS: usize = 32;
/// After so many unusable replies the model is told what went wrong, which uses no turn.
const UNUSABLE_BEFORE_REMINDER: usize = 2;
const MOST_UNUSABLE_REPLIES: usize = 4;

/// What an earlier try at the same turn has left.
#[derive(Clone, Debug, Default)]
pub struct Earlier {
    /// The part that was paid for, which is carried on and not asked for again.
    pub paused: Option<PausedTurn>,
    /// When it first stopped for an empty reply.
    pub empty_since: Option<jiff::Timestamp>,
}

/// One turn, while it is being asked for.
pub(super) struct Turn<'a> {
    pub remote: &'a Remote,
    pub settings: &'a Settings,
    pub price: Option<&'a Price>,
    pub policy: RetryPolicy,
    pub conversation: &'a Conversation,
    pub earlier: Earlier,
    pub reminder: Option<String>,
    pub unusable_replies: usize,
}

/// What came of one request.
enum Step {
    Done(Reply),
    Paused(PausedTurn),
    /// The reply is whatever arrived, for the record.
    Failed(Reply, Fault, Next),
}

/// What follows a failed request.
#[derive(PartialEq)]
enum Next {
    AskAtOnce,
    /// Ask again after a wait, if the fault may pass.
    Retry,
    GiveUp,
}

impl Turn<'_> {
    pub async fn ask<M: Meter>(
        mut self,
        meter: &mut M,
        progress: &mut impl FnMut(Progress<'_>),
    ) -> Result<Result<Reply, Fault>, M::Error> {
        let remote = self.remote;
        let is_choosing =
            || self.settings.dialect() == Dialect::OpenRouter && !remote.learned().host_is_chosen;
        // Requests that begin together wait for the first, so that all of them get its host.
        let _choosing = match is_choosing() {
            true => Some(remote.choosing_host.lock().await).filter(|_| is_choosing()),
            false => None,
        };
        let mut choices = Choices::new(self.settings, remote.learned().clone());
        let mut retries = Retries::new(&self.policy);
        self.reminder = self.earlier.paused.as_ref().and_then(|it| it.reply.reminder.clone());
        loop {
            meter.may_ask()?;
            let (reply, fault, next) = match self.step(&mut choices, progress).await {
                Step::Done(reply) => {
                    let mut learned = remote.learned();
                    let context = learned.context.max(choices.learned.context);
                    *learned = Learned { context, ..choices.learned };
                    return Ok(Ok(reply));
                }
                Step::Paused(paused) => {
                    meter.paused(self.earlier.paused.insert(paused))?;
                    continue;
                }
                Step::Failed(reply, fault, next) => (reply, fault, next),
            };
            let fault = fault.cleaned(&remote.endpoint.secrets);
            meter.failed(FailedAttempt::new(reply, fault.clone()))?;
            if next == Next::AskAtOnce {
                continue;
            }
            let reached = remote.reached.load(Ordering::Relaxed);
            let Some(wait) = retries.next_wait(&fault, reached).filter(|_| next == Next::Retry)
            else {
                return Ok(Err(fault));
            };
            meter.may_ask()?;
            self.policy.allow_for(&fault);
            progress(Progress::Retrying { attempt: retries.made, wait, fault: &fault });
            if self.policy.sleeps {
                tokio::time::sleep(wait).await;
            }
        }
    }

    async fn step(
        &mut self,
        choices: &mut Choices<'_>,
        progress: &mut impl FnMut(Progress<'_>),
    ) -> Step {
        let remote = self.remote;
        let note_answer = |fault: Option<&Fault>| {
            let answered = fault.is_none_or(|fault| fault.kind != FaultKind::Unreachable);
            remote.reached.fetch_or(answered, Ordering::Relaxed);
        };
        let was_ollama = remote.is_ollama.load(Ordering::Relaxed);
        match remote.description(self.settings).await {
            Ok(description) => choices.description = description,
            Err(fault) => {
                note_answer(Some(&fault));
                return Step::Failed(Reply::default(), fault, Next::Retry);
            }
        }
        let mut conversation = Cow::Borrowed(self.conversation);
        self.reminder.iter().for_each(|text| conversation.to_mut().remind(text));
        let paused = self.earlier.paused.clone();
        let request = choices.request(&conversation, paused.as_ref());
        let partial = remote.endpoint.attempt(&request, &self.policy, progress).await;
        let is_ollama = partial.is_from_ollama && self.settings.dialect() == Dialect::Standard;
        let (mut reply, end) = partial.finish(&request);
        self.price.inspect(|price| reply.apply_price(price));
        reply.reminder.clone_from(&self.reminder);
        note_answer(if let End::Failed(fault) = &end { Some(fault) } else { None });
        remote.is_ollama.fetch_or(is_ollama, Ordering::Relaxed);
        if is_ollama && !was_ollama && choices.defaults() > 0 {
            let message =
                "the server is Ollama, which is now asked for a context that is large enough";
            return Step::Failed(reply, Fault::new(FaultKind::Truncated, message), Next::AskAtOnce);
        }
        let fault = match end {
            End::Stopped(_) => return self.stopped(reply, &request, choices),
            End::Paused(token) => return self.paused(reply, token, &request, choices),
            End::Unknown => Fault::new(FaultKind::UnknownStop, &reply.vendor_stop),
            End::Open => Fault::new(FaultKind::Stream, "the stream closed before its last event"),
            End::Failed(fault) => fault,
        };
        self.failed(reply, fault, &request, choices)
    }

    /// `reply` with any parts that came before it, which are then no longer carried on.
    fn joined(&mut self, reply: Reply) -> Reply {
        match self.earlier.paused.take() {
            Some(before) => reply.after(before.reply),
            None => reply,
        }
    }

    fn stopped(&mut self, reply: Reply, request: &Request<'_>, choices: &mut Choices<'_>) -> Step {
        let small_context = self.small_context(&reply, request);
        let mut reply = self.joined(reply);
        if let Some(message) = small_context {
            return Step::Failed(reply, Fault::new(FaultKind::Truncated, message), Next::GiveUp);
        }
        if reply.stop == Stop::ContextFull && choices.grow_context(request) {
            let fault = Fault::new(FaultKind::Truncated, "a larger one is asked for");
            return Step::Failed(reply, fault, Next::AskAtOnce);
        }
        // The model would have had room, but for the user's account.
        if let Some(fault) = choices.lowered_by(request).filter(|_| reply.stop == Stop::Cut) {
            return Step::Failed(reply, fault, Next::GiveUp);
        }
        if let Some(defect) = Defect::of_reply(&reply, &self.conversation.tools) {
            let fault = defect.fault(&reply);
            return self.unusable(reply, defect, fault, request, choices);
        }
        choices.settle(request, &mut reply);
        Step::Done(reply)
    }

    /// How a server that its user has set up has held the model back, if it has.
    fn small_context(&self, reply: &Reply, request: &Request<'_>) -> Option<String> {
        let is_ollama = self.remote.is_ollama.load(Ordering::Relaxed);
        if !is_ollama && self.settings.dialect() != Dialect::Standard {
            return None;
        }
        let is_known_to_cut = is_ollama && request.context.is_none();
        if truncation::prompt_was_cut(request.conversation, reply, is_known_to_cut) {
            return Some("it has dropped part of the prompt".to_owned());
        }
        let size = truncation::tiny_context(reply).filter(|_| request.context.is_none())?;
        Some(format!("the reply was cut off when it had filled {size} tokens"))
    }

    fn paused(
        &mut self,
        reply: Reply,
        token: Option<String>,
        request: &Request<'_>,
        choices: &mut Choices<'_>,
    ) -> Step {
        let mut reply = self.joined(reply.into_part());
        // The cap is for the whole turn, as it is with a vendor that never pauses.
        if reply.usage.is_some_and(|usage| usage.output >= request.cap) {
            return self.stopped(Reply { stop: Stop::Cut, ..reply }, request, choices);
        }
        if reply.parts.len() > MOST_CONTINUATIONS {
            let fault = Fault::new(FaultKind::UnknownStop, "it is paused again and again");
            return Step::Failed(reply, fault, Next::GiveUp);
        }
        choices.settle(request, &mut reply);
        Step::Paused(PausedTurn { reply, token })
    }

    fn failed(
        &mut self,
        mut reply: Reply,
        mut fault: Fault,
        request: &Request<'_>,
        choices: &mut Choices<'_>,
    ) -> Step {
        if let Some(defect) = Defect::of_fault(&fault, &self.conversation.tools) {
            // An error has no figures, and is not billed. Unknown ones would void the run's totals.
            if reply.usage.is_none() {
                (reply.usage, reply.cost_usd) = (Some(Usage::default()), Some(0.0));
            }
            let reply = self.joined(reply);
            return self.unusable(reply, defect, fault, request, choices);
        }
        if choices.reword(&fault, request) {
            return Step::Failed(reply, fault, Next::AskAtOnce);
        }
        // The vendor's token may have expired while the run was stopped, so the turn begins anew.
        if fault.kind == FaultKind::Rejected && request.paused.is_some() {
            return Step::Failed(self.joined(reply), fault, Next::AskAtOnce);
        }
        if let Some(host) = request.host.as_ref().filter(|_| choices.learned.host_is_chosen) {
            fault.message += &format!("; the run is kept on the host {}", host.tag);
        }
        Step::Failed(reply, fault, Next::Retry)
    }

    fn unusable(
        &mut self,
        mut reply: Reply,
        defect: Defect,
        fault: Fault,
        request: &Request<'_>,
        choices: &mut Choices<'_>,
    ) -> Step {
        self.unusable_replies += 1;
        // Ollama reports a call that its context cut short as one that it cannot parse.
        if self.unusable_replies == 1 && fault.kind == FaultKind::ToolParser {
            choices.grow_context(request);
        }
        if self.unusable_replies < MOST_UNUSABLE_REPLIES {
            let reminds = self.unusable_replies >= UNUSABLE_BEFORE_REMINDER
                && !self.conversation.tools.is_empty();
            self.reminder = reminds.then(|| defect.reminder().to_owned());
            return Step::Failed(reply, Fault { retry: true, ..fault }, Next::Retry);
        }
        if !defect.counts(&reply, self.earlier.empty_since) {
            // Another host has a parser and a filter of its own.
            let next = if choices.pass_over_host(request) { Next::AskAtOnce } else { Next::GiveUp };
            (self.unusable_replies, self.reminder) = (0, None);
            return Step::Failed(reply, fault, next);
        }
        reply.stop = defect.stop(&reply);
        choices.settle(request, &mut reply);
        Step::Done(reply)
    }
}
