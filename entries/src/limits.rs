//! The limits that the runs of one command share.

use std::{collections::HashMap, num::NonZeroUsize, sync::Mutex};

use llm::{Budget, Exhausted, Spent};
use records::run::RunRecord;

#[derive(Clone, Copy, Debug, Default)]
pub struct BatchLimits {
    /// No request is begun once the runs have cost this many dollars together. What they cost under
    /// earlier commands counts, so repeating a command never spends the limit twice.
    pub max_total_cost: Option<f64>,
    /// How many runs are driven at once. By default all are.
    pub parallel: Option<NonZeroUsize>,
}

/// What each run of a batch has cost so far.
pub(crate) struct TotalCost {
    limit: Option<f64>,
    by_run: Mutex<HashMap<String, f64>>,
}

impl TotalCost {
    pub fn new<'a>(limits: BatchLimits, runs: impl Iterator<Item = &'a RunRecord>) -> TotalCost {
        let known = runs.filter_map(|run| Some((run.id.clone(), run.spent.cost_usd?)));
        TotalCost { limit: limits.max_total_cost, by_run: Mutex::new(known.collect()) }
    }

    /// Notes what `run` has cost in all, and returns the total.
    pub fn note(&self, run: &str, cost_usd: Option<f64>) -> Option<f64> {
        let mut by_run = self.by_run.lock().expect("no holder panics");
        by_run.insert(run.to_owned(), cost_usd?);
        Some(by_run.values().sum())
    }

    /// Fails unless `run`, which has `spent` this much, may begin another request.
    pub fn check(&self, run: &str, spent: Spent) -> Result<(), String> {
        let total = Spent { cost_usd: self.note(run, spent.cost_usd), ..spent };
        Budget { max_turns: None, max_cost_usd: self.limit }.check(total).map_err(|limit| match limit {
            Exhausted::Cost { spent, limit } => {
                format!("the command's runs have cost ${spent:.4} together, and their limit is ${limit}")
            }
            other => other.to_string(),
        })
    }
}
