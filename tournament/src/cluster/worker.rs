//! The worker's side: its cores, and its traffic with the server.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Mutex, MutexGuard},
    thread,
};

use async_nats::jetstream::{AckKind, Message, consumer::PullConsumer};
use futures_util::StreamExt;
use records::{Digest, Machine};
use sandbox::Jail;
use store::{Lock, Store};

use super::{
    GameInHand, Nats, WorkerStatus,
    connection::{Connection, ORDERS, REPORTS, RETRY, Trouble, WORKERS},
    messages::{self, OBJECT_HEADER, OUTCOME_HEADER, WORKER_HEADER},
    platform::Platform,
    roster::PULSE,
    seat::Seat,
};
use crate::{Error, cores::best_cores};

/// How a worker is set up.
#[derive(Clone, Debug)]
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
            let mut seat = Seat::new(&shared, jail, core)?;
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
pub(super) struct Shared<'a> {
    pub options: &'a WorkerOptions,
    pub connection: Connection,
    pub platform: Platform,
    state: Mutex<State>,
    /// Held while engines are fetched, so that each is fetched once.
    pub downloading: Mutex<()>,
    pub note: &'a (dyn Fn(&str) + Sync),
    pub should_stop: &'a (dyn Fn() -> bool + Sync),
}

#[derive(Default)]
pub(super) struct State {
    pub machine: Machine,
    /// The order that each core holds.
    pub in_hand: BTreeMap<usize, (Message, String)>,
    /// Why the games of each set of engines cannot be played here.
    pub unfit: HashMap<Vec<Digest>, String>,
    last_complaint: String,
}

impl Shared<'_> {
    pub fn state(&self) -> MutexGuard<'_, State> {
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
    pub fn complain(&self, text: String) {
        if std::mem::replace(&mut self.state().last_complaint, text.clone()) != text {
            (self.note)(&text);
        }
        thread::sleep(RETRY);
    }

    pub async fn next_order(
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

    pub async fn report(&self, order: &Message, kind: &str, payload: &[u8]) -> Result<(), Trouble> {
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
