//! One run: compile a prompt if there is an optimizer, then ask the test set.

use std::collections::{BTreeMap, HashSet};

use llm::{Client, Usage};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use records::{Digest, run::Model};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use store::{Lock, Store};

use crate::{
    Budget, Error, Fingerprint, Judgement, Ledger, Models, Optimizer, Phase, Position, Prompt,
    Puzzle, Regret, Scores, Set, Spending, Terms,
    calls::{Caller, Keys, is_chooser},
    optimizers::Examples,
};

/// What to run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Experiment<'a> {
    /// What the model is called in reports.
    pub label: String,
    /// The test set.
    pub test: &'a Set,
    /// Only its first positions.
    pub limit: Option<usize>,
    /// An optimizer, and its training set.
    pub optimizer: Option<(Optimizer, &'a Set)>,
    /// A prompt to use in place of the baseline, and where it is from.
    pub prompt: Option<(Prompt, String)>,
    /// Decides the split and all that the optimizer draws. Runs with different seeds share no call.
    pub seed: u64,
}

/// All that decides a run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
    fn scope(&self) -> Digest {
        let train = self.train.as_ref().map(|train| train.content);
        let Config { target, meta, optimizer, prompt_hash, seed, .. } = self;
        Digest::of(json!([target, meta, optimizer, prompt_hash, seed, train]).to_string())
    }

    fn name(&self) -> String {
        let hash = Digest::of(format!("{} {} {}", self.scope(), self.test.content, self.positions));
        format!("{}-{}-{}-{hash:.6}", self.label, self.method(), self.seed)
    }
}

/// A finished run.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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
            "run": self.name, "model": config.label, "method": config.method(), "seed": config.seed,
            "position_accuracy": scores.positions.accuracy, "puzzle_accuracy": scores.puzzles.accuracy,
            "cost_usd": self.cost_usd(), "scores": scores, "usage": self.usage, "regret": self.regret,
        })
    }
}

/// One position of the test set, and what the model made of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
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

impl<'a> Experiment<'a> {
    /// The baseline prompt on a whole test set, with the paper's first seed.
    pub fn new(label: String, test: &'a Set) -> Experiment<'a> {
        Experiment { label, test, limit: None, optimizer: None, prompt: None, seed: 42 }
    }

    fn questions(&self) -> Vec<(&Puzzle, Position)> {
        let of = |puzzle: &'a Puzzle| {
            puzzle.positions().into_iter().map(move |position| (puzzle, position))
        };
        self.test.puzzles.iter().flat_map(of).take(self.limit.unwrap_or(usize::MAX)).collect()
    }

    fn start(&self) -> Prompt {
        self.prompt.as_ref().map(|(prompt, _)| prompt.clone()).unwrap_or_default()
    }

    fn config(&self, target: Model, meta: Option<Model>) -> Config {
        let optimizer = self.optimizer.as_ref().map(|(optimizer, _)| optimizer.clone());
        Config {
            label: self.label.clone(),
            target,
            meta: meta.filter(|_| optimizer.as_ref().is_some_and(Optimizer::consults)),
            optimizer,
            transfer: self.prompt.as_ref().map(|(_, source)| source.clone()),
            prompt_hash: Digest::of(json!([crate::prompt::FORMAT, self.start()]).to_string()),
            seed: self.seed,
            train: self.optimizer.as_ref().map(|(_, train)| train.fingerprint.clone()),
            test: self.test.fingerprint.clone(),
            positions: self.questions().len(),
        }
    }

    /// Splits the training set as the paper does: a quarter of its puzzles go to validation. This is
    /// all that an optimizer is given, and it must hold no position of the test set.
    fn examples(&self, train: &Set, random: &mut ChaCha8Rng) -> Result<Examples, Error> {
        let placement = |position: Position| position.fen.rsplitn(3, ' ').last().map(str::to_owned);
        let tested: HashSet<_> = self.test.positions().into_iter().map(placement).collect();
        if let Some(shared) =
            train.positions().into_iter().find(|it| tested.contains(&placement(it.clone())))
        {
            return Err(Error::Settings(format!(
                "the training puzzle {:.40} has a position of the test set; take it out of one of them",
                shared.puzzle
            )));
        }
        let mut puzzles: Vec<_> = train.puzzles.iter().collect();
        puzzles.shuffle(random);
        let (validation, train) = puzzles.split_at(puzzles.len().div_ceil(4));
        let [validation, train] =
            [validation, train].map(|part| part.iter().flat_map(|it| it.positions()).collect());
        Ok(Examples { train, validation })
    }

