//! A reply as it comes off the wire, before it is known to be a turn.

use serde_json::{Value, json};

use crate::secret::Secrets;
use crate::usage::add_known;
use crate::{FailedAttempt, Fault, Flaw, Price, Reply, Stop, ToolCall, Usage};

/// How far past the cap a server's count may be for the reply still to have been stopped by it.
/// Further than that, the server ignored the cap.
const OVERSHOOT: u64 = 2;

/// How a stream ended.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) enum End {
    /// It has not.
    #[default]
    Open,
    Stopped(Stop),
    /// The vendor wants another request to go on, with this token if it gave one.
    Paused(Option<String>),
    /// For a reason that we do not know.
    Unknown,
    Failed(Fault),
}

/// A call whose arguments are still text.
#[derive(Debug)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: String,
}

impl Call {
    /// A call that was `cut` stays so even if it parses: some servers close the braces themselves.
    pub fn parse(self, cut: bool) -> ToolCall {
        let Call { id, name, arguments } = self;
        let (arguments, flaw) = match super::json::object(&arguments) {
            _ if cut => (json!({}), Some(Flaw::Cut(arguments))),
            Some(object) => (object.into(), None),
            _ if matches!(arguments.trim(), "" | "null") => (json!({}), None),
            _ => (json!({}), Some(Flaw::Unparseable(arguments))),
        };
        ToolCall { id, name, arguments, flaw }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Draft {
    pub raw: Value,
    pub text: String,
    pub reasoning: String,
    pub calls: Vec<Call>,
    pub end: End,
    pub vendor_stop: String,
    pub model: Option<String>,
    pub served_by: Option<String>,
    pub usage: Option<Usage>,
    pub cost_usd: Option<f64>,
    pub seconds: f64,
}

impl Draft {
    /// No request is free of tokens, so all zeros mean that the server did not count.
    pub fn set_usage(&mut self, usage: Usage) {
        if usage != Usage::default() {
            self.usage = Some(usage);
        }
    }

    /// Prices it, and notices a cut that the server reported as a normal stop.
    pub fn settle(&mut self, price: Option<&Price>, cap: u64) {
        let Some(usage) = self.usage else { return };
        self.cost_usd = self.cost_usd.or(price.map(|price| price.of(&usage)));
        let counts = [usage.output, usage.output.saturating_sub(usage.reasoning)];
        let at_cap = counts.iter().any(|n| n.checked_sub(cap).is_some_and(|by| by <= OVERSHOOT));
        if at_cap && matches!(self.end, End::Stopped(Stop::Normal | Stop::Malformed)) {
            self.end = End::Stopped(Stop::Cut);
        }
    }

    /// Whether it may be the vendor's failure as well as the model's, and so is worth asking for
    /// again. `before` is the earlier legs of its turn.
    pub fn is_doubtful(&self, before: Option<&Draft>) -> bool {
        let is_empty = |leg: &Draft| leg.calls.is_empty() && leg.text.trim().is_empty();
        match self.end {
            End::Stopped(Stop::Malformed) => true,
            // Taken at its word, it would end the run.
            End::Stopped(Stop::Normal) => is_empty(self) && before.is_none_or(is_empty),
            _ => false,
        }
    }

    pub fn mask(&mut self, secrets: &Secrets) {
        secrets.mask_json(&mut self.raw);
        let calls =
            self.calls.iter_mut().flat_map(|it| [&mut it.id, &mut it.name, &mut it.arguments]);
        let texts = [&mut self.text, &mut self.reasoning, &mut self.vendor_stop];
        for text in calls.chain(texts).chain(&mut self.model).chain(&mut self.served_by) {
            secrets.mask_reply(text);
        }
    }

    /// This leg of a paused turn, joined on to those before it.
    pub fn after(mut self, before: Option<Draft>) -> Draft {
        let Some(before) = before else { return self };
        if let (Value::Array(earlier), Value::Array(later)) = (before.raw, &mut self.raw) {
            later.splice(..0, earlier);
        }
        self.text.insert_str(0, &before.text);
        self.reasoning.insert_str(0, &before.reasoning);
        self.calls.splice(..0, before.calls);
        self.usage = add_known(before.usage, self.usage);
        self.cost_usd = add_known(before.cost_usd, self.cost_usd);
        self.seconds += before.seconds;
        self
    }

    pub fn into_reply(self, stop: Stop, cap: u64) -> Reply {
        // Only the last call can have been under way; those before it are whole.
        let cut = matches!(stop, Stop::Cut | Stop::ContextFull).then_some(self.calls.len());
        Reply {
            text: self.text,
            reasoning: self.reasoning,
            calls: (1..).zip(self.calls).map(|(nth, call)| call.parse(cut == Some(nth))).collect(),
            stop,
            vendor_stop: self.vendor_stop,
            model: self.model,
            served_by: self.served_by,
            max_output_tokens: Some(cap),
            usage: self.usage,
            cost_usd: self.cost_usd,
            seconds: self.seconds,
            raw: self.raw,
        }
    }

    pub fn into_failure(self, fault: Fault) -> FailedAttempt {
        let Draft { usage, cost_usd, seconds, raw, .. } = self;
        FailedAttempt { fault, usage, cost_usd, seconds, raw }
    }
}
