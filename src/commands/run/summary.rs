//! A run's manifest, figures and closest matches, for a reader.

use std::io;

use harness::Folder;
use llm::Transcript;
use records::run::{RunRecord, Tokens};
use report::{Turn, figures};

use crate::{
    generation::matches::{Kind, Match},
    output::{self, Table},
};

/// How many matches `run show` lists.
const CLOSEST: usize = 3;

pub fn print(
    run: &RunRecord,
    folder: &Folder,
    transcript: &Transcript,
    turns: &[Turn],
    matches: &[Match],
) -> io::Result<()> {
    output::say(output::facts(&report::facts(run, folder, transcript)))?;
    if turns.iter().any(|turn| turn.seconds > 0.0) && !run.is_replay() {
        output::say(format_args!("\n{}", usage(run, turns)))?;
    }
    if !matches.is_empty() {
        output::say(format_args!("\n{}", similarity(&matches[..matches.len().min(CLOSEST)])))?;
    }
    Ok(())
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
    let mut row = |label: String, calls: usize, tokens: Option<Tokens>, seconds: f64, cost| {
        let tokens =
            tokens.map(|t| [t.input, t.cached, t.output, t.reasoning].map(|n| n.to_string()));
        let tokens = tokens.unwrap_or(["unknown"; 4].map(String::from));
        let last = [format!("{seconds:.1}"), figures::dollars(cost)];
        table.row([label, calls.to_string()].into_iter().chain(tokens).chain(last));
    };
    for turn in turns {
        row(turn.turn.to_string(), turn.calls, turn.tokens, turn.seconds, turn.cost_usd);
    }
    let (calls, spent) = (turns.iter().map(|turn| turn.calls).sum(), &run.spent);
    row("all".to_owned(), calls, spent.tokens, spent.seconds, spent.cost_usd);
    table
}

pub fn similarity(matches: &[Match]) -> String {
    if matches.is_empty() {
        return "There is nothing to compare. --compare-with names other engines' sources.".into();
    }
    let mut table = Table::new(&["source found in", ">share", ">fingerprints", "remark"]);
    for found in matches {
        let remark = match found.kind {
            _ if found.flagged => "flagged",
            Kind::SameModel => "same model",
            Kind::LaterReplay => "later replay",
            Kind::OtherRun | Kind::Sources => "",
        };
        let (share, of) = (100.0 * found.share, format!("{} of {}", found.matched, found.total));
        table.row([found.with.clone(), format!("{share:.1}%"), of, remark.to_owned()]);
    }
    table.to_string()
}
