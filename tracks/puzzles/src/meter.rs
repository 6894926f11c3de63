//! Storing what a call has spent before each further request of it, and keeping to the limit on cost.

use std::cell::Cell;

use llm::{Budget, FailedAttempt, Meter, PausedTurn, Spent};
use records::{Digest, StopFlag};

use crate::{Error, Ledger, call::Call};

/// What the calls of one run share while they are in flight.
pub(crate) struct Account<'a> {
    pub ledger: &'a Ledger,
    pub scope: Digest,
    pub max_cost_usd: Option<f64>,
    /// What the earlier runs or games of the same command have cost.
    pub spent_before: f64,
    pub stop: &'a StopFlag,
    /// What this run's calls are known to have cost.
    pub known_cost: Cell<f64>,
    /// Whether a call has given the run a reason to stop.
    pub has_failed: Cell<bool>,
}

impl Account<'_> {
    /// Fails unless another request may begin. `is_known` says whether every cost so far is.
    pub fn check(&self, is_known: bool) -> Result<(), Error> {
        let budget = Budget { max_turns: None, max_cost_usd: self.max_cost_usd };
        let cost_usd = is_known.then(|| self.spent_before + self.known_cost.get());
        budget.check(Spent { turns: 0, cost_usd }).map_err(Error::OverBudget)
    }

    pub fn may_ask(&self) -> Result<(), Error> {
        self.check(true)?;
        let is_stopping = self.stop.is_set() || self.has_failed.get();
        if is_stopping { Err(Error::Stopped("interrupted".to_owned())) } else { Ok(()) }
    }
}

/// One call while it is being made.
pub(crate) struct CallMeter<'a> {
    pub account: &'a Account<'a>,
    pub key: String,
    pub call: Call,
}

impl CallMeter<'_> {
    /// Changes the call, and stores it with its cost.
    pub fn update(&mut self, change: impl FnOnce(&mut Call)) -> Result<(), Error> {
        let (Account { ledger, scope, known_cost, .. }, before) =
            (self.account, self.call.cost_usd);
        change(&mut self.call);
        self.call.add_up();
        known_cost
            .set(known_cost.get() + self.call.cost_usd.unwrap_or(0.0) - before.unwrap_or(0.0));
        ledger.add_call(*scope, &self.key, &self.call)
    }
}

impl Meter for CallMeter<'_> {
    type Error = Error;

    fn may_ask(&mut self) -> Result<(), Error> {
        self.account
            .check(self.call.paused.as_ref().is_none_or(|it| it.reply.cost_usd.is_some()))?;
        self.account.may_ask()
    }

    fn failed(&mut self, attempt: FailedAttempt) -> Result<(), Error> {
        self.update(|call| call.add_failure(&attempt))
    }

    fn paused(&mut self, turn: &PausedTurn) -> Result<(), Error> {
        self.update(|call| call.paused = Some(turn.clone()))
    }
}
