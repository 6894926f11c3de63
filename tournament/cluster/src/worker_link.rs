//! A worker's settings and its traffic with the server, which all of its cores share.

use std::{
    collections::{BTreeMap, HashMap},
    path::PathBuf,
    sync::{Mutex, MutexGuard},
    thread,
};

use async_nats::jetstream::{AckKind, Message, consumer::PullConsumer};
use futures_util::StreamExt;
use play::{Error, RoundInHand, WorkerStatus};
use records::{Digest, Machine};

use crate::{
    Nats,
    connection::{Connection, HEARTBEAT, NatsError, ORDERS, REPORTS, RETRY, WORKERS},
    messages::{self, OBJECT_HEADER, OUTCOME_HEADER, WORKER_HEADER},
    platform::Platform,
};

pub struct WorkerOptions {
    pub nats: Nats,
    /// No two workers may share a name.
    pub name: String,
    /// How many games it plays at once, each on a core of its own.
    pub jobs: usize,
    /// The folders in which an engine may be given files to read.
    pub readable: Vec<PathBuf>,
    /// Where it keeps engines.
    pub cache: PathBuf,
}

impl WorkerOptions {
    /// A worker that plays on every core, and is named for its machine and its process.
    pub fn new(nats: Nats) -> Result<WorkerOptions, Error> {
        let host = rustix::system::uname().nodename().to_string_lossy().into_owned();
        // Machines that share a home folder must not share their cores' locks.
        let cache = sandbox::cache_folder()?.join(format!("worker-{host}"));
        let name = format!("{host}-{}", std::process::id());
        Ok(WorkerOptions { nats, name, jobs: engines::default_jobs(), readable: Vec::new(), cache })
    }
}

/// What a worker's cores have in common.
pub(crate) struct WorkerLink<'a> {
    pub options: &'a WorkerOptions,
    pub connection: Connection,
    pub platform: Platform,
    state: Mutex<State>,
    /// Held while engines are fetched, so that each is fetched once.
    pub downloading: Mutex<()>,
    pub note: &'a (dyn Fn(&str) + Sync),
}

#[derive(Default)]
pub(crate) struct State {
    pub machine: Machine,
    /// The order that each core holds.
    pub in_hand: BTreeMap<usize, (Message, String)>,
    /// Why the games of each set of engines cannot be played here.
    pub unfit: HashMap<Vec<Digest>, String>,
    last_complaint: String,
}

impl<'a> WorkerLink<'a> {
    pub fn new(
        options: &'a WorkerOptions,
        connection: Connection,
        note: &'a (dyn Fn(&str) + Sync),
    ) -> Self {
        let state = Mutex::new(State { machine: referee::measure_machine(), ..State::default() });
        let (platform, downloading) = (Platform::here(), Mutex::default());
        WorkerLink { options, connection, platform, state, downloading, note }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().expect("nothing panics while it is held")
    }

    /// Tells the coordinators that this worker is alive, and renews our leases. The next heartbeat makes
    /// up for one that is lost.
    pub fn heartbeat(&self, jobs: usize) {
        let (Machine { cpu, speed, .. }, orders) = {
            let state = self.state();
            (state.machine.clone(), state.in_hand.values().cloned().collect::<Vec<_>>())
        };
        let round = |(message, game): &(Message, String)| RoundInHand {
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
            Ok::<_, NatsError>(self.connection.client.flush().await?)
        };
        let _ =
            self.connection.runtime.block_on(async { tokio::time::timeout(HEARTBEAT, send).await });
    }

    /// Reports a problem, unless it repeats the last one, and waits a moment.
    pub fn complain(&self, text: String) {
        if std::mem::replace(&mut self.state().last_complaint, text.clone()) != text {
            (self.note)(&text);
        }
        thread::sleep(RETRY);
    }

    pub async fn next_order(
        &self,
        reader: &mut Option<PullConsumer>,
    ) -> Result<Option<Message>, NatsError> {
        let kept = match reader.take() {
            Some(kept) => kept,
            None => {
                let orders = self.connection.queue(ORDERS).await?;
                Connection::reader(&orders, "workers", format!("{ORDERS}.>")).await?
            }
        };
        let mut batch = kept.batch().max_messages(1).expires(HEARTBEAT).messages().await?;
        let order = batch.next().await.transpose()?;
        // Silence may also mean that the server has lost the reader, so it is then looked up again.
        *reader = order.is_some().then_some(kept);
        Ok(order)
    }

    pub async fn report(
        &self,
        order: &Message,
        kind: &str,
        payload: &[u8],
    ) -> Result<(), NatsError> {
        let (mut headers, mut payload) = (messages::headers(), payload);
        headers.insert(WORKER_HEADER, self.options.name.as_str());
        headers.insert(OUTCOME_HEADER, kind);
        if payload.len() > self.connection.max_payload() {
            let name = format!("report-{}", Digest::of(payload));
            self.connection.put(&name, std::mem::take(&mut payload)).await?;
            headers.insert(OBJECT_HEADER, name.as_str());
        }
        let subject = format!("{REPORTS}.{}", messages::address(order));
        let jetstream = &self.connection.jetstream;
        let sent = jetstream.publish_with_headers(subject, headers, payload.to_vec().into());
        if let Err(error) = sent.await?.await {
            self.connection.queue(REPORTS).await?;
            return Err(error.into());
        }
        Ok(())
    }
}
