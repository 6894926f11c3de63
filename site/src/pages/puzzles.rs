//! The puzzle track: its tables and chart, and each run with its prompt and its wrong answers.

use puzzles::{Ledger, Row, Run, Verdict};
use report::{Outcome, PuzzleRow, PuzzleTable};
use serde_json::{Value, json};

use crate::{
    Error,
    chart::{Axis, pareto_front},
    diagram::diagram,
    routes::Site,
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
        let show = |row: &Row| {
            let (position, played) = (&row.position, row.judgement.played.as_deref());
            let mut json = json!(row);
            json["board"] = diagram(
                &position.fen,
                None,
                &[("right", &position.reference), ("played", played.unwrap_or(""))],
            );
            json["reply"] = format!("{:.4000}", row.reply).into();
            json
        };
        let page = json!({
            "run": run.name, "prompt": run.prompt, "facts": report::puzzle_facts(run),
            "breakdown": report::puzzle_breakdown(run),
            "wrong": wrong.iter().take(MAX_BOARDS).map(show).collect::<Vec<_>>(), "all_wrong": wrong.len(),
        });
        self.render("puzzle_run.html", "../", page)
    }
}

/// Each model's baseline and its best optimizer, by what their tests cost and what they scored.
fn chart(table: &PuzzleTable) -> Value {
    struct Point<'a> {
        row: &'a PuzzleRow,
        method: &'a str,
        run: &'a str,
        at: (f64, f64),
    }
    let mut points = Vec::new();
    for row in &table.rows {
        let point = |(column, cell): (usize, &'_ Outcome)| {
            let (at, cell) = ((cell.cost_usd?, 100.0 * cell.mean?), &row.cells[column]);
            (cell.text != "N.U.").then(|| Point {
                row,
                method: table.methods[column],
                run: &cell.runs[0],
                at,
            })
        };
        let best = row
            .cells
            .iter()
            .enumerate()
            .skip(1)
            .filter_map(point)
            .max_by(|a, b| a.at.1.total_cmp(&b.at.1));
        // Rows of further settings repeat their model's baseline.
        let is_new = |new: &Point| points.iter().all(|known: &Point| known.run != new.run);
        points.extend(point((0, &row.cells[0])).filter(is_new).into_iter().chain(best));
    }
    points.sort_by(|a, b| a.at.0.total_cmp(&b.at.0));
    let x = Axis::over(points.iter().map(|point| point.at.0).chain([0.0]), 5);
    let y = Axis::over(points.iter().map(|point| point.at.1).chain([0.0]), 5);
    let place = |point: &Point| json!({"x": x.at(point.at.0), "y": 100.0 - y.at(point.at.1)});
    let front = pareto_front(&points.iter().map(|point| point.at).collect::<Vec<_>>());
    let show = |(point, front): (&Point, bool)| {
        let is_own_baseline =
            |other: &&Point| point.row.cells[0].runs.iter().any(|run| run == other.run);
        // A label goes to the left at the right edge, and where it would meet a later point's.
        let is_in_the_way = |other: &Point| {
            x.at(other.at.0) - x.at(point.at.0) < 20.0
                && (y.at(other.at.1) - y.at(point.at.1)).abs() < 5.0
        };
        let mut later = points.iter().skip_while(|other| !std::ptr::eq(*other, point)).skip(1);
        let is_labelled_left =
            x.at(point.at.0) > 70.0 || x.at(point.at.0) > 20.0 && later.any(is_in_the_way);
        let from =
            points.iter().find(is_own_baseline).filter(|_| point.method != "baseline").map(place);
        json!({
            "model": point.row.model, "method": point.method, "run": point.run, "front": front,
            "cost": point.at.0, "accuracy": point.at.1, "at": place(point), "from": from,
            "is_labelled_left": is_labelled_left,
        })
    };
    json!({"x": x.ticks(), "y": y.ticks(), "points": points.iter().zip(front).map(show).collect::<Vec<_>>()})
}
