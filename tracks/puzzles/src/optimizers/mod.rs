//! The six prompt optimizers, after their implementations in DSPy 3.5 and with the paper's defaults.
//!
//! Each sees only [`Examples`] and an [`Oracle`], and scores a position 1 or 0.

mod bootstrap_few_shot;
mod bootstrap_random_search;
mod copro;
mod gepa;
mod meta;
mod mipro_v2;
mod simba;
#[cfg(test)]
mod tests;
mod tpe;

use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use crate::{Config, Error, Judgement, Position, Prompt, Verdict};

/// An optimizer with its settings. It is read from an object that has its `method` and any setting
/// that is not to have its default.
#[derive(
    Clone, Debug, PartialEq, Serialize, Deserialize, strum::IntoStaticStr, strum::VariantNames,
)]
#[serde(tag = "method", rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
#[allow(missing_docs, reason = "each is named for its algorithm")]
pub enum Optimizer {
    BootstrapFewShot(bootstrap_few_shot::Settings),
    BootstrapRandomSearch(bootstrap_random_search::Settings),
    Copro(copro::Settings),
    Gepa(gepa::Settings),
    MiproV2(mipro_v2::Settings),
    Simba(simba::Settings),
}

/// The calls that compiling takes. Where the answers decide, it is the least and the most.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Budget {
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
pub(crate) struct Study<'a> {
    pub oracle: &'a mut dyn Oracle,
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
    fn is_right(&self) -> bool {
        self.judgement.verdict == Verdict::Correct
    }
}

/// The two models. The calls of one batch may be made at once.
pub(crate) trait Oracle {
    /// Asks the target, at temperature 1 if `sampled`.
    fn ask(&mut self, questions: &[Question], sampled: bool) -> Result<Vec<Answer>, Error>;

    /// Asks the meta-model, at its own temperature unless another is given.
    fn consult(
        &mut self,
        requests: &[String],
        temperature: Option<f64>,
    ) -> Result<Vec<String>, Error>;
}

impl dyn Oracle + '_ {
    /// Each prompt's answers to all of `positions`.
    fn answers(
        &mut self,
        prompts: &[Prompt],
        positions: &[Position],
    ) -> Result<Vec<Vec<Answer>>, Error> {
        let of = |prompt| positions.iter().map(move |position| (prompt, position));
        let answers = self.ask(&prompts.iter().flat_map(of).collect::<Vec<_>>(), false)?;
        Ok(answers.chunks(positions.len()).map(<[Answer]>::to_vec).collect())
    }

    /// Each prompt's share of right answers.
    fn scores(&mut self, prompts: &[Prompt], positions: &[Position]) -> Result<Vec<f64>, Error> {
        Ok(self.answers(prompts, positions)?.iter().map(|answers| share(answers)).collect())
    }

    fn score(&mut self, prompt: &Prompt, positions: &[Position]) -> Result<f64, Error> {
        Ok(self.scores(std::slice::from_ref(prompt), positions)?[0])
    }

    fn consult_once(&mut self, request: String) -> Result<String, Error> {
        Ok(self.consult(&[request], None)?.remove(0))
    }
}

fn share(answers: &[Answer]) -> f64 {
    answers.iter().filter(|answer| answer.is_right()).count() as f64 / answers.len() as f64
}

/// The place of the highest score, and of the earliest among equals.
fn first_best(scores: &[f64]) -> usize {
    (0..scores.len()).fold(0, |best, at| if scores[at] > scores[best] { at } else { best })
}

/// Fails unless each of these settings lies between its least value and 10,000.
fn in_range(settings: &[(&str, usize, usize)]) -> Result<(), String> {
    match settings.iter().find(|&&(_, value, least)| !(least..=10_000).contains(&value)) {
        Some((name, _, least)) => Err(format!("{name} must be from {least} to 10000")),
        None => Ok(()),
    }
}

trait Algorithm {
    /// Fails, saying why, if it cannot run with these settings and examples.
    fn check(&self, examples: &Examples) -> Result<(), String>;

    fn budget(&self, examples: &Examples) -> Budget;

    fn compile(&self, study: Study) -> Result<Prompt, Error>;
}

impl Optimizer {
    fn algorithm(&self) -> &dyn Algorithm {
        match self {
            Optimizer::BootstrapFewShot(settings) => settings,
            Optimizer::BootstrapRandomSearch(settings) => settings,
            Optimizer::Copro(settings) => settings,
            Optimizer::Gepa(settings) => settings,
            Optimizer::MiproV2(settings) => settings,
            Optimizer::Simba(settings) => settings,
        }
    }

    /// Whether it needs a meta-model.
    pub fn consults(&self) -> bool {
        !matches!(self, Optimizer::BootstrapFewShot(_) | Optimizer::BootstrapRandomSearch(_))
    }

    pub(crate) fn check(&self, examples: &Examples, config: &Config) -> Result<(), String> {
        if examples.train.is_empty() {
            return Err("the training set needs at least two puzzles".to_owned());
        } else if matches!(self, Optimizer::Simba(_)) && config.is_choice() {
            return Err(
                "simba samples answers, which a decision model cannot do; reports show it as N.A."
                    .to_owned(),
            );
        } else if self.consults() && config.meta.is_none() {
            return Err(
                "this optimizer needs a model that writes prompts; name one with --meta-model"
                    .to_owned(),
            );
        }
        self.algorithm().check(examples).map_err(|why| format!("{}: {why}", <&str>::from(self)))
    }

    pub(crate) fn budget(&self, examples: &Examples) -> Budget {
        self.algorithm().budget(examples)
    }

    pub(crate) fn compile(&self, study: Study) -> Result<Prompt, Error> {
        self.algorithm().compile(study)
    }
}
