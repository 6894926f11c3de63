//! The figures of `docs/performance.md`, each beside its peer in the same run.
//!
//! `cargo bench --bench perf [-- PART...]`, on an idle machine, with `fastchess` and `ordo` on
//! `PATH`, and the last release where `make perf` builds it. The exit status is 1 if a target is missed or a peer is missing.

#[path = "../../tests/common/mod.rs"]
mod common;
mod coordinator;
mod games;
mod large_board;
mod measure;
mod merge;
#[path = "../../tests/common/nats.rs"]
mod nats;
mod puzzles;
mod ratings;
mod scale;
mod site;
mod wasm;
mod workers;
#[path = "../../tests/zoo/mod.rs"]
mod zoo;

use std::process::ExitCode;

use measure::Report;

type Part = fn(&mut Report) -> anyhow::Result<()>;

const PARTS: [(&str, Part); 10] = [
    ("games", games::run),
    ("scale", scale::run),
    ("ratings", ratings::run),
    ("site", site::run),
    ("wasm", wasm::run),
    ("large-board", large_board::run),
    ("workers", workers::run),
    ("coordinator", coordinator::run),
    ("puzzles", puzzles::run),
    // It comes last, so that writing its two large homes cannot disturb another part.
    ("merge", merge::run),
];

fn main() -> ExitCode {
    let asked: Vec<_> = std::env::args().skip(1).filter(|word| word != "--bench").collect();
    let mut report = Report::default();
    for word in asked.iter().filter(|word| PARTS.iter().all(|(name, _)| name != word)) {
        report.fail(format!("there is no part `{word}`"));
    }
    for (name, run) in PARTS {
        if asked.is_empty() || asked.iter().any(|word| word == name) {
            println!("\n== {name}");
            run(&mut report).unwrap_or_else(|error| report.fail(format!("{error:#}")));
        }
    }
    if report.failed { ExitCode::FAILURE } else { ExitCode::SUCCESS }
}
