//! The record of one model's attempt at the brief.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Backend, Digest, EditionName, EngineName};

/// A run's manifest: what was asked of whom, what it cost, and what came of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunRecord {
    /// Its id, which is also the name of its folder.
    #[serde(rename = "run")]
    pub id: String,
    /// The name that all runs of this model with these parameters share.
    pub entrant: EngineName,
    /// What it counts as. The role of its engine follows from this.
    pub standing: CountsAs,
    /// Why the user has taken it off the board, if they have.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub withdrawal: Option<Withdrawal>,
    pub status: Status,
    /// Why it stopped, in the vendor's words where it has any.
    pub detail: Option<String>,
    /// The name of its engine, once the run is over, if it built one.
    pub engine: Option<EngineName>,
    #[serde(flatten)]
    pub model: Model,
    /// For a replay, the hash of the recording.
    pub recording: Option<Digest>,
    /// The variable that holds the key, if the user named one.
    pub api_key_env: Option<String>,
    pub max_turns: u32,
    /// The limit on cost that was last in force.
    pub max_cost_usd: Option<f64>,
    /// The version of its edition of the brief, or 0 for a run of the original ChessBench.
    pub brief_version: u32,
    /// The hash of all that the model was shown at first.
    pub brief_hash: Digest,
    #[serde(flatten)]
    pub spent: Spent,
    /// Its last successful build.
    pub build: Option<FrozenBuild>,
    /// When it was first started.
    pub started: Timestamp,
    /// Each time that it was started or resumed.
    #[serde(rename = "sittings")]
    pub invocations: Vec<Invocation>,
}

impl RunRecord {
    /// A run that has just begun, under the brief of this version and hash. It has no names yet.
    pub fn new(
        model: Model,
        standing: CountsAs,
        max_turns: u32,
        (brief_version, brief_hash): (u32, Digest),
        started: Timestamp,
    ) -> RunRecord {
        RunRecord {
            id: String::new(),
            entrant: EngineName::default(),
            standing,
            withdrawal: None,
            status: Status::Running,
            detail: None,
            engine: None,
            model,
            recording: None,
            api_key_env: None,
            max_turns,
            max_cost_usd: None,
            brief_version,
            brief_hash,
            spent: Spent::default(),
            build: None,
            started,
            invocations: Vec::new(),
        }
    }

    /// What it counts as, or would if the user had not withdrawn it.
    pub fn place(&self) -> CountsAs {
        match (&self.withdrawal, self.standing) {
            (Some(withdrawal), CountsAs::Withdrawn) => withdrawal.was,
            (_, standing) => standing,
        }
    }

    /// Whether it has stopped before its end, and waits to be resumed.
    pub fn is_stopped(&self) -> bool {
        !self.status.is_over() && self.status != Status::Running
    }

    /// Whether its turns came from a recording. If so, it is no named model's result.
    pub fn is_replay(&self) -> bool {
        self.recording.is_some()
    }

    /// Where its turns came from, in words for a table: `provider/model`, or that it is a replay.
    pub fn origin(&self) -> &str {
        if self.is_replay() { "replay of a recording" } else { &self.model.name }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Withdrawal {
    /// The reason, which is published.
    pub why: String,
    pub at: Timestamp,
    /// What the run counts as otherwise. It keeps that place, so that no other run can take it.
    pub was: CountsAs,
}

/// A model with its parameters. Runs that agree in all of these belong to one entrant, unless the user
/// gives them different names.
///
/// `None` is the provider's default.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Model {
    /// `provider/model`.
    #[serde(rename = "model")]
    pub name: String,
    /// The server, without credentials.
    pub base_url: Option<String>,
    pub protocol: Option<String>,
    /// How hard it was asked to think.
    pub effort: Option<String>,
    pub temperature: Option<f64>,
    /// The cap on one reply that the user chose.
    pub max_output_tokens: Option<u64>,
    /// What its engine is compiled for.
    #[serde(default, skip_serializing_if = "Backend::is_native")]
    pub backend: Backend,
    /// The brief that it is given.
    #[serde(default, skip_serializing_if = "EditionName::is_standard")]
    pub edition: EditionName,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "kebab-case")]
pub enum CountsAs {
    /// Its entrant's first standard run, whether or not it built an engine.
    Entry,
    /// A later standard run.
    Sample,
    /// A run with another budget of turns, or under another brief.
    NonStandard,
    /// A run whose place went to a later one: it stopped before its first turn, or was redone after
    /// a fault of ours or the vendor's. A run with a [`Withdrawal`] reads as this too, though its
    /// manifest keeps what it was.
    Withdrawn,
    /// A run that was made elsewhere. It is never an entry or a sample of this home.
    Imported,
}

