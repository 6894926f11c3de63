//! The worker's side: take an order, play its games, report.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Mutex, MutexGuard},
    thread,
};

use async_nats::jetstream::{AckKind, Message, consumer::PullConsumer};
use futures_util::StreamExt;
use records::{Digest, GameRecord, GameSpec, Machine, Side, Termination};
use sandbox::Jail;
use store::{Lock, Store};

use super::{
    GameInHand, Nats, WorkerStatus,
    connection::{Connection, ORDERS, REPORTS, RETRY, Trouble, WORKERS},
    messages::{self, OBJECT_HEADER, OUTCOME_HEADER, Order, Outcome, WORKER_HEADER},
    platform::{self, Platform},
    roster::PULSE,
};
use crate::{Error, cores::best_cores, launch::Executables, workers::Worker};

/// An order is not played again once this many workers have lost their lease on it.
const MAX_LOST_LEASES: i64 = 3;
/// A void game is played again here this often, so that a round stays on one worker.
const MAX_VOIDS: u32 = 2;

/// How a worker is set up.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct WorkerOptions {
    /// Its server.
    pub nats: Nats,
    /// What it is called. No two may share a name.
    pub name: String,
    /// How many games it plays at once, each on a core of its own.
    pub jobs: usize,
    /// The folders in which an engine may be given files to read.
    pub readable: Vec<PathBuf>,
    /// Where it keeps engines.
    pub cache: PathBuf,
}

impl WorkerOptions {
    /// One on every core, named for its machine and its process.
    pub fn new(nats: Nats) -> Result<WorkerOptions, Error> {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        // Machines that share a home folder must not share their cores' locks.
        let cache = sandbox::cache_folder()?.join(format!("worker-{host}"));
        let name = format!("{host}-{}", std::process::id());
        Ok(WorkerOptions { nats, name, jobs: crate::default_jobs(), readable: Vec::new(), cache })
    }
}

/// Plays games for any coordinator on the server until `should_stop`, and then finishes the rounds in
/// hand. `note` is told what happens.
pub fn work(
    options: &WorkerOptions,
    jail: &Jail,
    note: &(dyn Fn(&str) + Sync),
    should_stop: &(dyn Fn() -> bool + Sync),
) -> Result<(), Error> {
    store::check_name(&options.name)?;
    let store = Store::open(&options.cache)?;
    let claim =
        |core| Some((core, Lock::take(&store, &format!("worker-{core}"), "a worker").ok()?));
    let cores: Vec<_> =
        best_cores(options.jobs).into_iter().filter_map(claim).take(options.jobs).collect();
    if cores.is_empty() {
        return Err(Error::Cluster("other workers have taken every core of this machine".into()));
    }
    let mut waiting = |text: Option<&str>| {
        text.inspect(|text| note(text));
        !should_stop()
    };
    let Some(connection) = Connection::open(&options.nats, &mut waiting)? else { return Ok(()) };
    let shared = Shared {
        options,
        connection,
        platform: Platform::here(),
        state: Mutex::new(State { machine: referee::measure_machine(), ..State::default() }),
        downloading: Mutex::default(),
        note,
        should_stop,
    };
    let numbers: Vec<_> = cores.iter().map(|(core, _)| core.to_string()).collect();
    note(&format!(
        "{} takes games from {}, on core {}.",
        options.name,
        options.nats,
        numbers.join(", ")
    ));
    thread::scope(|scope| {
        let seat = |&(core, _): &(usize, Lock)| {
            let (store, shared) = (Store::open(&options.cache)?, &shared);
            let worker = Worker::new(store, jail, Some(core));
            let mut seat = Seat { shared, core, worker, executables: Executables::new(jail) };
            Ok(scope.spawn(move || seat.serve()))
        };
        let seats = cores.iter().map(seat).collect::<Result<Vec<_>, Error>>()?;
        let mut is_stopping = false;
        while seats.iter().any(|seat| !seat.is_finished()) {
            if should_stop() && !std::mem::replace(&mut is_stopping, true) {
                note(
                    "Finishing the rounds in hand. Press Ctrl-C again to leave them to another worker.",
                );
            }
            shared.pulse(cores.len());
            thread::sleep(PULSE);
        }
        shared.pulse(0);
        Ok(())
    })
}

/// What a worker's cores have in common.
struct Shared<'a> {
    options: &'a WorkerOptions,
    connection: Connection,
    platform: Platform,
    state: Mutex<State>,
    /// Held while engines are fetched, so that each is fetched once.
    downloading: Mutex<()>,
    note: &'a (dyn Fn(&str) + Sync),
    should_stop: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Default)]
