//! The puzzle track: its tables and chart, and each run with its prompt and its wrong answers.

use puzzles::{AnswerRow, Ledger, Run, Verdict};
use report::puzzles::{PuzzleRow, PuzzleTable};
use serde_json::{Value, json};

use crate::{
    Error,
    chart::{Axis, pareto_front},
    diagram::diagram,
    site::Site,
};

/// A page with more boards than this would take seconds to open.
const MAX_BOARDS: usize = 3000;

impl Site {
    pub fn puzzles(&self) -> Result<Vec<u8>, Error> {
        let tables = PuzzleTable::all(&Ledger::open_to_read(&self.store)?.runs()?);
        let table = |table: &PuzzleTable| {
            let (targets, sources) = table.transfer_grid();
            json!({
                "heading": table.heading(), "methods": table.methods, "rows": table.rows,
                "targets": targets, "sources": sources, "chart": chart(table),
            })
        };
        let tables: Vec<_> = tables.iter().map(table).collect();
        self.render("puzzles.html", "", json!({"tables": tables, "legend": PuzzleTable::LEGEND}))
    }

    pub fn puzzle_run(&self, ledger: &Ledger, run: &Run) -> Result<Vec<u8>, Error> {
        let mut wrong = ledger.rows(run)?;
        wrong.retain(|row| row.judgement.verdict != Verdict::Correct);
        let show = |row: &AnswerRow| {
            let played = row.judgement.played.as_deref().unwrap_or("");
            let arrows = [("right", &*row.position.reference), ("played", played)];
            let mut json = json!(row);
            json["board"] = diagram(&row.position.fen, None, &arrows);
            json["reply"] = match row.judgement.verdict {
                // In place of a reply stand the server's words, which may name it.
                Verdict::Error => "The request failed.".into(),
                _ => format!("{:.4000}", row.reply).into(),
            };
            json
        };
        let page = json!({
            "run": run.name, "prompt": run.prompt, "facts": report::puzzles::facts(run),
            "breakdown": report::puzzles::breakdown(run),
            "wrong": wrong.iter().take(MAX_BOARDS).map(show).collect::<Vec<_>>(), "all_wrong": wrong.len(),
        });
        self.render("puzzle_run.html", "../", page)
    }
}

/// One cell of the table, on the chart.
struct Point<'a> {
    row: &'a PuzzleRow,
    method: &'a str,
    run: &'a str,
    cost: f64,
    percent: f64,
}

/// Each model's baseline and its best optimizer, the cheapest first.
fn points(table: &PuzzleTable) -> Vec<Point<'_>> {
    let mut points: Vec<Point> = Vec::new();
    for row in &table.rows {
        let point = |column: usize| {
            let (cell, method) = (&row.cells[column], table.methods[column]);
            let (run, cost, percent) = (cell.runs.first()?, cell.cost_usd?, 100.0 * cell.mean?);
            (cell.text != "N.U.").then_some(Point { row, method, run, cost, percent })
        };
        // Rows of further settings repeat their model's baseline.
        let baseline = point(0).filter(|new| points.iter().all(|known| known.run != new.run));
        let optimized = (1..row.cells.len()).filter_map(point);
        let best = optimized.max_by(|a, b| a.percent.total_cmp(&b.percent));
        points.extend(baseline.into_iter().chain(best));
    }
    points.sort_by(|a, b| a.cost.total_cmp(&b.cost));
    points
}

/// What each point's test cost against what it scored.
fn chart(table: &PuzzleTable) -> Value {
    let points = points(table);
    let x = Axis::over(points.iter().map(|point| point.cost).chain([0.0]), 5);
    let y = Axis::over(points.iter().map(|point| point.percent).chain([0.0]), 5);
    let place = |point: &Point| json!({"x": x.at(point.cost), "y": 100.0 - y.at(point.percent)});
    let front = pareto_front(&points.iter().map(|it| (it.cost, it.percent)).collect::<Vec<_>>());
    let show = |(index, point): (usize, &Point)| {
        let (across, up) = (x.at(point.cost), y.at(point.percent));
        // A label goes to the left at the right edge, and where it would meet a later point's.
        let is_in_the_way = |other: &Point| {
            x.at(other.cost) - across < 20.0 && (y.at(other.percent) - up).abs() < 5.0
        };
        let is_labelled_left =
            across > 70.0 || across > 20.0 && points[index + 1..].iter().any(is_in_the_way);
        let baselines = &point.row.cells[0].runs;
        let from = points.iter().find(|other| baselines.iter().any(|run| run == other.run));
        json!({
            "model": point.row.model, "method": point.method, "run": point.run, "front": front[index],
            "cost": point.cost, "accuracy": point.percent, "at": place(point),
            "from": from.filter(|_| point.method != "baseline").map(place),
            "is_labelled_left": is_labelled_left,
        })
    };
    let shown: Vec<_> = points.iter().enumerate().map(show).collect();
    json!({"x": x.ticks(), "y": y.ticks(), "points": shown})
}
