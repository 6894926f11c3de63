//! COPRO: the meta-model proposes instructions from the scores of earlier ones. It sees no position.

use serde::{Deserialize, Serialize};

use super::{
    algorithm::{
        Algorithm, CallEstimate, Examples, ModelCaller, OptimizerInput, first_best, in_range,
    },
    meta::{between, tagged, tagged_or_whole},
};
use crate::{Error, Prompt};

const FORM: &str = "Put it between <instruction> and </instruction>. Then, between <prefix> and \
    </prefix>, give a few words with which the model's answer might begin.";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// The candidates of a round.
    breadth: usize,
    /// The rounds.
    depth: usize,
    init_temperature: f64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { breadth: 10, depth: 3, init_temperature: 1.4 }
    }
}

/// The prefix is shown to the meta-model in later rounds, and never to the target.
#[derive(Clone, PartialEq)]
struct Candidate {
    instruction: String,
    prefix: String,
}

impl Settings {
    fn propose(
        &self,
        caller: &mut dyn ModelCaller,
        request: String,
        count: usize,
    ) -> Result<Vec<Candidate>, Error> {
        let read = |reply: &String| {
            let instruction = tagged_or_whole(reply, "instruction")?.to_owned();
            Some(Candidate {
                instruction,
                prefix: between(reply, "prefix").unwrap_or_default().to_owned(),
            })
        };
        Ok(caller
            .ask_meta(&vec![request; count], Some(self.init_temperature))?
            .iter()
            .filter_map(read)
            .collect())
    }

    /// Shows the best attempts so far, the worst of them first.
    fn history(&self, scored: &[(Candidate, f64)]) -> String {
        let mut best: Vec<_> = scored.iter().collect();
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        let show = |(candidate, score): &(Candidate, f64)| {
            let Candidate { instruction, prefix } = candidate;
            tagged(
                "attempt",
                &format!(
                    "Instruction: {instruction}\nPrefix: {prefix}\nScore: {:.2}%",
                    100.0 * score
                ),
            )
        };
        let attempts: Vec<_> = best.into_iter().take(self.breadth).rev().map(show).collect();
        format!(
            "These instructions have been given to a language model, with the share of its answers \
             that were then right. The best comes last.\n\n{}\n\nWrite a new instruction that will \
             score higher than all of them. {FORM}",
            attempts.join("\n")
        )
    }
}

impl Algorithm for Settings {
    fn check(&self, _: &Examples) -> Result<(), String> {
        in_range(&[("breadth", self.breadth, 2), ("depth", self.depth, 1)])?;
        (0.0..=2.0)
            .contains(&self.init_temperature)
            .then_some(())
            .ok_or("init_temperature must be from 0 to 2".into())
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let candidates = self.breadth * self.depth;
        let calls = candidates * examples.train.len();
        CallEstimate { target: (calls, calls), meta: (candidates - 1, candidates - 1) }
    }

    fn compile(
        &self,
        OptimizerInput { caller, examples, .. }: OptimizerInput,
    ) -> Result<Prompt, Error> {
        let base = Prompt::default().instruction;
        let first = format!(
            "A language model is given this instruction:\n{}\n\nWrite a better one for the same task, \
             which will lead it to more right answers. You are free to depart from the wording. {FORM}",
            tagged("current", &base)
        );
        let mut candidates = self.propose(caller, first, self.breadth - 1)?;
        candidates.push(Candidate { instruction: base, prefix: String::new() });
        let mut scored: Vec<(Candidate, f64)> = Vec::new();
        for round in 0..self.depth {
            if round > 0 {
                candidates = self.propose(caller, self.history(&scored), self.breadth)?;
            }
            let prompts: Vec<_> = candidates.iter().map(|it| Prompt::of(&it.instruction)).collect();
            for (candidate, score) in
                candidates.drain(..).zip(caller.scores(&prompts, &examples.train)?)
            {
                match scored.iter_mut().find(|(known, _)| *known == candidate) {
                    Some((_, known)) => *known = known.max(score),
                    None => scored.push((candidate, score)),
                }
            }
        }
        let scores: Vec<_> = scored.iter().map(|(_, score)| *score).collect();
        Ok(Prompt::of(scored.swap_remove(first_best(&scores)).0.instruction))
    }
}
