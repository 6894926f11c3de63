//! A run's figures in words. What is not known is said to be unknown, never shown as 0.

use llm::ToolResult;
use records::run::RunRecord;

use crate::Table;

/// `$12.50`, `$0.0420` or `unknown`.
pub fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "unknown".to_owned(),
        Some(cost) if cost > 0.0 && cost < 0.0001 => "<$0.0001".to_owned(),
        Some(cost) if cost < 1.0 => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
    }
}

/// A replay asks no vendor, so it has no cost to know.
pub fn cost(run: &RunRecord) -> String {
    if run.is_replay() { "-".to_owned() } else { dollars(run.spent.cost_usd) }
}

/// Only a run that is over can be said to have left no engine.
pub fn engine(run: &RunRecord) -> &str {
    run.engine.as_deref().unwrap_or(if run.status.is_over() { "no engine" } else { "-" })
}

/// A compile in one line: its first error, or else its verdict.
pub fn compile(result: &ToolResult) -> String {
    let find = |marks: &[&str]| {
        result.text.lines().find(|line| marks.iter().any(|mark| line.contains(mark)))
    };
    // The compiler or the linker knows the cause, and make only repeats that there is one.
    let cause = find(&["error:", "undefined reference", "multiple definition"]);
    match cause.or_else(|| find(&["*** ", "[the build was stopped"])).filter(|_| result.is_error) {
        Some(cause) => format!("The build failed: {cause:.400}"),
        None => result.text.lines().next_back().unwrap_or_default().to_owned(),
    }
}

/// One row for each run.
pub fn table(runs: &[RunRecord]) -> Table {
    let mut table =
        Table::new(&["run", "model", "counts as", "status", ">turns", ">cost", "engine"]);
    for run in runs {
        table.row([
            run.id.clone(),
            run.origin().to_owned(),
            run.standing.to_string(),
            run.status.to_string(),
            run.spent.turns.to_string(),
            cost(run),
            engine(run).to_owned(),
        ]);
    }
    table
}
