//! The runs that one command asks for, up to the moment when they can be driven.

use std::collections::{HashMap, hash_map::Entry};
use std::path::PathBuf;

use harness::Run;
use models::{Config, ModelOptions, ModelSpec};
use records::{
    Backend,
    run::{RunRecord, Status},
};
use store::{Lock, Store};

use crate::{
    drive::{CheckedJail, ClaimedRuns},
    error::Error,
    limits::BatchLimits,
    plan::{Action, Notice, PlannedRun, RunPlan, RunSelection},
    roster::Roster,
    runs::{Runs, folder},
    setting::difference,
};

/// The runs that one command asks for.
pub struct Batch {
    home: PathBuf,
    models: Vec<ModelSpec>,
    selection: RunSelection,
    pub limits: BatchLimits,
}

impl Batch {
    /// The `selection` of the runs of each model that was `typed`.
    ///
    /// To resume or redo a run, `selection` may name it as [`Runs::find`] does, and no model need be
    /// typed. `warn` is told of each run that cannot be read during that search.
    pub fn new(
        config: &Config,
        typed: &[String],
        options: &ModelOptions,
        mut selection: RunSelection,
        warn: &dyn Fn(&harness::Error),
    ) -> Result<Batch, Error> {
        let home = config.home.clone();
        let (RunSelection::Resume(name) | RunSelection::Redo(name)) = &mut selection else {
            let models = typed.iter().map(|typed| ModelSpec::new(typed, options, config));
            let models: Vec<_> = models.collect::<Result<_, _>>()?;
            if models.iter().any(|spec| !spec.edition.is_standard() && !spec.backend.is_native()) {
                return Err(Error::SparringOnWasm);
            }
            return Ok(Batch { home, models, selection, limits: BatchLimits::default() });
        };
        let store = Store::open_to_read(&home)?;
        let run = Runs { store: &store, warn }.find(name)?;
        let (recording, typed) = (folder(&store, &run.id).recording_path(), typed.first());
        let spec = ModelSpec::of_run(&run, &recording, typed.map(String::as_str), options, config)?;
        if let Some(setting) = difference(&spec, &run) {
            return Err(Error::SettingChanged { run: run.id, setting });
        }
        *name = run.id;
        Ok(Batch { home, models: vec![spec], selection, limits: BatchLimits::default() })
    }

    /// Whether the same batch, asked for again, carries on these runs rather than starting others.
    pub fn is_repeatable(&self) -> bool {
        !matches!(self.selection, RunSelection::Redo(_))
    }

    /// What the engines will be built for. To be placed together, they must all have one back end.
    pub fn backend(&self) -> Result<Backend, Error> {
        let backend = self.models.first().map_or(Backend::default(), |spec| spec.backend);
        let is_shared = self.models.iter().all(|spec| spec.backend == backend);
        if is_shared { Ok(backend) } else { Err(Error::MixedBackends) }
    }

    /// What [`claim`](Self::claim) would plan, without changing anything.
    ///
    /// Wrong usage is an error here too. What the user can still supply before the real command,
    /// such as a key or a price, is only passed to `lacks` with the run's id.
    pub fn dry_run(
        &self,
        mut lacks: impl FnMut(&str, models::Error),
    ) -> Result<Vec<PlannedRun<'_>>, Error> {
        let runs = self.plan(&Store::open_to_read(&self.home)?)?.runs;
        for planned in &runs {
            match planned.check(self.limits) {
                Ok(()) => {}
                Err(error @ models::Error::NoPrice { .. }) => lacks(&planned.run.id, error),
                Err(error) if error.is_usage() => return Err(error.into()),
                Err(error) => lacks(&planned.run.id, error),
            }
        }
        Ok(runs)
    }

    /// Checks that every run can begin, creates the new ones, and locks those that are to be driven.
    /// No model is asked anything, and the home is not touched unless the checks pass.
    pub fn claim(&self, notify: impl FnMut(Notice)) -> Result<ClaimedRuns<'_>, Error> {
        let runs = self.plan(&Store::open_to_read(&self.home)?)?.runs;
        runs.iter().try_for_each(|planned| planned.check(self.limits))?;
        let mut jails = HashMap::new();
        for spec in &self.models {
            if let Entry::Vacant(place) = jails.entry(spec.backend) {
                place.insert(CheckedJail::checked(spec.backend)?);
            }
        }
        if let Some(spec) = self.models.iter().find(|spec| !spec.edition.is_standard()) {
            sparring::check_machine(&jails[&spec.backend].jail)?;
        }

        // The runs may have changed meanwhile, so plan again while no other process can.
        let store = Store::open(&self.home)?;
        let _alone = Lock::wait(&store, "runs")?;
        self.price_earlier_runs(&store)?;
        let plan = self.plan(&store)?;
        for (id, standing) in plan.reclassified {
            Run::open(folder(&store, &id))?.amend(|run| run.standing = standing)?;
        }
        plan.notices.into_iter().for_each(notify);
        let mut runs = Vec::new();
        for planned in plan.runs {
            let PlannedRun { action, run, spec, .. } = &planned;
            let folder = folder(&store, &run.id);
            let locked = match action {
                Action::Keep => None,
                Action::Resume => Some(Run::open(folder)?),
                Action::Start => {
                    store.start_run(&run.id)?;
                    Some(Run::create(folder, run.clone(), spec.recording.as_deref())?)
                }
            };
            runs.push((planned, locked));
        }
        Ok(ClaimedRuns { home: &self.home, limits: self.limits, jails, runs })
    }

    /// Applies each model's price to those of its runs that were made without one.
    fn price_earlier_runs(&self, store: &Store) -> Result<(), Error> {
        let lacks_cost = |run: &RunRecord| {
            run.spent.cost_usd.is_none()
                && run.spent.tokens.is_some()
                && run.status != Status::Running
        };
        for run in Roster::read(store)?.runs.into_iter().filter(lacks_cost) {
            let spec = self.models.iter().find(|spec| spec.settings.name() == run.model.name);
            let folder = folder(store, &run.id);
            if let Some(price) = spec.and_then(|spec| spec.price.clone())
                && let Some(settings) = folder.transcript()?.settings()
            {
                Run::open(folder)?.apply_price(&price.for_model(settings))?;
            }
        }
        Ok(())
    }

    fn plan<'home, 'a: 'home>(&'a self, store: &'home Store) -> Result<RunPlan<'home, 'a>, Error> {
        let mut plan = RunPlan::new(Roster::read(store)?);
        self.models.iter().try_for_each(|spec| plan.add(spec, &self.selection))?;
        Ok(plan)
    }
}
