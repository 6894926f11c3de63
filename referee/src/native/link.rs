//! A timed exchange of lines with a jailed process, which runs only while it is being asked.

use std::{
    fs::File,
    io,
    os::unix::process::ExitStatusExt,
    thread,
    time::{Duration, Instant},
};

use records::{Stream, Termination};
use rustix::{
    event::{PollFd, PollFlags, Timespec, poll},
    io::Errno,
    process::Signal,
};
use sandbox::{Exit, Process};

use super::{
    lines::{Line, Lines},
    stopwatch::{Reading, Stopwatch, TICK},
};
use crate::{Failure, Log, Spent, machine::thread_cpu_time};

/// The size of a pipe, so that one read empties it.
const READ_BYTES: usize = 64 << 10;

/// How long a process that has closed a pipe is given to show that it is exiting.
const EXIT_WAIT: Duration = Duration::from_millis(200);

/// The most that an engine may work on after its answer, and the most that we wait for it to.
const SETTLE_CPU: Duration = Duration::from_millis(5);
const SETTLE_WALL: Duration = Duration::from_secs(1);

/// The jail keeps an engine from sending these, so they come from an operator or the kernel.
const OUTSIDE_SIGNALS: [Signal; 4] = [Signal::KILL, Signal::TERM, Signal::INT, Signal::HUP];

/// Why an exchange ended without its answer.
#[derive(Debug)]
pub(crate) enum Broken {
    /// The time ran out.
    Late,
    /// Anything else.
    Failed(Failure),
}

impl From<io::Error> for Broken {
    fn from(error: io::Error) -> Broken {
        Broken::Failed(Failure::void(format!("the referee lost touch with the engine: {error}")))
    }
}

/// A running engine.
pub(crate) struct Link {
    process: Process,
    /// The folder in `/proc` that lists its threads.
    threads: Option<File>,
    /// The CPU time that it used after its last answer, which its next turn pays for.
    owed: Duration,
    memory_bytes: u64,
    epoch: Instant,
    unsent: Vec<u8>,
    buffer: Box<[u8]>,
    stdout: Lines,
    stderr: Lines,
    stderr_open: bool,
    /// The pipe that the engine has closed.
    closed: Option<&'static str>,
}

impl Link {
    pub fn new(process: Process, memory_bytes: u64) -> Link {
        Link {
            threads: File::open(format!("/proc/{}/task", process.id())).ok(),
            process,
            owed: Duration::ZERO,
            memory_bytes,
            epoch: Instant::now(),
            unsent: Vec::new(),
            buffer: vec![0; READ_BYTES].into(),
            stdout: Lines::default(),
            stderr: Lines::default(),
            stderr_open: true,
            closed: None,
        }
    }

    /// Wakes the engine, sends it `commands`, shows `answered` each line of its output until that
    /// returns true, and pauses the engine again.
    pub fn ask(
        &mut self,
        commands: &[&str],
        allowed: Duration,
        log: &mut Log,
        mut answered: impl FnMut(&str) -> bool,
    ) -> Result<Spent, Broken> {
        for command in commands {
            log.add(Stream::Stdin, command.as_bytes());
            self.unsent.extend_from_slice(command.as_bytes());
            self.unsent.push(b'\n');
        }
        self.send()?;
        let mut stopwatch = Stopwatch::start(self.reading(), self.owed);
        self.process.resume()?;
        let outcome = self.listen(&mut stopwatch, allowed, log, &mut answered);
        self.owed = if outcome.is_ok() { self.settle() } else { Duration::ZERO };
        self.process.pause()?;
        if outcome.is_err() {
            self.stdout.flush(|line| record(log, Stream::Stdout, line));
            self.stderr.flush(|line| record(log, Stream::Stderr, line));
        }
        let spent = stopwatch.spent();
        if stopwatch.is_overloaded() {
            let seconds = spent.excused.as_secs_f64();
            let detail =
                format!("the machine was too busy: it held up one move for {seconds:.1} s");
            return Err(Broken::Failed(Failure::void(detail)));
        }
        outcome.map(|()| spent)
    }