impl CountsAs {
    /// Whether the run holds a name in this home and can be resumed in it.
    pub fn is_live(self) -> bool {
        !matches!(self, CountsAs::Withdrawn | CountsAs::Imported)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "lowercase")]
pub enum Status {
    /// A process is driving it.
    Running,
    /// Its process was stopped or killed.
    Interrupted,
    #[strum(to_string = "cost limit")]
    CostLimit,
    /// The vendor failed, or refused the key or the request.
    #[strum(to_string = "vendor fault")]
    VendorFault,
    /// This machine or this program failed.
    #[strum(to_string = "our fault")]
    OurFault,
    /// The model replied without a call, or the recording ran out.
    Finished,
    #[strum(to_string = "out of turns")]
    OutOfTurns,
    /// The conversation outgrew the model's context.
    #[strum(to_string = "context full")]
    ContextFull,
    /// The model declined.
    Refused,
}

impl Status {
    /// Whether the run is over, so that its engine, or the lack of one, is the model's result.
    /// Any other run says nothing about the model yet.
    pub fn is_over(self) -> bool {
        matches!(self, Self::Finished | Self::OutOfTurns | Self::ContextFull | Self::Refused)
    }
}

/// What a run has used. A figure that is not known is `None`, never 0.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spent {
    /// Finished turns.
    pub turns: u32,
    pub tokens: Option<Tokens>,
    /// The time that the model took over them.
    pub seconds: f64,
    /// Dollars, failed requests included.
    pub cost_usd: Option<f64>,
    /// Requests that gave no turn.
    pub failed_requests: u32,
    /// Each name that the vendor gave the model in its replies.
    pub reported_models: Vec<String>,
    /// The highest cap on one reply that was sent.
    pub output_cap: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Tokens {
    /// The prompts, `cached` included.
    pub input: u64,
    /// The part of `input` that was read from the vendor's cache.
    pub cached: u64,
    /// The part of `input` that was written to the vendor's cache, if it charges for that.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cache_write: Option<u64>,
    /// The part of `output` that was spent on reasoning.
    pub reasoning: u64,
    /// All that was generated.
    pub output: u64,
}

impl std::iter::Sum for Tokens {
    fn sum<I: Iterator<Item = Tokens>>(all: I) -> Tokens {
        all.fold(Tokens::default(), |a, b| Tokens {
            input: a.input.saturating_add(b.input),
            cached: a.cached.saturating_add(b.cached),
            cache_write: [a.cache_write, b.cache_write]
                .into_iter()
                .flatten()
                .reduce(u64::saturating_add),
            reasoning: a.reasoning.saturating_add(b.reasoning),
            output: a.output.saturating_add(b.output),
        })
    }
}

/// A successful build, kept outside the model's reach.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FrozenBuild {
    /// Which of the run's compiles it was, from 1.
    pub number: u32,
    /// Where `make` left the executable, relative to the model's folder.
    pub path: String,
    /// The executable's hash.
    pub binary: Digest,
    /// The hash of each text file as it was when `make` began.
    pub sources: BTreeMap<String, Digest>,
}

impl FrozenBuild {
    /// The name that `make` gave the executable.
    pub fn file_name(&self) -> &str {
        self.path.rsplit('/').next().unwrap_or_default()
    }
}

/// Where and when a run was started or resumed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Invocation {
    pub at: Timestamp,
    pub version: String,
    /// The first line of the compiler's `--version`.
    pub compiler: String,
    /// The processor, which `-march=native` builds for.
    pub cpu: String,
    /// The server that was asked, without credentials.
    pub server: Option<String>,
    /// The user's prices, which were used for each turn whose cost the vendor did not report.
    pub prices: Option<Prices>,
}

/// Dollars per million tokens.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Prices {
    /// For input that was neither read from the cache nor written to it.
    pub input: f64,
    /// For output, reasoning included.
    pub output: f64,
    /// For input that was read from the cache, if the user gave a price.
    pub cached: Option<f64>,
    /// For input that was written to the cache, if the user gave a price.
    pub cache_write: Option<f64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub tiers: Vec<PriceTier>,
}

/// The prices of a request whose prompt has more than `above` tokens.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PriceTier {
    pub above: u64,
    pub input: f64,
    pub output: f64,
    pub cached: Option<f64>,
    pub cache_write: Option<f64>,
}
