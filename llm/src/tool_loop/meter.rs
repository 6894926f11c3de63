//! Writing each request of a turn to the journal, and keeping to the budget.

use super::halt::Halt;
use crate::{Budget, Ending, Event, FailedAttempt, Journal, Meter, PausedTurn, Tools};

pub(super) struct JournalMeter<'a, T> {
    pub journal: &'a mut Journal,
    pub budget: Budget,
    pub tools: &'a mut T,
    pub turn: u32,
}

impl<T: Tools> Meter for JournalMeter<'_, T> {
    type Error = Halt;

    fn may_ask(&mut self) -> Result<(), Halt> {
        let spent = self.journal.transcript().totals().spent();
        self.budget.check(spent)?;
        self.tools.may_go_on(spent).map_err(|limit| Halt(Ending::CostLimit, Some(limit)))
    }

    fn failed(&mut self, attempt: FailedAttempt) -> Result<(), Halt> {
        Ok(self.journal.append(Event::Failure { turn: self.turn, attempt })?)
    }

    fn paused(&mut self, part: &PausedTurn) -> Result<(), Halt> {
        Ok(self.journal.append(Event::Part { turn: self.turn, part: part.clone() })?)
    }
}
