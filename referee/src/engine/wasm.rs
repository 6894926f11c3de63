//! The link to a WebAssembly engine. All its times are virtual, so no machine or load moves them.

use std::time::Duration;

use records::Stream;
use sandbox::wasm::{Bound, Event, Guest};

use super::link::{Broken, EXIT_WAIT, Link, Output, SETTLE};
use crate::{Failure, Log, Spent};

/// The host must get through this much virtual time within the watchdog's limit of real time.
const STEP: Duration = Duration::from_millis(100);

pub(super) struct WasmLink {
    guest: Guest,
    output: Output,
    memory_bytes: u64,
    watchdog: Duration,
    /// The time of its last answer. It pays for all that it has used since.
    paid_until: Duration,
    /// The pipe that the engine has closed.
    closed: Option<&'static str>,
}

impl WasmLink {
    pub fn new(guest: Guest, memory_bytes: u64, watchdog: Duration) -> WasmLink {
        let (output, paid_until) = Default::default();
        WasmLink { guest, output, memory_bytes, watchdog, paid_until, closed: None }
    }

    fn run(&mut self, bound: Bound, log: &mut Log) -> Result<Event, Broken> {
        let before = self.guest.now();
        let event = self.guest.run(bound, self.watchdog);
        log.pass(self.guest.now().saturating_sub(before));
        let event = event.map_err(|error| Broken::Failed(Failure::void(error)))?;
        match &event {
            Event::Stderr(bytes) => self.output.stderr(bytes, log),
            Event::ClosedInput => self.closed = self.closed.or(Some("input")),
            Event::ClosedOutput => self.closed = Some("output"),
            _ => {}
        }
        Ok(event)
    }

    fn listen(
        &mut self,
        mut deadline: Duration,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> Result<(), Broken> {
        loop {
            if self.closed.is_some() {
                deadline = deadline.min(self.guest.now() + EXIT_WAIT);
            }
            if self.guest.now() >= deadline {
                return Err(Broken::after_closing(self.closed));
            }
            match self.run(Bound::Until(deadline.min(self.guest.now() + STEP)), log)? {
                Event::Stdout(bytes) if self.output.stdout(&bytes, log, answered) => return Ok(()),
                Event::Died(death) => {
                    let (how, used) = (&death.how, death.memory_bytes);
                    return Err(Broken::Failed(self.output.death(how, used, self.memory_bytes)));
                }
                _ => {}
            }
        }
    }

    /// Lets its threads come to rest. If it dies meanwhile, its next turn finds that out.
    fn settle(&mut self, log: &mut Log) -> Result<(), Broken> {
        loop {
            match self.run(Bound::UntilIdle(self.paid_until + SETTLE), log)? {
                Event::Stdout(bytes) => _ = self.output.stdout(&bytes, log, &mut |_| false),
                Event::Paused | Event::Died(_) => return Ok(()),
                _ => {}
            }
        }
    }
}

impl Link for WasmLink {
    fn ask(
        &mut self,
        commands: &[&str],
        allowed: Duration,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Spent, Broken> {
        for command in commands {
            log.add(Stream::Stdin, command.as_bytes());
            self.guest.send(format!("{command}\n").as_bytes());
        }
        self.listen(self.paid_until + allowed, log, answered)
            .inspect_err(|_| self.output.flush(log))?;
        let charged = self.guest.now() - self.paid_until;
        self.paid_until = self.guest.now();
        self.settle(log)?;
        Ok(Spent { charged, excused: Duration::ZERO })
    }

    fn output(&self) -> &Output {
        &self.output
    }
}
