//! Making a run: compile a prompt if there is an optimizer, then ask the test set.

use std::collections::HashSet;

use llm::Client;
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use records::{Digest, run::Model};
use serde::Serialize;
use serde_json::json;
use store::{Lock, Store};

use crate::{
    Budget, Config, Error, Ledger, Models, Optimizer, Phase, Position, Prompt, Puzzle, Row, Run,
    Scores, Set, Terms,
    call::Keys,
    caller::{Caller, is_chooser},
    optimizers::{Examples, Study},
};

/// What to run.
#[derive(Clone, Debug)]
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

    /// Asks the test set under `prompt`.
    fn ask(&self, caller: &mut Caller, prompt: &Prompt) -> Result<Vec<Row>, Error> {
        let asked = self.questions();
        let questions: Vec<_> = asked.iter().map(|(_, position)| (prompt, position)).collect();
        let answers = caller.put(Phase::Evaluation, &questions, false)?;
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
        Ok(rows.collect())
    }
}

/// The calls that a run makes.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Forecast {
    /// The run's seed.
    pub seed: u64,
    /// Those of its optimizer.
    pub compile: Budget,
    /// Those of its test.
    pub evaluation: usize,
    /// How many of them all are in the ledger already, at least.
    pub stored: usize,
}

/// Checks that a run can be made, and counts its calls. Nothing is asked.
pub fn foresee(
    ledger: &Ledger,
    experiment: &Experiment,
    target: Model,
    meta: Option<Model>,
) -> Result<Forecast, Error> {
    let config = experiment.config(target, meta);
    let prepared = experiment.prepare(&config, &mut ChaCha8Rng::seed_from_u64(experiment.seed))?;
    let compile =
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
            stored +=
                usize::from(ledger.call(scope, &key)?.is_some_and(|call| call.error.is_none()));
        }
    }
    Ok(Forecast { seed: config.seed, compile, evaluation: config.positions, stored })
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
    let earlier = ledger.runs()?.into_iter().find(|run| run.name == config.name());
    let mut caller = Caller::new(models, *terms, &ledger, config.scope())?;
    let prompt = match &prepared {
        Some((optimizer, examples)) => {
            optimizer.compile(Study { oracle: &mut caller, examples, random: &mut random })?
        }
        None => experiment.start(),
    };
    let mut rows = experiment.ask(&mut caller, &prompt)?;
    let (name, scores, usage) = (config.name(), Scores::of(&rows), caller.spending);
    let mut run = Run { name, config, prompt, scores, usage, regret: None };
    // Making a finished run again must not change where it came from, or undo what has been
    // measured of it since.
    if let Some(earlier) = earlier {
        let stored = ledger.rows(&earlier)?;
        let is_same = |(a, b): (&Row, &Row)| a.reply == b.reply && a.judgement == b.judgement;
        if stored.len() == rows.len() && stored.iter().zip(&rows).all(is_same) {
            (run.config, run.regret, rows) = (earlier.config, earlier.regret, stored);
        }
    }
    ledger.save(&run, &rows)?;
    Ok(run)
}

#[cfg(test)]
mod tests {
    use strum::VariantNames;

    use super::*;

    /// If this fails, a stored call is no longer found, and every user pays for it again.
    #[test]
    fn the_names_of_runs_and_calls_are_those_of_format_1() {
        let (test, train) = (Set::mined_test(), Set::mined_train());
        let model = Model { name: "a/b".into(), temperature: Some(0.0), ..Model::default() };
        let mut experiment = Experiment::new("b".into(), &test);
        let mut names = vec![experiment.config(model.clone(), None).name()];
        for method in Optimizer::VARIANTS {
            let optimizer = serde_json::from_value(json!({"method": method})).unwrap();
            experiment.optimizer = Some((optimizer, &train));
            names.push(experiment.config(model.clone(), Some(model.clone())).name());
        }
        let conversation = Prompt::default().conversation(&test.positions()[0], false);
        names.push(Keys::default().next(Phase::Evaluation, Some(0.0), &conversation));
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
