//! Playing games on this machine: one thread for each core, which shares it with both engines.

use std::{
    collections::VecDeque,
    path::Path,
    sync::mpsc::{self, Receiver, RecvTimeoutError, Sender},
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};

use engines::{ReservedCore, best_cores};
use records::{BySide, Engine, GameRecord, Machine, StopFlag};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};
use sandbox::Jail;
use store::Store;

use crate::{Error, Job, Runner, RunnerEvent};

/// How old a measurement of a core's speed may be when a game starts.
const SPEED_LIFETIME: Duration = Duration::from_secs(10);

/// A core's speed is the best of this many readings. Another process that shares the core's hardware
/// can halve a reading, while it slows an engine by about an eighth.
const SPEED_READINGS: usize = 6;

type Done = (usize, Result<GameRecord, Error>);

/// Plays games on this machine. Dropping it abandons the games in hand at their next move.
pub(crate) struct LocalRunner {
    inboxes: Vec<Sender<Job>>,
    idle: Vec<usize>,
    done: Receiver<Done>,
    abandon: StopFlag,
    threads: Vec<JoinHandle<()>>,
}

impl LocalRunner {
    pub fn start(home: &Path, jail: &Jail, jobs: usize) -> Result<LocalRunner, Error> {
        let (report, done) = mpsc::channel();
        let abandon = StopFlag::default();
        let mut runner =
            LocalRunner { inboxes: vec![], idle: vec![], done, abandon, threads: vec![] };
        let cores = best_cores(jobs);
        for number in 0..jobs {
            let core = cores.get(number).copied();
            let (inbox, jobs) = mpsc::channel();
            let (store, report) = (Store::open(home)?, report.clone());
            let abandon = runner.abandon.clone();
            let mut player = CorePlayer { abandon, ..CorePlayer::new(store, jail, core) };
            let thread = thread::Builder::new().spawn(move || {
                for job in jobs {
                    let machine = player.measure(referee::measure_machine);
                    let game = machine.and_then(|machine| player.play_on(job, machine));
                    // Nobody listens once the games are abandoned.
                    let _ = report.send((number, game));
                }
            });
            let core = core.unwrap_or(number);
            runner.threads.push(thread.map_err(|cause| Error::Thread { core, cause })?);
            runner.inboxes.push(inbox);
            runner.idle.insert(0, number);
        }
        Ok(runner)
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
            Err(_) => panic!("the thread of a core has panicked"),
        }
    }
}

impl Runner for LocalRunner {
    fn has_room(&self) -> bool {
        !self.idle.is_empty()
    }

    fn in_hand(&self) -> u64 {
        (self.inboxes.len() - self.idle.len()) as u64
    }

    fn play(&mut self, jobs: Vec<Job>) {
        for job in jobs {
            let number = self.idle.pop().expect("there is room");
            self.inboxes[number].send(job).expect("a thread lives as long as its inbox");
        }
    }

    fn events(&mut self, wait: Duration) -> Result<Vec<RunnerEvent>, Error> {
        let game = self.finished(wait)?;
        Ok(Vec::from_iter(game.map(|game| RunnerEvent::Played(vec![game.into()]))))
    }
}

impl Drop for LocalRunner {
    fn drop(&mut self) {
        self.abandon.set();
        self.inboxes.clear();
        for thread in self.threads.drain(..) {
            let _ = thread.join();
        }
    }
}

/// Plays games on one core, one after another.
pub struct CorePlayer {
    store: Store,
    jail: Jail,
    /// There is none when jobs outnumber the cores, which only wasm games allow.
    core: Option<usize>,
    abandon: StopFlag,
    /// The latest readings of the core, and when each was taken.
    readings: VecDeque<(Instant, Machine)>,
    /// The engines of the last game, still running, if its job allowed that.
    kept: Vec<(Engine, EnginePlayer)>,
}

impl CorePlayer {
    /// A player for `core`, which it reserves in `store` for each game.
    pub fn new(store: Store, jail: &Jail, core: Option<usize>) -> CorePlayer {
        CorePlayer {
            store,
            jail: jail.clone(),
            core,
            abandon: StopFlag::default(),
            readings: VecDeque::new(),
            kept: Vec::new(),
        }
    }

    /// The store that holds its core's lock.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// Plays a game whose record names `machine`.
    pub fn play_on(&mut self, job: Job, machine: Machine) -> Result<GameRecord, Error> {
        let Job { spec, executables, reuses_engines } = job;
        let _core = self.take_core()?;
        let (mut kept, engines) = (std::mem::take(&mut self.kept), spec.engines.clone());
        kept.retain(|(engine, _)| {
            reuses_engines && [&engines.white, &engines.black].contains(&engine)
        });
        let mut players = BySide::from_fn(|side| {
            let running = kept.iter().position(|(engine, _)| *engine == engines[side]);
            let player = running.map(|at| kept.remove(at).1).unwrap_or_else(|| {
                let (executable, wasm) = (executables[side].clone(), spec.wasm.clone());
                let launch =
                    Launch { core: self.core, wasm, ..Launch::new(&self.jail, executable) };
                let player = EnginePlayer::new(launch, engines[side].clone(), spec.limits_here());
                if reuses_engines { player.reused() } else { player }
            });
            Abandonable { player, abandon: &self.abandon }
        });
        let sides =
            BySide::<&mut dyn Player> { white: &mut players.white, black: &mut players.black };
        let game = referee::play(spec, sides, machine)?;
        if reuses_engines {
            self.kept =
                vec![(engines.white, players.white.player), (engines.black, players.black.player)];
        }
        Ok(game)
    }

    fn take_core(&self) -> Result<Option<ReservedCore>, Error> {
        let Some(core) = self.core else { return Ok(None) };
        let reserved = ReservedCore::wait_for(&self.store, core)?;
        reserved.pin_this_thread()?;
        Ok(Some(reserved))
    }

    /// The speed of its core. It is measured again with `how` once the last reading is old.
    pub fn measure(&mut self, how: fn() -> Machine) -> Result<Machine, Error> {
        if self.readings.front().is_none_or(|(at, _)| at.elapsed() >= SPEED_LIFETIME) {
            let _core = self.take_core()?;
            self.readings.push_front((Instant::now(), how()));
            self.readings.truncate(SPEED_READINGS);
        }
        let machines = self.readings.iter().map(|(_, machine)| machine);
        Ok(machines.max_by_key(|machine| machine.speed).expect("there is a reading").clone())
    }
}

/// An engine whose game becomes void at its next move once `abandon` is set.
struct Abandonable<'a> {
    player: EnginePlayer,
    abandon: &'a StopFlag,
}

impl Player for Abandonable<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        self.player.start(log)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        if self.abandon.is_set() {
            return Err(Failure::void("the tournament stopped"));
        }
        self.player.think(turn, log)
    }

    fn finish(&mut self, log: &mut Log) {
        self.player.finish(log);
    }
}
