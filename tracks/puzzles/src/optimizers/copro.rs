//! COPRO: the meta-model proposes instructions from the scores of earlier ones. It sees no position.

use serde::{Deserialize, Serialize};

use super::{
    algorithm::{Algorithm, CallEstimate, Examples, Study, first_best, in_range},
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

impl Candidate {
    fn read(reply: &str) -> Option<Candidate> {
        let instruction = tagged_or_whole(reply, "instruction")?.to_owned();
        let prefix = between(reply, "prefix").unwrap_or_default().to_owned();
        Some(Candidate { instruction, prefix })
    }
}

impl Settings {
    fn propose(&self, study: &mut Study, requests: &[String]) -> Result<Vec<Candidate>, Error> {
        let replies = study.caller.ask_meta(requests, Some(self.init_temperature))?;
        Ok(replies.iter().filter_map(|reply| Candidate::read(reply)).collect())
    }

    /// Shows the best attempts so far, the worst of them first.
    fn history(&self, scored: &[(Candidate, f64)]) -> String {
        let mut best: Vec<_> = scored.iter().collect();
        best.sort_by(|a, b| b.1.total_cmp(&a.1));
        let show = |(Candidate { instruction, prefix }, score): &(Candidate, f64)| {
            let percent = 100.0 * score;
            let text =
                format!("Instruction: {instruction}\nPrefix: {prefix}\nScore: {percent:.2}%");
            tagged("attempt", &text)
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
        let is_valid = (0.0..=2.0).contains(&self.init_temperature);
        is_valid.then_some(()).ok_or("init_temperature must be from 0 to 2".into())
    }

    fn estimate_calls(&self, examples: &Examples) -> CallEstimate {
        let candidates = self.breadth * self.depth;
        let calls = candidates * examples.train.len();
        CallEstimate { target: (calls, calls), meta: (candidates - 1, candidates - 1) }
    }

    fn compile(&self, study: &mut Study) -> Result<Prompt, Error> {
        let base = Prompt::default().instruction;
        let first = format!(
            "A language model is given this instruction:\n{}\n\nWrite a better one for the same task, \
             which will lead it to more right answers. You are free to depart from the wording. {FORM}",
            tagged("current", &base)
        );
        let mut candidates = self.propose(study, &vec![first; self.breadth - 1])?;
        candidates.push(Candidate { instruction: base, prefix: String::new() });
        let mut scored: Vec<(Candidate, f64)> = Vec::new();
        for round in 0..self.depth {
            if round > 0 {
                candidates = self.propose(study, &vec![self.history(&scored); self.breadth])?;
            }
            let prompts: Vec<_> = candidates.iter().map(|it| Prompt::of(&it.instruction)).collect();
            let scores = study.scores(&prompts, &study.examples.train)?;
            for (candidate, score) in candidates.drain(..).zip(scores) {
                match scored.iter_mut().find(|(known, _)| *known == candidate) {
                    Some((_, known)) => *known = known.max(score),
                    None => scored.push((candidate, score)),
                }
            }
        }
        let best = first_best(scored.iter().map(|(_, score)| *score));
        Ok(Prompt::of(scored.swap_remove(best).0.instruction))
    }
}
