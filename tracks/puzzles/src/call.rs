//! One call to a model as the ledger keeps it, and what calls add up to.

use std::collections::HashMap;

use llm::{Completion, Conversation, FaultKind, Message, Usage};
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

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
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
}

impl Call {
    /// `wasted` is what earlier tries at the same call have cost.
    pub fn new(Completion { reply, failed }: Completion, wasted: f64) -> Call {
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