    /// The optimizer with its examples, once it is known that it can run.
    fn prepare(
        &self,
        config: &Config,
        random: &mut ChaCha8Rng,
    ) -> Result<Option<(&Optimizer, Examples)>, Error> {
        let Some((optimizer, train)) = &self.optimizer else { return Ok(None) };
        let examples = self.examples(train, random)?;
        optimizer.check(&examples, config).map_err(Error::Settings)?;
        Ok(Some((optimizer, examples)))
    }
}

/// The calls that a run makes, and how many of them at least are in the ledger already. Nothing is asked.
pub fn foresee(
    ledger: &Ledger,
    experiment: &Experiment,
    target: Model,
    meta: Option<Model>,
) -> Result<(Budget, usize, u64), Error> {
    let config = experiment.config(target, meta);
    let prepared = experiment.prepare(&config, &mut ChaCha8Rng::seed_from_u64(experiment.seed))?;
    let budget =
        prepared.map(|(optimizer, examples)| optimizer.budget(&examples)).unwrap_or_default();
    let (scope, mut keys) = (config.scope(), Keys::default());
    let mut stored = ledger.count_calls(scope, Phase::CompileTarget)?
        + ledger.count_calls(scope, Phase::CompileMeta)?;
    // The test's questions are known only once its prompt is.
    let prompt = match config.optimizer {
        None => Some(experiment.start()),
        Some(_) => {
            ledger.runs()?.into_iter().find(|run| run.config.scope() == scope).map(|run| run.prompt)
        }
    };
    if let Some(prompt) = prompt {
        for (_, position) in experiment.questions() {
            let conversation = prompt.conversation(&position, config.is_choice());
            let key = keys.next(Phase::Evaluation, config.target.temperature, &conversation);
            stored += u64::from(ledger.call(scope, &key)?.is_some_and(|call| call.error.is_none()));
        }
    }
    Ok((budget, config.positions, stored))
}

/// Makes a run, or carries it on, and stores it.
pub fn evaluate(
    store: &Store,
    models: &Models,
    experiment: &Experiment,
    terms: &Terms,
) -> Result<Run, Error> {
    let identity = |client: &Client| client.settings().identity();
    let config = experiment.config(identity(&models.target), models.meta.as_ref().map(identity));
    if config.meta.is_some() && models.meta.as_ref().is_some_and(is_chooser) {
        return Err(Error::Settings(
            "a decision model writes no prompts; name another with --meta-model".into(),
        ));
    }
    let mut random = ChaCha8Rng::seed_from_u64(experiment.seed);
    let prepared = experiment.prepare(&config, &mut random)?;
    store::check_name(&config.name())?;
    let _alone =
        Lock::take(store, &format!("puzzles-{:.16}", config.scope()), "the same puzzle run")?;
    let ledger = Ledger::open(store)?;
    let mut caller = Caller::new(models, terms, &ledger, config.scope())?;
    let prompt = match prepared {
        Some((optimizer, examples)) => optimizer.compile(&mut caller, &examples, &mut random)?,
        None => experiment.start(),
    };

    caller.is_evaluating = true;
    let asked = experiment.questions();
    let questions: Vec<_> = asked.iter().map(|(_, position)| (&prompt, position)).collect();
    let answers = caller.put(&questions, false)?;
    let rows = asked.into_iter().zip(answers).map(|((puzzle, position), (answer, call))| Row {
        position,
        rating: puzzle.rating,
        themes: puzzle.themes.clone(),
        reply: call.error.unwrap_or(answer.text),
        cut: call.cut,
        judgement: answer.judgement,
        tokens: call.tokens,
        cost_usd: call.cost_usd,
        seconds: call.seconds,
        regret_cp: None,
    });
    let mut rows: Vec<_> = rows.collect();
    let phases = [Phase::CompileTarget, Phase::CompileMeta, Phase::Evaluation];
    let usage = phases.into_iter().zip(caller.spending).collect();
    let mut run =
        Run { name: config.name(), scores: Scores::of(&rows), config, prompt, usage, regret: None };
    // Making a finished run again must not change where it came from, or undo what has been
    // measured of it since.
    if let Ok(earlier) = ledger.run(&run.name) {
        let stored = ledger.rows(&earlier)?;
        if stored.iter().map(|row| &row.reply).eq(rows.iter().map(|row| &row.reply)) {
            (run.config, run.regret, rows) = (earlier.config, earlier.regret, stored);
        }
    }
    ledger.save(&run, &rows)?;
    Ok(run)
}
