//! A series and its parts, as they are stored.

use records::{GameRecord, GameResult, Pool, Side, Termination};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use store::{GameId, Store};

use crate::{Config, Error};

/// What the name of a series ends in if its scripts may start Stockfish.
pub(crate) const WITH_ENGINE: &str = "-with-engine";
pub(crate) const OPPONENT_PREFIX: &str = "opponent-";

/// Games of one team against one opponent.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    #[serde(skip)]
    pub(crate) id: i64,
    /// Its name, which is also that of its team in the games.
    pub name: String,
    pub config: Config,
}

/// One request that an agent was given, or one reflection of its own.
#[derive(Default, Serialize)]
pub struct Request {
    #[serde(skip)]
    pub(crate) id: i64,
    /// Where its conversation lies in the series' folder, without `.jsonl`.
    pub path: String,
    /// The game, from 1.
    pub game: u32,
    /// The ply that it was made for, from 1.
    pub ply: u32,
    /// `chess`, `research` or `python`, with `opponent-` in front for the other team's.
    pub agent: String,
    /// Whether it is a reflection, whose result is an insight.
    pub is_reflection: bool,
    /// How many times it was passed on to reach this agent.
    pub depth: u32,
    pub request: String,
    pub result: Option<Value>,
    pub calls: u32,
    /// How many of its moves were illegal.
    pub illegal: u32,
    /// What its calls cost, if that is known.
    pub cost_usd: Option<f64>,
}

/// One version of a script, with the agent that wrote it and the move that it was written for.
#[derive(Clone, Debug, Serialize)]
pub struct Script {
    pub agent: String,
    pub game: u32,
    pub ply: u32,
    pub name: String,
    /// Which version it is, from 1.
    pub version: u32,
    pub code: String,
}

/// A page that research has read.
#[derive(Clone, Debug, Serialize)]
pub struct Page {
    /// Its URL, or its title in a wiki.
    pub address: String,
    /// The part of its text that agents are shown.
    pub text: String,
}

/// A finished game of a series.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Game {
    /// Its number among all the home's games.
    pub id: GameId,
    /// Its number in the series, from 1.
    pub number: u32,
    /// The team's colour.
    pub side: Side,
    pub result: GameResult,
    pub termination: Termination,
    pub plies: u32,
    /// The engine and the depth of the figures below.
    pub analyst: String,
    /// What each position, from the first, is worth to the team, in centipawns up to 1,000.
    pub curve: Vec<i32>,
    /// The centipawns that the team's moves gave away on average, if it made any.
    pub average_loss_cp: Option<f64>,
    /// How many of them gave away 300 or more.
    pub blunders: u32,
}

impl Game {
    /// The ply of each of the team's blunders, and the centipawns that it gave away, the worst first.
    pub fn blunder_plies(&self) -> Vec<(usize, i32)> {
        let losses = (1..)
            .zip(self.curve.array_windows())
            .map(|(ply, [before, after])| (ply, before - after));
        let mut own: Vec<_> =
            losses.skip(usize::from(self.side == Side::Black)).step_by(2).collect();
        own.sort_by_key(|&(_, loss)| -loss);
        own.truncate(self.blunders as usize);
        own
    }

    /// The referee's record, without its log. There is none if the home's main database was lost, after
    /// which another game may have taken the id.
    pub fn record(&self, store: &Store, series: &Series) -> Result<Option<GameRecord>, Error> {
        let is_this = |GameRecord { spec, .. }: &GameRecord| {
            (spec.pool == Pool::AGENTS && spec.round == self.number)
                && spec.engines[self.side].name == series.name
        };
        match store.game_without_log(self.id) {
            Err(store::Error::NoGame(_)) => Ok(None),
            found => Ok(Some(found?).filter(is_this)),
        }
    }
}
