use std::io;

use records::Role;
use report::{Layout, Leaderboard, figures, in_words, interval};
use serde_json::{Value, json};
use standings::{Estimate, Standing};

use crate::{Error, chart::Axis, site::Site, slug::Scope};

/// The most engines in the crosstable. A wider one is too hard to read.
const MAX_CROSSTABLE: usize = 40;

impl Site {
    /// A board as `html`, `json` or `csv`.
    pub fn standings(
        &self,
        scope @ Scope { pool, edition, control }: &Scope,
        form: &str,
        root: &str,
    ) -> Result<Vec<u8>, Error> {
        let board = self.board(scope)?;
        match form {
            "json" => {
                let json = serde_json::to_string(&*board).map_err(io::Error::from)?;
                return Ok(self.paths.hide(&json).into_owned().into_bytes());
            }
            "csv" => return Ok(board.sheet(Layout::Ratings, true).csv()?),
            _ => {}
        }
        let (standings, lines) = (&board.standings, board.lines());
        let everyone = || lines.iter().copied().chain(&standings.rungs);
        let table = |lines: &[&Standing]| {
            let axis = Axis::over(lines.iter().flat_map(|line| ends(line.estimate)), 5);
            let rows: Vec<_> = lines.iter().map(|line| row(&board, line, &axis)).collect();
            json!({"ticks": axis.ticks(), "rows": rows})
        };
        let controls = match control {
            None => standings.time_controls.clone(),
            Some(_) => self.store.controls(Some(pool))?,
        };
        let link = |label: String, to: Scope| json!({"label": label, "slug": to.slug()});
        let pools = self.pools()?.into_iter().map(|pool| link(pool.to_string(), Scope::of(pool)));
        let editions = self
            .editions(pool)?
            .into_iter()
            .map(|edition| link(edition.to_string(), Scope { edition, ..scope.clone() }));
        let controls = controls
            .into_iter()
            .map(|it| link(it.to_string(), Scope { control: Some(it), ..scope.clone() }));
        let flagged = self.copies()?;
        let copies = lines.iter().filter_map(|line| {
            Some((&line.name, line.run.as_ref()?, flagged.get(line.run.as_ref()?)?))
        });
        let (ranked, unranked) = board.ranked_and_unranked();
        let page = json!({
            "pool": pool, "control": control, "slug": scope.slug(), "games": standings.games,
            "edition": edition, "editions": editions.collect::<Vec<_>>(), "all_controls": Scope { control: None, ..scope.clone() }.slug(),
            "pools": pools.collect::<Vec<_>>(), "controls": controls.collect::<Vec<_>>(),
            "engines": table(&ranked), "unranked": table(&unranked), "why_unranked": Leaderboard::UNRANKED,
            "rungs": table(&standings.rungs.iter().collect::<Vec<_>>()),
            "pins_disagree": board.pins_disagree(),
            "notes": board.notes(), "copies": copies.collect::<Vec<_>>(),
            "workers": self.workers(),
            "cost": self.cost_chart(&board, &lines)?,
            "crosstable": crosstable(everyone().filter(|line| line.record.games > 0).collect()),
        });
        self.render("standings.html", root, page)
    }
}

fn ends(Estimate { elo, low, high }: Estimate) -> impl Iterator<Item = f64> {
    [elo, low, high].into_iter().flatten()
}

fn row(board: &Leaderboard, line: &Standing, axis: &Axis) -> Value {
    let (estimate, run) = (line.estimate, board.run_of(line));
    let at = |value: Option<f64>| value.map(|value| axis.at(value));
    json!({
        "name": line.name, "rank": line.rank, "ranks": line.rank_range, "anchored": line.anchored,
        "sample": line.role == Some(Role::Sample), "remarks": board.remarks(line),
        "elo": estimate.elo, "height": ends(estimate).next(), "interval": interval(estimate),
        "bar": {"elo": at(estimate.elo), "low": at(estimate.low), "high": at(estimate.high)},
        "one_anchor": line.one_anchor.map(in_words),
        "record": line.record, "share": line.record.share(),
        "forfeits": line.forfeits, "forfeit_rate": line.forfeit_rate,
        "run": line.run, "cost": run.map(figures::cost), "cost_usd": run.and_then(|run| run.spent.cost_usd),
    })
}

fn crosstable(mut lines: Vec<&Standing>) -> Value {
    let left_out = lines.len().saturating_sub(MAX_CROSSTABLE);
    lines.truncate(MAX_CROSSTABLE);
    let cell = |line: &Standing, other: &Standing| {
        let record = line.opponents.get(&other.name)?;
        let heat = (10.0 * record.share()?).round() as u8;
        Some(json!({"score": record.score.to_string(), "games": record.games, "heat": heat}))
    };
    let row = |line: &&Standing| {
        let cells: Vec<_> = lines.iter().map(|other| cell(line, other)).collect();
        json!({"name": line.name, "cells": cells})
    };
    json!({"rows": lines.iter().map(row).collect::<Vec<_>>(), "left_out": left_out})
}
