//! What is said to a model and what it says back, in terms that fit every vendor.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::usage::add_known;
use crate::{Bill, Price, Terms, Usage};

/// All that a model is shown in one request. Only ever append to it: vendors sign their turns
/// against what came before.
#[derive(Clone, Debug, Default)]
pub struct Conversation {
    /// The system prompt, which may be empty.
    pub system: String,
    pub tools: Vec<ToolSchema>,
    /// The history, oldest first.
    pub messages: Vec<Message>,
    /// Names a conversation that will go on, and asks the vendor to cache it. Leave it out for a
    /// single question, since writing to a cache can cost extra.
    pub cache_key: Option<String>,
    /// The answers among which a decision model chooses. Other protocols do not send them.
    pub choices: Vec<String>,
}

impl Conversation {
    pub fn new(system: impl Into<String>, user: impl Into<String>) -> Conversation {
        let messages = vec![Message::User(user.into())];
        Conversation { system: system.into(), messages, ..Conversation::default() }
    }

    /// Tells the model that its reply was of no use. Some servers want that reply to be there.
    pub(crate) fn remind(&mut self, reminder: &str) {
        let reply = Message::Example("(no usable reply)".to_owned());
        self.messages.extend([reply, Message::User(reminder.to_owned())]);
    }
}

#[derive(Clone, Debug)]
pub enum Message {
    User(String),
    /// Words that are shown as the model's own, as in a worked example.
    Example(String),
    /// A reply from the same client, which is sent back as it came, and a result for each call.
    Assistant {
        reply: Box<Reply>,
        results: Vec<ToolResult>,
    },
}

/// A tool as it is described to a model.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSchema {
    pub name: String,
    pub description: String,
    /// The JSON Schema of its arguments, an object at the root.
    pub parameters: Value,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// The vendor's id for it. Empty where the protocol needs none.
    pub id: String,
    /// The tool, which need not exist.
    pub name: String,
    /// Always a JSON object, but not checked against the schema. Empty if there is a `flaw`.
    pub arguments: Value,
    /// Why it must not be run. The tool loop answers such a call itself.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub flaw: Option<Flaw>,
}

impl ToolCall {
    /// A sound call without an id, as for testing a tool.
    pub fn new(name: impl Into<String>, arguments: Value) -> ToolCall {
        ToolCall { id: String::new(), name: name.into(), arguments, flaw: None }
    }

    pub fn path(&self) -> Option<&str> {
        self.arguments["path"].as_str()
    }
}

/// What is wrong with a call, and its arguments as they arrived.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Flaw {
    /// The reply was cut off in this call.
    Cut(String),
    /// The arguments are not a JSON object, or are over 100 levels deep.
    Unparseable(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolResult {
    pub text: String,
    pub is_error: bool,
    /// A small note for the journal, which the model never sees.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub attachment: Option<Value>,
}

impl ToolResult {
    pub fn ok(text: impl Into<String>) -> ToolResult {
        ToolResult { text: text.into(), is_error: false, attachment: None }
    }

    /// The call failed through the model's own doing. It reads why, and the run goes on.
    pub fn error(text: impl Into<String>) -> ToolResult {
        ToolResult { text: text.into(), is_error: true, attachment: None }
    }

    pub fn with_attachment(self, attachment: Value) -> ToolResult {
        ToolResult { attachment: Some(attachment), ..self }
    }
}

/// Why a reply ended. A reason that is none of these is a [`Fault`](crate::Fault).
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stop {
    /// The model had finished, with or without calls.
    #[default]
    Normal,
    /// It reached the cap on output tokens.
    Cut,
    /// It filled the model's context.
    ContextFull,
    /// The model declined.
    Refused,
    /// The model wrote a tool call that could not be read, several times over.
    Malformed,
}

/// One finished turn of a model.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub text: String,
    /// As much of its reasoning as the vendor shows.
    pub reasoning: String,
    pub calls: Vec<ToolCall>,
    pub stop: Stop,
    /// The vendor's own word for why it ended.
    pub vendor_stop: String,
    /// The model as the vendor reported it.
    pub model: Option<String>,
    /// Who served it, where a router says so.
    pub served_by: Option<String>,
    /// The cap on output tokens that was sent. `None` in a replay.
    pub max_output_tokens: Option<u64>,
    /// Its tokens, if the server reported them.
    pub usage: Option<Usage>,
    /// The vendor's own figure, else the price table's, else unknown.
    pub cost_usd: Option<f64>,
    /// How long it took, leaving out failed attempts and waits.
    pub seconds: f64,
    /// The turn in the vendor's own form, signatures and encrypted reasoning included.
    pub raw: Value,
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    /// What the model was told just before, because its first tries at this turn were of no use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reminder: Option<String>,
    /// Each request, if the vendor paused the turn. `usage` and `cost_usd` are their sums.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub parts: Vec<Bill>,
}

impl Reply {
    /// The bill of each of its requests.
    pub fn bills(&self) -> Vec<Bill> {
        Bill { usage: self.usage, cost_usd: self.cost_usd }.or_parts(&self.parts)
    }

    /// Gives it a cost, unless it has one.
    pub fn apply_price(&mut self, price: &Price) {
        self.parts.iter_mut().for_each(|part| part.apply_price(price));
        self.cost_usd = self.cost_usd.or_else(|| price.of_bills(&self.bills()));
    }

    /// This reply as one part of a paused turn.
    pub(crate) fn into_part(self) -> Reply {
        Reply { parts: self.bills(), ..self }
    }

    /// This part of a paused turn, joined on to those `before` it.
    pub(crate) fn after(mut self, before: Reply) -> Reply {
        // A request that was rejected has no figures, and cost nothing.
        let is_billed = self.usage.is_some() || !self.raw.is_null();
        self.parts = [before.bills(), if is_billed { self.bills() } else { Vec::new() }].concat();
        self.usage = add_known(before.usage, self.usage);
        self.cost_usd = self.parts.iter().map(|part| part.cost_usd).sum();
        match (before.raw, &mut self.raw) {
            (Value::Array(earlier), Value::Array(later)) => drop(later.splice(..0, earlier)),
            (earlier, later) => *later = earlier,
        }
        self.text.insert_str(0, &before.text);
        self.reasoning.insert_str(0, &before.reasoning);
        self.seconds += before.seconds;
        self.calls.splice(..0, before.calls);
        self
    }
}
