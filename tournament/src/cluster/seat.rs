//! One core of a worker: take an order, play its games, report.

use std::path::PathBuf;

use async_nats::jetstream::Message;
use records::{Digest, GameRecord, GameSpec, Machine, Side, Termination};
use sandbox::Jail;
use store::Store;

use super::{
    connection::Trouble,
    messages::{self, Order, Outcome},
    platform,
    roster::PULSE,
    worker::Shared,
};
use crate::{Error, launch::Executables, workers::Worker};

/// An order is not played again once this many workers have lost their lease on it.
const MAX_LOST_LEASES: i64 = 3;
/// A void game is played again here this often, so that a round stays on one worker.
const MAX_VOIDS: u32 = 2;

pub(super) struct Seat<'a> {
    shared: &'a Shared<'a>,
    core: usize,
    worker: Worker,
    executables: Executables,
}

impl<'a> Seat<'a> {
    pub fn new(shared: &'a Shared<'a>, jail: &Jail, core: usize) -> Result<Seat<'a>, Error> {
        let worker = Worker::new(Store::open(&shared.options.cache)?, jail, Some(core));
        Ok(Seat { shared, core, worker, executables: Executables::new(jail) })
    }

    /// Carries out orders until the worker should stop.
    pub fn serve(&mut self) {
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
            let mut scaled = spec.clone();
            scaled.time_percent = scale;
            let game = self.play_one(scaled, &machine);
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
