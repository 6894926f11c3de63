//! Driving runs side by side.

use std::{path::Path, thread, time::Duration};

use anyhow::Context as _;
use harness::Run;
use llm::ToolFault;
use records::{
    Backend,
    run::{RunRecord, Sitting},
};
use sandbox::{Build, Jail};
use store::{Lock, Store};

use super::{
    Request, Want, folder,
    plan::{Action, Plan, Step},
    progress::{Board, Line},
    register::register,
};
use crate::{context::Context, interrupt, output};

/// A run of the plan, and whether this process drove it.
pub struct Done {
    pub run: RunRecord,
    pub driven: bool,
}

enum Job<'a> {
    Kept(RunRecord),
    Held(Run, &'a Request),
}

/// What every run of one command shares, if they have one back end.
struct Site<'a> {
    home: &'a Path,
    jail: Jail,
    compiler: String,
    cpu: String,
}

/// Brings about the runs that are wanted, all at once. An error means that nothing was spent; a run
/// that goes wrong later says so in its record, and the others go on.
pub fn carry_out(
    context: &Context,
    requests: &[Request],
    want: &Want,
) -> anyhow::Result<Vec<Done>> {
    let before = context.store_to_read()?;
    for step in Plan::new(&before, requests, want)?.steps {
        if step.action != Action::Keep {
            step.request.check(&step.run, &context.home)?;
        }
    }
    let mut sites: Vec<Site> = Vec::new();
    for request in requests {
        if sites.iter().all(|site| site.jail.backend() != request.backend) {
            sites.push(Site::check(&context.home, request.backend)?);
        }
    }
    let store = context.store()?;
    let jobs = take_places(&store, requests, want)?;
    let board = Board::new();
    Ok(thread::scope(|scope| {
        let spawn = |job| {
            let (sites, board) = (&sites, &board);
            scope.spawn(move || match job {
                Job::Kept(run) => Done { run, driven: false },
                Job::Held(run, request) => {
                    let site = sites.iter().find(|site| site.jail.backend() == request.backend);
                    Done {
                        run: site.expect("each was checked").sit(run, request, board),
                        driven: true,
                    }
                }
            })
        };
        let threads: Vec<_> = jobs.into_iter().map(spawn).collect();
        let busy = || threads.iter().any(|thread| !thread.is_finished());
        while busy() && !interrupt::requested() {
            thread::sleep(Duration::from_millis(20));
        }
        if busy() {
            board.note("stopping after any build in hand; Ctrl-C again stops now, just as safely");
        }
        threads.into_iter().map(|thread| thread.join().expect("a run does not panic")).collect()
    }))
}

/// Plans again, now that no other process can, and locks each run that is to be driven.
fn take_places<'a>(
    store: &'a Store,
    requests: &'a [Request],
    want: &Want,
) -> anyhow::Result<Vec<Job<'a>>> {
    let _alone = Lock::wait(store, "runs")?;
    let plan = Plan::new(store, requests, want)?;
    for RunRecord { id, spent, .. } in &plan.withdrawn {
        Run::open(folder(store, id))?.withdraw()?;
        let turns = output::count(spent.turns.into(), "turn");
        output::note(format_args!("{id}: withdrawn after {turns}; a new run takes its place"));
    }
    plan.notes.iter().for_each(output::note);
    let take = |Step { action, run, request }: Step<'a>| {
        let folder = folder(store, &run.id);
        Ok(match action {
            Action::Keep => Job::Kept(run),
            Action::Resume => Job::Held(Run::open(folder)?, request),
            Action::Start => {
                store.start_run(&run.id)?;
                Job::Held(Run::create(folder, run, request.recording.as_deref())?, request)
            }
        })
    };
    plan.steps.into_iter().map(take).collect()
}

impl Site<'_> {
    /// Fails unless this machine can run a Makefile in the jail.
    fn check(home: &Path, backend: Backend) -> anyhow::Result<Site<'_>> {
        let jail = Jail::new()?.building_for(backend)?;
        let trial = tempfile::tempdir().context("cannot make a temporary folder")?;
        std::fs::write(trial.path().join("Makefile"), "all:\n\t@g++ -fsyntax-only a.cpp")?;
        std::fs::write(trial.path().join("a.cpp"), "#include <cstdint>\n")?;
        let build = jail.build(trial.path(), None)?;
        anyhow::ensure!(
            build.succeeded,
            "the compiler does not work in the jail; `chessbench doctor` may say why\n{}",
            build.output
        );
        let compiler = jail.compiler().context("g++ does not give its version")?;
        Ok(Site { home, jail, compiler, cpu: referee::measure_machine().cpu })
    }

    fn sit(&self, mut run: Run, request: &Request, board: &Board) -> RunRecord {
        let mut line = board.line(run.record());
        let engine = self.drive(&mut run, request, &mut line);
        run.close(engine.map_err(|fault| format!("{fault:#}")))
    }

    /// Returns the name of the engine, if the run is over and built one.
    fn drive(
        &self,
        run: &mut Run,
        request: &Request,
        line: &mut Line,
    ) -> anyhow::Result<Option<String>> {
        let store = Store::open(self.home)?;
        let client = request.client(self.home, Some(&run.folder().recording_path()))?;
        let sitting = Sitting {
            at: jiff::Timestamp::now(),
            version: env!("CARGO_PKG_VERSION").to_owned(),
            compiler: self.compiler.clone(),
            cpu: self.cpu.clone(),
            server: client.settings().base_url.as_ref().map(ToString::to_string),
            prices: request.prices(),
        };
        if !client.knows_cost() && !run.record().is_replay() {
            line.note(format_args!(
                "unless the server reports a cost, it will be unknown; to count it, {}",
                request.how_to_price(self.home)
            ));
        }
        let max_cost = request.max_cost(run.record());
        run.begin(sitting, request.settings.api_key_env.clone(), max_cost)?;
        let make = |folder: &Path| self.make(&store, folder);
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        runtime.block_on(run.drive(
            &client,
            make,
            |event| line.show(event),
            interrupt::requested,
        ))?;
        runtime.shutdown_background();
        if !run.record().status.is_over() || run.record().build.is_none() {
            return Ok(None);
        }
        line.doing("checking the engine");
        let engine = register(&store, &self.jail, run.record())?;
        for check in engine.iter().flat_map(|known| known.check.failures()) {
            line.note(format_args!("warning: the engine fails `{}`: {}", check.name, check.detail));
        }
        Ok(engine.map(|known| known.engine.name))
    }

    /// Builds on a core that no game is using.
    fn make(&self, store: &Store, folder: &Path) -> Result<Build, ToolFault> {
        let core = tournament::reserve_core(store)?;
        let build = self.jail.build(folder, Some(core.index()))?;
        if !build.succeeded && interrupt::requested() {
            // A shutdown signals the compiler too. The build is made again on resuming.
            return Err("the build was interrupted".into());
        }
        Ok(build)
    }
}
