//! How a build's supervised calls reach the supervisor: seccomp stops the caller, and ptrace tells us.
//!
//! A seccomp listener would do the same, but a process can have only one, and under WSL2 it is taken.

use std::collections::{HashMap, HashSet};
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::process::Pid;

use crate::sys;
use crate::sys::ptrace::{self, Call, Registers};

/// How a stop at the end of a call is told from a real `SIGTRAP`.
const END_OF_CALL: i32 = libc::SIGTRAP | 0x80;

/// What becomes of a supervised call that does not fail.
pub enum Answer {
    /// The kernel carries it out.
    Proceed,
    /// The kernel carries it out, with the path at this address as its second argument.
    ProceedWithPath(u64),
    /// It returns success, and the kernel does nothing.
    Done,
}

type Decide<'a> = dyn FnMut(Pid, &Call) -> io::Result<Answer> + 'a;

pub struct Tracer {
    make: Pid,
    /// The threads that have not ended. An orphan's end is reported twice, and counts once.
    living: HashSet<Pid>,
    /// The second arguments that were replaced. A program expects to find them again after the call.
    replaced: HashMap<Pid, u64>,
    pub cpu_time_of_the_dead: Duration,
}

impl Tracer {
    pub fn new(make: Pid) -> Tracer {
        let (living, replaced, cpu_time_of_the_dead) = Default::default();
        Tracer { make, living, replaced, cpu_time_of_the_dead }
    }

    /// Answers calls for `time`, or until `make` ends, whose status it then returns.
    pub fn serve(&mut self, time: Duration, decide: &mut Decide) -> io::Result<Option<ExitStatus>> {
        let deadline = Instant::now() + time;
        while let Some(left) = deadline.checked_duration_since(Instant::now()) {
            let Some(thread) = ptrace::next_event()? else {
                ptrace::await_event(left);
                continue;
            };
            // Only a process has this clock, and only until it is reaped.
            let cpu_time = sys::cpu_time(thread).unwrap_or_default();
            let reaped = sys::reap(thread.as_raw_pid(), libc::WNOHANG | libc::__WALL);
            let Ok(Some(sys::Reaped { status, .. })) = reaped else { continue };
            if let Some(signal) = status.stopped_signal() {
                self.living.insert(thread);
                match self.resume(thread, signal, status.into_raw() >> 16, decide) {
                    // It was killed meanwhile.
                    Err(error) if error.raw_os_error() == Some(libc::ESRCH) => {}
                    result => result?,
                }
            } else if thread == self.make {
                return Ok(Some(status));
            } else if self.living.remove(&thread) {
                self.cpu_time_of_the_dead += cpu_time;
            }
        }
        Ok(None)
    }

    fn resume(
        &mut self,
        thread: Pid,
        signal: i32,
        event: i32,
        decide: &mut Decide,
    ) -> io::Result<()> {
        if event == libc::PTRACE_EVENT_SECCOMP {
            let registers = Registers::of(thread)?;
            let call = registers.call();
            match decide(thread, &call) {
                Ok(Answer::Proceed) => {}
                Ok(Answer::ProceedWithPath(address)) => {
                    self.replaced.insert(thread, call.arguments[1]);
                    registers.set_second_argument(address)?;
                    return ptrace::finish_call(thread);
                }
                Ok(Answer::Done) => registers.skip_call(0)?,
                Err(error) => {
                    registers.skip_call(-i64::from(error.raw_os_error().unwrap_or(libc::EFAULT)))?
                }
            }
        } else if signal == END_OF_CALL {
            if let Some(argument) = self.replaced.remove(&thread) {
                Registers::of(thread)?.set_second_argument(argument)?;
            }
        } else if event == 0 {
            return ptrace::resume(thread, signal);
        }
        // The other events are the birth of a child and a stop for job control, which a build has no
        // use for.
        ptrace::resume(thread, 0)
    }
}
