//! Looking at finished runs.

use std::io::{self, Write};

use anyhow::bail;
use clap::value_parser;
use puzzles::{Ledger, Run};
use report::{Cell, PuzzleTable, Sheet, figures::dollars};
use sandbox::Jail;
use serde_json::json;

use crate::{
    bars,
    board::Format,
    context::{Context, Usage},
    output,
};

const NO_RUNS: &str = "There are no puzzle runs yet. `chessbench puzzles eval MODEL` makes one.";

/// A run's figures for a terminal.
pub fn describe(run: &Run, ledger: &Ledger, in_full: bool) -> String {
    let mut facts = report::puzzle_facts(run);
    facts.push(("files".to_owned(), ledger.folder(run).display().to_string()));
    let breakdown = in_full.then(|| {
        format!(
            "Puzzles by rating and theme:\n{}\n\n",
            output::facts(&report::puzzle_breakdown(run))
        )
    });
    format!("{}{}\n{}", breakdown.unwrap_or_default(), run.name, output::facts(&facts))
}

pub fn list(context: &Context) -> anyhow::Result<()> {
    let runs = Ledger::open_to_read(&context.store_to_report()?)?.runs()?;
    if context.json {
        return Ok(output::json(&runs.iter().map(Run::summary).collect::<Vec<_>>())?);
    }
    let mut sheet = Sheet::default();
    let percent = |share: puzzles::Share| {
        Cell::figure(share.accuracy.map(|it| format!("{:.1}%", 100.0 * it)))
    };
    for run in &runs {
        sheet.row([
            ("Run", Cell::text(&run.name)),
            ("Test set", Cell::text(&run.config.test.name)),
            ("Asked", Cell::figure(Some(run.config.positions))),
            ("Positions", percent(run.scores.positions)),
            ("Puzzles", percent(run.scores.puzzles)),
            ("Cost", Cell::figure(Some(dollars(run.cost_usd())))),
        ]);
    }
    Ok(output::say(if runs.is_empty() { NO_RUNS.to_owned() } else { sheet.table() })?)
}

/// Show one run: its figures and its prompt, or each of its answers
#[derive(clap::Args)]
pub struct Show {
    /// The run
    run: String,
    /// Print a row for each position: answer, tokens, cost, latency and regret
    #[arg(long, conflicts_with = "json")]
    csv: bool,
}

impl Show {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let ledger = Ledger::open_to_read(&context.store_to_report()?)?;
        let run = ledger.run(&self.run)?;
        if self.csv {
            return Ok(io::stdout().write_all(&report::position_sheet(&ledger.rows(&run)?).csv()?)?);
        } else if context.json {
            let mut json = run.summary();
            (json["config"], json["prompt"]) = (json!(run.config), json!(run.prompt));
            return Ok(output::json(&json)?);
        }
        let (instruction, demos) = (
            &run.prompt.instruction,
            output::count(run.prompt.demos.len() as u64, "demonstration"),
        );
        Ok(output::say(format_args!(
            "{}\n\nIts prompt has {demos}, and this instruction:\n{instruction}",
            describe(&run, &ledger, true)
        ))?)
    }
}

/// Print the paper's table: each model's baseline and optimizers, over their seeds
#[derive(clap::Args)]
pub struct Report {
    /// How to write it; for CSV see `puzzles show`
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table, conflicts_with = "json")]
    format: Format,
}

impl Report {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let tables = PuzzleTable::all(&Ledger::open_to_read(&context.store_to_report()?)?.runs()?);
        type Writer<T> = fn(&T) -> String;
        let (write, words): (Writer<Sheet>, Writer<str>) = match self.format {
            _ if context.json || self.format == Format::Json => return Ok(output::json(&tables)?),
            Format::Csv => bail!(Usage(
                "the report has no CSV; see --json, or `puzzles show RUN --csv`".into()
            )),
            Format::Markdown => (Sheet::markdown, report::markdown),
            _ => (Sheet::table, str::to_owned),
        };
        let mut parts = Vec::new();
        for table in &tables {
            parts.push(words(&table.heading()));
            parts.extend((!table.rows.is_empty()).then(|| write(&table.sheet())));
            parts.extend((!table.transfers.is_empty()).then(|| write(&table.transfer_sheet())));
        }
        parts.push(words(if tables.is_empty() { NO_RUNS } else { PuzzleTable::LEGEND }));
        Ok(output::say(parts.join("\n\n"))?)
    }
}

/// Measure with Stockfish how much each of a run's answers gives away
///
/// A mate counts as 100,000 centipawns, and an illegal or missing move as 200,000. Searches are kept,
/// so a second run on the same positions is quick, and a stopped one goes on.
#[derive(clap::Args)]
pub struct Regret {
    /// The run
    run: String,
    /// Stockfish's depth
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = value_parser!(u32).range(1..=60))]
    depth: u32,
    /// Only puzzles in which the solver has at least so many moves; the paper takes 3
    #[arg(long, value_name = "N", default_value_t = 1)]
    min_length: usize,
}

impl Regret {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let store = context.store_to_report()?;
        let run = Ledger::open_to_read(&store)?.run(&self.run)?;
        let (ledger, bar) = (Ledger::open(&store)?, bars::counting("positions", None));
        let mut analyst = tournament::analyst(&store, &Jail::new()?)?;
        let run = puzzles::add_regret(
            &ledger,
            run,
            &mut analyst,
            self.depth,
            self.min_length,
            |done, of| {
                bar.set_length(of as u64);
                bar.set_position(done as u64);
            },
        )?;
        bar.finish_and_clear();
        Ok(if context.json {
            output::json(&run.regret)
        } else {
            output::say(describe(&run, &ledger, false))
        }?)
    }
}
