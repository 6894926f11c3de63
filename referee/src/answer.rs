//! What a player gives back for a turn: an answer or a failure.

use std::time::Duration;

use records::{Score, Termination};
use serde::{Deserialize, Serialize};

/// The time that passed while a player had the move.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Spent {
    /// The part that was the player's own.
    pub charged: Duration,
    /// The part in which the machine kept it from running.
    pub excused: Duration,
}

/// What a player says its move is. The game decides whether it is one.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Answer {
    /// The move, meant to be in UCI notation.
    pub text: String,
    pub spent: Spent,
    /// The player's opinion of the position.
    pub score: Option<Score>,
    pub depth: Option<u32>,
    pub nodes: Option<u64>,
}

impl Answer {
    /// An answer that took no time.
    pub fn new(text: impl Into<String>) -> Answer {
        Answer { text: text.into(), ..Answer::default() }
    }
}

/// Why a player could not go on.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}: {detail}", cause.words())]
pub struct Failure {
    /// A kind of forfeit, a resignation, or [`Termination::Void`] when the fault is not the player's.
    pub cause: Termination,
    /// What happened, in a sentence.
    pub detail: String,
    /// The offending text.
    pub text: Option<String>,
}

impl Failure {
    pub fn new(cause: Termination, detail: impl ToString) -> Failure {
        Failure { cause, detail: detail.to_string(), text: None }
    }

    /// A fault of ours or of the machine's, which blames nobody.
    pub fn void(detail: impl ToString) -> Failure {
        Failure::new(Termination::Void, detail)
    }

    pub(crate) fn is_void(&self) -> bool {
        self.cause == Termination::Void
    }

    /// Adds the offending text, of which the first 200 characters are kept.
    pub fn with_text(self, text: &str) -> Failure {
        Failure { text: Some(format!("{text:.200}")), ..self }
    }
}
