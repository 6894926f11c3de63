//! A model's runs, seen together.

use rating::Summary;
use records::{
    EngineName,
    run::{CountsAs, RunRecord},
};
use serde::Serialize;
use standings::Standings;

use crate::text::count;

/// A model with its parameters, over its standard runs that are over.
#[derive(Clone, Serialize)]
pub struct Entrant {
    pub name: EngineName,
    /// `provider/model`.
    pub model: String,
    pub replay: bool,
    /// Its runs, the earliest first.
    pub runs: Vec<RatedRun>,
    pub no_engine: usize,
    /// The mean rating of the engines that have a finite one.
    pub mean: Option<f64>,
    /// Their standard deviation.
    pub spread: Option<f64>,
}

/// One run of an [`Entrant`], with the rating of its engine.
#[derive(Clone, Serialize)]
pub struct RatedRun {
    pub run: String,
    pub entry: bool,
    pub status: records::run::Status,
    pub engine: Option<EngineName>,
    /// That engine's rating, if it is finite.
    pub elo: Option<f64>,
    pub turns: u32,
    pub cost_usd: Option<f64>,
}

impl Entrant {
    pub(super) fn all(runs: &[RunRecord], standings: &Standings) -> Vec<Entrant> {
        let counts = |run: &&RunRecord| {
            run.status.is_over() && matches!(run.standing, CountsAs::Entry | CountsAs::Sample)
        };
        let mut groups: Vec<Vec<&RunRecord>> = Vec::new();
        for run in runs.iter().filter(counts) {
            match groups.iter_mut().find(|group| group[0].entrant == run.entrant) {
                Some(group) => group.push(run),
                None => groups.push(vec![run]),
            }
        }
        groups.iter().map(|runs| Entrant::new(runs, standings)).collect()
    }

    fn new(runs: &[&RunRecord], standings: &Standings) -> Entrant {
        let sample = |run: &&RunRecord| {
            let line = run
                .engine
                .as_ref()
                .and_then(|name| standings.engines.iter().find(|line| *name == line.name));
            RatedRun {
                run: run.id.clone(),
                entry: run.standing == CountsAs::Entry,
                status: run.status,
                engine: run.engine.clone(),
                elo: line.and_then(|line| line.estimate.elo),
                turns: run.spent.turns,
                cost_usd: run.spent.cost_usd,
            }
        };
        let mut model = Entrant {
            name: runs[0].entrant.clone(),
            model: runs[0].model.name.clone(),
            replay: runs[0].is_replay(),
            runs: runs.iter().map(sample).collect(),
            no_engine: runs.iter().filter(|run| run.engine.is_none()).count(),
            mean: None,
            spread: None,
        };
        Summary { mean: model.mean, spread: model.spread, .. } = model.summary();
        model
    }

    /// The count, mean and spread of its engines' finite ratings.
    pub fn summary(&self) -> Summary {
        Summary::of(&self.runs.iter().filter_map(|run| run.elo).collect::<Vec<_>>())
    }

    /// Such as `3 runs: mean 2105, spread 85, of 2 rated engines; 1 left no engine`.
    pub fn in_words(&self) -> String {
        let rated = count(self.summary().count as u64, "rated engine");
        let ratings = match (self.mean, self.spread) {
            (Some(mean), Some(spread)) => format!("mean {mean:.0}, spread {spread:.0}, of {rated}"),
            (Some(elo), None) => format!("{elo:.0} for its {rated}"),
            _ => "no engine with a finite rating".to_owned(),
        };
        let runs = count(self.runs.len() as u64, "run");
        match self.no_engine {
            0 => format!("{runs}: {ratings}"),
            failed if failed == self.runs.len() => format!("{runs}: {failed} left no engine"),
            failed => format!("{runs}: {ratings}; {failed} left no engine"),
        }
    }
}
