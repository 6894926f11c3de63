//! The puzzle track's tables, and its chart of accuracy against cost.

use puzzles::{Ledger, Phase, Run};
use report::{figures::dollars, puzzles::PuzzleTable};
use serde_json::{Value, json};

use crate::{
    Error,
    chart::pareto_front,
    scatter::{Place, Point, Scatter},
    site::Site,
    slug::slug,
};

impl Site {
    pub fn puzzles(&self) -> Result<Vec<u8>, Error> {
        let runs = Ledger::open_to_read(&self.store)?.runs()?;
        let table = |table: &PuzzleTable| {
            let (targets, sources) = table.transfer_grid();
            let own: Vec<_> = runs.iter().filter(|run| table.holds(run)).collect();
            json!({
                "heading": table.heading(), "methods": table.methods, "rows": table.rows,
                "targets": targets, "sources": sources, "chart": chart(&own),
                "uncharted": own.iter().filter(|run| place(run).is_none()).count(),
            })
        };
        let tables: Vec<_> = PuzzleTable::all(&runs).iter().map(table).collect();
        self.render("puzzles.html", "", json!({"tables": tables, "legend": PuzzleTable::LEGEND}))
    }
}

/// What a run's test cost, and the percentage of puzzles that it solved.
fn place(run: &Run) -> Option<Place> {
    Some((run.usage.get(&Phase::Evaluation)?.cost_usd?, 100.0 * run.scores.puzzles.accuracy?))
}

fn chart(runs: &[&Run]) -> Value {
    let mut placed: Vec<_> = runs.iter().filter_map(|&run| Some((run, place(run)?))).collect();
    placed.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
    let is_on_front = pareto_front(&placed.iter().map(|it| it.1).collect::<Vec<_>>());
    let point = |(&(run, at), &is_on_front): (&(&Run, Place), &bool)| {
        let (model, method) = (&run.config.label, run.config.method().replace('_', " "));
        let is_baseline = method == "baseline";
        Point {
            at,
            range: None,
            label: if is_baseline { model.clone() } else { format!("{model}, {method}") },
            title: format!("{}: {:.1}%, {}", run.name, at.1, dollars(Some(at.0))),
            link: format!("puzzle/{}.html", slug(&run.name)),
            is_ring: is_baseline,
            is_faint: !is_on_front,
        }
    };
    let points: Vec<_> = placed.iter().zip(&is_on_front).map(point).collect();
    let front = points.iter().filter(|point| !point.is_faint).map(|point| point.at).collect();
    Scatter { points, lines: vec![("front", front)] }.drawn()
}
