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

use crate::{Error, ReservedCore, cores::best_cores};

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
            let mut worker = Worker { store, jail: jail.clone(), core, abandon, measured: None };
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

    pub fn has_room(&self) -> bool {
        !self.idle.is_empty()
    }

    pub fn in_hand(&self) -> u64 {
        (self.inboxes.len() - self.idle.len()) as u64
    }

    /// Starts a game. There must be room.
    pub fn play(&mut self, job: Job) {
        let number = self.idle.pop().expect("there is room");
        self.inboxes[number].send(job).expect("a worker lives as long as its inbox");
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

impl Drop for Workers {
    fn drop(&mut self) {
        self.abandon.store(true, Ordering::Relaxed);
        self.inboxes.clear();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

struct Worker {
    store: Store,
    jail: Jail,
    /// A worker beyond the number of cores has none of its own, which only wasm games can bear.
    core: Option<usize>,
    abandon: Arc<AtomicBool>,
    measured: Option<(Instant, Machine)>,
}

impl Worker {
    fn play(&mut self, Job { spec, executables }: Job) -> Result<GameRecord, Error> {
        let _core = self.core.map(|core| self.take_core(core)).transpose()?;
        let machine = self.machine();

        let mut players = BySide::from_fn(|side| {
            let executable = executables[side].clone();
            let (core, wasm) = (self.core, spec.wasm.clone());
            let launch = Launch { core, wasm, ..Launch::new(&self.jail, executable) };
            let player = EnginePlayer::new(launch, spec.engines[side].clone(), spec.limits);
            Abandonable { player, abandon: &self.abandon }
        });
        let players =
            BySide::<&mut dyn Player> { white: &mut players.white, black: &mut players.black };
        Ok(referee::play(spec, players, machine)?)
    }

    fn take_core(&self, core: usize) -> Result<ReservedCore, Error> {
        let reserved = ReservedCore::wait_for(&self.store, core)?;
        let mut only = CpuSet::new();
        only.set(core);
        sched_setaffinity(None, &only)
            .map_err(|errno| Error::Worker { core, cause: errno.into() })?;
        Ok(reserved)
    }

    fn machine(&mut self) -> Machine {
        self.measured.take_if(|(at, _)| at.elapsed() > SPEED_LIFETIME);
        self.measured.get_or_insert_with(|| (Instant::now(), referee::measure_machine())).1.clone()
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
