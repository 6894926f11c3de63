//! Counting the calls of an experiment before any is made.

use serde::Serialize;
use store::Store;

use crate::{Config, Error, Experiment, Ledger, Phase, call::CallKeys, optimizers::CallEstimate};

#[derive(Serialize)]
pub struct Forecast {
    /// The least and the most calls to the target.
    pub target_calls: [u64; 2],
    /// The least and the most calls to the meta-model.
    pub meta_calls: [u64; 2],
    /// At least this many of them are in the ledger already.
    pub stored: u64,
    seeds: Vec<RunForecast>,
}

/// The calls of one run: those of its optimizer, those of its test, and how many of all are stored.
#[derive(Serialize)]
struct RunForecast {
    seed: u64,
    compile: CallEstimate,
    evaluation: usize,
    stored: usize,
}

impl Experiment {
    /// Checks that the run of every seed can be made, and counts their calls. No model is asked.
    pub fn forecast(&self) -> Result<Forecast, Error> {
        let ledger = Ledger::open_to_read(&Store::open_to_read(&self.home)?)?;
        let seeds = self.seeds.iter().map(|&seed| self.forecast_run(&ledger, self.config(seed)));
        let seeds = seeds.collect::<Result<Vec<_>, _>>()?;
        let sum = |of: fn(&RunForecast) -> usize| {
            seeds.iter().map(|it| of(it) as u64).fold(0, u64::saturating_add)
        };
        let compiling = [sum(|it| it.compile.target.0), sum(|it| it.compile.target.1)];
        Ok(Forecast {
            target_calls: compiling.map(|calls| calls.saturating_add(sum(|it| it.evaluation))),
            meta_calls: [sum(|it| it.compile.meta.0), sum(|it| it.compile.meta.1)],
            stored: sum(|it| it.stored),
            seeds,
        })
    }

    fn forecast_run(&self, ledger: &Ledger, config: Config) -> Result<RunForecast, Error> {
        let compile = self.prepare(&config)?.map(|(it, examples, _)| it.estimate_calls(&examples));
        let (scope, mut keys) = (config.scope(), CallKeys::default());
        let mut stored = ledger.count_compile_calls(scope)?;
        // The test's calls can be looked up only once its prompt is known.
        let prompt = match config.optimizer {
            None => Some(self.target.first_prompt()),
            Some(_) => {
                ledger.runs()?.into_iter().find(|it| it.config.scope() == scope).map(|it| it.prompt)
            }
        };
        if let Some(prompt) = prompt {
            for (_, position) in self.questions() {
                let conversation = prompt.conversation(&position, config.is_choice());
                let key = keys.next(Phase::Evaluation, config.target.temperature, &conversation);
                stored +=
                    usize::from(ledger.call(scope, &key)?.is_some_and(|call| call.error.is_none()));
            }
        }
        let (seed, evaluation) = (config.seed, config.positions);
        Ok(RunForecast { seed, compile: compile.unwrap_or_default(), evaluation, stored })
    }
}
