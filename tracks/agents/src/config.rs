//! The settings of a series.

use records::{Digest, EngineName, Side, TimeControl, run::Model};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use strum::{Display, EnumString, VariantNames};

use crate::{SearchServer, Team};

/// The settings of a series, which never change once it has begun.
///
/// A series is found again by the hash of this as JSON, so a field that is added to it or to any of its
/// parts must be left out while it has its default.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Config {
    /// The team under test.
    pub lineup: Lineup,
    pub opponent: Opponent,
    /// Whether colours alternate. If not, the team has White.
    pub alternate: bool,
    /// Whether scripts may start Stockfish.
    pub allow_engine: bool,
    #[serde(rename = "library")]
    pub search_server: Option<SearchServer>,
    pub caps: Caps,
}

/// A team, with its memory and its models.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Lineup {
    pub team: Team,
    pub memory: Memory,
    /// The model of the agents that play and program.
    pub model: Model,
    /// The model that does research and reflects, if it is another.
    pub helper: Option<Model>,
}

/// What an agent remembers from one request to the next.
#[derive(
    Clone, Copy, Debug, PartialEq, Serialize, Deserialize, Display, EnumString, VariantNames,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case", ascii_case_insensitive)]
pub enum Memory {
    /// Its latest requests and results.
    Simple,
    /// Those, and the insights that it has drawn from all of them.
    Insightful,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Opponent {
    /// A registered engine.
    Engine {
        name: EngineName,
        /// The engine's alone, since a team has no clock.
        control: TimeControl,
    },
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
    pub script_seconds: u32,
    /// A game is drawn at this length.
    pub plies: u32,
}

impl Default for Caps {
    fn default() -> Caps {
        let plies = brief::LIMITS.max_plies;
        Caps { calls_per_move: 30, depth: 2, illegal_retries: 3, script_seconds: 30, plies }
    }
}

impl Config {
    /// The name that a series gets unless the user chooses one. `label` is what its model is called.
    pub(crate) fn default_name(&self, label: &str) -> String {
        let (Lineup { team, memory, .. }, hash) = (&self.lineup, Digest::of(store::to_json(self)));
        format!("{label}-{team}-{memory}-{hash:.6}")
    }

    /// Each setting in which `asked` differs, in words.
    pub(crate) fn differences(&self, asked: &Config) -> Vec<String> {
        differences("", &json!(self), &json!(asked))
    }

    /// The colour of the team under test in a game, which are numbered from 1.
    pub(crate) fn side(&self, game: u32) -> Side {
        if self.alternate && game.is_multiple_of(2) { Side::Black } else { Side::White }
    }

    /// The team under test, and then any other team.
    pub(crate) fn lineups(&self) -> impl Iterator<Item = &Lineup> {
        let other =
            if let Opponent::Team(lineup) = &self.opponent { Some(&**lineup) } else { None };
        [&self.lineup].into_iter().chain(other)
    }
}

/// A setting is named by its path in the JSON of `agents show`.
fn differences(path: &str, own: &Value, asked: &Value) -> Vec<String> {
    let words = |value: &Value| if value.is_null() { "none".to_owned() } else { value.to_string() };
    match (own, asked) {
        _ if own == asked => Vec::new(),
        (Value::Object(own), Value::Object(asked)) if own.keys().eq(asked.keys()) => {
            let within = |(key, value)| differences(&format!("{path}.{key}"), value, &asked[key]);
            own.iter().flat_map(within).collect()
        }
        _ => {
            let setting = path.trim_start_matches('.');
            vec![format!("{setting} is {}, not {}", words(own), words(asked))]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn config() -> Config {
        let model = Model { name: "a/b".into(), ..Model::default() };
        let opponent = Opponent::Engine { name: "c".into(), control: TimeControl::MoveTime(200) };
        let lineup = Lineup { team: Team::Solo, memory: Memory::Simple, model, helper: None };
        Config {
            lineup,
            opponent,
            alternate: false,
            allow_engine: false,
            search_server: None,
            caps: Caps::default(),
        }
    }

    /// If this fails, repeating a command begins a new series, and pays for its games again.
    #[test]
    fn the_name_of_a_series_is_that_of_format_1() {
        assert_eq!(config().default_name("b"), "b-solo-simple-6c7818");
    }

    #[test]
    fn each_setting_that_differs_is_named() {
        let mut asked = config();
        (asked.caps.plies, asked.lineup.model.effort) = (20, Some("high".into()));
        assert_eq!(
            config().differences(&asked),
            ["lineup.model.effort is none, not \"high\"", "caps.plies is 400, not 20"]
        );
    }
}
