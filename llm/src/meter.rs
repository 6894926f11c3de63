//! Accounting for every request of a turn, as it is made.

use serde::{Deserialize, Serialize};

use crate::{FailedAttempt, Reply};

/// Records what a turn spends before it has a reply, and keeps it to a budget. An error ends the
/// turn at once.
pub trait Meter {
    type Error;

    /// Is called before every request, retries and continuations included.
    fn may_ask(&mut self) -> Result<(), Self::Error>;

    fn failed(&mut self, attempt: FailedAttempt) -> Result<(), Self::Error>;

    /// Is given the turn so far each time that the vendor pauses it. That includes its earlier
    /// parts and their cost, and so does the reply or the failed attempt in which it ends.
    fn paused(&mut self, turn: &PausedTurn) -> Result<(), Self::Error>;
}

/// A turn that the vendor has paused. It is paid for, and another request carries it on.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PausedTurn {
    /// All of it so far.
    pub reply: Reply,
    /// What the vendor wants back in order to go on, if anything.
    pub token: Option<String>,
}
