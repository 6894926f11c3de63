//! Playing games on this machine: one thread for each core, which shares it with both engines.

use std::{
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use records::{BySide, GameRecord, GameSpec, Machine};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};
use rustix::thread::{CpuSet, sched_setaffinity};
use sandbox::Jail;
use store::Store;

use crate::{
    Error, ReservedCore,
    cores::best_cores,
    venue::{News, Venue},
};

/// How old a measurement of a core's speed may be when a game starts.
const SPEED_LIFETIME: Duration = Duration::from_secs(10);

/// A game, and the files of its engines.
pub(crate) struct Job {
    pub spec: GameSpec,
    pub executables: BySide<PathBuf>,
}

type Done = (usize, Result<GameRecord, Error>);

/// The workers. Dropping them abandons the games in hand at their next move.
pub(crate) struct Workers {
    inboxes: Vec<Sender<Job>>,
    idle: Vec<usize>,
    done: Receiver<Done>,
    abandon: Arc<AtomicBool>,
    threads: Vec<JoinHandle<()>>,
}

impl Workers {
    pub fn start(home: &Path, jail: &Jail, jobs: usize) -> Result<Workers, Error> {
        let (report, done) = mpsc::channel();
        let abandon = Arc::new(AtomicBool::new(false));
        let mut workers = Workers { inboxes: vec![], idle: vec![], done, abandon, threads: vec![] };
        let cores = best_cores(jobs);
        for number in 0..jobs {
            let core = cores.get(number).copied();
            let (inbox, jobs) = mpsc::channel();
            let (store, report) = (Store::open(home)?, report.clone());
            let abandon = Arc::clone(&workers.abandon);
            let mut worker = Worker { abandon, ..Worker::new(store, jail, core) };
            let thread = thread::Builder::new().spawn(move || {
                for job in jobs {
                    // Nobody listens once the games are abandoned.
                    let _ = report.send((number, worker.play(job)));
                }
            });
            workers.threads.push(
                thread.map_err(|cause| Error::Worker { core: core.unwrap_or(number), cause })?,
            );
            workers.inboxes.push(inbox);
            workers.idle.insert(0, number);
        }
        Ok(workers)
    }

    /// A game that ends within `timeout`.
    pub fn finished(&mut self, timeout: Duration) -> Result<Option<GameRecord>, Error> {
        match self.done.recv_timeout(timeout) {
            Ok((number, game)) => {
                self.idle.push(number);
                game.map(Some)
            }
            Err(RecvTimeoutError::Timeout) if !self.threads.iter().any(JoinHandle::is_finished) => {
                Ok(None)
            }
            Err(_) => panic!("a worker has panicked"),
        }
    }
}

impl Venue for Workers {
    fn has_room(&self) -> bool {
        !self.idle.is_empty()
    }

    fn in_hand(&self) -> u64 {
        (self.inboxes.len() - self.idle.len()) as u64
    }

    fn play(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let number = self.idle.pop().expect("there is room");
            self.inboxes[number].send(job).expect("a worker lives as long as its inbox");
        }
    }

    fn news(&mut self, wait: Duration) -> Result<Vec<News>, Error> {
        Ok(self.finished(wait)?.map(|game| News::Played(vec![game.into()])).into_iter().collect())
    }
}

impl Drop for Workers {
    fn drop(&mut self) {
        self.abandon.store(true, Ordering::Relaxed);
        self.inboxes.clear();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

/// What plays games on one core.
pub(crate) struct Worker {
    store: Store,
    jail: Jail,
    /// A worker beyond the number of cores has none of its own, which only wasm games can bear.
    core: Option<usize>,
    abandon: Arc<AtomicBool>,
    measured: Option<(Instant, Machine)>,
}

impl Worker {
    pub fn new(store: Store, jail: &Jail, core: Option<usize>) -> Worker {
        Worker { store, jail: jail.clone(), core, abandon: Arc::default(), measured: None }
    }

    pub fn store(&self) -> &Store {
        &self.store
    }

    fn play(&mut self, job: Job) -> Result<GameRecord, Error> {
        let machine = self.measure(referee::measure_machine)?;
        self.play_on(job, machine)
    }

    /// Plays a game whose record names `machine`.
    pub fn play_on(
        &self,
        Job { spec, executables }: Job,
        machine: Machine,
    ) -> Result<GameRecord, Error> {
        let _core = self.take_core()?;
        let mut players = BySide::from_fn(|side| {
            let executable = executables[side].clone();
            let (core, wasm) = (self.core, spec.wasm.clone());
            let mut launch = Launch::new(&self.jail, executable);
            (launch.core, launch.wasm) = (core, wasm);
            let player = EnginePlayer::new(launch, spec.engines[side].clone(), spec.limits_here());
            Abandonable { player, abandon: &self.abandon }
        });
        let players =
            BySide::<&mut dyn Player> { white: &mut players.white, black: &mut players.black };
        Ok(referee::play(spec, players, machine)?)
    }

    fn take_core(&self) -> Result<Option<ReservedCore>, Error> {
        let Some(core) = self.core else { return Ok(None) };
        let reserved = ReservedCore::wait_for(&self.store, core)?;
        let mut only = CpuSet::new();
        only.set(core);
        sched_setaffinity(None, &only)
            .map_err(|errno| Error::Worker { core, cause: errno.into() })?;
        Ok(Some(reserved))
    }

    /// Its core, as `how` found it not long ago.
    pub fn measure(&mut self, how: fn() -> Machine) -> Result<Machine, Error> {
        let (at, machine) =
            match self.measured.take().filter(|(at, _)| at.elapsed() < SPEED_LIFETIME) {
                Some(measured) => measured,
                None => self.take_core().map(|_core| (Instant::now(), how()))?,
            };
        self.measured = Some((at, machine.clone()));
        Ok(machine)
    }
}

struct Abandonable<'a> {
    player: EnginePlayer,
    abandon: &'a AtomicBool,
}

impl Player for Abandonable<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        self.player.start(log)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        if self.abandon.load(Ordering::Relaxed) {
            return Err(Failure::void("the tournament stopped"));
        }
        self.player.think(turn, log)
    }

    fn finish(&mut self, log: &mut Log) {
        self.player.finish(log);
    }
}
