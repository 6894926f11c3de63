//! One model as the user asked for it.

use std::path::{Path, PathBuf};

use llm::{Price, Protocol, Settings};
use records::{
    Backend, EditionName, EngineName,
    run::{Model, RunRecord},
};

use crate::{
    config::Config,
    consent::Consent,
    error::Error,
    names::{default_name, in_edition},
    options::{CostLimit, ModelOptions},
    recording,
};

/// A model with the caller's options and the settings of `chessbench.toml` applied.
#[derive(Clone, Debug)]
pub struct ModelSpec {
    pub settings: Settings,
    /// Its name on a board, if the user chose one.
    pub name: Option<EngineName>,
    /// The budget of turns for writing an engine, if the user chose one.
    pub max_turns: Option<u32>,
    pub backend: Backend,
    pub edition: EditionName,
    /// The bytes that it plays, if it is a replay.
    pub recording: Option<Vec<u8>>,
    /// The limit on cost, if the user gave or lifted one.
    pub max_cost: Option<CostLimit>,
    pub price: Option<Price>,
    /// The home, which may hold its key.
    pub(crate) home: PathBuf,
    pub(crate) consent: Consent,
}

impl ModelSpec {
    /// The model that was `typed`. `options` win over its table in the config, and that wins over
    /// the config's defaults.
    pub fn new(typed: &str, options: &ModelOptions, config: &Config) -> Result<ModelSpec, Error> {
        let (model, table) = look_up(typed, config)?;
        let table = if model.is_replay() { table } else { table.or(&config.defaults) };
        let mut merged = options.clone().or(&table);
        // The name in a table stands for that table's parameters, so it is dropped if they change.
        let identity = |options: &ModelOptions| {
            let backend = options.backend.unwrap_or_default();
            options.applied_to(&model).map(|settings| Model { backend, ..settings.identity() })
        };
        if identity(&merged)? != identity(&table)? {
            merged.name.clone_from(&options.name);
        }
        ModelSpec::with_options(&model, merged, Consent::new(Some(typed), options)?, config)
    }

    /// As [`new`](Self::new), but for the puzzle and agent tracks, in which a replay is of no use.
    pub fn live(typed: &str, options: &ModelOptions, config: &Config) -> Result<ModelSpec, Error> {
        let spec = ModelSpec::new(typed, options, config)?;
        if spec.settings.is_replay() { Err(Error::Replay) } else { Ok(spec) }
    }

    /// A second model that works beside this one, with the settings of its own table in the config.
    /// If it has the same provider and no server of its own, it is reached as this one is.
    pub fn companion(&self, typed: &str, config: &Config) -> Result<ModelSpec, Error> {
        let mut companion = ModelSpec::live(typed, &ModelOptions::default(), config)?;
        companion.consent = self.consent.clone();
        let (second, first) = (&mut companion.settings, &self.settings);
        if second.provider == first.provider && second.base_url.is_none() {
            second.base_url.clone_from(&first.base_url);
            second.api_key_env = second.api_key_env.take().or_else(|| first.api_key_env.clone());
            let protocol = first.protocol.filter(|protocol| *protocol != Protocol::Decisions);
            second.protocol = second.protocol.or(protocol);
        }
        Ok(companion)
    }

    /// The model of an earlier `run`, which keeps its copy of any recording at `recording`.
    /// `options` and the table of a model that is `typed` win over what the run recorded.
    pub fn of_run(
        run: &RunRecord,
        recording: &Path,
        typed: Option<&str>,
        options: &ModelOptions,
        config: &Config,
    ) -> Result<ModelSpec, Error> {
        let (model, table) = match typed {
            Some(typed) => look_up(typed, config)?,
            None => (run.model.name.parse()?, ModelOptions::default()),
        };
        let server = run.invocations.last().and_then(|last| last.server.clone());
        let recorded = ModelOptions {
            base_url: server.or_else(|| run.model.base_url.clone()),
            protocol: run.model.protocol.as_deref().map(str::parse).transpose()?,
            api_key_env: run.api_key_env.clone(),
            effort: run.model.effort.as_deref().map(str::parse).transpose()?,
            temperature: run.model.temperature,
            max_output_tokens: run.model.max_output_tokens,
            max_turns: Some(run.max_turns),
            backend: Some(run.model.backend),
            edition: Some(run.model.edition),
            recording: run.is_replay().then(|| recording.to_owned()),
            ..ModelOptions::default()
        };
        let table = ModelOptions { name: None, max_cost: None, ..table };
        let merged = options.clone().or(&table).or(&recorded);
        ModelSpec::with_options(&model, merged, Consent::new(typed, options)?, config)
    }

    fn with_options(
        model: &Settings,
        options: ModelOptions,
        consent: Consent,
        config: &Config,
    ) -> Result<ModelSpec, Error> {
        let settings = options.applied_to(model)?;
        let recording = settings.is_replay().then(|| recording::load(&settings, config.bundled));
        if options.max_turns == Some(0) {
            return Err(Error::NoTurns);
        }
        let edition = options
            .edition
            .or(recording::edition_of(&settings, config.bundled))
            .unwrap_or_default();
        options.name.as_deref().map_or(Ok(()), EngineName::check_part).map_err(Error::Name)?;
        Ok(ModelSpec {
            name: options.name.map(|name| in_edition(name, edition)),
            edition,
            max_turns: options.max_turns,
            backend: options.backend.unwrap_or_default(),
            recording: recording.transpose()?,
            max_cost: options.max_cost,
            price: config.price(&settings),
            home: config.home.clone(),
            consent,
            settings,
        })
    }

    /// The model and those of its parameters that make it one entrant.
    pub fn identity(&self) -> Model {
        Model { backend: self.backend, edition: self.edition, ..self.settings.identity() }
    }

    /// The name that the user chose, or else one that is made from the model and its parameters.
    pub fn label(&self) -> EngineName {
        self.name.clone().unwrap_or_else(|| default_name(&self.identity()))
    }

    /// The limit on cost in dollars, if there is one.
    pub fn cost_limit(&self) -> Option<f64> {
        self.max_cost.and_then(CostLimit::dollars)
    }
}

/// The model that `typed` stands for, and its table in the config.
fn look_up(typed: &str, config: &Config) -> Result<(Settings, ModelOptions), Error> {
    let table = config.model(typed).cloned().unwrap_or_default();
    match (table.model_name(typed).parse(), store::nearest(typed, config.known_names())) {
        (Ok(model), _) => Ok((model, table)),
        (Err(cause), Some(nearest)) => Err(Error::Misspelt { cause, nearest: nearest.to_owned() }),
        (Err(cause), None) => Err(cause.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_second_model_keeps_the_key_of_its_own_table() {
        let home = tempfile::tempdir().unwrap();
        let table = "[models.\"openai/own\"]\napi_key_env = \"OWN_KEY\"";
        std::fs::write(Config::path(home.path()), table).unwrap();
        let config = Config::load(home.path(), &[]).unwrap();
        let options =
            ModelOptions { api_key_env: Some("FIRST_KEY".into()), ..ModelOptions::default() };
        let first = ModelSpec::live("openai/first", &options, &config).unwrap();
        for (model, variable) in [("openai/own", "OWN_KEY"), ("openai/other", "FIRST_KEY")] {
            let second = first.companion(model, &config).unwrap();
            assert_eq!(second.settings.api_key_env.unwrap(), variable);
        }
    }
}
