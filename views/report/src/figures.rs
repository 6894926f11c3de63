//! The figures of runs in words and tables. What is not known is said to be unknown, never shown as 0.

use entries::{Forecast, Match, MatchKind};
use llm::ToolResult;
use records::run::RunRecord;

use crate::text::{Table, count};

/// `$12.50`, `$0.0420` or `unknown`.
pub fn dollars(cost: Option<f64>) -> String {
    match cost {
        None => "unknown".to_owned(),
        Some(cost) if cost > 0.0 && cost < 0.0001 => "<$0.0001".to_owned(),
        Some(cost) if cost < 1.0 => format!("${cost:.4}"),
        Some(cost) => format!("${cost:.2}"),
    }
}

/// What a run cost. A replay asks no vendor, so it gets a dash.
pub fn cost(run: &RunRecord) -> String {
    if run.is_replay() { "-".to_owned() } else { dollars(run.spent.cost_usd) }
}

/// The name of a run's engine. Only a run that is over is said to have left "no engine".
pub fn engine(run: &RunRecord) -> &str {
    run.engine.as_deref().unwrap_or(if run.status.is_over() { "no engine" } else { "-" })
}

/// A compile in one line: its first error, or else its verdict.
pub fn compile(result: &ToolResult) -> String {
    let find = |marks: &[&str]| {
        result.text.lines().find(|line| marks.iter().any(|mark| line.contains(mark)))
    };
    // The compiler or the linker names the cause, so make's own message is the second choice.
    let cause = find(&["error:", "undefined reference", "multiple definition"]);
    match cause.or_else(|| find(&["*** ", "[the build was stopped"])).filter(|_| result.is_error) {
        Some(cause) => format!("The build failed: {cause:.400}"),
        None => result.text.lines().next_back().unwrap_or_default().to_owned(),
    }
}

pub fn table(runs: &[RunRecord]) -> Table {
    let mut table =
        Table::new(&["run", "model", "counts as", "status", ">turns", ">cost", "engine"]);
    for run @ RunRecord { id, standing, status, spent, .. } in runs {
        table.row(&[id, &run.origin(), standing, status, &spent.turns, &cost(run), &engine(run)]);
    }
    table
}

/// One row for each code base that a run was compared with.
pub fn similarity(matches: &[Match]) -> String {
    if matches.is_empty() {
        return "There is nothing to compare. --compare-with names other engines' sources.".into();
    }
    let mut table = Table::new(&["source found in", ">share", ">fingerprints", "remark"]);
    for found in matches {
        let remark = match found.kind {
            _ if found.flagged => "flagged",
            MatchKind::SameModel => "same model",
            MatchKind::LaterReplay => "later replay",
            MatchKind::OtherRun | MatchKind::Sources => "",
        };
        let (share, of) = (100.0 * found.share, format!("{} of {}", found.matched, found.total));
        table.row(&[&found.with, &format!("{share:.1}%"), &of, &remark]);
    }
    table.to_string()
}

/// One row for each run of a forecast, and a line with the totals.
pub fn forecast(forecast: &Forecast) -> String {
    let in_hours = |hours: Option<f64>| hours.map_or("unknown".to_owned(), |h| format!("{h:.1} h"));
    let mut table = Table::new(&["Run", ">Cost", ">Generating", ">Games", ">Core time", "Basis"]);
    for run in &forecast.runs {
        let [generating, playing] = [Some(run.generating_hours), run.core_hours].map(in_hours);
        table.row(&[
            &run.run,
            &dollars(run.cost_usd),
            &generating,
            &run.games,
            &playing,
            &run.basis,
        ]);
    }
    format!(
        "{table}\n\nEstimated time on {}: {}. Estimated cost: {}. Nothing was started.",
        count(forecast.jobs as u64, "core"),
        in_hours(forecast.hours),
        dollars(forecast.cost_usd)
    )
}
