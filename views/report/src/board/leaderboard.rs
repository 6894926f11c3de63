//! What a board holds, and how it is read from a home.

use std::{cell::RefCell, collections::BTreeMap, io::Read};

use records::{Pool, TimeControl, run::RunRecord};
use serde::Serialize;
use standings::{Error, FitOptions, LeftOut, Standing, Standings};
use store::{Filter, Store};

use super::models::Model;

/// Ratings, with the models and runs behind them.
#[derive(Serialize)]
pub struct Leaderboard {
    /// The pool that was rated, unless a file was.
    pub(super) pool: Option<Pool>,
    pub(super) time_control: Option<TimeControl>,
    pub(super) without_forfeits: bool,
    /// The ratings.
    #[serde(flatten)]
    pub standings: Standings,
    /// Each model over its runs.
    pub models: Vec<Model>,
    /// The ratings at each control alone, if they were asked for.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) controls: BTreeMap<TimeControl, Standings>,
    /// The games of a file that were not rated.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) left_out: Option<LeftOut>,
    /// Where the games are, when there are none here.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) pools_with_games: Vec<Pool>,
    #[serde(skip)]
    pub(super) runs: Vec<RunRecord>,
    /// Why any run is missing from those.
    #[serde(skip)]
    pub(super) unreadable: Vec<String>,
    /// The engines that have a row even without a game.
    #[serde(skip)]
    pub(super) asked_for: Vec<String>,
}

impl Leaderboard {
    /// The board of one of the home's pools.
    pub fn of_pool(
        store: &Store,
        pool: &Pool,
        control: Option<TimeControl>,
        options: &FitOptions,
    ) -> Result<Leaderboard, Error> {
        let filter = Filter { control, ..Filter::of_pool(pool) };
        let standings = standings::standings(store, &filter, options)?;
        let pools = if standings.games == 0 { store.pools()? } else { Vec::new() };
        let unreadable = RefCell::new(Vec::new());
        let warn = &|error: &harness::Error| unreadable.borrow_mut().push(error.to_string());
        let mut runs = entries::Runs { store, edition: &brief::STANDARD, warn }.all()?;
        runs.retain(|run| !pool.is_board() || run.model.backend == pool.backend);
        Ok(Leaderboard {
            pool: filter.pool,
            time_control: control,
            models: Model::all(&runs, &standings),
            pools_with_games: pools
                .into_iter()
                .filter(|other| other != pool || control.is_some())
                .collect(),
            runs,
            unreadable: unreadable.take(),
            ..Leaderboard::new(standings, None, options)
        })
    }

    /// The board of a PGN text in UTF-8.
    pub fn of_pgn(text: impl Read, options: &FitOptions) -> Result<Leaderboard, Error> {
        let (standings, left_out) = standings::standings_of_pgn(text, options)?;
        Ok(Leaderboard::new(standings, Some(left_out), options))
    }

    fn new(standings: Standings, left_out: Option<LeftOut>, options: &FitOptions) -> Leaderboard {
        Leaderboard {
            pool: None,
            time_control: None,
            without_forfeits: options.without_forfeits,
            standings,
            models: Vec::new(),
            controls: BTreeMap::new(),
            left_out,
            pools_with_games: Vec::new(),
            runs: Vec::new(),
            unreadable: Vec::new(),
            asked_for: Vec::new(),
        }
    }

    /// Gives these engines a row, whether or not they have played here.
    pub fn also_show(&mut self, engines: impl IntoIterator<Item = String>) {
        self.asked_for.extend(engines);
    }

    /// Fits each of the pool's controls by itself as well.
    pub fn with_controls(mut self, store: &Store, options: &FitOptions) -> Result<Self, Error> {
        for &control in &self.standings.time_controls {
            let filter =
                Filter { pool: self.pool.clone(), control: Some(control), ..Filter::default() };
            self.controls.insert(control, standings::standings(store, &filter, options)?);
        }
        Ok(self)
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

    /// The run that built an engine.
    pub fn run_of(&self, line: &Standing) -> Option<&RunRecord> {
        self.runs.iter().find(|run| Some(&run.id) == line.run.as_ref())
    }
}
