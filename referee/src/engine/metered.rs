//! Virtual time for an anchor or a rung, which plays natively in a wasm game: it searches a fixed
//! number of nodes, and is charged by them.

use std::time::Duration;

use records::{Engine, Program, Termination, TimeControl};

use crate::{Answer, Failure, Log, Spent, Turn};

/// Stockfish says more once a search has lasted this long in real time.
const TALKATIVE: Duration = Duration::from_millis(2900);

#[derive(Clone, Copy)]
pub(super) struct Meter {
    pub nodes_per_ms: u32,
    /// The real time that a move may take.
    pub watchdog: Duration,
}

impl Meter {
    /// What the engine is really asked. The reference engine turns time into nodes by itself.
    pub fn turn<'a>(&self, turn: Turn<'a>, engine: &Engine) -> Turn<'a> {
        let ms = match turn.control {
            _ if matches!(engine.program, Program::Reference(_)) => return turn,
            TimeControl::MoveTime(ms) => ms,
            TimeControl::Clock { initial_ms, increment_ms } => {
                let left = turn.allowed[turn.board.side()].as_millis();
                let share = (initial_ms / 120).saturating_add(increment_ms);
                share.min((left / 2).try_into().unwrap_or(u32::MAX))
            }
            _ => return turn,
        };
        let control = TimeControl::Nodes(ms.saturating_mul(self.nodes_per_ms).max(1));
        Turn { control, ..turn }
    }

    /// Puts virtual time in the place of the real time that an answer to `asked` took.
    pub fn charge(&self, answer: Answer, asked: Turn, log: &mut Log) -> Result<Answer, Failure> {
        let Spent { charged, excused } = answer.spent;
        if charged < TALKATIVE && charged + excused >= TALKATIVE {
            return Err(Failure::void(
                "the machine was too busy for a native engine's log to repeat",
            ));
        }
        let most = if let TimeControl::Nodes(nodes) = asked.control { nodes } else { u32::MAX };
        let nodes = answer.nodes.unwrap_or(0).min(most.into());
        let charged = Duration::from_micros(nodes * 1000 / u64::from(self.nodes_per_ms));
        log.pass(charged);
        Ok(Answer { spent: Spent { charged, excused: Duration::ZERO }, ..answer })
    }
}

/// A failure by real time says nothing in a game of virtual time.
pub(super) fn excuse(failure: Failure) -> Failure {
    match failure.cause {
        Termination::Timeout | Termination::HandshakeTimeout => {
            Failure::void(format!("a native engine {} in real time", failure.detail))
        }
        _ => failure,
    }
}