    /// The line that best explains a failure: the last on stderr if the engine
    /// died, and otherwise the last on stdout.
    pub fn last_words(&self, cause: Termination) -> Option<String> {
        let died = matches!(cause, Termination::Crash | Termination::MemoryLimit);
        let stream =
            if died && !self.stderr.last().is_empty() { &self.stderr } else { &self.stdout };
        Some(String::from_utf8_lossy(stream.last()).trim().to_owned())
            .filter(|text| !text.is_empty())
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
            let runnable =
                now.is_some_and(|now| stopwatch.ran_until(now) || self.process.is_runnable());
            let look = ready.exited || now.is_some();
            if ready.stdin {
                self.send()?;
            }
            if ready.stderr || look {
                self.read_stderr(log)?;
            }
            if (ready.stdout || look) && self.read_stdout(log, answered)? {
                stopwatch.tick(self.reading(), true);
                return Ok(());
            }
            if let Some(exit) = ready.exited.then(|| self.process.exit()).flatten() {
                return Err(Broken::Failed(self.death(&exit)));
            }
            if let Some(now) = now {
                stopwatch.tick(now, runnable);
            }
            let charged = stopwatch.spent().charged;
            if self.closed.is_some() && !was_closed {
                (was_closed, deadline) = (true, charged + EXIT_WAIT);
            }
            if charged >= deadline || stopwatch.is_overloaded() {
                return Err(self.closed.map_or(Broken::Late, |pipe| {
                    let detail = format!("closed its {pipe} and kept running");
                    Broken::Failed(Failure::new(Termination::Disconnected, detail))
                }));
            }
        }
    }

    /// Lets an engine's threads come to rest after its answer, and returns the CPU time that took.
    ///
    /// A search thread often prints its move and only then marks the search as over. Paused between
    /// the two, it would wake to a `go` that its engine drops, and lose by our doing.
    fn settle(&self) -> Duration {
        // The folder has two links, and one more for each thread.
        let folder = self.threads.as_ref().and_then(|folder| rustix::fs::fstat(folder).ok());
        if folder.is_some_and(|folder| folder.st_nlink <= 3) {
            return Duration::ZERO;
        }
        let (start, cpu_time) = (Instant::now(), self.process.cpu_time());
        let used = || self.process.cpu_time().saturating_sub(cpu_time);
        while self.process.is_runnable() && used() < SETTLE_CPU && start.elapsed() < SETTLE_WALL {
            thread::sleep(Duration::from_micros(50) + start.elapsed() / 4);
        }
        used()
    }

    fn reading(&self) -> Reading {
        Reading { wall: self.epoch.elapsed(), cpu: self.process.cpu_time() + thread_cpu_time() }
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
        let mut done = false;
        self.stdout.feed(bytes, |line| {
            record(log, Stream::Stdout, line);
            done = done || answered(&String::from_utf8_lossy(line.0));
        });
        Ok(done)
    }

    fn read_stderr(&mut self, log: &mut Log) -> io::Result<()> {
        let bytes = read(self.process.stderr(), &mut self.buffer)?;
        self.stderr_open = bytes.is_some();
        self.stderr.feed(bytes.unwrap_or_default(), |line| record(log, Stream::Stderr, line));
        Ok(())
    }

    fn death(&self, exit: &Exit) -> Failure {
        if OUTSIDE_SIGNALS.iter().any(|signal| exit.status.signal() == Some(signal.as_raw())) {
            return Failure::void(format!("the engine was ended from outside, with {exit}"));
        }
        let at_limit = exit.peak_memory_bytes >= self.memory_bytes / 10 * 9;
        if at_limit || String::from_utf8_lossy(self.stderr.last()).contains("bad_alloc") {
            let mib = self.memory_bytes >> 20;
            Failure::new(
                Termination::MemoryLimit,
                format!("wanted over {mib} MiB, and ended with {exit}"),
            )
        } else {
            Failure::new(Termination::Crash, format!("ended with {exit}"))
        }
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

fn record(log: &mut Log, stream: Stream, (text, cut): Line) {
    log.add(stream, text);
    if cut > 0 {
        log.add(
            Stream::Note,
            format!("log capped: the line above had {cut} more bytes").as_bytes(),
        );
    }
}
