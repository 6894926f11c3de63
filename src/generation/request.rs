//! One model as the user asked for it, checked as far as it can be without asking the vendor.

use std::{cell::RefCell, fs, path::Path};

use anyhow::{Context as _, bail};
use llm::{Client, Price, Settings, SetupError};
use records::{
    Backend, Digest,
    run::{Model, Prices, RunRecord},
};

use super::{Choices, CostLimit, keys, names, same_name};
use crate::{config::Config, context::Usage};

/// The recordings that `replay/NAME` plays when it is given none.
const BUNDLED: [(&str, &[u8]); 2] = [
    ("replay/lanternfish", include_bytes!("../../runs/samples/lanternfish.jsonl")),
    ("replay/mailbox", include_bytes!("../../runs/samples/mailbox.jsonl")),
];
const MAX_RECORDING_BYTES: u64 = 1 << 30;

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

    /// The rest of `run`, whose own copy of any recording is `recording`. Only the server, the
    /// key's variable and the limit on cost can change.
    pub fn resuming(
        run: &RunRecord,
        recording: &Path,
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
            recording: run.is_replay().then(|| recording.to_owned()),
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
        let bundled = BUNDLED.iter().find(|(name, _)| same_name(name, &settings.name()));
        let recording = match &settings.recording {
            _ if !settings.is_replay() => None,
            Some(path) => Some(read_recording(path)?),
            None => Some(bundled.ok_or_else(no_recording)?.1.to_vec()),
        };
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

    /// Fails if `run` could not begin: a missing key, a bad recording, a limit with no price.
    pub(super) fn check(&self, run: &RunRecord, home: &Path) -> anyhow::Result<()> {
        let client = match (&self.settings.recording, &self.recording) {
            (None, Some(bundled)) => {
                let copy = tempfile::NamedTempFile::new()?;
                fs::write(&copy, bundled)?;
                self.client(home, copy.path())?
            }
            (path, _) => self.client(home, path.as_deref().unwrap_or(home))?,
        };
        self.check_tools()?;
        self.check_price(&client, self.max_cost(run), home)
    }

    /// Fails if its protocol has no tools.
    pub fn check_tools(&self) -> anyhow::Result<()> {
        if self.settings.protocol == Some(llm::Protocol::Decisions) {
            bail!(Usage("a decision model calls no tools, so it can only answer puzzles".into()));
        }
        Ok(())
    }

    /// Fails if there is a limit on cost that `client` could not be held to.
    pub fn check_price(
        &self,
        client: &Client,
        limit: Option<f64>,
        home: &Path,
    ) -> anyhow::Result<()> {
        if limit.is_none() || client.knows_cost() {
            return Ok(());
        }
        let model = self.settings.name();
        bail!(Usage(if self.settings.is_replay() {
            format!("{model} is a replay, which has no price; leave out --max-cost")
        } else {
            format!(
                "no price is known for {model}, so --max-cost cannot be kept; {}, \
                 or pass --max-cost none",
                self.how_to_price(home)
            )
        }))
    }

    pub(super) fn how_to_price(&self, home: &Path) -> String {
        format!(
            "add [prices.\"{}\"] with `input` and `output`, in dollars per million tokens, to {}",
            self.settings.name(),
            Config::path(home).display()
        )
    }

    /// The user's prices for it, as a manifest keeps them.
    pub(super) fn prices(&self) -> Option<Prices> {
        let Price { input, output, cached, cache_write } = self.price?;
        Some(Prices { input, output, cached, cache_write })
    }

    /// A client with its key. A replay plays the file `recording`.
    pub fn client(&self, home: &Path, recording: &Path) -> anyhow::Result<Client> {
        let mut settings = self.settings.clone();
        if settings.is_replay() {
            settings.recording = Some(recording.to_owned());
        }
        let unreadable = RefCell::new(None);
        let client = Client::new(&settings, |variable| {
            keys::find(home, variable).unwrap_or_else(|error| {
                unreadable.replace(Some(error));
                None
            })
        });
        let client = client.map_err(|error| unreadable.take().unwrap_or_else(|| setup(error)))?;
        Ok(client.with_price(self.price))
    }
}

/// The model that `typed` stands for, and its table in the config.
fn look_up(typed: &str, config: &Config) -> anyhow::Result<(Settings, Choices)> {
    let table = config.model(typed).cloned().unwrap_or_default();
    let known = config.model_names().chain(BUNDLED.iter().map(|(name, _)| *name));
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

fn no_recording() -> Usage {
    let bundled = BUNDLED.map(|(name, _)| name).join(" and ");
    Usage(format!("{}; only {bundled} have one built in", SetupError::NoRecording))
}

fn read_recording(path: &Path) -> anyhow::Result<Vec<u8>> {
    let read = || match fs::metadata(path)? {
        file if !file.is_file() => bail!("it is not a file; a run's is its transcript.jsonl"),
        file if file.len() > MAX_RECORDING_BYTES => bail!("it is larger than 1 GiB"),
        _ => Ok(fs::read(path)?),
    };
    read().with_context(|| format!("cannot replay {}", path.display()))
}

/// What the command line got wrong is wrong usage. What the machine lacks is a failure.
fn setup(error: SetupError) -> anyhow::Error {
    use SetupError::{MalformedKey, MissingKey, Recording, Tls};
    match error {
        MissingKey { .. } | MalformedKey { .. } | Recording(_) | Tls(_) => error.into(),
        _ => Usage(error.to_string()).into(),
    }
}
