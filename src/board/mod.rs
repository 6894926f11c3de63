//! The board: ratings with all that a reader needs beside them.

mod models;
mod notes;
mod sheet;
mod views;

use std::{
    collections::BTreeMap,
    io::{self, Write},
};

use records::{TimeControl, run::RunRecord};
use serde::Serialize;
use store::{Filter, Store};
use tournament::{Estimate, LeftOut, Standing, Standings, View};

pub use self::{models::Model, views::Layout};
use crate::{generation, output};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

#[derive(Serialize)]
pub struct Board {
    /// The pool that was rated, unless a file was.
    pool: Option<String>,
    time_control: Option<TimeControl>,
    without_forfeits: bool,
    #[serde(flatten)]
    pub standings: Standings,
    pub models: Vec<Model>,
    /// The ratings at each control alone, if they were asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    controls: BTreeMap<TimeControl, Standings>,
    /// The games of a file that were not rated.
    #[serde(skip_serializing_if = "Option::is_none")]
    left_out: Option<LeftOut>,
    /// Where the games are, when there are none here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pools_with_games: Vec<String>,
    #[serde(skip)]
    runs: Vec<RunRecord>,
}

impl Board {
    /// The board of one of the home's pools.
    pub fn of_pool(
        store: &Store,
        pool: &str,
        control: Option<TimeControl>,
        view: &View,
    ) -> anyhow::Result<Board> {
        let filter = Filter { pool: Some(pool.to_owned()), control, ..Filter::default() };
        let standings = tournament::standings(store, &filter, view)?;
        let pools = if standings.games == 0 { store.pools()? } else { Vec::new() };
        let runs = generation::readable_runs(store)?;
        Ok(Board {
            pool: filter.pool,
            time_control: control,
            models: Model::all(&runs, &standings),
            pools_with_games: pools.into_iter().map(|(pool, _)| pool).collect(),
            runs,
            ..Board::new(standings, None, view)
        })
    }

    /// A board that knows nothing but results.
    pub fn new(standings: Standings, left_out: Option<LeftOut>, view: &View) -> Board {
        Board {
            pool: None,
            time_control: None,
            without_forfeits: view.without_forfeits,
            standings,
            models: Vec::new(),
            controls: BTreeMap::new(),
            left_out,
            pools_with_games: Vec::new(),
            runs: Vec::new(),
        }
    }

    /// Fits each of the pool's controls by itself as well.
    pub fn add_controls(&mut self, store: &Store, view: &View) -> anyhow::Result<()> {
        let all = Filter { pool: self.pool.clone(), ..Filter::default() };
        let mut controls = std::collections::BTreeSet::new();
        store.for_each_game(&all, |game| {
            controls.insert(game.time_control);
            anyhow::Ok(())
        })?;
        for control in controls {
            let filter = Filter { control: Some(control), ..all.clone() };
            self.controls.insert(control, tournament::standings(store, &filter, view)?);
        }
        Ok(())
    }

    pub fn print(&self, layout: Layout, format: Format) -> io::Result<()> {
        if format == Format::Json {
            return output::json(&self.json()?);
        }
        if format == Format::Csv {
            self.notes().iter().for_each(output::note);
            return io::stdout().write_all(&self.sheet(layout, true).csv()?);
        }
        let mut parts = vec![self.heading()];
        if self.standings.games > 0 || self.standings.engines.iter().any(|line| line.run.is_some())
        {
            let sheet = self.sheet(layout, false);
            parts.push(if format == Format::Table { sheet.table() } else { sheet.markdown() });
        }
        let notes = self.notes().into_iter();
        parts.push(match format {
            Format::Table => notes.collect::<Vec<_>>().join("\n"),
            _ => notes.map(|note| sheet::markdown(&note)).collect::<Vec<_>>().join("\n\n"),
        });
        parts.retain(|part| !part.is_empty());
        output::say(parts.join("\n\n"))
    }

    /// The board, each engine with the figures of the run that built it.
    pub fn json(&self) -> serde_json::Result<serde_json::Value> {
        let mut json = serde_json::to_value(self)?;
        for (index, line) in self.standings.engines.iter().enumerate() {
            let (run, engine) = (self.run_of(line), &mut json["engines"][index]);
            engine["replay"] = run.is_some_and(RunRecord::is_replay).into();
            engine["turns"] = run.map(|run| run.spent.turns).into();
            engine["cost_usd"] = run.and_then(|run| run.spent.cost_usd).into();
        }
        Ok(json)
    }

    fn run_of(&self, line: &Standing) -> Option<&RunRecord> {
        self.runs.iter().find(|run| Some(&run.id) == line.run.as_ref())
    }
}

/// `2105 (2040 to 2170)`, `above 2410` or `unrated`.
pub fn in_words(estimate: Estimate) -> String {
    match estimate.elo {
        Some(elo) if estimate.low == estimate.high => format!("{elo:.0}"),
        Some(elo) => format!("{elo:.0} ({})", interval(estimate)),
        None => interval(estimate),
    }
}

fn interval(estimate: Estimate) -> String {
    match (estimate.low, estimate.high) {
        (Some(low), Some(high)) => format!("{low:.0} to {high:.0}"),
        (Some(low), None) => format!("above {low:.0}"),
        (None, Some(high)) => format!("below {high:.0}"),
        (None, None) => "unrated".to_owned(),
    }
}
