//! The tournament's side: orders go out, and checked records come back.

use std::{
    collections::{BTreeSet, HashMap, HashSet},
    fs,
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};

use async_nats::jetstream::{
    Message, consumer::PullConsumer, context::PublishErrorKind, message::PublishMessage,
};
use futures_util::{
    StreamExt,
    future::{join_all, try_join_all},
};
use records::{Digest, GameRecord, GameSpec, Side};
use store::{Parcel, Store};
use tokio::time::timeout;

use super::{
    Nats, WorkerStatus,
    connection::{Connection, LEASE, ORDERS, REPORTS, RETRY, Trouble},
    messages::{self, OBJECT_HEADER, Order, Outcome, WORKER_HEADER, header},
    platform::{self, Platform},
    roster::{self, PULSE, Roster},
};
use crate::{
    Error, Observer,
    venue::{News, Venue},
    workers::Job,
};

/// How many reports are taken, and stored, at a time.
const BATCH: usize = 64;
/// An order is set aside when this many reports of it have been refused.
const MAX_REFUSALS: u32 = 3;
/// How long an order waits that every worker has declined, in case another is starting.
const PATIENCE: Duration = Duration::from_secs(5);

/// An order whose games are yet to come back.
struct Open {
    order: Order,
    /// When it was last made sure to be on the queue.
    posted: Option<Instant>,
    decliners: BTreeSet<String>,
    first_declined: Option<Instant>,
    refusals: u32,
}

pub(crate) struct Coordinator<'a> {
    store: &'a Store,
    /// What tells this home's subjects from those of others on the server.
    home: String,
    platform: Platform,
    /// The best that has been measured, since other work on the machine can only lower a reading.
    speed: u64,
    open: HashMap<String, Open>,
    uploaded: HashSet<Digest>,
    /// It is dropped when anything goes wrong, and then made again with all else that the server may
    /// have lost.
    reports: Option<PullConsumer>,
    /// The reports that were last handed over. They are acknowledged once they have been stored.
    unacknowledged: Vec<Message>,
    pulses: Receiver<WorkerStatus>,
    roster: Roster,
    roster_shown: Option<Instant>,
    /// What has been said once, and is not said again.
    said: HashSet<String>,
    stopping: bool,
    connection: Connection,
}

