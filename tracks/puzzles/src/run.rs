//! A finished run, as it is stored.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
};

use llm::Terms;
use records::{Digest, run::Model};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{Fingerprint, Optimizer, Phase, Prompt, Scores, Spending};

/// The folder of a home that holds the runs' files.
pub(crate) const FOLDER: &str = "puzzles";

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Config {
    /// What the model is called in reports.
    pub label: String,
    pub target: Model,
    pub meta: Option<Model>,
    pub optimizer: Option<Optimizer>,
    /// The run or the file that its prompt came from, if it was given one.
    pub transfer: Option<String>,
    /// The hash of the prompt that it began with, the fixed part included.
    pub prompt_hash: Digest,
    pub seed: u64,
    pub train: Option<Fingerprint>,
    pub test: Fingerprint,
    /// How many positions of the test set are asked.
    pub positions: usize,
}

impl Config {
    /// `baseline`, `transfer`, or the optimizer's name.
    pub fn method(&self) -> &'static str {
        match (&self.optimizer, &self.transfer) {
            (Some(optimizer), _) => optimizer.into(),
            (None, Some(_)) => "transfer",
            (None, None) => "baseline",
        }
    }

    /// Whether the model only chooses among the legal moves, and so cannot be sampled.
    pub fn is_choice(&self) -> bool {
        self.target.protocol == Some(llm::Protocol::Decisions.to_string())
    }

    /// The hash under which its calls are stored. Runs that differ only in their test positions share it.
    ///
    /// Stored calls are found by this hash, so a field that is added to any of its parts must be left
    /// out of the JSON while it has its default. Otherwise every earlier call is paid for again.
    pub(crate) fn scope(&self) -> Digest {
        let train = self.train.as_ref().map(|train| train.content);
        let Config { target, meta, optimizer, prompt_hash, seed, .. } = self;
        Digest::of(json!([target, meta, optimizer, prompt_hash, seed, train]).to_string())
    }

    pub(crate) fn name(&self) -> String {
        let hash = Digest::of(format!("{} {} {}", self.scope(), self.test.content, self.positions));
        format!("{}-{}-{}-{hash:.6}", self.label, self.method(), self.seed)
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    /// Its name, which follows from its configuration.
    pub name: String,
    pub config: Config,
    /// The prompt that was tested.
    pub prompt: Prompt,
    pub scores: Scores,
    pub usage: BTreeMap<Phase, Spending>,
    /// The terms on which the target was asked.
    #[serde(default, skip_serializing_if = "Terms::is_empty")]
    pub terms: Terms,
    /// Its regret, once that has been measured.
    pub regret: Option<Regret>,
}

impl Run {
    /// What all its calls cost, if that is known.
    pub fn cost_usd(&self) -> Option<f64> {
        self.usage.values().map(|phase| phase.cost_usd).sum()
    }

    /// Whether its optimizer left the prompt as it was.
    pub fn is_unchanged(&self) -> bool {
        self.config.optimizer.is_some() && self.prompt == Prompt::default()
    }

    pub fn folder(&self, home: &Path) -> PathBuf {
        home.join(FOLDER).join(&self.name)
    }

    /// Its figures, as `summary.json` holds them.
    pub fn summary(&self) -> Summary<'_> {
        let Run { name, config, scores, usage, terms, regret, .. } = self;
        Summary {
            run: name,
            model: &config.target.name,
            label: &config.label,
            method: config.method(),
            seed: config.seed,
            position_accuracy: scores.positions.accuracy,
            puzzle_accuracy: scores.puzzles.accuracy,
            cost_usd: self.cost_usd(),
            scores,
            usage,
            terms,
            regret,
        }
    }

    pub fn details(&self) -> Details<'_> {
        Details { summary: self.summary(), config: &self.config, prompt: &self.prompt }
    }
}

/// A run's regret, in centipawns.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Regret {
    pub engine: String,
    pub depth: u32,
    /// Only puzzles with at least this many moves of the solver's were measured.
    pub min_length: usize,
    /// How many positions were measured.
    pub positions: usize,
    /// The mean, in which a few missed mates and illegal moves outweigh all else.
    pub mean_cp: f64,
    pub median_cp: f64,
    /// A run that release 0.1 measured gets this from its answers when it is read.
    #[serde(flatten)]
    pub parts: Option<RegretParts>,
}

/// A run's regret, with the answers that centipawns cannot measure counted apart.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RegretParts {
    /// The answers that miss a mate or allow one.
    pub mates: usize,
    /// The answers without a legal move.
    pub without_move: usize,
    /// The mean of all the others, if there are any.
    pub ordinary_mean_cp: Option<f64>,
}

/// The JSON of a run's figures.
#[derive(Serialize)]
pub struct Summary<'a> {
    run: &'a str,
    model: &'a str,
    label: &'a str,
    method: &'a str,
    seed: u64,
    position_accuracy: Option<f64>,
    puzzle_accuracy: Option<f64>,
    cost_usd: Option<f64>,
    scores: &'a Scores,
    usage: &'a BTreeMap<Phase, Spending>,
    #[serde(skip_serializing_if = "Terms::is_empty")]
    terms: &'a Terms,
    regret: &'a Option<Regret>,
}

/// The JSON of a run in full, but for its answers.
#[derive(Serialize)]
pub struct Details<'a> {
    #[serde(flatten)]
    summary: Summary<'a>,
    config: &'a Config,
    prompt: &'a Prompt,
}

/// The JSON of runs that differ only in their seed, with their mean accuracies.
#[derive(Serialize)]
pub struct Evaluation<'a> {
    position_accuracy: Option<f64>,
    puzzle_accuracy: Option<f64>,
    runs: Vec<Summary<'a>>,
}

impl Evaluation<'_> {
    pub fn of(runs: &[Run]) -> Evaluation<'_> {
        let mean = |of: fn(&Run) -> Option<f64>| {
            runs.iter().map(of).sum::<Option<f64>>().map(|sum| sum / runs.len() as f64)
        };
        Evaluation {
            position_accuracy: mean(|run| run.scores.positions.accuracy),
            puzzle_accuracy: mean(|run| run.scores.puzzles.accuracy),
            runs: runs.iter().map(Run::summary).collect(),
        }
    }
}
