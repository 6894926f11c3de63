//! What `generate`, `bench` and `demo` share: their flags, and driving the runs with progress shown.

mod advice;
mod flags;
mod progress;
mod resuming;

use std::process::ExitCode;

use entries::{Batch, Corpus};
use indicatif::MultiProgress;
use records::run::RunRecord;
use report::runs;

pub use self::{advice::explain, flags::RunFlags};
use crate::{bars, context::Context, interrupt, output};

/// Drives the runs, registers their engines, and compares their sources with the `corpus`.
///
/// Only stderr is written to. An error means that nothing was spent. A run that fails is returned
/// with its status, after the user has been told what to do about it.
pub fn drive(context: &Context, batch: &Batch, corpus: Corpus) -> anyhow::Result<Vec<RunRecord>> {
    let claimed = batch.claim(|notice| output::note(runs::notice(&notice))).map_err(explain)?;
    let lines = MultiProgress::with_draw_target(bars::target());
    let advice = "stopping after any build in hand; Ctrl-C again stops now, just as safely";
    let stopping = || lines.suspend(|| output::note(advice));
    let outcomes = claimed.drive(&interrupt::flag(), |run| progress::follow(&lines, run), stopping);
    for outcome in &outcomes {
        let hint = resuming::hint(&outcome.run, batch.limits, batch.is_repeatable());
        runs::outcome(outcome, &hint).into_iter().for_each(output::note);
    }

    let runs: Vec<_> = outcomes.into_iter().map(|outcome| outcome.run).collect();
    let over: Vec<_> = runs.iter().filter(|run| run.status.is_over()).collect();
    if !over.is_empty() {
        match context.store_to_read().and_then(|store| corpus.with_runs(context.runs(&store))) {
            Ok(corpus) => (over.iter())
                .filter_map(|run| runs::copied_code(run, &corpus.matches(run)))
                .for_each(output::note),
            Err(error) => output::note(format!("warning: the sources were not compared: {error}")),
        }
    }
    Ok(runs)
}

pub fn exit_status(runs: &[RunRecord]) -> ExitCode {
    if runs.iter().all(|run| run.engine.is_some()) { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
