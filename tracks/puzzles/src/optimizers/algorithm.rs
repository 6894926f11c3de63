//! What every optimizer implements, and what it is given to work with.

use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use crate::{Error, Judgement, Position, Prompt, Verdict};

/// The least and the most calls that an optimizer makes. They differ if the answers decide how many.
#[derive(Default, Serialize)]
pub(crate) struct CallEstimate {
    pub target: (usize, usize),
    pub meta: (usize, usize),
}

/// The positions that an optimizer may learn from.
pub(crate) struct Examples {
    pub train: Vec<Position>,
    pub validation: Vec<Position>,
}

/// One run of an optimizer: all that it has to work with.
pub(crate) struct Study<'a> {
    pub caller: &'a mut dyn ModelCaller,
    pub examples: &'a Examples,
    pub random: ChaCha8Rng,
}

pub(crate) type Question<'a> = (&'a Prompt, &'a Position);

#[derive(Clone)]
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

impl Study<'_> {
    pub fn answers(
        &mut self,
        prompt: &Prompt,
        positions: &[Position],
    ) -> Result<Vec<Answer>, Error> {
        let questions: Vec<_> = positions.iter().map(|position| (prompt, position)).collect();
        self.caller.ask_target(&questions, false)
    }

    /// Each prompt's share of right answers. All are asked in one batch.
    pub fn scores(
        &mut self,
        prompts: &[Prompt],
        positions: &[Position],
    ) -> Result<Vec<f64>, Error> {
        let of = |prompt| positions.iter().map(move |position| (prompt, position));
        let questions: Vec<_> = prompts.iter().flat_map(of).collect();
        Ok(self.caller.ask_target(&questions, false)?.chunks(positions.len()).map(share).collect())
    }

    /// The earliest of the prompts that score best.
    pub fn best(&mut self, mut prompts: Vec<Prompt>, on: &[Position]) -> Result<Prompt, Error> {
        let scores = self.scores(&prompts, on)?;
        Ok(prompts.swap_remove(first_best(scores)))
    }

    pub fn ask_meta(&mut self, request: String) -> Result<String, Error> {
        Ok(self.caller.ask_meta(&[request], None)?.remove(0))
    }
}

pub(super) fn share(answers: &[Answer]) -> f64 {
    answers.iter().filter(|answer| answer.is_right()).count() as f64 / answers.len() as f64
}

/// The place of the highest score, and of the earliest among equals.
pub(super) fn first_best(scores: impl IntoIterator<Item = f64>) -> usize {
    let best = scores.into_iter().enumerate().reduce(|a, b| if b.1 > a.1 { b } else { a });
    best.map_or(0, |(at, _)| at)
}

/// Fails unless each of these settings lies between its least value and 10,000.
pub(super) fn in_range(settings: &[(&str, usize, usize)]) -> Result<(), String> {
    match settings.iter().find(|&&(_, value, least)| !(least..=10_000).contains(&value)) {
        Some((name, _, least)) => Err(format!("{name} must be from {least} to 10000")),
        None => Ok(()),
    }
}

pub(crate) trait Algorithm {
    /// Fails, saying why, if it cannot run with these settings and examples.
    fn check(&self, examples: &Examples) -> Result<(), String>;

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate;

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error>;
}
