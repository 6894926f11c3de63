//! One home's traffic with the server: its orders and engines out, and its reports in.

use std::{collections::HashSet, fs, mem, time::Duration};

use async_nats::jetstream::{
    Message, consumer::PullConsumer, context::PublishErrorKind, message::PublishMessage,
};
use futures_util::{
    StreamExt,
    future::{join_all, try_join_all},
};
use records::Digest;
use store::Store;
use tokio::time::timeout;

use crate::{
    connection::{Connection, LEASE, NatsError, ORDERS, REPORTS},
    messages::{self, OBJECT_HEADER, Order, Outcome, WORKER_HEADER, header},
};

/// How many reports are taken, and stored, at a time.
pub(crate) const BATCH: usize = 64;

/// What a worker says of an order.
pub(crate) struct Report {
    /// The order's id.
    pub order: String,
    pub worker: String,
    /// What became of it, or why the report cannot be read.
    pub outcome: Result<Outcome, String>,
}

pub(crate) struct Mailbox {
    /// What tells this home's subjects from those of others on the server.
    pub home: String,
    uploaded: HashSet<Digest>,
    /// The consumer of this home's reports. After any error it is dropped, and then created again
    /// together with the queues, which the server may have lost.
    reader: Option<PullConsumer>,
    /// The reports that were last handed over. They are acknowledged once they have been stored.
    unacknowledged: Vec<Message>,
    pub connection: Connection,
}

impl Mailbox {
    pub fn new(store: &Store, connection: Connection) -> Mailbox {
        let place = fs::canonicalize(store.home()).unwrap_or_else(|_| store.home().to_owned());
        let machine = rustix::system::uname();
        let home = format!("{:.16}", Digest::of(format!("{:?} {place:?}", machine.nodename())));
        let (uploaded, reader, unacknowledged) = Default::default();
        Mailbox { home, uploaded, reader, unacknowledged, connection }
    }

    /// Whether the queues exist on the server. [`Mailbox::receive`] creates them.
    pub fn is_ready(&self) -> bool {
        self.reader.is_some()
    }

    /// Forgets all that the server may have lost. What was fetched and not stored will come again.
    pub fn reset(&mut self) {
        (self.uploaded, self.reader, self.unacknowledged) = Default::default();
    }

    /// Makes the next post check that the server has this order's engines, since it may have lost one.
    pub fn recheck_engines(&mut self, order: &Order) {
        let programs = order.programs();
        self.uploaded.retain(|digest| !programs.contains(digest));
    }

    /// The reports that come within `wait`. Calling this acknowledges those of the last answer.
    pub async fn receive(&mut self, wait: Duration) -> Result<Vec<Report>, NatsError> {
        self.acknowledge().await?;
        let reader = match &self.reader {
            Some(reader) => reader,
            None => self.reader.insert(self.prepare().await?),
        };
        let fetch = async {
            let ready =
                reader.fetch().max_messages(BATCH).messages().await?.collect::<Vec<_>>().await;
            if !ready.is_empty() || wait.is_zero() {
                return Ok::<_, NatsError>(ready);
            }
            Ok(reader.batch().max_messages(1).expires(wait).messages().await?.collect().await)
        };
        let mut reports = Vec::new();
        for message in timeout(LEASE / 2, fetch).await?? {
            let message = message?;
            let payload = match header(&message, OBJECT_HEADER) {
                // A second copy of a report finds its object gone, and is refused.
                Some(name) => self.connection.get(name).await.unwrap_or_default().into(),
                None => message.payload.clone(),
            };
            let order = message.subject.rsplit('.').next().unwrap_or_default().to_owned();
            let worker = format!("{:.80}", header(&message, WORKER_HEADER).unwrap_or("a worker"));
            reports.push(Report { order, worker, outcome: Outcome::read(&message, &payload) });
            self.unacknowledged.push(message);
        }
        Ok(reports)
    }

    /// Makes what we need on the server. The reader is made anew, so that reports which it had given
    /// to a coordinator that died come at once.
    async fn prepare(&self) -> Result<PullConsumer, NatsError> {
        self.connection.queue(ORDERS).await?;
        let reports = self.connection.queue(REPORTS).await?;
        let _ = reports.delete_consumer(&self.home).await;
        Connection::reader(&reports, &self.home, format!("{REPORTS}.{}.>", self.home)).await
    }

    pub async fn acknowledge(&mut self) -> Result<(), NatsError> {
        for message in mem::take(&mut self.unacknowledged) {
            message.ack().await?;
            if let Some(name) =
                header(&message, OBJECT_HEADER).filter(|name| name.starts_with("report-"))
            {
                let _ = self.connection.objects().await?.delete(name).await;
            }
        }
        Ok(())
    }

    /// Sends the engines and then the orders, each with its id. An order that is on the queue already
    /// stays as it is.
    pub async fn post(
        &mut self,
        store: &Store,
        orders: &[(&String, &Order)],
    ) -> Result<(), NatsError> {
        for digest in orders.iter().flat_map(|(_, order)| order.programs()) {
            if !self.uploaded.contains(&digest) {
                self.upload(store, digest).await?;
                self.uploaded.insert(digest);
            }
        }
        try_join_all(orders.iter().map(|(id, order)| self.send(id, order))).await.map(drop)
    }

    async fn upload(&self, store: &Store, digest: Digest) -> Result<(), NatsError> {
        let name = digest.to_string();
        let found = self.connection.objects().await?.info(&name).await;
        if found.is_ok_and(|object| !object.deleted) {
            return Ok(());
        }
        self.connection.put(&name, &fs::read(store.frozen(digest)?)?).await
    }

    async fn send(&self, id: &str, order: &Order) -> Result<(), NatsError> {
        let message = PublishMessage::build()
            .payload(serde_json::to_vec(order)?.into())
            .headers(messages::headers())
            .expected_last_subject_sequence(0);
        match self.connection.jetstream.send_publish(self.subject(id), message).await?.await {
            Err(error) if error.kind() != PublishErrorKind::WrongLastSequence => Err(error.into()),
            _ => Ok(()),
        }
    }

    /// Takes orders off the queue, one by one: purging a subject makes the readers of nats-server 2.9
    /// skip other homes' orders. A worker finishes one that it holds all the same.
    pub async fn withdraw(&self, ids: impl Iterator<Item = &String>) -> Result<(), NatsError> {
        let orders = self.connection.queue(ORDERS).await?;
        let delete = async |id: &String| {
            let message = orders.get_last_raw_message_by_subject(&self.subject(id)).await?;
            Ok::<_, NatsError>(orders.delete_message(message.sequence).await?)
        };
        join_all(ids.map(delete)).await;
        Ok(())
    }

    fn subject(&self, id: &str) -> String {
        format!("{ORDERS}.{}.{id}", self.home)
    }
}