struct State {
    machine: Machine,
    /// The order that each core holds.
    in_hand: BTreeMap<usize, (Message, String)>,
    /// Why the games of each set of engines cannot be played here.
    unfit: HashMap<Vec<Digest>, String>,
    last_complaint: String,
}

impl Shared<'_> {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it is held")
    }

    /// Says that we live, and renews our leases. The next pulse makes up for one that is lost.
    fn pulse(&self, jobs: usize) {
        let (Machine { cpu, speed, .. }, orders) = {
            let state = self.state();
            (state.machine.clone(), state.in_hand.values().cloned().collect::<Vec<_>>())
        };
        let round = |(message, game): &(Message, String)| GameInHand {
            order: messages::address(message).to_owned(),
            game: game.clone(),
        };
        let (name, in_hand) = (self.options.name.clone(), orders.iter().map(round).collect());
        let status =
            WorkerStatus { name, cpu, speed, relative_speed: 0.0, jobs: jobs as u32, in_hand };
        let send = async {
            for (message, _) in &orders {
                message.ack_with(AckKind::Progress).await?;
            }
            self.connection.client.publish(WORKERS, serde_json::to_vec(&status)?.into()).await?;
            Ok::<_, Trouble>(self.connection.client.flush().await?)
        };
        let _ = self.connection.runtime.block_on(async { tokio::time::timeout(PULSE, send).await });
    }

    /// Tells of a trouble, unless that was the last one told of, and waits a moment.
    fn complain(&self, text: String) {
        if std::mem::replace(&mut self.state().last_complaint, text.clone()) != text {
            (self.note)(&text);
        }
        thread::sleep(RETRY);
    }

    async fn next_order(
        &self,
        reader: &mut Option<PullConsumer>,
    ) -> Result<Option<Message>, Trouble> {
        let kept = match reader.take() {
            Some(kept) => kept,
            None => {
                let orders = self.connection.queue(ORDERS).await?;
                Connection::reader(&orders, "workers", format!("{ORDERS}.>")).await?
            }
        };
        let mut batch = kept.batch().max_messages(1).expires(PULSE).messages().await?;
        let order = batch.next().await.transpose()?;
        // Silence may also mean that the server has lost the reader, so it is then looked up again.
        *reader = order.is_some().then_some(kept);
        Ok(order)
    }

    async fn report(&self, order: &Message, kind: &str, payload: &[u8]) -> Result<(), Trouble> {
        let (mut headers, mut payload) = (messages::headers(), payload);
        headers.insert(WORKER_HEADER, self.options.name.as_str());
        headers.insert(OUTCOME_HEADER, kind);
        if payload.len() > self.connection.max_payload() {
            let name = format!("report-{}", Digest::of(payload));
            self.connection.put(&name, std::mem::take(&mut payload)).await?;
            headers.insert(OBJECT_HEADER, name.as_str());
        }
        let subject = format!("{REPORTS}.{}", messages::address(order));
        let sent = self.connection.jetstream.publish_with_headers(
            subject,
            headers,
            payload.to_vec().into(),
        );
        if let Err(error) = sent.await?.await {
            self.connection.queue(REPORTS).await?;
            return Err(error.into());
        }
        Ok(())
    }
}

/// One core of a worker.
struct Seat<'a> {
    shared: &'a Shared<'a>,
    core: usize,
    worker: Worker,
    executables: Executables,
}

