//! Taking a run off the board, and putting it back.
//!
//! A withdrawn run keeps its place. No other run becomes the entry in its stead, and it counts for its
//! model as a run that left no engine. So a withdrawal can never improve a model's result.

use harness::Run;
use records::{
    EngineRecord,
    run::{CountsAs, RunRecord, Withdrawal},
};
use store::Lock;

use crate::{
    error::Error,
    runs::{Runs, folder},
};

/// The longest reason, in characters. It is printed under every board.
const MAX_REASON: usize = 500;

impl Runs<'_> {
    /// Withdraws the run `name` for a reason that is published, and returns it as it then stands.
    pub fn withdraw(&self, name: &str, why: &str) -> Result<RunRecord, Error> {
        let why = why.split_whitespace().collect::<Vec<_>>().join(" ");
        if why.is_empty() || why.chars().count() > MAX_REASON {
            return Err(Error::BadReason(MAX_REASON));
        }
        self.set_withdrawal(name, Some(why))
    }

    /// Undoes a withdrawal.
    pub fn reinstate(&self, name: &str) -> Result<RunRecord, Error> {
        self.set_withdrawal(name, None)
    }

    /// Each step can be repeated, so the same call mends one that was cut short.
    fn set_withdrawal(&self, name: &str, why: Option<String>) -> Result<RunRecord, Error> {
        let _alone = Lock::wait(self.store, "runs")?;
        let RunRecord { id, status, standing, withdrawal, .. } = self.find(name)?;
        let engine =
            self.store.engines()?.into_iter().find(|known| known.run.as_ref() == Some(&id));
        let was_withdrawn = withdrawal.is_some() || engine.as_ref().is_some_and(|it| it.withdrawn);
        if why.is_none() && !was_withdrawn {
            return Err(Error::NotWithdrawn(id));
        } else if !status.is_over() || standing == CountsAs::Withdrawn && !was_withdrawn {
            return Err(Error::NoResult(id));
        }
        let (withdrawn, at) = (why.is_some(), jiff::Timestamp::now());
        Run::open(folder(self.store, &id))?.amend(|run| {
            run.withdrawal = why.map(|why| Withdrawal { why, at, was: run.standing });
        })?;
        if let Some(known) = engine {
            let name = known.engine.name.clone();
            self.store
                .rewrite_engine(&name, &EngineRecord { withdrawn, retired: withdrawn, ..known })?;
        }
        self.find(&id)
    }
}
