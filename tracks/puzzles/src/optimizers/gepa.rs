//! GEPA: the meta-model rewrites an instruction from a few of its mistakes. Any instruction that is
//! the best at some position of validation may be the next parent.
//!
//! The paper's merge step is left out. It joins different modules of two prompts, and ours has one module.

use rand::{RngExt, distr::weighted::WeightedIndex, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    algorithm::{Algorithm, Answer, CallEstimate, Examples, Study, first_best, in_range, share},
    meta::{feedback, tagged, tagged_or_whole, task},
    mipro_v2::AutoLevel,
};
use crate::{Error, Position, Prompt, Verdict};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Selection {
    Pareto,
    CurrentBest,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Heavy, unless `max_metric_calls` is given in its place.
    auto: Option<AutoLevel>,
    /// The budget of calls to the target. It is looked at between iterations.
    max_metric_calls: Option<usize>,
    reflection_minibatch_size: usize,
    candidate_selection_strategy: Selection,
    skip_perfect_score: bool,
    /// Stored runs hold this, and their calls are found by a hash that covers it. It means nothing.
    use_merge: bool,
    /// Whether feedback names the reference move.
    reveal_reference: bool,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings {
            auto: None,
            max_metric_calls: None,
            reflection_minibatch_size: 3,
            candidate_selection_strategy: Selection::Pareto,
            skip_perfect_score: true,
            use_merge: true,
            reveal_reference: false,
        }
    }
}

/// Each candidate's weight as a parent, given which positions of validation each solves: the number
/// of positions at which it is tied for the best, once those that are never needed are discarded.
pub(super) fn pareto_weights(solved: &[Vec<bool>]) -> Vec<usize> {
    let tied_for_best = |position: usize| {
        let best = solved.iter().any(|own| own[position]);
        (0..solved.len()).filter(|&at| solved[at][position] == best).collect::<Vec<_>>()
    };
    let mut fronts: Vec<_> = (0..solved[0].len()).map(tied_for_best).collect();
    let mut weakest_first = Vec::from_iter(0..solved.len());
    weakest_first.sort_by_key(|&at| solved[at].iter().filter(|&&right| right).count());
    for candidate in weakest_first {
        if !fronts.iter().any(|front| *front == [candidate]) {
            fronts.iter_mut().for_each(|front| front.retain(|&at| at != candidate));
        }
    }
    (0..solved.len()).map(|at| fronts.iter().filter(|front| front.contains(&at)).count()).collect()
}

impl Settings {
    fn calls(&self, examples: &Examples) -> usize {
        let (fixed, passes) = match self.auto.unwrap_or(AutoLevel::Heavy) {
            AutoLevel::Light => (380, 4),
            AutoLevel::Medium => (690, 5),
            AutoLevel::Heavy => (1035, 7),
        };
        self.max_metric_calls.unwrap_or(fixed + passes * examples.validation.len())
    }

    /// One pass over training in batches, the last of them filled up from the start.
    fn epoch(&self, train: &[Position], random: &mut ChaCha8Rng) -> Vec<Vec<Position>> {
        let (mut shuffled, size) = (train.to_vec(), self.reflection_minibatch_size);
        shuffled.shuffle(random);
        let padded: Vec<_> =
            shuffled.iter().cycle().take(train.len().next_multiple_of(size)).cloned().collect();
        padded.chunks(size).rev().map(<[Position]>::to_vec).collect()
    }

    /// The request for a better instruction, unless no answer could even be read.
    fn reflection(
        &self,
        parent: &Prompt,
        batch: &[Position],
        answers: &[Answer],
    ) -> Option<String> {
        let mut shown = Vec::new();
        for (position, answer) in batch.iter().zip(answers) {
            if !matches!(answer.judgement.verdict, Verdict::Unparseable | Verdict::Error) {
                let (question, reply) = (position.question(), &answer.text);
                let feedback = feedback(answer, position, self.reveal_reference);
                let text = format!("{question}\nAnswer: {reply}\nFeedback: {feedback}");
                shown.push(tagged("example", &text));
            }
        }
        (!shown.is_empty()).then(|| {
            format!(
                "{}\n{}\n\nUnder that instruction it gave these answers.\n{}\n\nWrite an instruction to replace \
                 it whole. State the task, keep any fact about chess that the examples show it to need, and \
                 include any method that would carry over to other positions. Put it between <instruction> \
                 and </instruction>.",
                task(),
                tagged("current", &parent.instruction),
                shown.join("\n")
            )
        })
    }
}

impl Algorithm for Settings {
    fn check(&self, _: &Examples) -> Result<(), String> {
        if self.auto.is_some() && self.max_metric_calls.is_some() {
            return Err("give either auto or max_metric_calls".to_owned());
        }
        in_range(&[("reflection_minibatch_size", self.reflection_minibatch_size, 1)])
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let (calls, pass) = (self.calls(examples), examples.validation.len());
        let iteration = 2 * self.reflection_minibatch_size;
        let target = (calls.max(pass), calls.saturating_add(pass + iteration - 1));
        CallEstimate { target, meta: (0, calls.saturating_sub(pass).div_ceil(iteration)) }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        let Examples { train, validation } = study.examples;
        let mut pool = vec![Prompt::default()];
        let mut results = vec![study.answers(&pool[0], validation)?];
        let best = |results: &[Vec<Answer>]| first_best(results.iter().map(|it| share(it)));
        let (mut spent, mut batches, mut weights) = (validation.len(), Vec::new(), vec![1]);
        while spent < self.calls(study.examples) {
            let parent = &pool[match self.candidate_selection_strategy {
                Selection::CurrentBest => best(&results),
                Selection::Pareto => study
                    .random
                    .sample(WeightedIndex::new(&weights).expect("some candidate is kept")),
            }];
            if batches.is_empty() {
                batches = self.epoch(train, &mut study.random);
            }
            let batch = batches.pop().expect("an epoch has a batch");
            let answers = study.answers(parent, &batch)?;
            spent += batch.len();
            if self.skip_perfect_score && answers.iter().all(Answer::is_right) {
                continue;
            }
            let Some(request) = self.reflection(parent, &batch, &answers) else { continue };
            let reply = study.ask_meta(request)?;
            let Some(instruction) = tagged_or_whole(&reply, "instruction") else { continue };
            let child = Prompt::of(instruction);
            spent += batch.len();
            if share(&study.answers(&child, &batch)?) > share(&answers) {
                results.push(study.answers(&child, validation)?);
                spent += validation.len();
                pool.push(child);
                let solved =
                    results.iter().map(|answers| answers.iter().map(Answer::is_right).collect());
                weights = pareto_weights(&solved.collect::<Vec<_>>());
            }
        }
        Ok(pool.swap_remove(best(&results)))
    }
}
