//! The names of the protocols. Their requests and replies are in `wire/`.

use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::SetupError;

/// A wire protocol. Parsing ignores case and takes aliases such as `anthropic` and `chat`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "kebab-case", try_from = "String")]
#[strum(serialize_all = "kebab-case")]
pub enum Protocol {
    /// OpenAI's Chat Completions, which most servers speak.
    ChatCompletions,
    /// Anthropic's Messages.
    Messages,
    /// OpenAI's Responses.
    Responses,
    /// Google's `streamGenerateContent`.
    Gemini,
    /// OpenRouter's decisions, for models that only choose among given answers. It has no tools.
    Decisions,
}

impl FromStr for Protocol {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        match letters(text).as_str() {
            "chatcompletions" | "chatcompletion" | "chat" | "completions" | "openai"
            | "openaichat" | "openaicompatible" => Ok(Protocol::ChatCompletions),
            "messages" | "anthropic" | "anthropicmessages" => Ok(Protocol::Messages),
            "responses" | "openairesponses" => Ok(Protocol::Responses),
            "gemini" | "google" | "generatecontent" => Ok(Protocol::Gemini),
            "decisions" | "decision" => Ok(Protocol::Decisions),
            _ => Err(SetupError::UnknownProtocol(text.to_owned())),
        }
    }
}

impl TryFrom<String> for Protocol {
    type Error = SetupError;

    fn try_from(text: String) -> Result<Self, SetupError> {
        text.parse()
    }
}

/// A name in lower case and without separators, so that its spellings compare equal.
pub(crate) fn letters(text: &str) -> String {
    text.trim().to_lowercase().replace(['-', '_', ' ', '/'], "")
}
