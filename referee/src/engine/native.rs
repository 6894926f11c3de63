//! The link to a jailed process, timed in real time.

use std::{
    fs::File,
    io,
    os::unix::process::ExitStatusExt,
    thread,
    time::{Duration, Instant},
};

use records::Stream;
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::Signal,
};
use sandbox::{Exit, Process};

use super::{
    TimeUsed,
    link::{Broken, EXIT_WAIT, Link, Output, SETTLE},
    stopwatch::{Reading, Stopwatch, TICK},
};
use crate::{Failure, Log, Spent, machine::thread_cpu_time};

/// The size of a pipe, so that one read empties it.
const READ_BYTES: usize = 64 << 10;

/// The most that we wait for an engine to settle.
const SETTLE_WALL: Duration = Duration::from_secs(1);

/// The jail keeps an engine from sending these, so they come from an operator or the kernel.
const OUTSIDE_SIGNALS: [Signal; 4] = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP];

/// A running engine.
pub(super) struct NativeLink {
    process: Process,
    /// The folder in `/proc` that lists its threads.
    threads: Option<File>,
    /// The CPU time that it used after its last answer, which its next turn pays for.
    owed: Duration,
    memory_bytes: u64,
    /// Whether it goes on however little of the machine it gets.
    patient: bool,
    time_used: TimeUsed,
    epoch: Instant,
    unsent: Vec<u8>,
    buffer: Box<[u8]>,
    output: Output,
    stderr_open: bool,
    /// The pipe that the engine has closed.
    closed: Option<&'static str>,
}

impl Link for NativeLink {
    fn ask(
        &mut self,
        commands: &[&str],
        allowed: Duration,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Spent, Broken> {
        for command in commands {
            log.add(Stream::Stdin, command.as_bytes());
            self.unsent.extend_from_slice(command.as_bytes());
            self.unsent.push(b'\n');
        }
        self.send()?;
        let mut stopwatch = Stopwatch::start(self.reading(), self.owed);
        self.process.resume()?;
        let outcome = self.listen(&mut stopwatch, allowed, log, answered);
        self.owed = if outcome.is_ok() { self.settle() } else { Duration::ZERO };
        self.process.pause()?;
        if outcome.is_err() {
            self.output.flush(log);
        }
        let spent = stopwatch.spent();
        self.time_used.add(spent.charged);
        if stopwatch.is_overloaded() && !self.patient {
            let seconds = spent.excused.as_secs_f64();
            let detail =
                format!("the machine was too busy: it held up one move for {seconds:.1} s");
            return Err(Broken::Failed(Failure::void(detail)));
        }
        outcome.map(|()| spent)
    }

    fn output(&self) -> &Output {
        &self.output
    }
}

impl NativeLink {
    pub fn new(
        process: Process,
        memory_bytes: u64,
        patient: bool,
        time_used: TimeUsed,
    ) -> NativeLink {
        NativeLink {
            threads: File::open(format!("/proc/{}/task", process.id())).ok(),
            process,
            owed: Duration::ZERO,
            memory_bytes,
            patient,
            time_used,
            epoch: Instant::now(),
            unsent: Vec::new(),
            buffer: vec![0; READ_BYTES].into(),
            output: Output::default(),
            stderr_open: true,
            closed: None,
        }
    }

