//! A running engine and its end.

use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd, OwnedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, ExitStatus};
use std::time::Duration;
use std::{fmt, io, thread};

use rustix::event::{PollFd, PollFlags, poll};
use rustix::io::Errno;
use rustix::process::{
    Pid, PidfdFlags, Signal, WaitId, WaitIdOptions, kill_process, pidfd_open, waitid,
};

use crate::error::{Result, Step};
use crate::{procfs, sys};

/// A jailed program. It is killed and reaped on drop, and dies with the thread that started it.
#[derive(Debug)]
pub struct Process {
    child: Owned,
    pipes: [OwnedFd; 3],
    exit_fd: OwnedFd,
}

/// A child whose id stays ours, and so is safe to signal, until `end` is set.
#[derive(Debug)]
struct Owned {
    pid: Pid,
    end: Option<(Exit, Duration)>,
}

impl Drop for Owned {
    fn drop(&mut self) {
        if self.end.is_none() && kill_process(self.pid, Signal::KILL).is_ok() {
            let _ = sys::reap(self.pid.as_raw_pid(), 0);
        }
    }
}

impl Process {
    pub(crate) fn adopt(child: Child, pipes: [OwnedFd; 3]) -> Result<Process> {
        let child = Owned { pid: Pid::from_child(&child), end: None };
        for pipe in &pipes {
            rustix::io::ioctl_fionbio(pipe, true).step("make a pipe non-blocking")?;
        }
        let exit_fd = exit_fd(child.pid).step("watch the program")?;
        Ok(Process { child, pipes, exit_fd })
    }

    /// Its process id.
    pub fn id(&self) -> u32 {
        self.child.pid.as_raw_pid() as u32
    }

    /// Our end of its standard input, non-blocking.
    pub fn stdin(&self) -> BorrowedFd<'_> {
        self.pipes[0].as_fd()
    }

    /// Our end of its standard output, non-blocking.
    pub fn stdout(&self) -> BorrowedFd<'_> {
        self.pipes[1].as_fd()
    }

    /// Our end of its standard error, non-blocking.
    pub fn stderr(&self) -> BorrowedFd<'_> {
        self.pipes[2].as_fd()
    }

    /// Becomes readable once it has exited.
    pub fn exit_fd(&self) -> BorrowedFd<'_> {
        self.exit_fd.as_fd()
    }

    /// Stops it, and returns once every thread has stopped or it has exited.
    ///
    /// It cannot resist. If something else does, such as a debugger, this fails after ten seconds.
    pub fn pause(&mut self) -> io::Result<()> {
        const YIELDS: u32 = 3;
        const PATIENCE: Duration = Duration::from_secs(10);
        if self.child.end.is_some() {
            return Ok(());
        }
        // NOWAIT leaves the state to be seen again, by a second pause or by `exit`.
        let options = WaitIdOptions::STOPPED
            | WaitIdOptions::EXITED
            | WaitIdOptions::NOWAIT
            | WaitIdOptions::NOHANG;
        let (mut attempts, mut slept) = (0, Duration::ZERO);
        // A blocking wait has no deadline. The program needs the core for a moment in order to
        // stop, and one yield nearly always gives it that.
        while slept < PATIENCE {
            kill_process(self.child.pid, Signal::STOP)?;
            if attempts < YIELDS {
                thread::yield_now();
            } else {
                let nap = Duration::from_micros(20) + slept / 4;
                thread::sleep(nap);
                slept += nap;
            }
            if waitid(WaitId::Pid(self.child.pid), options)?.is_some() {
                return Ok(());
            }
            attempts += 1;
        }
        Err(io::Error::new(io::ErrorKind::TimedOut, "the engine's process could not be paused"))
    }

    /// Lets it run again.
    pub fn resume(&mut self) -> io::Result<()> {
        if self.child.end.is_none() {
            kill_process(self.child.pid, Signal::CONT)?;
        }
        Ok(())
    }

    /// The CPU time that all its threads have used, dead ones too. It still answers after the exit.
    pub fn cpu_time(&self) -> Duration {
        match self.child.end {
            Some((_, cpu_time)) => cpu_time,
            None => sys::cpu_time(self.child.pid).unwrap_or_default(),
        }
    }

    /// Whether any thread is running, or waiting for a core or a disk.
    pub fn is_runnable(&self) -> bool {
        self.child.end.is_none() && procfs::is_runnable(self.child.pid)
    }

    /// The state of each of its threads.
    pub fn threads(&self) -> Vec<procfs::ThreadState> {
        if self.child.end.is_none() { procfs::threads(self.child.pid) } else { Vec::new() }
    }

    /// Waits for it to end.
    pub(crate) fn wait(&mut self) -> io::Result<Exit> {
        loop {
            if let Some(exit) = self.exit() {
                return Ok(exit);
            }
            let mut exit_fd = [PollFd::new(&self.exit_fd, PollFlags::IN)];
            rustix::io::retry_on_intr(|| poll(&mut exit_fd, None))?;
        }
    }

    /// How it ended, or `None` while it runs.
    pub fn exit(&mut self) -> Option<Exit> {
        if self.child.end.is_none() {
            let last_reading = self.cpu_time();
            let reaped = sys::reap(self.child.pid.as_raw_pid(), libc::WNOHANG).ok()??;
            let exit = Exit { status: reaped.status, peak_memory_bytes: reaped.peak_memory_bytes };
            // The final figure is rounded down, and the clock must not run backwards.
            self.child.end = Some((exit, reaped.cpu_time.max(last_reading)));
        }
        self.child.end.map(|(exit, _)| exit)
    }
}

/// A descriptor that becomes ready when the child `pid` exits. Older gVisors lack `pidfd_open`, so there a
/// thread waits for the exit and writes to a pipe.
fn exit_fd(pid: Pid) -> io::Result<OwnedFd> {
    match pidfd_open(pid, PidfdFlags::empty()) {
        Err(Errno::NOSYS) => {}
        result => return Ok(result?),
    }
    let (exit_fd, mut writer) = io::pipe()?;
    thread::Builder::new().spawn(move || {
        let options = WaitIdOptions::EXITED | WaitIdOptions::NOWAIT;
        let _ = rustix::io::retry_on_intr(|| waitid(WaitId::Pid(pid), options));
        writer.write_all(&[0])
    })?;
    Ok(exit_fd.into())
}

/// How a program ended. It displays as `exit status 1` or `signal 11 (SIGSEGV)`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Exit {
    /// Its exit code, or the signal that ended it.
    pub status: ExitStatus,
    /// Its largest resident size. The kernel starts this count at the caller's own peak.
    pub peak_memory_bytes: u64,
}

impl fmt::Display for Exit {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Rebuilt from the signal alone, to leave out "core dumped".
        let status = self.status.signal().map_or(self.status, ExitStatus::from_raw);
        f.write_str(&status.to_string().replacen(':', "", 1))
    }
}