impl<'a> Coordinator<'a> {
    /// Connects, and stores what workers finished while no coordinator ran. It is `None` if the
    /// observer gives up waiting for the server.
    pub fn start(
        store: &'a Store,
        nats: &Nats,
        observer: &mut dyn Observer,
    ) -> Result<Option<Coordinator<'a>>, Error> {
        let mut waiting = |note: Option<&str>| {
            note.inspect(|note| observer.note(note));
            !observer.should_stop(0)
        };
        let Some(connection) = Connection::open(nats, &mut waiting)? else { return Ok(None) };
        let failed = |error: Trouble| Error::Cluster(format!("cannot use {nats}: {error}"));
        let pulses = roster::listen(&connection).map_err(failed)?;
        let place = fs::canonicalize(store.home()).unwrap_or_else(|_| store.home().to_owned());
        let machine = rustix::system::uname();
        let mut coordinator = Coordinator {
            store,
            home: format!("{:.16}", Digest::of(format!("{:?} {place:?}", machine.nodename()))),
            platform: Platform::here(),
            speed: referee::measure_machine_closely().speed,
            open: HashMap::new(),
            uploaded: HashSet::new(),
            reports: None,
            unacknowledged: Vec::new(),
            pulses,
            roster: Roster::default(),
            roster_shown: None,
            said: HashSet::new(),
            stopping: false,
            connection,
        };
        let (runtime, mut recovered) = (coordinator.connection.runtime.handle().clone(), 0);
        loop {
            let reports = runtime.block_on(coordinator.receive(Duration::ZERO)).map_err(failed)?;
            if reports.is_empty() {
                break;
            }
            for (_, _, outcome) in reports {
                let Ok(Outcome::Played(games)) = outcome else { continue };
                recovered += coordinator.recover(games)?;
            }
        }
        if recovered > 0 {
            observer
                .note(&format!("Stored what workers had finished meanwhile: {recovered} in all."));
        }
        Ok(Some(coordinator))
    }

    /// Stores games that an earlier coordinator of this home ordered, and returns how many were new.
    fn recover(&self, games: Vec<Parcel>) -> Result<usize, Error> {
        let is_ours = |game: &GameRecord, side: Side| {
            let engine = &game.spec.engines[side];
            self.store.engine(&engine.name).is_ok_and(|known| known.engine == *engine)
        };
        let is_sound = |game| audit(game).is_ok() && Side::BOTH.iter().all(|&s| is_ours(game, s));
        if !games.iter().map(|parcel| &parcel.game).all(is_sound) {
            return Ok(0);
        }
        match self.store.add_games(games) {
            Err(store::Error::GameExists) => Ok(0),
            stored => Ok(stored?.len()),
        }
    }

    /// The reports that come within `wait`: each with its order's id and its worker's name.
    async fn receive(
        &mut self,
        wait: Duration,
    ) -> Result<Vec<(String, String, Result<Outcome, String>)>, Trouble> {
        self.acknowledge().await?;
        let reader = match &self.reports {
            Some(reader) => reader,
            None => self.reports.insert(self.prepare().await?),
        };
        let fetch = async {
            let ready =
                reader.fetch().max_messages(BATCH).messages().await?.collect::<Vec<_>>().await;
            if !ready.is_empty() || wait.is_zero() {
                return Ok::<_, Trouble>(ready);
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
            reports.push((order, worker, Outcome::read(&message, &payload)));
            self.unacknowledged.push(message);
        }
        Ok(reports)
    }

    /// Makes what we need on the server. The reader is made anew, so that reports which it had given
    /// to a coordinator that died come at once.
    async fn prepare(&self) -> Result<PullConsumer, Trouble> {
        self.connection.queue(ORDERS).await?;
        let reports = self.connection.queue(REPORTS).await?;
        let _ = reports.delete_consumer(&self.home).await;
        Connection::reader(&reports, &self.home, format!("{REPORTS}.{}.>", self.home)).await
    }

    async fn acknowledge(&mut self) -> Result<(), Trouble> {
        for message in std::mem::take(&mut self.unacknowledged) {
            message.ack().await?;
            if let Some(name) =
                header(&message, OBJECT_HEADER).filter(|name| name.starts_with("report-"))
            {
                let _ = self.connection.objects().await?.delete(name).await;
            }
        }
        Ok(())
    }

    /// Sends the engines and then the orders that are due. An order that is on the queue already
    /// stays as it is.
    async fn post(&mut self) -> Result<(), Trouble> {
        let due: Vec<_> = self.open.iter().filter(|(_, open)| open.posted.is_none()).collect();
        for digest in due.iter().flat_map(|(_, open)| open.order.programs()) {
            let name = digest.to_string();
            if !self.uploaded.contains(&digest) {
                if self
                    .connection
                    .objects()
                    .await?
                    .info(&name)
                    .await
                    .ok()
                    .is_none_or(|it| it.deleted)
                {
                    self.connection.put(&name, &fs::read(self.store.frozen(digest)?)?).await?;
                }
                self.uploaded.insert(digest);
            }
        }
        let send = async |(id, open): (&String, &Open)| {
            let message = PublishMessage::build()
                .payload(serde_json::to_vec(&open.order)?.into())
                .headers(messages::headers())
                .expected_last_subject_sequence(0);
            let subject = format!("{ORDERS}.{}.{id}", self.home);
            match self.connection.jetstream.send_publish(subject, message).await?.await {
                Err(error) if error.kind() != PublishErrorKind::WrongLastSequence => {
                    Err(error.into())
                }
                _ => Ok::<_, Trouble>(()),
            }
        };
        try_join_all(due.into_iter().map(send)).await?;
        self.open.values_mut().for_each(|open| _ = open.posted.get_or_insert_with(Instant::now));
        Ok(())
    }

    fn take(&mut self, id: &str, worker: &str, outcome: Result<Outcome, String>) -> Vec<News> {
        let Some(open) = self.open.get_mut(id) else { return Vec::new() };
        let outcome = outcome.and_then(|outcome| match &outcome {
            Outcome::Played(games) => check(&open.order, games).map(|()| outcome),
            _ => Ok(outcome),
        });
        open.posted = None;
        let (note, give_up) = match outcome {
            Ok(Outcome::Played(games)) => {
                self.open.remove(id);
                return vec![News::Played(games)];
            }
            Ok(Outcome::Deadly) => (None, Some("workers keep dying while they play it")),
            Ok(Outcome::Declined(reason)) => {
                open.decliners.insert(worker.to_owned());
                let waited = open.first_declined.get_or_insert_with(Instant::now).elapsed();
                let by_all =
                    self.roster.workers().all(|known| open.decliners.contains(&known.name));
                // The server may have lost an engine.
                open.order.programs().iter().for_each(|digest| _ = self.uploaded.remove(digest));
                let give_up = (by_all && waited > PATIENCE).then_some("every worker declines it");
                (Some(format!("{worker} declines games: {reason}")), give_up)
            }
            Err(why) => {
                open.refusals += 1;
                let give_up =
                    (open.refusals >= MAX_REFUSALS).then_some("its records keep being refused");
                (Some(format!("refused a report from {worker}: {why}")), give_up)
            }
        };
        let note = note.filter(|note| self.said.insert(note.clone())).map(News::Note);
        let set_aside =
            give_up.and_then(|why| Some(News::SetAside(self.open.remove(id)?.order.games, why)));
        note.into_iter().chain(set_aside).collect()
    }

    /// Hears the workers. Once a pulse it shows them, and doubts the orders that none of them holds.
    fn follow_workers(&mut self, is_idle: bool) -> Option<News> {
        for mut status in self.pulses.try_iter() {
            status.relative_speed = status.speed as f64 / self.speed.max(1) as f64;
            status.in_hand.retain(|round| round.order.starts_with(&self.home));
            self.roster.hear(status);
        }
        if self.roster_shown.is_some_and(|shown| shown.elapsed() < PULSE) {
            return None;
        }
        let is_first = self.roster_shown.replace(Instant::now()).is_none();
        self.speed = self.speed.max(referee::measure_machine().speed);
        self.roster.forget_the_silent();
        self.roster.publish(self.store);
        let rounds = self.roster.workers().flat_map(|worker| &worker.in_hand);
        let held: HashSet<_> = rounds.filter_map(|round| round.order.rsplit('.').next()).collect();
        // While reports are waiting, one of them may be what became of such an order.
        if is_idle {
            self.open.retain(|id, _| !self.stopping || held.contains(id.as_str()));
            for (_, open) in self.open.iter_mut().filter(|(id, _)| !held.contains(id.as_str())) {
                open.posted.take_if(|posted| posted.elapsed() > LEASE / 2);
            }
        }
        (!is_first).then(|| News::Workers(self.roster.workers().cloned().collect()))
    }

    /// Takes the open orders off the queue, one by one: purging a subject makes the readers of
    /// nats-server 2.9 skip other homes' orders. A worker finishes one that it holds all the same.
    fn withdraw_orders(&self) {
        let withdraw = async {
            let orders = self.connection.queue(ORDERS).await?;
            let delete = async |id: &String| {
                let subject = format!("{ORDERS}.{}.{id}", self.home);
                let message = orders.get_last_raw_message_by_subject(&subject).await?;
                Ok::<_, Trouble>(orders.delete_message(message.sequence).await?)
            };
            Ok::<_, Trouble>(join_all(self.open.keys().map(delete)).await)
        };
        let _ = self.connection.runtime.block_on(async { timeout(LEASE / 2, withdraw).await });
    }
}

