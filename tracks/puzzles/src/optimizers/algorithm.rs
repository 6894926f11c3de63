//! What every optimizer implements, and what it is given to work with.

use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::{Error, Judgement, Position, Prompt, Verdict};

/// The least and the most calls that an optimizer makes. They differ if the answers decide how many.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub(crate) struct CallEstimate {
    /// To the target.
    pub target: (usize, usize),
    /// To the meta-model.
    pub meta: (usize, usize),
}

/// The positions that an optimizer may learn from.
pub(crate) struct Examples {
    pub train: Vec<Position>,
    pub validation: Vec<Position>,
}

/// All that an optimizer has to work with.
pub(crate) struct OptimizerInput<'a> {
    pub caller: &'a mut dyn ModelCaller,
    pub examples: &'a Examples,
    pub random: &'a mut ChaCha8Rng,
}

pub(crate) type Question<'a> = (&'a Prompt, &'a Position);

#[derive(Clone, Debug)]
pub(crate) struct Answer {
    pub text: String,
    pub judgement: Judgement,
}

impl Answer {
    pub(super) fn is_right(&self) -> bool {
        self.judgement.verdict == Verdict::Correct
    }
}

/// Calls the target and the meta-model. The calls of one batch may be made at once.
pub(crate) trait ModelCaller {
    /// Asks the target, at temperature 1 if `sampled`.
    fn ask_target(&mut self, questions: &[Question], sampled: bool) -> Result<Vec<Answer>, Error>;

    /// Asks the meta-model, at its own temperature unless another is given.
    fn ask_meta(
        &mut self,
        requests: &[String],
        temperature: Option<f64>,
    ) -> Result<Vec<String>, Error>;
}

impl dyn ModelCaller + '_ {
    /// Each prompt's answers to all of `positions`.
    pub(super) fn answers(
        &mut self,
        prompts: &[Prompt],
        positions: &[Position],
    ) -> Result<Vec<Vec<Answer>>, Error> {
        let of = |prompt| positions.iter().map(move |position| (prompt, position));
        let answers = self.ask_target(&prompts.iter().flat_map(of).collect::<Vec<_>>(), false)?;
        Ok(answers.chunks(positions.len()).map(<[Answer]>::to_vec).collect())
    }

    /// Each prompt's share of right answers.
    pub(super) fn scores(
        &mut self,
        prompts: &[Prompt],
        positions: &[Position],
    ) -> Result<Vec<f64>, Error> {
        Ok(self.answers(prompts, positions)?.iter().map(|answers| share(answers)).collect())
    }

    pub(super) fn score(&mut self, prompt: &Prompt, positions: &[Position]) -> Result<f64, Error> {
        Ok(self.scores(std::slice::from_ref(prompt), positions)?[0])
    }

    pub(super) fn ask_meta_once(&mut self, request: String) -> Result<String, Error> {
        Ok(self.ask_meta(&[request], None)?.remove(0))
    }
}

pub(super) fn share(answers: &[Answer]) -> f64 {
    answers.iter().filter(|answer| answer.is_right()).count() as f64 / answers.len() as f64
}

/// The place of the highest score, and of the earliest among equals.
pub(super) fn first_best(scores: &[f64]) -> usize {
    (0..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}

/// Fails unless each of these settings lies between its least value and 10,000.
pub(super) fn in_range(settings: &[(&str, usize, usize)]) -> Result<(), String> {
    match settings.iter().find(|&&(_, value, least)| !(least..=10_000).contains(&value)) {
        Some((name, _, least)) => Err(format!("{name} must be from {least} to 10000")),
        None => Ok(()),
    }
}

pub(super) trait Algorithm {
    /// Fails, saying why, if it cannot run with these settings and examples.
    fn check(&self, examples: &Examples) -> Result<(), String>;

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate;

    fn compile(&self, study: OptimizerInput) -> Result<Prompt, Error>;
}
