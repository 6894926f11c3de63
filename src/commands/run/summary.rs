//! A run's manifest, figures and closest matches, for a reader.

use std::io;

use harness::Folder;
use llm::{Event, Transcript};
use records::run::{Prices, RunRecord, Status, Tokens};
use serde::Serialize;

use crate::{
    generation::{
        figures,
        matches::{Kind, Match},
    },
    output::{self, Table, count},
};

/// How many matches `run show` lists.
const CLOSEST: usize = 3;

/// What one turn used.
#[derive(Serialize)]
pub struct Turn {
    turn: u32,
    calls: usize,
    tokens: Option<Tokens>,
    seconds: f64,
    cost_usd: Option<f64>,
}

pub fn turns(transcript: &Transcript) -> Vec<Turn> {
    let turn = |(turn, reply): (u32, &llm::Reply)| Turn {
        turn,
        calls: reply.calls.len(),
        tokens: reply.usage.map(harness::tokens),
        seconds: reply.seconds,
        cost_usd: reply.cost_usd,
    };
    (1..).zip(transcript.replies()).map(turn).collect()
}

pub fn print(
    run: &RunRecord,
    folder: &Folder,
    transcript: &Transcript,
    turns: &[Turn],
    matches: &[Match],
) -> io::Result<()> {
    let facts = [outcome(run), work(transcript), parameters(run), provenance(run, folder)].concat();
    for (label, text) in facts {
        if let Some(text) = text {
            output::say(format_args!("{label:<13}{}", text.replace('\n', " ")))?;
        }
    }
    if turns.iter().any(|turn| turn.seconds > 0.0) && !run.is_replay() {
        output::say(format_args!("\n{}", usage(run, turns)))?;
    }
    if !matches.is_empty() {
        output::say(format_args!("\n{}", similarity(&matches[..matches.len().min(CLOSEST)])))?;
    }
    Ok(())
}

/// A label and its text, which is left out if there is none.
type Fact = (&'static str, Option<String>);

fn outcome(run: &RunRecord) -> Vec<Fact> {
    let failed = run.spent.failed_requests;
    let resumable =
        !run.status.is_over() && run.status != Status::Running && run.standing.is_live();
    vec![
        ("run", Some(run.id.clone())),
        ("model", Some(run.origin().to_owned())),
        ("entrant", Some(format!("{} ({})", run.entrant, run.standing))),
        ("status", Some(run.status.to_string())),
        ("cause", run.detail.clone()),
        ("next", resumable.then(|| format!("chessbench generate --resume '{}'", run.id))),
        ("engine", Some(figures::engine(run).to_owned())),
        ("turns", Some(format!("{} of {}", run.spent.turns, run.max_turns))),
        ("cost", Some(figures::cost(run))),
        ("cost limit", run.max_cost_usd.map(|limit| figures::dollars(Some(limit)))),
        ("failed", (failed > 0).then(|| count(failed.into(), "request") + ", which cost no turn")),
    ]
}

/// How the compiles went, which is the first question about a run without an engine.
fn work(transcript: &Transcript) -> Vec<Fact> {
    let compiles = transcript.results().filter(|(call, _)| call.name == brief::COMPILE_ENGINE);
    let compiles: Vec<_> = compiles.map(|(_, result)| result).collect();
    let failed = compiles.iter().filter(|result| result.is_error).count();
    let last_failure = compiles.last().filter(|result| result.is_error);
    let mut facts = vec![
        ("compiles", Some(format!("{}, of which {failed} failed", compiles.len()))),
        ("last compile", last_failure.map(|result| figures::compile(result))),
    ];
    facts.extend(transcript.entries().iter().filter_map(|entry| match &entry.event {
        Event::Warning { text } => Some(("warning", Some(text.clone()))),
        _ => None,
    }));
    facts
}

fn parameters(run: &RunRecord) -> Vec<Fact> {
    let (model, reported) = (&run.model, &run.spent.reported_models);
    let brief = format!("version {}, sha256 {}", run.brief_version, run.brief_hash);
    vec![
        ("reported as", (!reported.is_empty()).then(|| reported.join(", "))),
        ("recording", run.recording.map(|digest| format!("sha256 {digest}"))),
        ("protocol", model.protocol.clone()),
        ("effort", model.effort.clone()),
        ("temperature", model.temperature.map(|temperature| temperature.to_string())),
        ("token cap", run.spent.output_cap.or(model.max_output_tokens).map(|cap| cap.to_string())),
        ("brief", (run.brief_version > 0).then_some(brief)),
    ]
}

fn provenance(run: &RunRecord, folder: &Folder) -> Vec<Fact> {
    let mut facts = Vec::new();
    for (number, sitting) in run.sittings.iter().enumerate() {
        let when = format!("{:.0} by chessbench {}", sitting.at, sitting.version);
        facts.extend([
            (if number == 0 { "started" } else { "resumed" }, Some(when)),
            ("  server", sitting.server.clone()),
            ("  prices", sitting.prices.map(prices)),
            ("  compiler", Some(sitting.compiler.clone())),
            ("  processor", Some(sitting.cpu.clone())),
        ]);
    }
    if let Some(build) = &run.build {
        let binary =
            format!("{} from compile {}, sha256 {}", build.path, build.number, build.binary);
        facts.push(("binary", Some(binary)));
        facts.push(("sources", Some(folder.sources_path(build).display().to_string())));
        facts.extend(
            build.sources.iter().map(|(path, hash)| ("", Some(format!("{hash:.12}  {path}")))),
        );
    }
    facts.push(("transcript", Some(folder.transcript_path().display().to_string())));
    facts
}

fn prices(Prices { input, output, cached, cache_write }: Prices) -> String {
    let all = [
        ("input", Some(input)),
        ("cached", cached),
        ("cache write", cache_write),
        ("output", Some(output)),
    ];
    let given: Vec<_> =
        all.iter().filter_map(|(kind, price)| Some(format!("{kind} ${}", (*price)?))).collect();
    format!("{} per million tokens", given.join(", "))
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