impl Seat<'_> {
    fn serve(&mut self) {
        let (shared, mut reader) = (self.shared, None);
        while !(shared.should_stop)() {
            match shared.connection.runtime.block_on(shared.next_order(&mut reader)) {
                Ok(Some(order)) => self.carry_out(&order),
                Ok(None) => {}
                Err(trouble) => shared.complain(format!("waiting for the NATS server ({trouble})")),
            }
        }
    }

    fn carry_out(&mut self, message: &Message) {
        let (shared, runtime) = (self.shared, &self.shared.connection.runtime);
        let outcome = match message.info().is_ok_and(|info| info.delivered > MAX_LOST_LEASES) {
            true => Outcome::Deadly,
            false => self.play(message).map_or_else(Outcome::Declined, Outcome::Played),
        };
        let complaint = match &outcome {
            Outcome::Declined(reason) => Some(format!("declined games: {reason}")),
            _ => None,
        };
        if complaint.is_some() {
            // It must be off the queue before the coordinator can put it back.
            let _ =
                runtime.block_on(async { tokio::time::timeout(PULSE, message.double_ack()).await });
        }
        let (kind, payload) = (outcome.kind(), outcome.into_payload());
        while let Err(trouble) = runtime.block_on(shared.report(message, kind, &payload)) {
            shared.complain(format!("keeping a report until the NATS server takes it ({trouble})"));
        }
        // If this is lost the round is played again, and the coordinator drops the second report.
        let _ = runtime.block_on(message.ack());
        shared.state().in_hand.remove(&self.core);
        complaint.into_iter().for_each(|text| shared.complain(text));
    }

    /// The records of an order's games, or why it is declined.
    fn play(&mut self, message: &Message) -> Result<Vec<store::Parcel>, String> {
        messages::same_version(message, "the coordinator", "the worker")?;
        let order: Order =
            serde_json::from_slice(&message.payload).map_err(|error| error.to_string())?;
        let GameSpec { engines, control, wasm, .. } =
            order.games.first().ok_or("the order is empty")?;
        let round = format!("{} - {} ({control})", engines.white.name, engines.black.name);
        self.shared.state().in_hand.insert(self.core, (message.clone(), round));
        let programs = Vec::from_iter(order.programs());
        self.shared.state().unfit.get(&programs).cloned().map_or(Ok(()), Err)?;
        order.games.iter().try_for_each(|game| self.admits(&order, game))?;
        self.fetch(&programs)?;

        let machine = self
            .worker
            .measure(referee::measure_machine_closely)
            .map_err(|error| error.to_string())?;
        let is_unscaled = wasm.is_some() || self.shared.platform.is(&order.platform);
        let scale =
            if is_unscaled { None } else { platform::time_percent(order.speed, machine.speed)? };
        self.shared.state().machine = machine.clone();
        let machine = Machine { worker: Some(self.shared.options.name.clone()), ..machine };
        let mut games = Vec::new();
        for spec in &order.games {
            let game = self.play_one(GameSpec { time_percent: scale, ..spec.clone() }, &machine);
            let game = game.map_err(|error| error.to_string())?;
            if let Err(reason) = self.shared.platform.is_blameless(&order.platform, &game) {
                self.shared.state().unfit.insert(programs, reason.clone());
                return Err(reason);
            }
            let (white, black) = (&spec.engines.white.name, &spec.engines.black.name);
            (self.shared.note)(&format!(
                "{white} - {black} ({control}): {}",
                game.termination.words()
            ));
            games.push(game.into());
        }
        Ok(games)
    }

    fn play_one(&mut self, spec: GameSpec, machine: &Machine) -> Result<GameRecord, Error> {
        let mut voids = 0;
        loop {
            let job = self.executables.job(self.worker.store(), spec.clone())?;
            let game = self.worker.play_on(job, machine.clone())?;
            if game.termination != Termination::Void || voids == MAX_VOIDS {
                return Ok(game);
            }
            voids += 1;
        }
    }

    fn admits(&self, order: &Order, game: &GameSpec) -> Result<(), String> {
        self.shared.platform.admits(&order.platform, game)?;
        for engine in Side::BOTH.map(|side| &game.engines[side]) {
            let is_allowed = |path: &&PathBuf| {
                let folders = &self.shared.options.readable;
                path.canonicalize()
                    .is_ok_and(|path| folders.iter().any(|ours| path.starts_with(ours)))
            };
            if let Some(path) = engine.readable.iter().find(|path| !is_allowed(path)) {
                let (name, path) = (&engine.name, path.display());
                return Err(format!(
                    "`{name}` reads {path}; copy that here, and allow it with --allow-read"
                ));
            }
        }
        Ok(())
    }

    /// Gets the engines that the cache lacks, and checks their hashes.
    fn fetch(&mut self, programs: &[Digest]) -> Result<(), String> {
        let (store, connection) = (self.worker.store(), &self.shared.connection);
        let _alone = self.shared.downloading.lock();
        for &digest in programs {
            if self.executables.frozen(store, digest).is_ok() {
                continue;
            }
            let name = digest.to_string();
            let bytes = connection.runtime.block_on(connection.get(&name));
            let bytes = bytes
                .map_err(|trouble| format!("cannot fetch the engine {digest:.12}: {trouble}"))?;
            if Digest::of(&bytes) != digest {
                // Once it is gone, the coordinator sends it again.
                let _ = connection.runtime.block_on(async {
                    Ok::<_, Trouble>(connection.objects().await?.delete(&name).await?)
                });
                return Err(format!(
                    "the server's copy of the engine {digest:.12} has another hash"
                ));
            }
            store.freeze(&bytes).map_err(|error| error.to_string())?;
        }
        Ok(())
    }
}
