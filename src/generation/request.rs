//! One model as the user asked for it.

use std::path::Path;

use anyhow::bail;
use llm::{Price, Settings};
use records::{
    Backend, Digest,
    run::{Model, RunRecord},
};

use super::{Choices, CostLimit, client::setup, names, recording, same_name};
use crate::{config::Config, context::Usage};

#[derive(Clone, Debug)]
pub struct Request {
    pub settings: Settings,
    /// The entrant's name, if the user chose one.
    pub(super) name: Option<String>,
    pub(super) max_turns: u32,
    pub backend: Backend,
    pub(super) recording: Option<Vec<u8>>,
    max_cost: Option<CostLimit>,
    pub(super) price: Option<Price>,
}

impl Request {
    /// The model that was `typed`, under the flags, then its table in the config, then the defaults.
    pub fn new(typed: &str, flags: &Choices, config: &Config) -> anyhow::Result<Request> {
        let (model, table) = look_up(typed, config)?;
        let defaults = if model.is_replay() { &Choices::default() } else { &config.defaults };
        let table = table.or(defaults);
        let mut choices = flags.clone().or(&table);
        // A table's label is for the table's own parameters.
        let entrant = |of: &Choices| {
            anyhow::Ok(identity(&settings(&model, of)?, of.backend.unwrap_or_default()))
        };
        if entrant(&choices)? != entrant(&table)? {
            choices.name.clone_from(&flags.name);
        }
        Request::of(&model, choices, config)
    }

    /// The rest of `run`, whose own copy of any recording is `copy`. Only the server, the
    /// key's variable and the limit on cost can change.
    pub fn resuming(
        run: &RunRecord,
        copy: &Path,
        typed: Option<&str>,
        flags: &Choices,
        config: &Config,
    ) -> anyhow::Result<Request> {
        let (model, table) = match typed {
            Some(typed) => look_up(typed, config)?,
            None => (run.model.name.parse()?, Choices::default()),
        };
        let server = run.sittings.last().and_then(|sitting| sitting.server.clone());
        let recorded = Choices {
            base_url: server.or_else(|| run.model.base_url.clone()),
            protocol: run.model.protocol.as_deref().map(str::parse).transpose()?,
            api_key_env: run.api_key_env.clone(),
            effort: run.model.effort.as_deref().map(str::parse).transpose()?,
            temperature: run.model.temperature,
            max_output_tokens: run.model.max_output_tokens,
            max_turns: Some(run.max_turns),
            backend: Some(run.model.backend),
            recording: run.is_replay().then(|| copy.to_owned()),
            ..Choices::default()
        };
        let table = Choices { name: None, max_cost: None, ..table };
        let request = Request::of(&model, flags.clone().or(&table).or(&recorded), config)?;
        match request.conflict_with(run) {
            None => Ok(request),
            Some(what) => bail!(Usage(format!(
                "run `{}` was started with another {what}, and keeps its own; \
                 leave that out, or start a new run",
                run.id
            ))),
        }
    }

    fn of(model: &Settings, choices: Choices, config: &Config) -> anyhow::Result<Request> {
        let settings = settings(model, &choices)?;
        let recording = settings.is_replay().then(|| recording::of(&settings)).transpose()?;
        let max_turns = choices.max_turns.unwrap_or(brief::TURNS);
        if max_turns == 0 {
            bail!(Usage("--max-turns must be at least 1".into()));
        }
        let (name, max_cost, price) = (choices.name, choices.max_cost, config.price(&settings));
        let backend = choices.backend.unwrap_or_default();
        Ok(Request { settings, name, max_turns, backend, recording, max_cost, price })
    }

    /// What makes its runs one entrant's.
    pub(super) fn model(&self) -> Model {
        identity(&self.settings, self.backend)
    }

    pub(super) fn recording_digest(&self) -> Option<Digest> {
        self.recording.as_ref().map(Digest::of)
    }

    /// The first thing that it asks for and `run` was not started with, the server apart.
    pub(super) fn conflict_with(&self, run: &RunRecord) -> Option<&'static str> {
        let (asked, had) = (self.model(), &run.model);
        let differences = [
            ("model", asked.name != had.name),
            ("--protocol", asked.protocol != had.protocol),
            ("--effort", asked.effort != had.effort),
            ("--temperature", asked.temperature != had.temperature),
            ("--max-output-tokens", asked.max_output_tokens != had.max_output_tokens),
            ("--backend", asked.backend != had.backend),
            ("--max-turns", self.max_turns != run.max_turns),
            ("--recording", self.recording_digest() != run.recording),
            ("--name", self.name.as_ref().is_some_and(|name| !same_name(name, &run.entrant))),
            ("edition of the brief", brief::hash(self.backend) != run.brief_hash),
        ];
        differences.into_iter().find_map(|(what, differs)| differs.then_some(what))
    }

    /// What it is called in the puzzle and the agent track.
    pub fn label(&self) -> anyhow::Result<String> {
        let Some(name) = &self.name else { return Ok(names::default_name(&self.model())) };
        names::check("--name", name).map(|()| name.clone())
    }

    /// The limit on cost that is asked for.
    pub fn cost_limit(&self) -> Option<f64> {
        self.max_cost.and_then(CostLimit::dollars)
    }

    /// The limit on the cost of `run`: the one that is asked for now, else the one that it had.
    pub(super) fn max_cost(&self, run: &RunRecord) -> Option<f64> {
        self.max_cost.map_or(run.max_cost_usd, CostLimit::dollars)
    }
}

/// The model that `typed` stands for, and its table in the config.
fn look_up(typed: &str, config: &Config) -> anyhow::Result<(Settings, Choices)> {
    let table = config.model(typed).cloned().unwrap_or_default();
    let known = config.model_names().chain(recording::bundled_names());
    match (table.model_name(typed).parse(), store::nearest(typed, known)) {
        (Ok(model), _) => Ok((model, table)),
        (Err(error), Some(nearest)) => bail!(Usage(format!("{error}; did you mean `{nearest}`?"))),
        (Err(error), None) => Err(setup(error)),
    }
}

fn settings(model: &Settings, choices: &Choices) -> anyhow::Result<Settings> {
    let mut settings = model.clone();
    settings.base_url = choices.base_url.as_deref().map(str::parse).transpose().map_err(setup)?;
    settings.protocol = choices.protocol;
    settings.api_key_env.clone_from(&choices.api_key_env);
    settings.effort = choices.effort;
    settings.temperature = choices.temperature;
    settings.max_output_tokens = choices.max_output_tokens;
    settings.recording.clone_from(&choices.recording);
    Ok(settings)
}

fn identity(settings: &Settings, backend: Backend) -> Model {
    Model { backend, ..settings.identity() }
}
