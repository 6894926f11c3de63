//! Engines, their admission checks and the ladder between them.

use engines::Ladder;
use records::{CheckReport, EngineRecord, PositionForm, Program, Role};

use crate::Table;

pub fn list(engines: &[EngineRecord]) -> Table {
    let mut table = Table::new(&["Engine", "Role", "Program", "Calls itself", "Admission check"]);
    for EngineRecord { engine, role, retired, withdrawn, check, .. } in engines {
        let program = match engine.program {
            Program::Binary(digest) => format!("{digest:.12}"),
            Program::Wasm(digest) => format!("wasm {digest:.12}"),
            Program::Reference(version) => format!("reference {version}"),
            Program::Absent => "none".to_owned(),
        };
        let state = if *withdrawn {
            ", withdrawn"
        } else if *retired {
            ", retired"
        } else {
            ""
        };
        let role = format!("{role}{state}");
        let form =
            if engine.position_form == PositionForm::BareFen { "; is sent bare FENs" } else { "" };
        let id_name = format!("{:.40}", check.id_name.as_deref().unwrap_or(""));
        table.row(&[&engine.name, &role, &program, &id_name, &(verdict(check) + form)]);
    }
    table
}

/// What is said of an engine that has just been added.
pub fn added(EngineRecord { engine, role, check, .. }: &EngineRecord) -> String {
    let what = if *role == Role::Anchor { " as an anchor" } else { "" };
    format!("Added {}{what}. Admission check: {}.", engine.name, verdict(check))
}

pub fn checks(report: &CheckReport) -> Table {
    let mut table = Table::new(&["Check", "Result", "What was seen"]);
    for check in &report.checks {
        table.row(&[&check.name, &if check.passed { "ok" } else { "FAILED" }, &check.detail]);
    }
    table
}

pub fn ladder(ladder: &Ladder) -> Table {
    let mut table = Table::new(&["Lower", "Upper", "Control", ">Games", ">Score", ">Step"]);
    for link in ladder.links() {
        let share = link.score() / link.games() as f64;
        let step = 400.0 * (share / (1.0 - share)).log10();
        let step = if step.is_finite() { format!("{step:+.0}") } else { "-".to_owned() };
        let control = link.control.map(|control| control.to_string()).unwrap_or_default();
        let score = format!("{:.1}%", 100.0 * share);
        table.row(&[&link.lower, &link.upper, &control, &link.games(), &score, &step]);
    }
    table
}

fn verdict(check: &CheckReport) -> String {
    match check.failures().map(|failed| failed.name.as_str()).collect::<Vec<_>>().join(", ") {
        _ if check.checks.is_empty() => "not run".to_owned(),
        failed if failed.is_empty() => "passed".to_owned(),
        failed => format!("failed {failed}"),
    }
}
