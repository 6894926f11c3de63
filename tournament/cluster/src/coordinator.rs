//! The tournament's side: which orders are open, and what becomes of each.

use std::{
    collections::{BTreeMap, BTreeSet, HashMap, HashSet},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};

use futures_util::StreamExt;
use play::{Error, Job, Observer, Remote, Runner, RunnerEvent, WorkerStatus};
use records::StopFlag;
use store::Store;
use tokio::{runtime::Handle, time::timeout};

use crate::{
    Nats, audit,
    connection::{Connection, HEARTBEAT, LEASE, NatsError, RETRY, WORKERS},
    mailbox::{BATCH, Mailbox, Report},
    messages::{Order, Outcome},
    platform::Platform,
};

/// An order is set aside when this many reports of it have been refused.
const MAX_REFUSALS: u32 = 3;
/// How long an order waits that every worker has declined, in case another is starting.
const DECLINE_WAIT: Duration = Duration::from_secs(5);
const LOST: &str = "lost touch with the NATS server; waiting for it";

/// An order whose games are yet to come back.
struct OpenOrder {
    order: Order,
    /// When it was last posted to the queue. It is `None` if it must be posted again.
    posted: Option<Instant>,
    decliners: BTreeSet<String>,
    first_declined: Option<Instant>,
    refusals: u32,
}

impl Remote for Nats {
    fn connect<'a>(
        &self,
        store: &'a Store,
        observer: &mut dyn Observer,
        stop: &StopFlag,
    ) -> Result<Option<Box<dyn Runner + 'a>>, Error> {
        let Some(connection) = Connection::open(self, |text| observer.note(text), stop)? else {
            return Ok(None);
        };
        let failed = |error: NatsError| Error::Remote(format!("cannot use {self}: {error}"));
        let mut coordinator = Coordinator::new(store, connection).map_err(failed)?;
        // Workers may have finished orders while no coordinator ran.
        let (runtime, mut recovered) = (coordinator.runtime(), 0);
        loop {
            let reports = coordinator.mailbox.receive(Duration::ZERO);
            let reports = runtime.block_on(reports).map_err(failed)?;
            if reports.is_empty() {
                break;
            }
            for report in reports {
                recovered += coordinator.recover(report)?;
            }
        }
        if recovered > 0 {
            let note = format!("Stored what workers had finished meanwhile: {recovered} in all.");
            observer.note(&note);
        }
        Ok(Some(Box::new(coordinator)))
    }
}

/// The runner that sends rounds to workers.
struct Coordinator<'a> {
    store: &'a Store,
    platform: Platform,
    /// This machine's best measured speed. The best is kept, since other work on the machine can only lower a reading.
    speed: u64,
    open: HashMap<String, OpenOrder>,
    heartbeats: Receiver<WorkerStatus>,
    /// Each worker's last heartbeat, and when it came.
    roster: BTreeMap<String, (WorkerStatus, Instant)>,
    roster_shown: Option<Instant>,
    /// The notes that the user has been given, so that none is repeated.
    said: HashSet<String>,
    stopping: bool,
    mailbox: Mailbox,
}

