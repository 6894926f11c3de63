use std::time::Duration;

use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    BySide, Engine, LogLine, Origin, Pool, Program, Side, Termination, TimeControl, WasmRules,
};

/// One game to be played.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameSpec {
    /// The set of games that it is rated with.
    pub pool: Pool,
    /// Which meeting of these two engines in this pool it is, from 1. The two games of a round
    /// share their opening and control, with colours swapped.
    pub round: u32,
    pub engines: BySide<Engine>,
    pub opening: Opening,
    pub control: TimeControl,
    pub limits: Limits,
    /// How virtual time is counted, if this is a wasm game.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub wasm: Option<WasmRules>,
    /// How much of the control's time a worker gave, in percent, to make up for its speed.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub time_percent: Option<u32>,
}

impl GameSpec {
    /// A native game from the starting position, in round 0 of `pool`.
    pub fn new(
        pool: impl Into<Pool>,
        engines: BySide<Engine>,
        control: TimeControl,
        limits: Limits,
    ) -> GameSpec {
        let (pool, opening) = (pool.into(), Opening::default());
        GameSpec {
            pool,
            round: 0,
            engines,
            opening,
            control,
            limits,
            wasm: None,
            time_percent: None,
        }
    }

    /// What `side` plays under: the game's control on this machine, unless its engine has a node count
    /// of its own. The reference engine turns time into nodes, so its time is never scaled.
    pub fn control_of(&self, side: Side) -> TimeControl {
        let engine = &self.engines[side];
        match (engine.nodes, engine.program, self.control) {
            (Some(nodes), ..) => TimeControl::Nodes(nodes),
            (_, Program::Reference(_), control) => control,
            (.., TimeControl::MoveTime(ms)) => TimeControl::MoveTime(self.scaled(ms).max(1)),
            (.., TimeControl::Clock { initial_ms, increment_ms }) => TimeControl::Clock {
                initial_ms: self.scaled(initial_ms).max(1),
                increment_ms: self.scaled(increment_ms),
            },
            (.., control) => control,
        }
    }

    /// The limits on this machine. A slow one allows more time, and a fast one no less.
    pub fn limits_here(&self) -> Limits {
        let Limits { grace_ms, handshake_ms, watchdog_ms, .. } = self.limits;
        let [grace_ms, handshake_ms, watchdog_ms] =
            [grace_ms, handshake_ms, watchdog_ms].map(|ms| self.scaled(ms).max(ms));
        Limits { grace_ms, handshake_ms, watchdog_ms, ..self.limits }
    }

    fn scaled(&self, ms: u32) -> u32 {
        let scaled = (u64::from(ms) * u64::from(self.time_percent.unwrap_or(100)) + 50) / 100;
        scaled.try_into().unwrap_or(u32::MAX)
    }
}

/// The start of a game. The default is the standard position with no moves made.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Opening {
    /// The position before the moves, unless it is the standard one.
    pub fen: Option<String>,
    /// Moves in UCI notation.
    pub moves: Vec<String>,
}

/// The limits of a game, besides its time control.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Limits {
    /// The game is drawn at this length, the opening's moves included.
    pub max_plies: u32,
    /// How far a move may overrun a per-move time before the flag falls.
    pub grace_ms: u32,
    /// Whether overruns add up over the game, and are taken back from later moves. In a stored game
    /// without this, each move had the whole grace afresh.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub overruns_add_up: bool,
    /// How long an engine may take from its start until it is ready to play.
    pub handshake_ms: u32,
    /// How long a move may take under a node or depth limit.
    pub watchdog_ms: u32,
    /// The address space of each engine, in MiB.
    pub memory_mib: u32,
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
pub enum GameResult {
    #[serde(rename = "1-0")]
    #[strum(serialize = "1-0")]
    WhiteWins,
    #[serde(rename = "0-1")]
    #[strum(serialize = "0-1")]
    BlackWins,
    #[serde(rename = "1/2-1/2")]
    #[strum(serialize = "1/2-1/2")]
    Draw,
}

impl GameResult {
    pub fn win_for(side: Side) -> GameResult {
        match side {
            Side::White => GameResult::WhiteWins,
            Side::Black => GameResult::BlackWins,
        }
    }

    pub fn loser(self) -> Option<Side> {
        match self {
            GameResult::WhiteWins => Some(Side::Black),
            GameResult::BlackWins => Some(Side::White),
            GameResult::Draw => None,
        }
    }

