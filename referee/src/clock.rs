//! Clock arithmetic.

use std::time::Duration;

use records::{BySide, Limits, Side, TimeControl};

/// Both players' clocks.
#[derive(Clone, Debug)]
pub(crate) struct Clocks {
    controls: BySide<TimeControl>,
    /// How long each side's next move may take.
    allowed: BySide<Duration>,
}

/// A move took longer than was allowed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct FlagFell;

pub(crate) fn millis(ms: u32) -> Duration {
    Duration::from_millis(ms.into())
}

impl Clocks {
    pub fn new(controls: BySide<TimeControl>, limits: Limits) -> Clocks {
        let allowed = BySide::from_fn(|side| match controls[side] {
            TimeControl::MoveTime(ms) => millis(ms) + millis(limits.grace_ms),
            TimeControl::Clock { initial_ms, .. } => millis(initial_ms),
            _ => millis(limits.watchdog_ms),
        });
        Clocks { controls, allowed }
    }

    pub fn control(&self, side: Side) -> TimeControl {
        self.controls[side]
    }

    pub fn allowed(&self) -> BySide<Duration> {
        self.allowed
    }

    /// Charges the move, tests the flag, and only then adds the increment. Returns what the clock
    /// shows, under a control that has one.
    pub fn charge(&mut self, side: Side, spent: Duration) -> Result<Option<Duration>, FlagFell> {
        let left = self.allowed[side].checked_sub(spent).ok_or(FlagFell)?;
        let TimeControl::Clock { increment_ms, .. } = self.controls[side] else { return Ok(None) };
        self.allowed[side] = left + millis(increment_ms);
        Ok(Some(self.allowed[side]))
    }

    /// What the side had, in words that follow "it had".
    pub fn allowance(&self, side: Side) -> String {
        let allowed = self.allowed[side].as_millis();
        match self.controls[side] {
            TimeControl::MoveTime(ms) => {
                format!("{ms} ms and {} ms of grace", allowed - u128::from(ms))
            }
            TimeControl::Clock { .. } => format!("{allowed} ms on its clock"),
            _ => {
                format!("{allowed} ms, the watchdog's limit")
            }
        }
    }
}
