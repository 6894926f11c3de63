//! Making a run: compile a prompt if there is an optimizer, then ask the test set.

use std::{
    collections::{BTreeSet, HashSet},
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use models::ModelSpec;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use records::{Digest, EngineName};
use serde_json::json;
use store::{Lock, Store};

use crate::{
    AnswerRow, CallOptions, Config, Error, Ledger, Optimizer, Phase, Position, Prompt, Puzzle, Run,
    Scores, Set, TargetOptions,
    caller::Caller,
    optimizers::{Algorithm, Examples, Study},
    prompt::FORMAT,
    target::{Clients, Target, is_decision_model},
};

/// What to run, once for each seed.
pub struct ExperimentOptions {
    pub target: TargetOptions,
    /// The test set. The default is the one that ships.
    pub test: Option<PathBuf>,
    /// Only its first positions.
    pub limit: Option<NonZeroUsize>,
    /// A seed decides the split and all that the optimizer draws. Runs with different seeds share no call.
    pub seeds: Vec<u64>,
    /// What compiles a prompt before the test.
    pub optimizer: Option<Optimizer>,
    /// The optimizer's training set. The default is the one that ships.
    pub train: Option<PathBuf>,
    /// The model that writes prompts for the optimizer. The default is the target's own model.
    pub meta_model: Option<String>,
}

/// Runs that differ only in their seed, with their models and sets.
pub struct Experiment {
    /// Where its runs are stored.
    pub home: PathBuf,
    pub(crate) target: Target,
    meta: Option<ModelSpec>,
    test: Set,
    limit: usize,
    /// The optimizer, and its training set.
    optimizer: Option<(Optimizer, Set)>,
    pub(crate) seeds: BTreeSet<u64>,
}

impl Experiment {
    /// Looks the models up and reads the sets. Nothing is asked or written.
    pub fn new(
        options: ExperimentOptions,
        home: &Path,
        config: &models::Config,
    ) -> Result<Experiment, Error> {
        let ExperimentOptions { target: named, optimizer, meta_model, .. } = options;
        if optimizer.is_some() && named.prompt.is_some() {
            return Err(Error::Conflict("`optimizer`", "`prompt`"));
        }
        let target = named.target(home, config)?;
        let needs_meta = optimizer.as_ref().is_some_and(Optimizer::needs_meta_model);
        let meta =
            needs_meta.then(|| named.meta(meta_model.as_deref(), &target, config)).transpose()?;
        let test = options.test.as_deref().map_or_else(|| Ok(Set::mined_test()), Set::open)?;
        let train = options.train.as_deref().map_or_else(|| Ok(Set::mined_train()), Set::open)?;
        let limit = options.limit.map_or(usize::MAX, NonZeroUsize::get);
        let (optimizer, seeds) =
            (optimizer.map(|it| (it, train)), BTreeSet::from_iter(options.seeds));
        let home = Store::open_to_read(home)?.home().to_owned();
        Ok(Experiment { home, target, meta, test, limit, optimizer, seeds })
    }

    /// The test set, and the training set if it is used.
    pub fn sets(&self) -> impl Iterator<Item = &Set> {
        [&self.test].into_iter().chain(self.optimizer.iter().map(|(_, train)| train))
    }

    /// Makes or resumes the run of each seed, and stores it.
    pub fn evaluate(&self, options: CallOptions) -> Result<Vec<Run>, Error> {
        // What is wrong with any seed is found before the first is paid for.
        for &seed in &self.seeds {
            self.prepare(&self.config(seed))?;
        }
        let clients = self.target.connect(self.meta.as_ref())?;
        if clients.meta.as_ref().is_some_and(is_decision_model) {
            return Err(Error::DecisionMetaModel);
        }
        let (store, mut runs) = (Store::open(&self.home)?, Vec::new());
        for &seed in &self.seeds {
            let spent_before = runs.iter().filter_map(Run::cost_usd).sum();
            runs.push(self.run(seed, &store, &clients, &options, spent_before)?);
        }
        Ok(runs)
    }

    fn run(
        &self,
        seed: u64,
        store: &Store,
        clients: &Clients,
        options: &CallOptions,
        spent_before: f64,
    ) -> Result<Run, Error> {
        let config = self.config(seed);
        EngineName::check(&config.name()).map_err(store::Error::from)?;
        let _lock =
            Lock::take(store, &format!("puzzles-{:.16}", config.scope()), "the same puzzle run")?;
        let ledger = Ledger::open(store)?;
        let runs = ledger.runs()?;
        // A model's runs are compared with each other, so all are asked on the terms of its first.
        let has_answers = |run: &Run| run.usage.values().any(|used| used.calls > used.errors);
        if let Some(first) =
            runs.iter().find(|run| run.config.target == config.target && has_answers(run))
        {
            clients.target.keep_terms(&first.terms.for_another_run());
        }
        let earlier = runs.into_iter().find(|run| run.name == config.name());
        let mut caller = Caller::new(clients, options, &ledger, config.scope(), spent_before)?;
        let prompt = match self.prepare(&config)? {
            Some((algorithm, examples, random)) => algorithm.compile(&mut Study {
                caller: &mut caller,
                examples: &examples,
                random,
            })?,
            None => self.target.first_prompt(),
        };
        let mut rows = self.ask(&mut caller, &prompt)?;
        let (name, scores, usage) = (config.name(), Scores::of(&rows), caller.spending);
        let terms = caller.terms.unwrap_or_default();
        let mut run = Run { name, config, prompt, scores, usage, terms, regret: None };
        // Repeating a finished run must keep the names of its sources, and any regret measured since.
        if let Some(earlier) = earlier {
            let stored = ledger.rows(&earlier)?;
            let is_same =
                |(a, b): (&AnswerRow, &AnswerRow)| a.reply == b.reply && a.judgement == b.judgement;
            if stored.len() == rows.len() && stored.iter().zip(&rows).all(is_same) {
                (run.config, run.regret) = (earlier.config, earlier.regret);
                rows.iter_mut().zip(stored).for_each(|(row, old)| row.regret_cp = old.regret_cp);
            }
        }
        ledger.save(&run, &rows)?;
        Ok(run)
    }

    pub(crate) fn questions(&self) -> Vec<(&Puzzle, Position)> {
        let puzzles = self.test.puzzles.iter();
        let all =
            puzzles.flat_map(|puzzle| puzzle.positions().into_iter().map(move |it| (puzzle, it)));
        all.take(self.limit).collect()
    }

    pub(crate) fn config(&self, seed: u64) -> Config {
        Config {
            label: self.target.label.clone(),
            target: self.target.spec.settings.identity(),
            meta: self.meta.as_ref().map(|meta| meta.settings.identity()),
            optimizer: self.optimizer.as_ref().map(|(optimizer, _)| optimizer.clone()),
            transfer: self.target.prompt.as_ref().map(|(_, source)| source.clone()),
            prompt_hash: Digest::of(json!([FORMAT, self.target.first_prompt()]).to_string()),
            seed,
            train: self.optimizer.as_ref().map(|(_, train)| train.fingerprint.clone()),
            test: self.test.fingerprint.clone(),
            positions: self.questions().len(),
        }
    }

    /// Splits the training set as the paper does: a quarter of its puzzles go to validation. This is
    /// all that an optimizer is given, and it must hold no position of the test set.
    fn examples(&self, train: &Set, random: &mut ChaCha8Rng) -> Result<Examples, Error> {
        let placement = |it: &Position| it.fen.rsplitn(3, ' ').last().map(str::to_owned);
        let tested: HashSet<_> = self.test.positions().iter().map(placement).collect();
        if let Some(shared) = train.positions().iter().find(|it| tested.contains(&placement(it))) {
            return Err(Error::Invalid(format!(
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

    /// The optimizer, once it is known that it can run, with its examples and its randomness.
    pub(crate) fn prepare(
        &self,
        config: &Config,
    ) -> Result<Option<(&dyn Algorithm, Examples, ChaCha8Rng)>, Error> {
        let Some((optimizer, train)) = &self.optimizer else { return Ok(None) };
        let mut random = ChaCha8Rng::seed_from_u64(config.seed);
        let examples = self.examples(train, &mut random)?;
        optimizer.check(&examples, config.is_choice())?;
        Ok(Some((optimizer.algorithm(), examples, random)))
    }

    /// Asks the test set under `prompt`.
    fn ask(&self, caller: &mut Caller, prompt: &Prompt) -> Result<Vec<AnswerRow>, Error> {
        let asked = self.questions();
        let questions: Vec<_> = asked.iter().map(|(_, position)| (prompt, position)).collect();
        let answers = caller.ask(Phase::Evaluation, &questions, false)?;
        let rows =
            asked.into_iter().zip(answers).map(|((puzzle, position), (answer, call))| AnswerRow {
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
        Ok(rows.collect())
    }
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::*;
    use crate::call::CallKeys;

    /// If this fails, a stored call is no longer found, and every user pays for it again.
    #[test]
    fn the_names_of_runs_and_calls_are_those_of_format_1() {
        let home = tempfile::tempdir().unwrap();
        let config = models::Config::load(home.path(), &[]).unwrap();
        let name = |optimizer| {
            let parameters = models::ModelOptions { name: Some("b".into()), ..Default::default() };
            let target = TargetOptions {
                model: "a/b".into(),
                parameters,
                no_temperature: false,
                prompt: None,
            };
            let (test, limit, seeds, train, meta_model) = Default::default();
            let options =
                ExperimentOptions { target, test, limit, seeds, optimizer, train, meta_model };
            let mut experiment = Experiment::new(options, home.path(), &config).unwrap();
            experiment.meta = experiment.meta.map(|_| experiment.target.spec.clone());
            experiment.config(42).name()
        };
        let optimizers =
            Optimizer::VARIANTS.iter().map(|it| Some(Optimizer::new(it, &[]).unwrap()));
        let mut names: Vec<_> = [None].into_iter().chain(optimizers).map(name).collect();
        let conversation = Prompt::default().conversation(&Set::mined_test().positions()[0], false);
        names.push(CallKeys::default().next(Phase::Evaluation, Some(0.0), &conversation));
        assert_eq!(
            names,
            [
                "b-baseline-42-c2a5d3",
                "b-bootstrap_few_shot-42-b736a8",
                "b-bootstrap_random_search-42-982928",
                "b-copro-42-ed2bab",
                "b-gepa-42-ea2060",
                "b-mipro_v2-42-c0fce4",
                "b-simba-42-6b7082",
                "evaluation-6ecce0a2c175349f0c7f7aca91d93247-1"
            ]
        );
    }
}
