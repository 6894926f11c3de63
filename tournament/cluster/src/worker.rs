//! A worker: it claims cores, and keeps a thread on each until it is stopped.

use std::thread;

use engines::best_cores;
use play::Error;
use records::{EngineName, StopFlag};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{
    connection::{Connection, HEARTBEAT},
    worker_core::WorkerCore,
    worker_link::{WorkerLink, WorkerOptions},
};

/// Plays games for any coordinator on the server until `stop` is set, and then finishes the rounds in
/// hand. `note` is told what happens.
pub fn work(
    options: &WorkerOptions,
    jail: &Jail,
    note: &(dyn Fn(&str) + Sync),
    stop: &StopFlag,
) -> Result<(), Error> {
    EngineName::check(&options.name).map_err(store::Error::from)?;
    let store = Store::open(&options.cache)?;
    let claim =
        |core| Some((core, Lock::take(&store, &format!("worker-{core}"), "a worker").ok()?));
    let cores: Vec<_> =
        best_cores(options.jobs).into_iter().filter_map(claim).take(options.jobs).collect();
    if cores.is_empty() {
        return Err(Error::Remote("other workers have taken every core of this machine".into()));
    }
    let Some(connection) = Connection::open(&options.nats, note, stop)? else { return Ok(()) };
    let link = WorkerLink::new(options, connection, note);
    let numbers: Vec<_> = cores.iter().map(|(core, _)| core.to_string()).collect();
    let WorkerOptions { name, nats, .. } = options;
    note(&format!("{name} takes games from {nats}, on core {}.", numbers.join(", ")));
    thread::scope(|scope| {
        let spawn = |&(core, _): &(usize, Lock)| {
            let mut core = WorkerCore::new(&link, jail, core)?;
            Ok(scope.spawn(move || core.serve(stop)))
        };
        let threads = cores.iter().map(spawn).collect::<Result<Vec<_>, Error>>()?;
        let mut is_stopping = false;
        while threads.iter().any(|thread| !thread.is_finished()) {
            if stop.is_set() && !std::mem::replace(&mut is_stopping, true) {
                note(
                    "Finishing the rounds in hand. Press Ctrl-C again to leave them to another worker.",
                );
            }
            link.heartbeat(cores.len());
            thread::sleep(HEARTBEAT);
        }
        link.heartbeat(0);
        Ok(())
    })
}
