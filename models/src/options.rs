//! What a user can choose for a model, on the command line or in a table of `chessbench.toml`.

use std::{path::PathBuf, str::FromStr};

use llm::{BaseUrl, Effort, Protocol, Settings, SetupError};
use records::{Backend, EditionName, EngineName};
use serde::Deserialize;

/// The choices of one source, such as the command line. `None` leaves a choice to the next source.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelOptions {
    /// The provider, if the model is named without one.
    pub provider: Option<String>,
    /// The model, as the provider names it.
    pub model: Option<String>,
    /// The name of this model with these parameters on a board.
    pub name: Option<EngineName>,
    /// The server. It stays text until it is used, since a parser's error could quote credentials.
    pub base_url: Option<String>,
    pub protocol: Option<Protocol>,
    pub api_key_env: Option<String>,
    pub effort: Option<Effort>,
    pub temperature: Option<f64>,
    pub max_output_tokens: Option<u64>,
    /// The budget of turns for writing an engine.
    pub max_turns: Option<u32>,
    pub max_cost: Option<CostLimit>,
    pub backend: Option<Backend>,
    /// Only the command line chooses an edition.
    #[serde(skip)]
    pub edition: Option<EditionName>,
    pub recording: Option<PathBuf>,
    /// Whether the user typed the key's variable and the server, or the model's name if there is no
    /// server. Only then do these options allow that key to go there.
    #[serde(skip)]
    pub are_typed: bool,
}

impl ModelOptions {
    /// These options, and `fallback`'s where these have none.
    pub fn or(self, fallback: &ModelOptions) -> ModelOptions {
        let fallback = fallback.clone();
        ModelOptions {
            provider: self.provider.or(fallback.provider),
            model: self.model.or(fallback.model),
            name: self.name.or(fallback.name),
            base_url: self.base_url.or(fallback.base_url),
            protocol: self.protocol.or(fallback.protocol),
            api_key_env: self.api_key_env.or(fallback.api_key_env),
            effort: self.effort.or(fallback.effort),
            temperature: self.temperature.or(fallback.temperature),
            max_output_tokens: self.max_output_tokens.or(fallback.max_output_tokens),
            max_turns: self.max_turns.or(fallback.max_turns),
            max_cost: self.max_cost.or(fallback.max_cost),
            backend: self.backend.or(fallback.backend),
            edition: self.edition.or(fallback.edition),
            recording: self.recording.or(fallback.recording),
            are_typed: false,
        }
    }

    /// The settings of `model` under these options.
    pub(crate) fn applied_to(&self, model: &Settings) -> Result<Settings, SetupError> {
        Ok(Settings {
            base_url: self.base_url.as_deref().map(str::parse).transpose()?,
            protocol: self.protocol,
            api_key_env: self.api_key_env.clone(),
            effort: self.effort,
            temperature: self.temperature,
            max_output_tokens: self.max_output_tokens,
            recording: self.recording.clone(),
            ..model.clone()
        })
    }

    /// Checks the values of a table when the file is read. Otherwise a mistake would be found
    /// later, and reported as if it had been made on the command line.
    pub(crate) fn check_as_table(&self) -> Result<(), String> {
        let name = self.name.as_deref().map(EngineName::check_part);
        name.transpose().map_err(|error| error.about("`name`"))?;
        let base_url = self.base_url.as_deref().map(str::parse::<BaseUrl>);
        base_url.transpose().map_err(|error| error.to_string())?;
        let problem = if self.temperature.is_some_and(|value| !value.is_finite() || value < 0.0) {
            "`temperature` must be a number, 0 or above"
        } else if self.max_output_tokens == Some(0) {
            "`max_output_tokens` must be at least 1"
        } else if self.max_turns == Some(0) {
            "`max_turns` must be at least 1"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }

    /// `provider/model`, with `otherwise` in the place of a missing `model`.
    pub fn model_name(&self, otherwise: &str) -> String {
        let model = self.model.as_deref().unwrap_or(otherwise);
        self.provider.as_ref().map_or(model.to_owned(), |provider| format!("{provider}/{model}"))
    }
}

/// A limit in dollars, or the word `none`, which lifts a limit that another source sets.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct CostLimit(f64);

impl CostLimit {
    /// The limit, or `None` if the user has lifted it.
    pub fn dollars(self) -> Option<f64> {
        self.0.is_finite().then_some(self.0)
    }
}

impl TryFrom<toml::Value> for CostLimit {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<CostLimit, Self::Error> {
        match value {
            toml::Value::String(text) => text.parse(),
            toml::Value::Integer(dollars) => dollars.to_string().parse(),
            other => other.as_float().unwrap_or(f64::NAN).to_string().parse(),
        }
    }
}

impl FromStr for CostLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<CostLimit, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(CostLimit(f64::INFINITY));
        }
        let dollars = text.trim().trim_start_matches('$').parse().ok();
        let limit = dollars.filter(|&dollars| dollars > 0.0).map(CostLimit);
        limit.ok_or("a limit on cost is a number of dollars above 0, such as 2.50, or \"none\"")
    }
}
