//! What a user can choose for a model, as flags or as a table of `chessbench.toml`.

use std::{path::PathBuf, str::FromStr};

use anyhow::ensure;
use llm::{BaseUrl, Effort, Protocol};
use serde::Deserialize;

use super::names;

#[derive(Clone, Debug, Default, clap::Args, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choices {
    /// The provider, if the model is named without one
    #[arg(long, value_name = "NAME")]
    pub provider: Option<String>,
    /// The model, as the provider names it
    #[arg(long, value_name = "NAME")]
    pub model: Option<String>,
    /// The name of this model with these parameters on the board
    #[arg(long)]
    pub name: Option<String>,
    /// The server, such as http://localhost:8080/v1
    // Text, since clap would quote a URL that it rejects, credentials and all.
    #[arg(long, value_name = "URL")]
    #[allow(rustdoc::bare_urls, reason = "this is help text")]
    pub base_url: Option<String>,
    /// What the server speaks: chat-completions, messages, responses or gemini
    #[arg(long)]
    pub protocol: Option<Protocol>,
    /// The variable that holds the key
    #[arg(long, value_name = "VARIABLE")]
    pub api_key_env: Option<String>,
    /// How hard to think: none, minimal, low, medium, high, xhigh or max
    #[arg(long, value_name = "LEVEL")]
    pub effort: Option<Effort>,
    /// The sampling temperature; none is sent unless given
    #[arg(long, value_name = "T")]
    pub temperature: Option<f64>,
    /// The cap on one reply; by default the model's maximum if it can be learned, else 64000
    #[arg(long, value_name = "N")]
    pub max_output_tokens: Option<u64>,
    /// The budget of turns. With any but 20, the run is non-standard and is never the entry
    #[arg(long, value_name = "N")]
    pub max_turns: Option<u32>,
    /// Stop each run, resumably, once it has cost this many dollars; `none` lifts a limit
    #[arg(long, value_name = "USD")]
    pub max_cost: Option<CostLimit>,
    /// Build for native code, or for WebAssembly, whose games repeat exactly [default: native]
    #[arg(long, value_parser = crate::flags::named::<records::Backend>(), ignore_case = true)]
    pub backend: Option<records::Backend>,
    /// The recorded turns that replay/NAME plays: a sample or any run's transcript
    #[arg(long, value_name = "FILE")]
    pub recording: Option<PathBuf>,
}

impl Choices {
    /// These choices, and `fallback`'s where these have none.
    pub fn or(self, fallback: &Choices) -> Choices {
        let fallback = fallback.clone();
        Choices {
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
            recording: self.recording.or(fallback.recording),
        }
    }

    /// Checks the values of a table, so that a mistake is not reported later as a flag's.
    pub fn check_as_table(&self) -> anyhow::Result<()> {
        if let Some(name) = &self.name {
            names::check("`name`", name)?;
        }
        self.base_url.as_deref().map(str::parse::<BaseUrl>).transpose()?;
        ensure!(
            self.temperature.is_none_or(|value| value.is_finite() && value >= 0.0),
            "`temperature` must be a number, 0 or above"
        );
        ensure!(self.max_output_tokens != Some(0), "`max_output_tokens` must be at least 1");
        ensure!(self.max_turns != Some(0), "`max_turns` must be at least 1");
        Ok(())
    }

    /// `provider/model`, with `otherwise` in the place of a missing `model`.
    pub fn model_name(&self, otherwise: &str) -> String {
        let model = self.model.as_deref().unwrap_or(otherwise);
        self.provider.as_ref().map_or(model.to_owned(), |provider| format!("{provider}/{model}"))
    }
}

/// Dollars, or infinity for no limit.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct CostLimit(f64);

impl CostLimit {
    pub fn dollars(self) -> Option<f64> {
        self.0.is_finite().then_some(self.0)
    }
}

impl TryFrom<f64> for CostLimit {
    type Error = &'static str;

    fn try_from(dollars: f64) -> Result<CostLimit, Self::Error> {
        let limit = (dollars > 0.0).then_some(CostLimit(dollars));
        limit.ok_or("a limit on cost is a number of dollars above 0, such as 2.50, or \"none\"")
    }
}

impl TryFrom<toml::Value> for CostLimit {
    type Error = &'static str;

    fn try_from(value: toml::Value) -> Result<CostLimit, Self::Error> {
        match value {
            toml::Value::String(text) => text.parse(),
            toml::Value::Integer(dollars) => (dollars as f64).try_into(),
            other => other.as_float().unwrap_or(f64::NAN).try_into(),
        }
    }
}

impl FromStr for CostLimit {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<CostLimit, Self::Err> {
        if text.eq_ignore_ascii_case("none") {
            return Ok(CostLimit(f64::INFINITY));
        }
        text.trim().trim_start_matches('$').parse().unwrap_or(f64::NAN).try_into()
    }
}
