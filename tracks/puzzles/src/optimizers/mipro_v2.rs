//! MIPROv2: propose instructions and sets of demonstrations, then search their pairs with TPE.

use std::collections::BTreeMap;

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    algorithm::{Algorithm, CallEstimate, Examples, Study, first_best, in_range, share},
    bootstrap_few_shot,
    bootstrap_random_search::demo_sets,
    meta::{tagged, tagged_or_whole, task},
    tpe::{self, Pair},
};
use crate::{Demo, Error, Position, Prompt};

/// To summarise the training set, the meta-model is shown batches of it. That ends early once it has
/// said `MOST_EMPTY_OBSERVATIONS` times that it has nothing to add.
const SUMMARY_BATCHES: usize = 10;
const SUMMARY_BATCH_SIZE: usize = 10;
const MOST_EMPTY_OBSERVATIONS: usize = 5;
/// How many bootstrapped demonstrations a proposal is shown.
const DEMOS_SHOWN: usize = 3;

const TIPS: [&str; 6] = [
    "",
    "Try something inventive.",
    "Keep it short and plain.",
    "Make it detailed and informative.",
    "Set the task in a situation where much is at stake.",
    "Give the model a role that suits the task.",
];

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum AutoLevel {
    Light,
    Medium,
    Heavy,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Heavy, unless both counts are given in its place.
    auto: Option<AutoLevel>,
    num_candidates: Option<usize>,
    num_trials: Option<usize>,
    max_bootstrapped_demos: usize,
    max_labeled_demos: usize,
    /// Under `auto` it is on exactly when validation has over 50 positions.
    minibatch: bool,
    minibatch_size: usize,
    minibatch_full_eval_steps: usize,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            auto: None,
            num_candidates: None,
            num_trials: None,
            max_bootstrapped_demos: 4,
            max_labeled_demos: 4,
            minibatch: true,
            minibatch_size: 35,
            minibatch_full_eval_steps: 5,
        }
    }
}

struct SearchSize {
    sets: usize,
    instructions: usize,
    trials: usize,
    validation: usize,
    minibatch: bool,
}

impl Settings {
    fn has_demos(&self) -> bool {
        self.max_bootstrapped_demos + self.max_labeled_demos > 0
    }

    fn plan(&self, examples: &Examples) -> SearchSize {
        let validation = examples.validation.len();
        if let (Some(sets), Some(trials)) = (self.num_candidates, self.num_trials) {
            let minibatch = self.minibatch;
            return SearchSize { sets, instructions: sets, trials, validation, minibatch };
        }
        let (sets, most) = match self.auto.unwrap_or(AutoLevel::Heavy) {
            AutoLevel::Light => (6, 100),
            AutoLevel::Medium => (12, 300),
            AutoLevel::Heavy => (18, 1000),
        };
        let (instructions, variables) =
            if self.has_demos() { (sets / 2, 2.0) } else { (sets, 1.0) };
        let trials = (2.0 * variables * (sets as f64).log2()).max(1.5 * sets as f64) as usize;
        let validation = validation.min(most);
        SearchSize { sets, instructions, trials, validation, minibatch: validation > 50 }
    }

    /// Without demonstrations in the prompt, a few are still bootstrapped for the proposals to see.
    fn walk(&self) -> bootstrap_few_shot::Settings {
        let max_bootstrapped_demos =
            if self.has_demos() { self.max_bootstrapped_demos } else { DEMOS_SHOWN };
        bootstrap_few_shot::Settings {
            max_bootstrapped_demos,
            max_labeled_demos: self.max_labeled_demos,
            max_rounds: 1,
        }
    }

    /// The best pair, of `sizes` instructions and sets. `prompt` puts a pair together.
    fn search(
        &self,
        study: &mut Study,
        sizes: Pair,
        prompt: impl Fn(Pair) -> Prompt,
        validation: &[Position],
    ) -> Result<Prompt, Error> {
        let plan = self.plan(study.examples);
        let mut full = vec![([0, 0], share(&study.answers(&prompt([0, 0]), validation)?))];
        let (mut trials, mut batches) = (full.clone(), BTreeMap::<Pair, Vec<f64>>::new());
        for number in 1..=plan.trials {
            let mut pair = tpe::suggest(&trials, sizes, &mut study.random);
            if plan.minibatch {
                let batch = validation.sample(&mut study.random, self.minibatch_size);
                let score = share(&study.answers(&prompt(pair), &Vec::from_iter(batch.cloned()))?);
                trials.push((pair, score));
                batches.entry(pair).or_default().push(score);
                if number % self.minibatch_full_eval_steps != 0 && number != plan.trials {
                    continue;
                }
                // Of the pairs that have only had batches, the best on average is scored in full.
                batches.retain(|pair, _| full[1..].iter().all(|(scored, _)| scored != pair));
                let means = batches.values().map(|all| all.iter().sum::<f64>() / all.len() as f64);
                let Some(&best) = batches.keys().nth(first_best(means)) else { continue };
                pair = best;
            }
            full.push((pair, share(&study.answers(&prompt(pair), validation)?)));
            trials.extend(full.last());
        }
        Ok(prompt(full[first_best(full.iter().map(|(_, score)| *score))].0))
    }
}

fn examples_of<'a>(demos: impl Iterator<Item = &'a Demo>) -> String {
    let show =
        |demo: &Demo| tagged("example", &format!("{}\nAnswer: {}", demo.question, demo.answer));
    demos.map(show).collect::<Vec<_>>().join("\n")
}