impl<'a> Coordinator<'a> {
    fn new(store: &'a Store, connection: Connection) -> Result<Coordinator<'a>, NatsError> {
        let mut messages = connection.runtime.block_on(connection.client.subscribe(WORKERS))?;
        let (sender, heartbeats) = mpsc::channel();
        connection.runtime.spawn(async move {
            while let Some(message) = messages.next().await {
                let _ = serde_json::from_slice(&message.payload).map(|status| sender.send(status));
            }
        });
        Ok(Coordinator {
            store,
            platform: Platform::here(),
            speed: referee::measure_machine_closely().speed,
            open: HashMap::new(),
            heartbeats,
            roster: BTreeMap::new(),
            roster_shown: None,
            said: HashSet::new(),
            stopping: false,
            mailbox: Mailbox::new(store, connection),
        })
    }

    fn runtime(&self) -> Handle {
        self.mailbox.connection.runtime.handle().clone()
    }

    /// Stores games that an earlier coordinator of this home ordered, and returns how many were new.
    fn recover(&self, report: Report) -> Result<usize, Error> {
        let Ok(Outcome::Played(games)) = report.outcome else { return Ok(0) };
        if !audit::could_be_ours(self.store, &games) {
            return Ok(0);
        }
        match self.store.add_games(games) {
            Err(store::Error::GameExists) => Ok(0),
            stored => Ok(stored?.len()),
        }
    }

    /// Posts the orders that are due, and takes the reports that come within `wait`.
    async fn exchange(&mut self, wait: Duration) -> Result<Vec<Report>, NatsError> {
        if self.mailbox.is_ready() && !self.stopping {
            let due = self.open.iter().filter(|(_, open)| open.posted.is_none());
            let due: Vec<_> = due.map(|(id, open)| (id, &open.order)).collect();
            self.mailbox.post(self.store, &due).await?;
            for open in self.open.values_mut() {
                open.posted.get_or_insert_with(Instant::now);
            }
        }
        self.mailbox.receive(wait).await
    }

    fn take(&mut self, Report { order: id, worker, outcome }: Report) -> Vec<RunnerEvent> {
        let Some(open) = self.open.get_mut(&id) else { return Vec::new() };
        let outcome = outcome.and_then(|outcome| match &outcome {
            Outcome::Played(games) => audit::check(&open.order, games).map(|()| outcome),
            _ => Ok(outcome),
        });
        open.posted = None;
        let (note, give_up) = match outcome {
            Ok(Outcome::Played(games)) => {
                self.open.remove(&id);
                return vec![RunnerEvent::Played(games)];
            }
            Ok(Outcome::KillsWorkers) => (None, Some("workers keep dying while they play it")),
            Ok(Outcome::Declined(reason)) => {
                open.decliners.insert(worker.clone());
                let waited = open.first_declined.get_or_insert_with(Instant::now).elapsed();
                let by_all = self.roster.keys().all(|name| open.decliners.contains(name));
                self.mailbox.recheck_engines(&open.order);
                let give_up =
                    (by_all && waited > DECLINE_WAIT).then_some("every worker declines it");
                (Some(format!("{worker} declines games: {reason}")), give_up)
            }
            Err(why) => {
                open.refusals += 1;
                let give_up =
                    (open.refusals >= MAX_REFUSALS).then_some("its records keep being refused");
                (Some(format!("refused a report from {worker}: {why}")), give_up)
            }
        };
        let note = note.filter(|note| self.said.insert(note.clone())).map(RunnerEvent::Note);
        let set_aside = give_up
            .and_then(|why| Some(RunnerEvent::SetAside(self.open.remove(&id)?.order.games, why)));
        note.into_iter().chain(set_aside).collect()
    }

    /// Reads the workers' heartbeats. Once a second it publishes the roster, and has the orders that no
    /// worker holds posted again.
    fn follow_workers(&mut self, is_idle: bool) -> Option<RunnerEvent> {
        for mut status in self.heartbeats.try_iter() {
            status.relative_speed = status.speed as f64 / self.speed.max(1) as f64;
            status.in_hand.retain(|round| round.order.starts_with(&self.mailbox.home));
            self.roster.insert(status.name.clone(), (status, Instant::now()));
        }
        // A worker with no jobs is leaving.
        self.roster.retain(|_, (status, _)| status.jobs > 0);
        if self.roster_shown.is_some_and(|shown| shown.elapsed() < HEARTBEAT) {
            return None;
        }
        let is_first = self.roster_shown.replace(Instant::now()).is_none();
        self.speed = self.speed.max(referee::measure_machine().speed);
        self.roster.retain(|_, (_, heard)| heard.elapsed() < LEASE);
        let workers: Vec<_> = self.roster.values().map(|(status, _)| status.clone()).collect();
        play::publish_workers(self.store, &workers);
        let rounds = workers.iter().flat_map(|worker| &worker.in_hand);
        let held: HashSet<_> = rounds.filter_map(|round| round.order.rsplit('.').next()).collect();
        // While reports are waiting, one of them may be what became of such an order.
        if is_idle {
            self.open.retain(|id, _| !self.stopping || held.contains(id.as_str()));
            for (_, open) in self.open.iter_mut().filter(|(id, _)| !held.contains(id.as_str())) {
                open.posted.take_if(|posted| posted.elapsed() > LEASE / 2);
            }
        }
        (!is_first).then_some(RunnerEvent::Workers(workers))
    }
}

impl Runner for Coordinator<'_> {
    fn takes_rounds(&self) -> bool {
        true
    }

    /// The queue holds a little more than the workers can take, so that none waits for the next
    /// order, and no more, so that the schedule follows the results.
    fn has_room(&self) -> bool {
        let jobs: usize = self.roster.values().map(|(status, _)| status.jobs as usize).sum();
        self.open.len() < jobs + 2 + jobs / 8
    }

    fn in_hand(&self) -> u64 {
        self.open.values().map(|open| open.order.games.len() as u64).sum()
    }

    fn play(&mut self, jobs: Vec<Job>) {
        let games = jobs.into_iter().map(|job| job.spec).collect();
        let order = Order { games, platform: self.platform.clone(), speed: self.speed };
        let (decliners, first_declined) = Default::default();
        let open = OpenOrder { order, posted: None, decliners, first_declined, refusals: 0 };
        self.open.insert(open.order.id(), open);
    }

    fn events(&mut self, wait: Duration) -> Result<Vec<RunnerEvent>, Error> {
        let received = self.runtime().block_on(self.exchange(wait));
        let mut events = Vec::new();
        let is_idle = received.as_ref().is_ok_and(|reports| reports.len() < BATCH) || self.stopping;
        match received {
            Ok(reports) => {
                if self.said.remove(LOST) {
                    events.push(RunnerEvent::Note("the NATS server is back".into()));
                }
                events.extend(reports.into_iter().flat_map(|report| self.take(report)));
            }
            Err(error) => {
                self.mailbox.reset();
                let is_new = self.said.insert(LOST.to_owned());
                events.extend(is_new.then(|| RunnerEvent::Note(format!("{LOST} ({error})"))));
                std::thread::sleep(RETRY);
            }
        }
        events.extend(self.follow_workers(is_idle));
        Ok(events)
    }

    fn stop(&mut self) {
        self.stopping = true;
        let withdraw = self.mailbox.withdraw(self.open.keys());
        let _ = self.runtime().block_on(async { timeout(LEASE / 2, withdraw).await });
        // Time for a worker that has just taken an order to say so.
        self.roster_shown = Some(Instant::now() + HEARTBEAT);
    }

    fn close(&mut self) {
        let (runtime, acknowledge) = (self.runtime(), self.mailbox.acknowledge());
        let _ = runtime.block_on(async { timeout(2 * HEARTBEAT, acknowledge).await });
    }
}

impl Drop for Coordinator<'_> {
    fn drop(&mut self) {
        play::withdraw_workers(self.store);
    }
}
