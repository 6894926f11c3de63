//! All that decides a series.

use records::{Side, TimeControl, run::Model};
use serde::{Deserialize, Serialize};

use crate::{Library, Team};

/// The settings of a series, which it keeps for good.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The team under test.
    pub lineup: Lineup,
    /// Whom it plays.
    pub opponent: Opponent,
    /// Whether colours alternate. If not, the team has White.
    pub alternate: bool,
    /// Whether scripts may start Stockfish.
    pub allow_engine: bool,
    /// Where research is done, if any is.
    pub library: Option<Library>,
    /// Its limits.
    pub caps: Caps,
}

/// A team, with its memory and its models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineup {
    /// Its agents.
    pub team: Team,
    /// What they remember.
    pub memory: Memory,
    /// The model of the agents that play and program.
    pub model: Model,
    /// The model that does research and reflects, if it is another.
    pub helper: Option<Model>,
}

/// What an agent remembers from one request to the next.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumString,
    strum::VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
#[non_exhaustive]
pub enum Memory {
    /// Its latest requests and results.
    Simple,
    /// Those, and the insights that it has drawn from all of them.
    Insightful,
}

/// The other side.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Opponent {
    /// A registered engine, and its control. A team has no clock.
    Engine(String, TimeControl),
    /// Another team, which shares nothing with the first.
    Team(Box<Lineup>),
}

/// The limits that keep a series from running on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Caps {
    /// The calls to models for one move, by all the agents together.
    pub calls_per_move: u32,
    /// How far a request may be passed on. The chess agent is at depth 0.
    pub depth: u32,
    /// How often an illegal move is explained and tried again, in one turn.
    pub illegal_retries: u32,
    /// The seconds that one run of a script may take.
    pub script_seconds: u32,
    /// A game is drawn at this length.
    pub plies: u32,
}

impl Config {
    /// The colour of the team under test in a game, which are numbered from 1.
    pub fn side(&self, game: u32) -> Side {
        if self.alternate && game.is_multiple_of(2) { Side::Black } else { Side::White }
    }

    pub(crate) fn lineups(&self) -> impl Iterator<Item = &Lineup> {
        let other =
            if let Opponent::Team(lineup) = &self.opponent { Some(&**lineup) } else { None };
        [&self.lineup].into_iter().chain(other)
    }
}
