//! The terms on which a model was asked.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What a client chose where the [`Settings`](crate::Settings) leave a choice, and what it sent.
///
/// Every reply records them, and a run [keeps](crate::Client::keep_terms) those of its first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Terms {
    /// The defaults that applied. Under 0, those of chessbench 0.1, reasoning and routing are left to
    /// the vendor, and the cap is the model's published maximum or else 64,000.
    pub defaults: u32,
    /// The request as it was sent, less the conversation and the tools.
    pub parameters: Map<String, Value>,
    /// Whether the model was asked for its recommended reasoning, since no effort was chosen.
    pub recommended_reasoning: bool,
    /// The host to which a router was told to keep.
    pub host: Option<String>,
    /// The precision of the model's weights, such as `fp8`, where a router or Ollama gives it.
    pub quantization: Option<String>,
}

impl Terms {
    /// The defaults of a new run.
    pub(crate) const DEFAULTS: u32 = 1;

    /// The defaults of a new run, except that the model is not asked to reason.
    pub fn without_reasoning() -> Terms {
        Terms { defaults: Terms::DEFAULTS, ..Terms::default() }
    }

    /// Whether there are none, as in a replay or in a turn that version 0.1 recorded.
    pub fn is_empty(&self) -> bool {
        self.parameters.is_empty()
    }

    /// The terms for another run of the same entrant, which chooses its own host.
    pub fn for_another_run(&self) -> Terms {
        Terms { host: None, quantization: None, ..self.clone() }
    }
}

/// The fields of a request that are not part of its conversation.
pub(crate) fn parameters(body: &Value) -> Map<String, Value> {
    const OTHERS: [&str; 14] = [
        "model",
        "system",
        "instructions",
        "systemInstruction",
        "messages",
        "input",
        "contents",
        "tools",
        "state",
        "questions",
        "stream",
        "stream_options",
        "prompt_cache_key",
        "continuationToken",
    ];
    let fields = body.as_object().into_iter().flatten();
    let kept = fields.filter(|(name, _)| !OTHERS.contains(&name.as_str()));
    kept.map(|(name, value)| (name.clone(), value.clone())).collect()
}
