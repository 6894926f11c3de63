//! A model's runs, seen together.

use rating::Summary;
use records::{
    EditionName, EngineName,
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
    pub edition: EditionName,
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
    pub withdrawn: bool,
    pub status: records::run::Status,
    pub engine: Option<EngineName>,
    /// That engine's rating, if it is finite.
    pub elo: Option<f64>,
    pub turns: u32,
    pub cost_usd: Option<f64>,
}

#[derive(Debug, thiserror::Error)]
pub enum NoModel {
    #[error("{name} was run in several ways; name one of {}", entrants.join(", "))]
    Ambiguous { name: String, entrants: Vec<String> },
    #[error("no model `{name}` has a finished standard run; did you mean `{nearest}`?")]
    Misspelt { name: String, nearest: String },
    #[error("no model `{0}` has a finished standard run; `chessbench run list` shows the runs")]
    Unknown(String),
}

impl Entrant {
    /// The models of the runs that are over and have one of these `places`.
    pub(super) fn all(
        runs: &[RunRecord],
        places: &[CountsAs],
        standings: &Standings,
    ) -> Vec<Entrant> {
        let mut groups: Vec<Vec<&RunRecord>> = Vec::new();
        for run in runs.iter().filter(|run| run.status.is_over() && places.contains(&run.place())) {
            let is_its = |first: &RunRecord| {
                first.entrant == run.entrant && first.model.name == run.model.name
            };
            match groups.iter_mut().find(|group| is_its(group[0])) {
                Some(group) => group.push(run),
                None => groups.push(vec![run]),
            }
        }
        groups.iter().map(|runs| Entrant::new(runs, standings)).collect()
    }

    /// The one of `models` that has this name, this `provider/model`, or a run with this id.
    pub(super) fn find<'a>(models: &[&'a Entrant], name: &str) -> Result<&'a Entrant, NoModel> {
        let has_run =
            |model: &Entrant| model.runs.iter().any(|it| it.run.eq_ignore_ascii_case(name));
        let named = models.iter().find(|model| model.name == name);
        if let Some(model) = named.or_else(|| models.iter().find(|model| has_run(model))) {
            return Ok(model);
        }
        let alike: Vec<_> =
            models.iter().filter(|it| it.model.eq_ignore_ascii_case(name)).collect();
        let nearest = store::nearest(name, models.iter().map(|model| &*model.name));
        let name = name.to_owned();
        match (&alike[..], nearest) {
            ([model], _) => Ok(model),
            ([], Some(nearest)) => Err(NoModel::Misspelt { name, nearest: nearest.to_owned() }),
            ([], None) => Err(NoModel::Unknown(name)),
            // Its entrants in other editions have names of their own.
            _ if let [model] =
                alike.iter().filter(|it| it.edition.is_standard()).collect::<Vec<_>>()[..] =>
            {
                Ok(model)
            }
            _ => {
                let entrants = alike.iter().map(|model| model.name.to_string()).collect();
                Err(NoModel::Ambiguous { name, entrants })
            }
        }
    }

    fn new(runs: &[&RunRecord], standings: &Standings) -> Entrant {
        let sample = |run: &&RunRecord| {
            let line = run
                .engine
                .as_ref()
                .and_then(|name| standings.engines.iter().find(|line| *name == line.name));
            RatedRun {
                run: run.id.clone(),
                entry: run.place() == CountsAs::Entry,
                withdrawn: run.withdrawal.is_some(),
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
            edition: runs[0].model.edition,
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
            (Some(mean), Some(spread)) => {
                format!("mean {mean:.0}, standard deviation {spread:.0}, of {rated}")
            }
            (Some(elo), None) => format!("{elo:.0} for its {rated}"),
            _ => "no rating yet, or only a bound".to_owned(),
        };
        let runs = count(self.runs.len() as u64, "run");
        let words = match self.no_engine {
            0 => format!("{runs}: {ratings}"),
            failed if failed == self.runs.len() => format!("{runs}: {failed} left no engine"),
            failed => format!("{runs}: {ratings}; {failed} left no engine"),
        };
        match self.runs.iter().filter(|run| run.withdrawn).count() {
            0 => words,
            withdrawn => format!("{words}; {withdrawn} withdrawn"),
        }
    }
}
