//! A finished run, as it is stored.

use std::collections::BTreeMap;

use llm::Usage;
use records::{Digest, run::Model};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{Fingerprint, Judgement, Optimizer, Phase, Position, Prompt, Regret, Scores, Spending};

/// All that decides a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// What the model is called in reports.
    pub label: String,
    /// The model and its parameters.
    pub target: Model,
    /// The meta-model, if the optimizer has one.
    pub meta: Option<Model>,
    /// The optimizer and its settings.
    pub optimizer: Option<Optimizer>,
    /// The run or the file that its prompt came from, if it was given one.
    pub transfer: Option<String>,
    /// The hash of the prompt that it began with, the fixed part included.
    pub prompt_hash: Digest,
    /// The seed.
    pub seed: u64,
    /// The training set, if there is an optimizer.
    pub train: Option<Fingerprint>,
    /// The test set.
    pub test: Fingerprint,
    /// How many of its positions are asked.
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

    /// Runs that differ only in their test positions share their calls.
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

/// A finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Run {
    /// Its name, which follows from its configuration.
    pub name: String,
    /// What was run.
    pub config: Config,
    /// The prompt that was tested.
    pub prompt: Prompt,
    /// How it did.
    pub scores: Scores,
    /// What each phase used.
    pub usage: BTreeMap<Phase, Spending>,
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

    /// What `summary.json` holds.
    pub fn summary(&self) -> Value {
        let (config, scores) = (&self.config, &self.scores);
        json!({
            "run": self.name, "model": config.target.name, "label": config.label,
            "method": config.method(), "seed": config.seed,
            "position_accuracy": scores.positions.accuracy, "puzzle_accuracy": scores.puzzles.accuracy,
            "cost_usd": self.cost_usd(), "scores": scores, "usage": self.usage, "regret": self.regret,
        })
    }
}

/// One position of the test set, and what the model made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Row {
    /// The position.
    #[serde(flatten)]
    pub position: Position,
    /// Its puzzle's rating.
    pub rating: Option<u32>,
    /// Its puzzle's themes.
    pub themes: Vec<String>,
    /// The reply, or why there is none.
    pub reply: String,
    /// Whether the reply stopped at the cap on tokens.
    pub cut: bool,
    /// What it amounts to.
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Its tokens, if the vendor reported them.
    pub tokens: Option<Usage>,
    /// Its cost, if that is known.
    pub cost_usd: Option<f64>,
    /// How long it took.
    pub seconds: f64,
    /// The centipawns that it gives away, once that has been measured.
    pub regret_cp: Option<i32>,
}