/// What the training data is like, in two or three sentences.
fn summary(study: &mut Study) -> Result<String, Error> {
    let (mut notes, mut had_enough) = (String::new(), 0);
    for batch in study.examples.train.chunks(SUMMARY_BATCH_SIZE).take(SUMMARY_BATCHES) {
        let demos: Vec<_> = batch.iter().map(Demo::labelled).collect();
        let reply = study.ask_meta(format!(
            "Here are examples from a data set, and the notes taken on it so far.\n\n{}\n{}\n\nAdd notes on \
             what most of the examples have in common, and on the task that they pose. If the notes \
             already say it all, reply with the one word COMPLETE.",
            examples_of(demos.iter()),
            tagged("notes", &notes)
        ))?;
        match reply.trim_start().to_uppercase().starts_with("COMPLETE") {
            true if had_enough + 1 == MOST_EMPTY_OBSERVATIONS => break,
            true => had_enough += 1,
            false => notes = format!("{notes}\n{}", reply.trim()),
        }
    }
    let notes = tagged("notes", &notes);
    study
        .ask_meta(format!("{notes}\n\nSum up these notes on a data set in two or three sentences."))
}

/// The proposal for the slot `index`, after the meta-model has described the program and its step.
fn propose(
    study: &mut Study,
    summary: &str,
    sets: &[Vec<Demo>],
    index: usize,
) -> Result<Option<String>, Error> {
    let onward = sets.iter().cycle().skip(index).take(sets.len()).flatten();
    let demos = examples_of(onward.filter(|demo| demo.bootstrapped && index > 0).take(DEMOS_SHOWN));
    let task = task();
    let ask = format!("{task}\n{demos}\n\nDescribe what this program is for, and how it works.");
    let program = tagged("program", &study.ask_meta(ask)?);
    let step = study.ask_meta(format!(
        "{task}\n{program}\n\nIts one step turns a position into a move. Describe what that step must do."
    ))?;
    let tip = TIPS.choose(&mut study.random).expect("there are tips");
    let reply = study.ask_meta(format!(
        "{task}\n{}\n{program}\n{}\n{demos}\n{}\n\nWrite a new instruction that will lead the model to more \
         right answers. {tip} Put it between <instruction> and </instruction>.",
        tagged("data", summary),
        tagged("step", &step),
        tagged("current", &Prompt::default().instruction),
    ))?;
    Ok(tagged_or_whole(&reply, "instruction").map(str::to_owned))
}

impl Algorithm for Settings {
    fn check(&self, examples: &Examples) -> Result<(), String> {
        match (self.auto, self.num_candidates, self.num_trials) {
            (_, None, None) => {}
            (None, Some(sets), Some(trials)) => {
                in_range(&[("num_candidates", sets, 1), ("num_trials", trials, 1)])?
            }
            _ => return Err("give either auto, or both num_candidates and num_trials".to_owned()),
        }
        in_range(&[
            ("minibatch_size", self.minibatch_size, 1),
            ("minibatch_full_eval_steps", self.minibatch_full_eval_steps, 1),
            ("max_bootstrapped_demos", self.max_bootstrapped_demos, 0),
            ("max_labeled_demos", self.max_labeled_demos, 0),
        ])?;
        let SearchSize { minibatch, validation, .. } = self.plan(examples);
        match minibatch && self.minibatch_size > validation {
            true => Err(format!("minibatch_size is over the {validation} positions of validation")),
            false => Ok(()),
        }
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let plan = self.plan(examples);
        let (least, most) = match plan.minibatch {
            true => {
                let batches = plan.trials * self.minibatch_size;
                let passes = 1 + plan.trials.div_ceil(self.minibatch_full_eval_steps);
                (batches + 2 * plan.validation, batches + passes * plan.validation)
            }
            false => ((1 + plan.trials) * plan.validation, (1 + plan.trials) * plan.validation),
        };
        let walks = plan.sets.saturating_sub(2) * self.walk().longest_walk(examples);
        let batches = examples.train.len().div_ceil(SUMMARY_BATCH_SIZE).min(SUMMARY_BATCHES);
        let rest = 1 + 3 * plan.instructions;
        let meta = (batches.min(MOST_EMPTY_OBSERVATIONS) + rest, batches + rest);
        CallEstimate { target: (least, most + walks), meta }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        let (plan, base) = (self.plan(study.examples), Prompt::default().instruction);
        let validation = study.examples.validation.sample(&mut study.random, plan.validation);
        let validation: Vec<_> = validation.cloned().collect();
        let fork = |study: &mut Study, _| ChaCha8Rng::from_rng(&mut study.random);
        let mut sets = demo_sets(study, self.walk(), plan.sets, fork)?;
        let summary = summary(study)?;
        let mut instructions = Vec::new();
        for index in 0..plan.instructions {
            let proposal = propose(study, &summary, &sets, index)?;
            instructions.push(proposal.filter(|_| index > 0).unwrap_or_else(|| base.clone()));
        }
        sets.truncate(if self.has_demos() { plan.sets } else { 1 });
        let prompt = |[instruction, set]: Pair| {
            Prompt::of(&instructions[instruction]).with(sets[set].clone())
        };
        self.search(study, [instructions.len(), sets.len()], prompt, &validation)
    }
}
