//! One call to a model as the ledger keeps it, and what calls add up to.

use std::collections::HashMap;

use jiff::Timestamp;
use llm::{
    Bill, Conversation, FailedAttempt, Fault, FaultKind, Message, PausedTurn, Price, Reply, Terms,
    Usage,
};
use records::Digest;
use serde::{Deserialize, Serialize};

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
pub struct Spending {
    pub calls: u64,
    /// How many calls failed for good.
    pub errors: u64,
    pub tokens: Option<Usage>,
    /// Their cost, that of failed attempts included.
    pub cost_usd: Option<f64>,
    /// The time that the model took, summed.
    pub seconds: f64,
}

impl Default for Spending {
    fn default() -> Spending {
        let (tokens, cost_usd) = (Some(Usage::default()), Some(0.0));
        Spending { calls: 0, errors: 0, tokens, cost_usd, seconds: 0.0 }
    }
}

impl Spending {
    pub(crate) fn plus(self, other: Spending) -> Spending {
        Spending {
            calls: self.calls + other.calls,
            errors: self.errors + other.errors,
            tokens: self.tokens.zip(other.tokens).map(|(own, more)| own + more),
            cost_usd: self.cost_usd.zip(other.cost_usd).map(|(own, more)| own + more),
            seconds: self.seconds + other.seconds,
        }
    }

    pub(crate) fn add(&mut self, call: &Call) {
        let Call { tokens, cost_usd, seconds, .. } = *call;
        let errors = call.error.is_some().into();
        *self = self.plus(Spending { calls: 1, errors, tokens, cost_usd, seconds });
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Call {
    pub text: String,
    /// Why there is no reply.
    pub error: Option<String>,
    /// Whether that would fail any call, as a wrong key does.
    pub fatal: bool,
    /// Whether the reply stopped at the cap on tokens.
    pub cut: bool,
    pub tokens: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    /// Each request that was paid for, in this try and in earlier ones.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    bills: Vec<Bill>,
    /// The part of a reply that is paid for and not yet finished.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub paused: Option<PausedTurn>,
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    /// When it first failed because the replies were empty.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub empty_since: Option<Timestamp>,
}

impl Call {
    /// A call that is being made, after any `earlier` try. If it is found so, it is made again.
    pub fn unfinished(earlier: Option<Call>) -> Call {
        let mut call = earlier.unwrap_or_default();
        call.itemize();
        let (error, tokens) = (Some("it was not finished".to_owned()), Some(Usage::default()));
        Call { error, fatal: true, tokens, ..call }
    }

    pub fn add_failure(&mut self, attempt: &FailedAttempt) {
        let is_paid = |bill: &Bill| bill.usage.is_some() || bill.cost_usd.is_some();
        self.bills.extend(attempt.bills().into_iter().filter(is_paid));
        self.paused.take_if(|_| !attempt.parts.is_empty());
    }

    pub fn finish(&mut self, reply: Result<Reply, Fault>) {
        use FaultKind::{BadKey, Empty, Memory, Quota, TooLarge, Truncated, Unreachable};
        match reply {
            Ok(reply) => {
                self.bills.extend(reply.bills());
                (self.error, self.fatal, self.paused) = (None, false, None);
                (self.text, self.cut) = (reply.text, reply.stop == llm::Stop::Cut);
                (self.tokens, self.seconds, self.terms) = (reply.usage, reply.seconds, reply.terms);
            }
            Err(fault) => {
                self.error = Some(fault.with_remedy());
                self.fatal = matches!(
                    fault.kind,
                    BadKey | Quota | Unreachable | TooLarge | Truncated | Memory
                );
                self.empty_since = self.empty_since.or((fault.kind == Empty).then(Timestamp::now));
            }
        }
    }

    /// Gives a cost to each of its requests that has none.
    pub fn apply_price(&mut self, price: &Price) {
        if self.cost_usd.is_none() {
            self.itemize();
        }
        self.bills.iter_mut().for_each(|bill| bill.apply_price(price));
        self.paused.iter_mut().for_each(|paused| paused.reply.apply_price(price));
        if !self.bills.is_empty() || self.paused.is_some() {
            self.add_up();
        }
    }

    /// Sets the cost from the bills. It is unknown if that of the reply is.
    pub fn add_up(&mut self) {
        let paused = self.paused.as_ref().and_then(|paused| paused.reply.cost_usd);
        let known = self.bills.iter().filter_map(|bill| bill.cost_usd).chain(paused);
        let is_known =
            self.error.is_some() || self.bills.last().is_some_and(|it| it.cost_usd.is_some());
        self.cost_usd = is_known.then(|| known.fold(0.0, |sum, cost| sum + cost));
    }

    /// Makes one bill of the totals of a call that was stored without any.
    fn itemize(&mut self) {
        if self.bills.is_empty() && self.paused.is_none() && self.tokens.is_some() {
            self.bills.push(Bill { usage: self.tokens, cost_usd: self.cost_usd });
        }
    }
}

/// Gives each call of a run its key in the ledger. The same question gets a new key each time that
/// it is asked, since an optimizer may want another sample.
#[derive(Default)]
pub(crate) struct CallKeys(HashMap<Digest, u64>);

impl CallKeys {
    pub fn next(
        &mut self,
        phase: Phase,
        temperature: Option<f64>,
        conversation: &Conversation,
    ) -> String {
        let text = |message: &Message| match message {
            Message::User(text) | Message::Example(text) => text.clone(),
            Message::Assistant { .. } => String::new(),
        };
        let texts: Vec<_> = conversation.messages.iter().map(text).collect();
        let request = serde_json::json!([phase, temperature, conversation.system, texts]);
        let request = Digest::of(request.to_string());
        let count = self.0.entry(request).or_default();
        *count += 1;
        format!("{phase}-{request:.32}-{count}")
    }
}