    /// What `side` scored, in half points: 0, 1 or 2.
    pub fn half_points(self, side: Side) -> u8 {
        self.loser().map_or(1, |loser| if loser == side { 0 } else { 2 })
    }
}

/// An engine's opinion of a position, from its own side.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Score {
    /// Hundredths of a pawn.
    Cp(i32),
    /// Mate in this many moves; negative when the engine is being mated.
    Mate(i32),
}

/// One move that a player made.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MoveRecord {
    pub side: Side,
    /// The move in UCI notation.
    pub uci: String,
    /// The microseconds charged to the player.
    pub charged_us: u64,
    /// The microseconds that the machine took from the player, which were not charged.
    pub excused_us: u64,
    /// What its clock showed afterwards, increment included, under a clock control.
    pub clock_us: Option<u64>,
    /// The last score that it reported.
    pub score: Option<Score>,
    /// The last depth that it reported.
    pub depth: Option<u32>,
    /// The last node count that it reported.
    pub nodes: Option<u64>,
}

impl MoveRecord {
    /// A move of which nothing else is known.
    pub fn new(side: Side, uci: impl Into<String>) -> MoveRecord {
        let uci = uci.into();
        MoveRecord {
            side,
            uci,
            charged_us: 0,
            excused_us: 0,
            clock_us: None,
            score: None,
            depth: None,
            nodes: None,
        }
    }
}

/// Something that went wrong and ended a game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fault {
    /// Who was at fault. Nobody is when the game is void.
    pub side: Option<Side>,
    pub cause: Termination,
    /// What happened, in a sentence.
    pub detail: String,
    /// The offending text, as the engine wrote it.
    pub text: Option<String>,
    /// The position on the board.
    pub fen: String,
}

/// The machine that a game was played on.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Machine {
    pub cpu: String,
    /// Nodes per CPU second of a fixed move-generation task, on the game's core.
    pub speed: u64,
    /// The worker's name, if it was one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub worker: Option<String>,
}

/// Everything that happened in one game.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct GameRecord {
    pub spec: GameSpec,
    pub started: Timestamp,
    /// How long it lasted, in wall-clock milliseconds.
    pub duration_ms: u64,
    pub machine: Machine,
    /// What the engines called themselves.
    pub id_names: BySide<Option<String>>,
    /// The result, unless the game is void or neither engine started.
    pub result: Option<GameResult>,
    pub termination: Termination,
    pub faults: Vec<Fault>,
    /// The moves made after the opening.
    pub moves: Vec<MoveRecord>,
    /// The raw lines, in order of time.
    pub log: Vec<LogLine>,
    /// Where it came from, if it was refereed elsewhere. In such a game a limit, a time or a speed
    /// that its source does not give is 0, and so is an unknown start.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub origin: Option<Origin>,
}

impl GameRecord {
    /// A game of which only the ending is known so far.
    pub fn new(spec: GameSpec, result: Option<GameResult>, termination: Termination) -> GameRecord {
        GameRecord {
            spec,
            started: Timestamp::UNIX_EPOCH,
            duration_ms: 0,
            machine: Machine::default(),
            id_names: BySide::default(),
            result,
            termination,
            faults: Vec::new(),
            moves: Vec::new(),
            log: Vec::new(),
            origin: None,
        }
    }

    /// The length of the game, the opening's moves included.
    pub fn plies(&self) -> u32 {
        (self.spec.opening.moves.len() + self.moves.len()) as u32
    }

    /// When it began, unless it was imported without a date.
    pub fn known_start(&self) -> Option<Timestamp> {
        Some(self.started).filter(|&started| started != Timestamp::UNIX_EPOCH)
    }

    /// The most by which one of `side`'s moves took longer than a per-move control gave it.
    pub fn worst_overrun(&self, side: Side) -> Duration {
        let TimeControl::MoveTime(ms) = self.spec.control_of(side) else { return Duration::ZERO };
        let longest = self.moves_of(side).map(|played| played.charged_us).max().unwrap_or(0);
        Duration::from_micros(longest).saturating_sub(Duration::from_millis(ms.into()))
    }

    pub fn forfeited_by(&self) -> Option<Side> {
        self.result?.loser().filter(|_| self.termination.is_forfeit())
    }
}
