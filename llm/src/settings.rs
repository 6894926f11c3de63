//! Which model to ask, where, and how.

use std::path::PathBuf;
use std::str::FromStr;

use records::run::Model;
use serde::{Deserialize, Serialize};
use strum::{Display, EnumIter, IntoEnumIterator};

use crate::protocol::letters;
use crate::providers::{self, Dialect, Provider};
use crate::{BaseUrl, Protocol, SetupError};

/// How hard a model is asked to think. Not every model takes every level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, Display, EnumIter)]
#[serde(rename_all = "lowercase", try_from = "String")]
#[strum(serialize_all = "lowercase")]
pub enum Effort {
    None,
    Minimal,
    Low,
    Medium,
    High,
    XHigh,
    Max,
}

impl Effort {
    /// The thinking tokens that stand for this level with models that take only a budget.
    pub(crate) fn thinking_tokens(self) -> u64 {
        match self {
            Effort::None => 0,
            Effort::Minimal => 1024,
            Effort::Low => 4096,
            Effort::Medium => 12_288,
            Effort::High => 24_576,
            Effort::XHigh | Effort::Max => 32_768,
        }
    }
}

impl FromStr for Effort {
    type Err = SetupError;

    fn from_str(text: &str) -> Result<Self, SetupError> {
        let name = letters(text);
        let name = if name == "off" { "none" } else { &name };
        let effort = Effort::iter().find(|effort| effort.to_string() == name);
        effort.ok_or_else(|| SetupError::UnknownEffort(text.to_owned()))
    }
}

impl TryFrom<String> for Effort {
    type Error = SetupError;

    fn try_from(text: String) -> Result<Self, SetupError> {
        text.parse()
    }
}

/// A model and how to ask it. It holds no key, so it can be stored and a run resumed from it.
///
/// Parse one from `provider/model`, or use [`Settings::new`], then set the fields that you want.
/// `None` leaves the choice to the provider's defaults.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    /// A known provider such as `anthropic`, `replay`, or any name that has a `base_url`.
    pub provider: String,
    /// The vendor's name for the model. It may hold slashes.
    pub model: String,
    pub base_url: Option<BaseUrl>,
    /// What the server speaks. For a provider of your own, the default is Chat Completions.
    pub protocol: Option<Protocol>,
    /// The variable that holds the key. A provider of your own has no key unless this is set.
    pub api_key_env: Option<String>,
    /// The default is the model's recommended reasoning, switched on.
    pub effort: Option<Effort>,
    /// The cap on one reply, reasoning included. The default is 128,000, or the model's maximum if
    /// that is less. What was sent is in each [`Reply`](crate::Reply) and in
    /// [`Totals`](crate::Totals).
    pub max_output_tokens: Option<u64>,
    pub temperature: Option<f64>,
    /// Whether the temperature is only a track's default, which is left out if the vendor rejects it.
    #[serde(skip)]
    pub temperature_is_default: bool,
    /// What `replay` plays: a sample, or any transcript.
    pub recording: Option<PathBuf>,
}

impl Settings {
    /// A model with every default. The provider's case is ignored, and an alias such as
    /// `moonshot` becomes the provider's own name.
    pub fn new(provider: &str, model: &str) -> Result<Settings, SetupError> {
        let (name, model) = (provider.trim().to_lowercase(), model.trim());
        if name.is_empty() || model.is_empty() || name.contains('/') {
            return Err(SetupError::ModelName(format!("{provider}/{model}")));
        }
        Ok(Settings {
            provider: providers::find(&name).map_or(name, |known| known.name.to_owned()),
            model: model.to_owned(),
            base_url: None,
            protocol: None,
            api_key_env: None,
            effort: None,
            max_output_tokens: None,
            temperature: None,
            temperature_is_default: false,
            recording: None,
        })
    }

    /// `provider/model`.
    pub fn name(&self) -> String {
        format!("{}/{}", self.provider, self.model)
    }

    /// The model with its parameters, as a record keeps it. Spelling out a provider's own server or
    /// protocol does not make another one.
    pub fn identity(&self) -> Model {
        let provider = self.known_provider();
        let usual_url = provider.and_then(|known| known.base_url.parse::<BaseUrl>().ok());
        let usual_protocol = provider.map_or(Protocol::ChatCompletions, |known| known.protocol);
        let url = self.base_url.as_ref().filter(|url| Some(*url) != usual_url.as_ref());
        Model {
            name: self.name(),
            base_url: url.map(BaseUrl::to_string),
            protocol: self.protocol.filter(|it| *it != usual_protocol).map(|it| it.to_string()),
            effort: self.effort.map(|effort| effort.to_string()),
            temperature: self.temperature,
            max_output_tokens: self.max_output_tokens,
            ..Model::default()
        }
    }

    /// Whether the turns come from a recording and not from a model.
    pub fn is_replay(&self) -> bool {
        self.provider == "replay"
    }

    /// Whether a conversation asks for Claude's one-hour cache, to which all new input is written.
    pub fn caches_for_an_hour(&self) -> bool {
        let usual = self.known_provider().map(|known| known.protocol);
        self.protocol.or(usual) == Some(Protocol::Messages)
            || self.dialect() == Dialect::OpenRouter && self.model.contains("anthropic/")
    }

    pub(crate) fn known_provider(&self) -> Option<&'static Provider> {
        providers::find(&self.provider)
    }

    pub(crate) fn dialect(&self) -> Dialect {
        self.known_provider().map_or(Dialect::Standard, |known| known.dialect)
    }

    pub(crate) fn check(&self) -> Result<(), SetupError> {
        let complaint = if self.max_output_tokens == Some(0) {
            "--max-output-tokens must be at least 1"
        } else if self.temperature.is_some_and(|value| !value.is_finite() || value < 0.0) {
            "--temperature must be a number, 0 or above"
        } else if self.recording.is_some() && !self.is_replay() {
            "--recording is only for a model named replay/NAME"
        } else {
            return Ok(());
        };
        Err(SetupError::Parameter(complaint))
    }
}

impl FromStr for Settings {
    type Err = SetupError;

    fn from_str(name: &str) -> Result<Self, SetupError> {
        let parts = name.split_once('/').ok_or_else(|| SetupError::ModelName(name.to_owned()))?;
        Settings::new(parts.0, parts.1)
    }
}