impl Venue for Coordinator<'_> {
    fn takes_rounds(&self) -> bool {
        true
    }

    /// The queue holds a little more than the workers can take, so that none waits for the next
    /// order, and no more, so that the schedule follows the results.
    fn has_room(&self) -> bool {
        let jobs: usize = self.roster.workers().map(|worker| worker.jobs as usize).sum();
        self.open.len() < jobs + 2 + jobs / 8
    }

    fn in_hand(&self) -> u64 {
        self.open.values().map(|open| open.order.games.len() as u64).sum()
    }

    fn play(&mut self, jobs: Vec<Job>) {
        let games = jobs.into_iter().map(|job| job.spec).collect();
        let order = Order { games, platform: self.platform.clone(), speed: self.speed };
        let (decliners, first_declined) = Default::default();
        self.open.insert(
            order.id(),
            Open { order, posted: None, decliners, first_declined, refusals: 0 },
        );
    }

    fn news(&mut self, wait: Duration) -> Result<Vec<News>, Error> {
        let runtime = self.connection.runtime.handle().clone();
        let received = runtime.block_on(async {
            if self.reports.is_some() && !self.stopping {
                self.post().await?;
            }
            self.receive(wait).await
        });
        let mut news = Vec::new();
        let is_idle = received.as_ref().is_ok_and(|reports| reports.len() < BATCH) || self.stopping;
        const LOST: &str = "lost touch with the NATS server; waiting for it";
        match received {
            Ok(reports) => {
                news.extend(
                    self.said.remove(LOST).then(|| News::Note("the NATS server is back".into())),
                );
                for (id, worker, outcome) in reports {
                    news.extend(self.take(&id, &worker, outcome));
                }
            }
            Err(trouble) => {
                // What was fetched and not handed over must come again.
                (self.reports, self.uploaded, self.unacknowledged) = Default::default();
                let is_new = self.said.insert(LOST.to_owned());
                news.extend(is_new.then(|| News::Note(format!("{LOST} ({trouble})"))));
                std::thread::sleep(RETRY);
            }
        }
        news.extend(self.follow_workers(is_idle));
        Ok(news)
    }

    fn stop(&mut self) {
        self.stopping = true;
        self.withdraw_orders();
        // Time for a worker that has just taken an order to say so.
        self.roster_shown = Some(Instant::now() + PULSE);
    }

    fn close(&mut self) {
        let runtime = self.connection.runtime.handle().clone();
        let _ = runtime.block_on(async { timeout(2 * PULSE, self.acknowledge()).await });
    }
}

impl Drop for Coordinator<'_> {
    fn drop(&mut self) {
        Roster::withdraw(self.store);
    }
}

/// Fails unless the games are those that were ordered, and each holds up when it is replayed.
fn check(order: &Order, parcels: &[Parcel]) -> Result<(), String> {
    let games = || parcels.iter().map(|parcel| &parcel.game);
    let asked = |game: &GameRecord| GameSpec { time_percent: None, ..game.spec.clone() };
    if !games().map(asked).eq(order.games.iter().cloned()) {
        return Err("its games are not those that were ordered".to_owned());
    }
    games().try_for_each(audit)
}

fn audit(game: &GameRecord) -> Result<(), String> {
    if game.origin.is_some() || !platform::is_scale(game.spec.time_percent) {
        return Err("no worker makes such a record".to_owned());
    }
    referee::audit(game)
}
