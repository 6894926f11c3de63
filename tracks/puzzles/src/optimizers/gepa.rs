//! GEPA: the meta-model rewrites an instruction from a few of its mistakes. Any instruction that is
//! the best at some position of validation may be the next parent.

use rand::seq::{IndexedRandom, SliceRandom};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::{
    algorithm::{
        Algorithm, Answer, CallEstimate, Examples, ModelCaller, OptimizerInput, first_best,
        in_range, share,
    },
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
    /// It has no effect: merging joins different parts of two prompts, and ours has one part.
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
        let is_readable = |it: &(_, &Answer)| {
            !matches!(it.1.judgement.verdict, Verdict::Unparseable | Verdict::Error)
        };
        let show = |(position, answer): (&Position, &Answer)| {
            let feedback = feedback(answer, position, self.reveal_reference);
            tagged(
                "example",
                &format!("{}\nAnswer: {}\nFeedback: {feedback}", position.question(), answer.text),
            )
        };
        let shown: Vec<_> = batch.iter().zip(answers).filter(is_readable).map(show).collect();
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
        let (calls, pass, size) =
            (self.calls(examples), examples.validation.len(), self.reflection_minibatch_size);
        let most = calls.saturating_add(pass + 2 * size - 1);
        CallEstimate {
            target: (calls.max(pass), most),
            meta: (0, calls.saturating_sub(pass).div_ceil(2 * size)),
        }
    }

    fn compile(
        &self,
        OptimizerInput { caller, examples, random }: OptimizerInput,
    ) -> Result<Prompt, Error> {
        let mut spent = 0;
        let run = |caller: &mut dyn ModelCaller,
                   spent: &mut usize,
                   prompt: &Prompt,
                   positions: &[Position]| {
            *spent += positions.len();
            Ok::<_, Error>(caller.answers(std::slice::from_ref(prompt), positions)?.remove(0))
        };
        let mut pool = vec![Prompt::default()];
        let mut results = vec![run(caller, &mut spent, &pool[0], &examples.validation)?];
        let means = |results: &[Vec<Answer>]| {
            results.iter().map(|answers| share(answers)).collect::<Vec<_>>()
        };
        let (mut batches, mut weights) = (Vec::new(), vec![1]);
        while spent < self.calls(examples) {
            let parent = match self.candidate_selection_strategy {
                Selection::CurrentBest => first_best(&means(&results)),
                Selection::Pareto => {
                    let places = Vec::from_iter(0..pool.len());
                    *places
                        .choose_weighted(random, |&at| weights[at])
                        .expect("some candidate is kept")
                }
            };
            if batches.is_empty() {
                batches = self.epoch(&examples.train, random);
            }
            let batch = batches.pop().expect("an epoch has a batch");
            let answers = run(caller, &mut spent, &pool[parent], &batch)?;
            let is_perfect = self.skip_perfect_score && answers.iter().all(Answer::is_right);
            let Some(request) =
                self.reflection(&pool[parent], &batch, &answers).filter(|_| !is_perfect)
            else {
                continue;
            };
            let reply = caller.ask_meta_once(request)?;
            let Some(child) = tagged_or_whole(&reply, "instruction").map(Prompt::of) else {
                continue;
            };
            if share(&run(caller, &mut spent, &child, &batch)?) > share(&answers) {
                results.push(run(caller, &mut spent, &child, &examples.validation)?);
                pool.push(child);
                let solved =
                    results.iter().map(|answers| answers.iter().map(Answer::is_right).collect());
                weights = pareto_weights(&solved.collect::<Vec<_>>());
            }
        }
        Ok(pool.swap_remove(first_best(&means(&results))))
    }
}
