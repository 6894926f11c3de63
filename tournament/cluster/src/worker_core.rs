//! One core of a worker: take an order, play its games, report.

use std::path::PathBuf;

use async_nats::jetstream::Message;
use engines::Executables;
use play::{CorePlayer, Error, Job};
use records::{Digest, GameRecord, GameSpec, Machine, Side, StopFlag, Termination};
use sandbox::Jail;
use store::Store;
use tokio::time::timeout;

use crate::{
    connection::{HEARTBEAT, NatsError},
    messages::{self, Order, Outcome},
    platform,
    worker_link::WorkerLink,
};

/// An order is not played again once this many workers have lost their lease on it.
const MAX_LOST_LEASES: i64 = 3;
/// A void game is played again here this often, so that a round stays on one worker.
const MAX_VOIDS: u32 = 2;

pub(crate) struct WorkerCore<'a> {
    link: &'a WorkerLink<'a>,
    core: usize,
    player: CorePlayer,
    executables: Executables,
}

impl<'a> WorkerCore<'a> {
    pub fn new(link: &'a WorkerLink<'a>, jail: &Jail, core: usize) -> Result<Self, Error> {
        let player = CorePlayer::new(Store::open(&link.options.cache)?, jail, Some(core));
        Ok(WorkerCore { link, core, player, executables: Executables::new(jail) })
    }

    /// Carries out orders until `stop` is set.
    pub fn serve(&mut self, stop: &StopFlag) {
        let (link, mut reader) = (self.link, None);
        while !stop.is_set() {
            match link.connection.runtime.block_on(link.next_order(&mut reader)) {
                Ok(Some(order)) => self.carry_out(&order),
                Ok(None) => {}
                Err(error) => link.complain(format!("waiting for the NATS server ({error})")),
            }
        }
    }

    fn carry_out(&mut self, message: &Message) {
        let (link, runtime) = (self.link, &self.link.connection.runtime);
        let outcome = match message.info().is_ok_and(|info| info.delivered > MAX_LOST_LEASES) {
            true => Outcome::KillsWorkers,
            false => self.play(message).unwrap_or_else(|why| Outcome::Declined(why.to_string())),
        };
        let mut complaint = None;
        if let Outcome::Declined(reason) = &outcome {
            complaint = Some(format!("declined games: {reason}"));
            // It must be off the queue before the coordinator can put it back.
            let _ = runtime.block_on(async { timeout(HEARTBEAT, message.double_ack()).await });
        }
        let (kind, payload) = outcome.into_report();
        while let Err(error) = runtime.block_on(link.report(message, kind, &payload)) {
            link.complain(format!("keeping a report until the NATS server takes it ({error})"));
        }
        // If this is lost the round is played again, and the coordinator drops the second report.
        let _ = runtime.block_on(message.ack());
        link.state().in_hand.remove(&self.core);
        complaint.into_iter().for_each(|text| link.complain(text));
    }

    /// Plays an order's games. Any error is a reason to decline it.
    fn play(&mut self, message: &Message) -> Result<Outcome, Box<dyn std::error::Error>> {
        messages::same_version(message, "the coordinator", "the worker")?;
        let order: Order = serde_json::from_slice(&message.payload)?;
        let GameSpec { engines, control, wasm, .. } =
            order.games.first().ok_or("the order is empty")?;
        let round = format!("{} - {} ({control})", engines.white.name, engines.black.name);
        self.link.state().in_hand.insert(self.core, (message.clone(), round));
        let programs = Vec::from_iter(order.programs());
        self.link.state().unfit.get(&programs).cloned().map_or(Ok(()), Err)?;
        order.games.iter().try_for_each(|game| self.admits(&order, game))?;
        self.fetch(&programs)?;

        let machine = self.player.measure(referee::measure_machine_closely)?;
        let is_unscaled = wasm.is_some() || self.link.platform.is(&order.platform);
        let scale =
            if is_unscaled { None } else { platform::time_percent(order.speed, machine.speed)? };
        self.link.state().machine = machine.clone();
        let machine = Machine { worker: Some(self.link.options.name.clone()), ..machine };
        let mut games = Vec::new();
        for spec in &order.games {
            let game = self.play_one(GameSpec { time_percent: scale, ..spec.clone() }, &machine)?;
            if let Err(reason) = self.link.platform.is_blameless(&order.platform, &game) {
                self.link.state().unfit.insert(programs, reason.clone());
                return Err(reason.into());
            }
            let (white, black) = (&spec.engines.white.name, &spec.engines.black.name);
            let ending = game.termination.words();
            (self.link.note)(&format!("{white} - {black} ({control}): {ending}"));
            games.push(game.into());
        }
        Ok(Outcome::Played(games))
    }

    fn play_one(&mut self, spec: GameSpec, machine: &Machine) -> Result<GameRecord, Error> {
        let mut voids = 0;
        loop {
            let job = Job::new(self.player.store(), &mut self.executables, spec.clone())?;
            let game = self.player.play_on(job, machine.clone())?;
            if game.termination != Termination::Void || voids == MAX_VOIDS {
                return Ok(game);
            }
            voids += 1;
        }
    }

    fn admits(&self, order: &Order, game: &GameSpec) -> Result<(), String> {
        self.link.platform.admits(&order.platform, game)?;
        for engine in Side::BOTH.map(|side| &game.engines[side]) {
            let is_allowed = |path: &&PathBuf| {
                let folders = &self.link.options.readable;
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
        let (store, connection) = (self.player.store(), &self.link.connection);
        let _alone = self.link.downloading.lock();
        for &digest in programs {
            if self.executables.frozen(store, digest).is_ok() {
                continue;
            }
            let name = digest.to_string();
            let bytes = connection.runtime.block_on(connection.get(&name));
            let bytes =
                bytes.map_err(|error| format!("cannot fetch the engine {digest:.12}: {error}"))?;
            if Digest::of(&bytes) != digest {
                // Once it is gone, the coordinator sends it again.
                let _ = connection.runtime.block_on(async {
                    Ok::<_, NatsError>(connection.objects().await?.delete(&name).await?)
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
