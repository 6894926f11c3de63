//! The caller's side of a running module.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;

use super::wire::{self, Event, Reply, Request};
use crate::Process;
use crate::error::{Error, Result};

/// A module in its jailed host. Its virtual time passes only inside [`run`](Self::run).
#[derive(Debug)]
pub struct Guest {
    host: Process,
    input: Vec<u8>,
    now: Duration,
}

/// How long a module runs, unless it does something first.
#[derive(Clone, Copy, Debug)]
pub enum Bound {
    /// Until this virtual time.
    Until(Duration),
    /// The same, but no longer than a thread of it has work to do.
    UntilIdle(Duration),
}

impl Guest {
    pub(super) fn new(host: Process) -> Guest {
        Guest { host, input: Vec::new(), now: Duration::ZERO }
    }

    /// The virtual time since its start.
    pub fn now(&self) -> Duration {
        self.now
    }

    /// Adds to its standard input.
    pub fn send(&mut self, bytes: &[u8]) {
        self.input.extend_from_slice(bytes);
    }

    /// Runs it until it does something, or reaches `bound`. An error, such as `patience` passing in
    /// real time, is never the module's fault.
    pub fn run(&mut self, bound: Bound, patience: Duration) -> Result<Event> {
        let (until, until_idle) = match bound {
            Bound::Until(until) => (until, false),
            Bound::UntilIdle(until) => (until, true),
        };
        let request = Request { input: std::mem::take(&mut self.input), until, until_idle };
        let event;
        (self.now, event) =
            self.exchange(&request, Instant::now() + patience).map_err(|error| {
                Error::System(match error.kind() {
                    io::ErrorKind::TimedOut => {
                        format!("wasmtime gave no answer for {patience:?} of real time")
                    }
                    _ => format!("wasmtime's process failed: {}", self.last_words(&error)),
                })
            })?;
        Ok(event)
    }

    fn exchange(&self, request: &Request, deadline: Instant) -> io::Result<Reply> {
        let (to, message) = (self.host.stdin(), wire::frame(request));
        transfer(message.len(), to, PollFlags::OUT, deadline, |done| {
            rustix::io::write(to, &message[done..])
        })?;
        let from = self.host.stdout();
        let fill = |bytes: &mut [u8]| {
            transfer(bytes.len(), from, PollFlags::IN, deadline, |done| {
                rustix::io::read(from, &mut bytes[done..])
            })
        };
        let mut head = [0; 4];
        fill(&mut head)?;
        let mut body = vec![0; wire::body_length(head)?];
        fill(&mut body)?;
        postcard::from_bytes(&body).map_err(io::Error::other)
    }

    fn last_words(&self, error: &io::Error) -> String {
        let mut bytes = [0; 500];
        match rustix::io::read(self.host.stderr(), &mut bytes) {
            Ok(length @ 1..) => String::from_utf8_lossy(&bytes[..length]).trim().to_owned(),
            _ => error.to_string(),
        }
    }
}

/// Repeats `step`, which is told how many bytes are done, until `length` are.
fn transfer(
    length: usize,
    pipe: BorrowedFd,
    ready: PollFlags,
    deadline: Instant,
    mut step: impl FnMut(usize) -> rustix::io::Result<usize>,
) -> io::Result<()> {
    let mut done = 0;
    while done < length {
        match step(done) {
            Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
            Ok(more) => done += more,
            Err(Errno::AGAIN | Errno::INTR) => {
                let left = deadline.checked_duration_since(Instant::now());
                let left = Timespec::try_from(left.ok_or(io::ErrorKind::TimedOut)?);
                match poll(&mut [PollFd::from_borrowed_fd(pipe, ready)], left.ok().as_ref()) {
                    Ok(_) | Err(Errno::INTR) => {}
                    Err(error) => return Err(error.into()),
                }
            }
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}