    fn listen(
        &mut self,
        stopwatch: &mut Stopwatch,
        allowed: Duration,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> Result<(), Broken> {
        let mut deadline = allowed;
        let mut was_closed = false;
        loop {
            let left = deadline.saturating_sub(stopwatch.spent().charged);
            let tick_ends = stopwatch.next_tick() - TICK.saturating_sub(left);
            let ready = self.wait(tick_ends.saturating_sub(self.epoch.elapsed()))?;
            // Look at the time first: whatever was written by then is in the pipes when we read.
            let now = (self.epoch.elapsed() >= tick_ends).then(|| self.reading());
            let threads =
                now.filter(|&now| !stopwatch.ran_until(now)).map(|_| self.process.threads());
            let look = ready.exited || now.is_some();
            if ready.stdin {
                self.send()?;
            }
            if ready.stderr || look {
                self.read_stderr(log)?;
            }
            if (ready.stdout || look) && self.read_stdout(log, answered)? {
                stopwatch.tick(self.reading(), None);
                return Ok(());
            }
            if let Some(exit) = ready.exited.then(|| self.process.exit()).flatten() {
                return Err(Broken::Failed(self.death(&exit)));
            }
            if let Some(now) = now {
                stopwatch.tick(now, threads);
            }
            let charged = stopwatch.spent().charged;
            if self.closed.is_some() && !was_closed {
                (was_closed, deadline) = (true, charged + EXIT_WAIT);
            }
            if charged >= deadline || stopwatch.is_overloaded() && !self.patient {
                return Err(Broken::after_closing(self.closed));
            }
        }
    }

    /// Lets an engine's threads come to rest after its answer, and returns the CPU time that took.
    fn settle(&self) -> Duration {
        // The folder has two links, and one more for each thread.
        let folder = self.threads.as_ref().and_then(|folder| rustix::fs::fstat(folder).ok());
        if folder.is_some_and(|folder| folder.st_nlink <= 3) {
            return Duration::ZERO;
        }
        let (start, before, cpu_time) = (Instant::now(), self.reading(), self.process.cpu_time());
        let used = || self.process.cpu_time().saturating_sub(cpu_time);
        while self.process.is_runnable() && used() < SETTLE && start.elapsed() < SETTLE_WALL {
            thread::sleep(Duration::from_micros(50) + (start.elapsed() / 4).min(TICK));
        }
        used().saturating_sub(self.reading().stopped_since(before))
    }

    fn reading(&self) -> Reading {
        let (wall, own) = (self.epoch.elapsed(), thread_cpu_time());
        let referee_awake = own + sandbox::own_wait_for_a_core();
        Reading { wall, cpu: self.process.cpu_time() + own, referee_awake }
    }

    fn wait(&self, timeout: Duration) -> io::Result<Ready> {
        let exit = self.process.exit_fd();
        // A pipe that is of no more interest is replaced by a descriptor that is always watched.
        let watch = |wanted, fd, flags| match wanted {
            true => PollFd::from_borrowed_fd(fd, flags),
            false => PollFd::from_borrowed_fd(exit, PollFlags::IN),
        };
        let mut fds = [
            watch(true, exit, PollFlags::IN),
            watch(!self.unsent.is_empty(), self.process.stdin(), PollFlags::OUT),
            watch(self.closed != Some("output"), self.process.stdout(), PollFlags::IN),
            watch(self.stderr_open, self.process.stderr(), PollFlags::IN),
        ];
        match poll(&mut fds, Some(&Timespec::try_from(timeout).map_err(io::Error::other)?)) {
            Ok(_) | Err(Errno::INTR) => {}
            Err(error) => return Err(error.into()),
        }
        let [exited, stdin, stdout, stderr] = fds.map(|fd| !fd.revents().is_empty());
        Ok(Ready { exited, stdin, stdout, stderr })
    }

    /// Writes what the pipe will take now.
    fn send(&mut self) -> io::Result<()> {
        match rustix::io::write(self.process.stdin(), &self.unsent) {
            Ok(written) => drop(self.unsent.drain(..written)),
            Err(Errno::AGAIN | Errno::INTR) => {}
            Err(Errno::PIPE) => {
                self.unsent.clear();
                self.closed.get_or_insert("input");
            }
            Err(error) => return Err(error.into()),
        }
        Ok(())
    }

    fn read_stdout(
        &mut self,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> io::Result<bool> {
        let Some(bytes) = read(self.process.stdout(), &mut self.buffer)? else {
            self.closed = Some("output");
            return Ok(false);
        };
        Ok(self.output.stdout(bytes, log, answered))
    }

    fn read_stderr(&mut self, log: &mut Log) -> io::Result<()> {
        let bytes = read(self.process.stderr(), &mut self.buffer)?;
        self.stderr_open = bytes.is_some();
        self.output.stderr(bytes.unwrap_or_default(), log);
        Ok(())
    }

    fn death(&self, exit: &Exit) -> Failure {
        if OUTSIDE_SIGNALS.iter().any(|signal| exit.status.signal() == Some(signal.as_raw())) {
            return Failure::void(format!("the engine was ended from outside, with {exit}"));
        }
        self.output.death(exit, exit.peak_memory_bytes, self.memory_bytes)
    }
}

struct Ready {
    exited: bool,
    stdin: bool,
    stdout: bool,
    stderr: bool,
}

/// What is in a pipe now, or `None` at its end.
fn read<'a>(pipe: std::os::fd::BorrowedFd, buffer: &'a mut [u8]) -> io::Result<Option<&'a [u8]>> {
    match rustix::io::read(pipe, &mut *buffer) {
        Ok(0) => Ok(None),
        Ok(length) => Ok(Some(&buffer[..length])),
        Err(Errno::AGAIN | Errno::INTR) => Ok(Some(&[])),
        Err(error) => Err(error.into()),
    }
}
