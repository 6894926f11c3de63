//! Driving runs side by side, within the limits that they share.

use std::{
    collections::{BTreeMap, HashMap},
    iter,
    num::NonZeroUsize,
    path::Path,
    sync::Mutex,
    thread,
    time::Duration,
};

use harness::Run;
use llm::{Price, ToolFault};
use models::ModelSpec;
use records::{
    Backend, Check, EngineName, StopFlag,
    run::{CountsAs, Invocation, Prices, RunRecord},
};
use sandbox::{Build, Jail};
use sparring::JailedSparring;
use store::Store;

use crate::{
    error::Error,
    limits::{BatchLimits, TotalCost},
    plan::PlannedRun,
    register::register,
    runs::folder,
};

/// The runs of a batch. This process holds the lock of each that is to be driven.
pub struct ClaimedRuns<'a> {
    pub(crate) home: &'a Path,
    pub(crate) limits: BatchLimits,
    pub(crate) jails: HashMap<Backend, CheckedJail>,
    pub(crate) runs: Vec<(PlannedRun<'a>, Option<Run>)>,
}

/// How a run stands once its batch has been driven.
pub struct RunOutcome {
    pub run: RunRecord,
    /// Whether this process drove it. If not, it was over already or another process has it.
    pub driven: bool,
}

/// Something that has just happened in a run.
#[derive(Clone, Copy, Debug)]
pub enum RunEvent<'a> {
    /// This model has no price, so its cost will be known only if its server reports one.
    NoPrice(&'a ModelSpec),
    Turn(llm::Progress<'a>),
    /// The run is over, and its engine is being checked and registered.
    CheckingEngine,
    /// The engine failed this check. It is registered all the same.
    CheckFailed(&'a Check),
}

impl ClaimedRuns<'_> {
    /// Drives every run to its end, or until `stop` is set, and registers the engines. A run that
    /// goes wrong says so in its record, and the others go on.
    ///
    /// `follow` makes the listener for one run's events. `stopping` is called if `stop` is set while
    /// runs are still busy, since a build that has begun is allowed to finish.
    pub fn drive<Listener: FnMut(RunEvent<'_>)>(
        mut self,
        stop: &StopFlag,
        follow: impl Fn(&RunRecord) -> Listener + Sync,
        stopping: impl FnOnce(),
    ) -> Vec<RunOutcome> {
        let runs = std::mem::take(&mut self.runs);
        let total = TotalCost::new(self.limits, runs.iter().map(|(planned, _)| &planned.run));
        let drive = |(planned, locked): (PlannedRun, Option<Run>)| {
            let Some(mut run) = locked else {
                return RunOutcome { run: planned.run, driven: false };
            };
            let listener = follow(run.record());
            let engine = self.drive_one(&planned, &mut run, &total, stop, listener);
            let run = run.close(engine.map_err(|fault| fault.to_string()));
            total.note(&run.id, run.spent.cost_usd);
            RunOutcome { run, driven: true }
        };
        // Entries go first, so that a limit that stops the batch costs samples rather than models.
        let mut waiting: Vec<_> = runs.into_iter().enumerate().collect();
        waiting.sort_by_key(|(_, (planned, _))| planned.run.standing != CountsAs::Entry);
        let at_once = self.limits.parallel.map_or(usize::MAX, NonZeroUsize::get).min(waiting.len());
        let waiting = Mutex::new(waiting.into_iter());
        let drive_all = || {
            let next = || waiting.lock().expect("no holder panics").next();
            iter::from_fn(next).map(|(place, run)| (place, drive(run))).collect::<Vec<_>>()
        };
        thread::scope(|scope| {
            let threads: Vec<_> = (0..at_once).map(|_| scope.spawn(drive_all)).collect();
            let is_busy = || threads.iter().any(|thread| !thread.is_finished());
            while is_busy() && !stop.is_set() {
                thread::sleep(Duration::from_millis(20));
            }
            if is_busy() {
                stopping();
            }
            let driven =
                threads.into_iter().flat_map(|it| it.join().expect("a run does not panic"));
            driven.collect::<BTreeMap<_, _>>().into_values().collect()
        })
    }

    /// Returns the name of the engine, if the run is over and built one.
    fn drive_one(
        &self,
        planned: &PlannedRun,
        run: &mut Run,
        total: &TotalCost,
        stop: &StopFlag,
        mut tell: impl FnMut(RunEvent<'_>),
    ) -> Result<Option<EngineName>, Error> {
        let (store, spec) = (Store::open(self.home)?, planned.spec);
        let CheckedJail { jail, compiler, cpu } = &self.jails[&spec.backend];
        let client = spec.client_with_recording(&run.folder().recording_path())?;
        if !client.knows_cost() && !run.record().is_replay() {
            tell(RunEvent::NoPrice(spec));
        }
        // A sample shows how its entry might have gone, so it is asked on the same terms.
        if let Some(entry) = &planned.sample_of
            && let Some(terms) = folder(&store, entry).transcript()?.terms()
        {
            client.keep_terms(&terms.for_another_run());
        }
        let invocation = Invocation {
            at: jiff::Timestamp::now(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            compiler: compiler.clone(),
            cpu: cpu.clone(),
            server: client.settings().base_url.as_ref().map(ToString::to_string),
            prices: spec.price.clone().map(prices),
        };
        run.begin(invocation, spec.settings.api_key_env.clone(), planned.cost_limit())?;
        // An error here stops the run as our fault.
        let make = |folder: &Path| -> Result<Build, ToolFault> {
            let core = engines::reserve_core(&store)?;
            let build = jail.build(folder, Some(core.index))?;
            if !build.succeeded && stop.is_set() {
                // A shutdown signals the compiler too, so this failure may not be the model's. The
                // build is made again when the run is resumed.
                return Err("the build was interrupted".into());
            }
            Ok(build)
        };
        let RunRecord { id, .. } = &planned.run;
        let shared_limit =
            |spent| if planned.run.is_replay() { Ok(()) } else { total.check(id, spent) };
        let progress = |step: llm::Progress| {
            // The other runs must know of a reply's cost at once, and not only after its build.
            if let llm::Progress::Replied { spent, .. } = step {
                total.note(id, spent.cost_usd);
            }
            tell(RunEvent::Turn(step));
        };
        let sparring = JailedSparring { jail, cores: self.home.to_owned(), stop };
        run.drive(&client, make, &sparring, &shared_limit, progress, stop)?;

        let Some(build) = run.record().build.as_ref().filter(|_| run.record().status.is_over())
        else {
            return Ok(None);
        };
        tell(RunEvent::CheckingEngine);
        let known = register(&store, jail, run.record(), build)?;
        known.check.failures().for_each(|check| tell(RunEvent::CheckFailed(check)));
        Ok(Some(known.engine.name))
    }
}

fn prices(Price { input, output, cached, cache_write, tiers }: Price) -> Prices {
    Prices { input, output, cached, cache_write, tiers }
}

/// A jail whose compiler is known to work, with what a manifest records about this machine.
pub(crate) struct CheckedJail {
    pub jail: Jail,
    compiler: String,
    cpu: String,
}

impl CheckedJail {
    /// Fails unless this machine can build an engine for `backend` in the jail.
    pub fn checked(backend: Backend) -> Result<CheckedJail, Error> {
        let jail = Jail::new()?.building_for(backend)?;
        jail.check_toolchain()?;
        let compiler = jail.compiler().ok_or(Error::NoCompiler)?;
        Ok(CheckedJail { jail, compiler, cpu: referee::measure_machine().cpu })
    }
}
