//! What a board holds, and how it is read from a home.

use std::{cell::RefCell, collections::BTreeMap, io::Read};

use records::{
    EditionName, EngineName, Pool, TimeControl,
    run::{CountsAs, RunRecord},
};
use referee::pgn::Encoding;
use serde::Serialize;
use standings::{Error, Estimate, FitOptions, LeftOut, RunFigures, Standing, Standings};
use store::{Filter, Store};

use super::{
    entrants::{Entrant, NoModel},
    gains::Gain,
};

/// Ratings, with the models and runs behind them. It serialises as `leaderboard --json`.
#[derive(Default, Serialize)]
pub struct Leaderboard {
    /// The pool that was rated, unless a file was.
    pub(super) pool: Option<Pool>,
    /// The edition whose entries are listed, unless all are.
    pub(super) edition: Option<EditionName>,
    pub(super) time_control: Option<TimeControl>,
    pub(super) without_forfeits: bool,
    #[serde(flatten)]
    pub standings: Standings,
    /// Each model over its runs.
    pub models: Vec<Entrant>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) gains: Vec<Gain>,
    /// Each model over its runs that were made elsewhere.
    #[serde(skip)]
    imported: Vec<Entrant>,
    /// Why each run that the user has withdrawn is off the board.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) withdrawn: BTreeMap<String, String>,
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
    pub always_shown: Vec<EngineName>,
}

impl Leaderboard {
    /// The board of a pool's games. All editions share one fit, and `edition` says whose engines are listed.
    pub fn of_pool(
        store: &Store,
        edition: Option<EditionName>,
        pool: &Pool,
        control: Option<TimeControl>,
        options: &FitOptions,
    ) -> Result<Leaderboard, Error> {
        let filter = Filter { control, ..Filter::of_pool(pool) };
        let unreadable = RefCell::new(Vec::new());
        let warn = &|error: &harness::Error| unreadable.borrow_mut().push(error.to_string());
        let mut runs = entries::Runs { store, warn }.all()?;
        runs.retain(|run| !pool.is_board() || run.model.backend == pool.backend);
        // Any other pool holds only the engines that were chosen for it, so it lists them all.
        let edition = edition.filter(|_| pool.is_board());
        let is_listed = |run: &RunRecord| edition.is_none_or(|it| it == run.model.edition);
        let unlisted_runs =
            runs.iter().filter(|run| !is_listed(run)).map(|run| run.id.clone()).collect();
        let options = &FitOptions { unlisted_runs, ..options.clone() };
        let standings = standings::standings(store, &filter, options)?;
        let gains = Gain::all(&runs, &standings);
        runs.retain(is_listed);
        let mut pools = if standings.games == 0 { store.pools()? } else { Vec::new() };
        pools.retain(|other| other != pool || control.is_some());
        Ok(Leaderboard {
            pool: filter.pool,
            edition,
            gains,
            time_control: control,
            pools_with_games: pools,
            unreadable: unreadable.take(),
            ..Leaderboard::new(standings, runs, options)
        })
    }

    /// The board of a PGN text, which is in UTF-8 unless an `encoding` is given.
    pub fn of_pgn(
        text: impl Read,
        encoding: Option<&'static Encoding>,
        options: &FitOptions,
    ) -> Result<Leaderboard, Error> {
        let (standings, left_out) = standings::standings_of_pgn(text, encoding, options)?;
        let board = Leaderboard::new(standings, Vec::new(), options);
        Ok(Leaderboard { left_out: Some(left_out), ..board })
    }

    fn new(mut standings: Standings, runs: Vec<RunRecord>, options: &FitOptions) -> Leaderboard {
        for line in &mut standings.engines {
            let run = runs.iter().find(|run| Some(&run.id) == line.run.as_ref());
            line.run_figures = Some(RunFigures {
                replay: run.is_some_and(RunRecord::is_replay),
                turns: run.map(|run| run.spent.turns),
                cost_usd: run.and_then(|run| run.spent.cost_usd),
            });
        }
        let reason = |run: &RunRecord| Some((run.id.clone(), run.withdrawal.as_ref()?.why.clone()));
        Leaderboard {
            models: Entrant::all(&runs, &[CountsAs::Entry, CountsAs::Sample], &standings),
            imported: Entrant::all(&runs, &[CountsAs::Imported], &standings),
            withdrawn: runs.iter().filter_map(reason).collect(),
            without_forfeits: options.without_forfeits,
            standings,
            runs,
            ..Leaderboard::default()
        }
    }

    /// Fits each of the pool's controls by itself as well.
    pub fn with_controls(mut self, store: &Store, options: &FitOptions) -> Result<Self, Error> {
        let unlisted_runs =
            self.standings.unlisted.iter().filter_map(|line| line.run.clone()).collect();
        let options = &FitOptions { unlisted_runs, ..options.clone() };
        for &control in &self.standings.time_controls {
            let filter =
                Filter { pool: self.pool.clone(), control: Some(control), ..Filter::default() };
            self.controls.insert(control, standings::standings(store, &filter, options)?);
        }
        Ok(self)
    }

    /// The model with this name or `provider/model`. An imported one is found if no other is.
    pub fn model(&self, name: &str) -> Result<&Entrant, NoModel> {
        let own: Vec<_> = self.models.iter().collect();
        Entrant::find(&own, name).or_else(|_| {
            Entrant::find(&own.into_iter().chain(&self.imported).collect::<Vec<_>>(), name)
        })
    }

    /// The pool of the import that all these models came from, if none of them is rated here.
    pub fn import_pool_of(&self, names: &[&str]) -> Option<Pool> {
        let label = |name: &&str| {
            let model = self.model(name).ok().filter(|model| model.mean.is_none())?;
            let is_imported = self.imported.iter().any(|it| it.name == model.name);
            Some(model.name.rsplit_once(':').filter(|_| is_imported)?.1.to_owned())
        };
        let labels = names.iter().map(label).collect::<Option<Vec<_>>>()?;
        let label = labels.first().filter(|&first| labels.iter().all(|other| other == first))?;
        Some(Pool { imports: vec![label.clone()], ..self.pool.clone()? })
    }

    pub fn pool(&self) -> Option<&Pool> {
        self.pool.as_ref()
    }

    pub fn runs(&self) -> &[RunRecord] {
        &self.runs
    }

    pub(crate) fn line_of(&self, run: &RunRecord) -> Option<&Standing> {
        let name = run.engine.as_ref()?;
        self.standings.engines.iter().find(|line| *name == line.name)
    }

    /// What is known of the rating of a run's engine, unless it left none or is withdrawn.
    pub(crate) fn estimate_of(&self, run: &RunRecord) -> Option<Estimate> {
        let counts = run.engine.is_some() && run.withdrawal.is_none();
        counts.then(|| self.line_of(run).map(|line| line.estimate).unwrap_or_default())
    }

    pub fn run_of(&self, line: &Standing) -> Option<&RunRecord> {
        self.runs.iter().find(|run| Some(&run.id) == line.run.as_ref())
    }
}
