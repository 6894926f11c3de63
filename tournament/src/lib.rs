//! SHIM: the old names of what now lives in the crates under `tournament/`.
#![allow(missing_docs)]

pub use engines::{
    Error, ReservedCore, admit, analyst, default_jobs, find_stockfish, launch, register_anchors,
    register_rungs, reserve_core, stockfish,
};
pub use import::write_bundle;
pub use play::{Field, Goal, Rules, games_for_precision};
pub use standings::{Estimate, FitOptions as View, Record, Standing, Standings};

pub fn standings(
    store: &store::Store,
    filter: &store::Filter,
    view: &View,
) -> Result<Standings, Error> {
    standings::standings(store, filter, view).map_err(|error| match error {
        standings::Error::Store(error) => error.into(),
        standings::Error::Engines(error) => error,
        other => unreachable!("no caller names pins: {other}"),
    })
}

#[derive(Clone, Copy, Debug)]
pub enum Strategy {
    LeastPlayed,
    Placement { precision: f64, max_games: u64 },
}

#[derive(Clone, Debug)]
pub struct Plan {
    pub pool: String,
    pub rules: Rules,
    pub field: Field,
    pub strategy: Strategy,
    pub goals: Vec<Goal>,
    pub jobs: usize,
    pub nats: Option<std::sync::Arc<dyn play::Remote>>,
}

impl Plan {
    pub fn new(rules: Rules, field: Field, goals: Vec<Goal>) -> Plan {
        let (strategy, jobs) = (Strategy::LeastPlayed, default_jobs());
        Plan { pool: rules.pool(), rules, field, strategy, goals, jobs, nats: None }
    }

    pub fn tournament(&self) -> play::Tournament {
        let Plan { pool, rules, field, strategy, goals, jobs, nats: remote } = self.clone();
        let schedule = match strategy {
            Strategy::LeastPlayed => play::Schedule::LeastPlayed,
            Strategy::Placement { precision, max_games } => {
                play::Schedule::Placement(play::Placement { precision, max_games })
            }
        };
        play::Tournament { pool, rules, field, schedule, goals, jobs, remote }
    }
}
