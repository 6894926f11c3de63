//! The model that is tested and its meta-model, with the parameters that the paper gives them.

use std::path::Path;

use llm::{Client, Protocol};
use models::{Config, ModelOptions, ModelSpec};
use records::Digest;
use store::Store;

use crate::{Error, Ledger, Prompt};

/// The model that is to be tested, as the user named it.
pub struct TargetOptions {
    /// `provider/model`, or a short name from the home's settings.
    pub model: String,
    /// Its parameters. Its limit on cost is for all the calls of an experiment, or of all rollouts.
    pub parameters: ModelOptions,
    /// Whether no temperature is sent, to it or to a meta-model.
    pub no_temperature: bool,
    /// A run or a file whose prompt is used in place of the baseline.
    pub prompt: Option<String>,
}

pub(crate) struct Target {
    pub spec: ModelSpec,
    /// What it is called in reports.
    pub label: String,
    /// The prompt that was given, and a name for it that no other prompt has.
    pub prompt: Option<(Prompt, String)>,
}

pub(crate) struct Clients {
    pub target: Client,
    pub meta: Option<Client>,
    pub max_cost_usd: Option<f64>,
}

impl TargetOptions {
    /// The target, at temperature 0 unless it has its own.
    pub(crate) fn target(&self, home: &Path, config: &Config) -> Result<Target, Error> {
        if self.no_temperature && self.parameters.temperature.is_some() {
            return Err(Error::Conflict("`no_temperature`", "`temperature`"));
        }
        let spec = ModelSpec::live(&self.model, &self.parameters, config)?;
        let prompt = self.prompt.as_deref().map(|name| find_prompt(home, name)).transpose()?;
        Ok(Target { label: spec.label().to_string(), spec: self.at_temperature(spec, 0.0), prompt })
    }

    /// The meta-model `name`, or else the target's own model. Unless it has its own values, it is at
    /// temperature 1 and may write 8,192 tokens.
    pub(crate) fn meta(
        &self,
        name: Option<&str>,
        target: &Target,
        config: &Config,
    ) -> Result<ModelSpec, Error> {
        let mut meta = target.spec.companion(name.unwrap_or(&self.model), config)?;
        if name.is_none() {
            meta.settings.protocol = target.spec.settings.protocol;
        }
        meta.settings.max_output_tokens.get_or_insert(8192);
        Ok(self.at_temperature(meta, 1.0))
    }

    fn at_temperature(&self, mut spec: ModelSpec, default: f64) -> ModelSpec {
        spec.settings.temperature_is_default = spec.settings.temperature.is_none();
        let temperature = spec.settings.temperature.unwrap_or(default);
        spec.settings.temperature = (!self.no_temperature).then_some(temperature);
        spec
    }
}

impl Target {
    /// The prompt that was given, or else the baseline.
    pub fn first_prompt(&self) -> Prompt {
        self.prompt.as_ref().map(|(prompt, _)| prompt.clone()).unwrap_or_default()
    }

    /// Finds the keys, and checks that any limit on cost can be kept.
    pub fn connect(&self, meta: Option<&ModelSpec>) -> Result<Clients, Error> {
        let max_cost_usd = self.spec.cost_limit();
        let client = |spec: &ModelSpec| spec.client(max_cost_usd);
        let (target, meta) = (client(&self.spec)?, meta.map(client).transpose()?);
        Ok(Clients { target, meta, max_cost_usd })
    }
}

fn find_prompt(home: &Path, name: &str) -> Result<(Prompt, String), Error> {
    let path = Path::new(name);
    if !name.contains('/') && !path.is_file() {
        let run = Ledger::open_to_read(&Store::open_to_read(home)?)?.run(name)?;
        return Ok((run.prompt, run.name));
    }
    let (prompt, file) = (Prompt::open(path)?, path.file_name().unwrap_or_default().display());
    let source = format!("{file} ({:.6})", Digest::of(store::to_json(&prompt)));
    Ok((prompt, source))
}

/// Whether the model can only choose among given answers.
pub(crate) fn is_decision_model(client: &Client) -> bool {
    client.settings().protocol == Some(Protocol::Decisions)
}

/// The model at another temperature, unless it is sent none at all.
pub(crate) fn with_temperature(client: &Client, temperature: f64) -> Client {
    client.clone().with_temperature(client.settings().temperature.map(|_| temperature))
}
