//! What `run show` says about a run beyond its facts.

use std::{collections::BTreeMap, fmt::Display};

use entries::Match;
use records::run::{RunRecord, Tokens};
use serde::Serialize;

use crate::{facts::Turn, figures, text::Table, transcript};

/// How many matches are listed for a reader.
const CLOSEST: usize = 3;

/// A run with its figures, and with its transcript and sources if they were asked for.
#[derive(Serialize)]
pub struct RunDetails<'a> {
    #[serde(flatten)]
    pub run: &'a RunRecord,
    pub per_turn: Vec<Turn>,
    /// What its source has in common with others, the closest first.
    pub similarity: Vec<Match>,
    /// Every reply, call and result.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub transcript: Option<&'a [llm::Entry]>,
    /// The text of each file, by its path.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sources: Option<BTreeMap<String, String>>,
}

impl RunDetails<'_> {
    /// The details for a reader, in sections that each begin with a line break.
    pub fn sections(&self) -> impl Iterator<Item = String> {
        let RunDetails { run, per_turn, similarity, .. } = self;
        let was_timed = per_turn.iter().any(|turn| turn.seconds > 0.0) && !run.is_replay();
        let closest = &similarity[..similarity.len().min(CLOSEST)];
        let tables = [
            was_timed.then(|| format!("\n{}", usage(run, per_turn))),
            (!closest.is_empty()).then(|| format!("\n{}", figures::similarity(closest))),
        ];
        let entries = self.transcript.into_iter().flatten().flat_map(transcript::sections);
        let file = |(path, text): (&String, &String)| {
            format!("\n==> {path} <==\n{}", text.replace("\r\n", "\n").trim_end())
        };
        tables.into_iter().flatten().chain(entries).chain(self.sources.iter().flatten().map(file))
    }
}

fn usage(run: &RunRecord, turns: &[Turn]) -> Table {
    let mut table = Table::new(&[
        "turn",
        ">calls",
        ">input",
        ">cached",
        ">output",
        ">reasoning",
        ">seconds",
        ">cost",
    ]);
    let mut row =
        |label: &dyn Display, calls: usize, tokens: Option<Tokens>, seconds: f64, cost| {
            let tokens =
                tokens.map(|t| [t.input, t.cached, t.output, t.reasoning].map(|n| n.to_string()));
            let [input, cached, output, reasoning] =
                &tokens.unwrap_or(["unknown"; 4].map(String::from));
            let (seconds, cost) = (format!("{seconds:.1}"), figures::dollars(cost));
            table.row(&[label, &calls, input, cached, output, reasoning, &seconds, &cost]);
        };
    for turn in turns {
        row(&turn.turn, turn.calls, turn.tokens, turn.seconds, turn.cost_usd);
    }
    let (calls, spent) = (turns.iter().map(|turn| turn.calls).sum(), &run.spent);
    row(&"all", calls, spent.tokens, spent.seconds, spent.cost_usd);
    table
}
