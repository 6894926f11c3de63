//! Tracing the processes of a build.

use std::io;
use std::ptr::null_mut;
use std::time::Duration;

use libc::{c_long, c_uint};
use rustix::process::Pid;

use super::check;

fn request(request: c_uint, pid: Pid, address: usize, data: usize) -> io::Result<()> {
    // SAFETY: each caller passes what its request takes, and keeps any memory alive through the call.
    check(unsafe { libc::syscall(libc::SYS_ptrace, request, pid.as_raw_pid(), address, data) })
        .map(drop)
}

/// Traces `pid` and all its descendants. The kernel kills them all if this process dies.
pub fn seize(pid: Pid) -> io::Result<()> {
    use libc::*;
    let children = PTRACE_O_TRACEFORK | PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE;
    let options = children | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_EXITKILL;
    // SAFETY: the set is valid, and no handler is installed. A blocked signal waits for `await_event`.
    unsafe { sigprocmask(SIG_BLOCK, &child_signal(), null_mut()) };
    request(PTRACE_SEIZE as c_uint, pid, 0, options as usize)
}

/// Lets a stopped thread run on, and gives it `signal` unless that is 0.
pub fn resume(thread: Pid, signal: i32) -> io::Result<()> {
    request(libc::PTRACE_CONT as c_uint, thread, 0, signal as usize)
}

/// Lets a thread carry out the call that it stopped in, and stops it again afterwards.
pub fn finish_call(thread: Pid) -> io::Result<()> {
    request(libc::PTRACE_SYSCALL as c_uint, thread, 0, 0)
}

fn child_signal() -> libc::sigset_t {
    // SAFETY: all zeros is the empty set.
    unsafe {
        let mut set = std::mem::zeroed();
        libc::sigaddset(&mut set, libc::SIGCHLD);
        set
    }
}

/// Sleeps until a child or a traced thread may have stopped or ended, for `timeout` at most.
pub fn await_event(timeout: Duration) {
    let timeout =
        libc::timespec { tv_sec: timeout.as_secs() as _, tv_nsec: timeout.subsec_nanos().into() };
    // SAFETY: both pointers are valid for reading.
    unsafe { libc::sigtimedwait(&child_signal(), null_mut(), &timeout) };
}

/// A thread that has stopped or ended, if there is one. It still has to be reaped.
pub fn next_event() -> io::Result<Option<Pid>> {
    let options = libc::WEXITED | libc::WNOHANG | libc::WNOWAIT | libc::__WALL;
    // SAFETY: all zeros is a valid `siginfo_t`, whose process id stays 0 if nothing has happened.
    unsafe {
        let mut info = std::mem::zeroed();
        check(libc::waitid(libc::P_ALL, 0, &mut info, options))?;
        Ok(Pid::from_raw(info.si_pid()))
    }
}

/// The system call that a thread has stopped in.
pub struct Call {
    pub number: c_long,
    pub arguments: [u64; 6],
    pub stack_pointer: u64,
}

/// The registers of a stopped thread.
pub struct Registers {
    thread: Pid,
    values: libc::user_regs_struct,
}

fn transfer<T>(direction: c_uint, thread: Pid, set: i32, value: &mut T) -> io::Result<()> {
    let mut place = libc::iovec { iov_base: (&raw mut *value).cast(), iov_len: size_of::<T>() };
    request(direction, thread, set as usize, &raw mut place as usize)
}

impl Registers {
    pub fn of(thread: Pid) -> io::Result<Registers> {
        // SAFETY: the structure holds only integers.
        let mut values = unsafe { std::mem::zeroed() };
        transfer(libc::PTRACE_GETREGSET as c_uint, thread, libc::NT_PRSTATUS, &mut values)?;
        Ok(Registers { thread, values })
    }

    fn store(mut self) -> io::Result<()> {
        transfer(libc::PTRACE_SETREGSET as c_uint, self.thread, libc::NT_PRSTATUS, &mut self.values)
    }
}

#[cfg(target_arch = "x86_64")]
impl Registers {
    pub fn call(&self) -> Call {
        let libc::user_regs_struct { orig_rax, rdi, rsi, rdx, r10, r8, r9, rsp, .. } = self.values;
        let arguments = [rdi, rsi, rdx, r10, r8, r9];
        Call { number: orig_rax as c_long, arguments, stack_pointer: rsp }
    }

    /// Has the kernel skip the call, which then returns `result`.
    pub fn skip_call(mut self, result: i64) -> io::Result<()> {
        (self.values.orig_rax, self.values.rax) = (u64::MAX, result as u64);
        self.store()
    }

    pub fn set_second_argument(mut self, value: u64) -> io::Result<()> {
        self.values.rsi = value;
        self.store()
    }
}

#[cfg(target_arch = "aarch64")]
impl Registers {
    pub fn call(&self) -> Call {
        let libc::user_regs_struct { regs, sp, .. } = self.values;
        let arguments = std::array::from_fn(|index| regs[index]);
        Call { number: regs[8] as c_long, arguments, stack_pointer: sp }
    }

    /// Has the kernel skip the call, which then returns `result`.
    pub fn skip_call(mut self, result: i64) -> io::Result<()> {
        const NT_ARM_SYSTEM_CALL: i32 = 0x404;
        transfer(libc::PTRACE_SETREGSET as c_uint, self.thread, NT_ARM_SYSTEM_CALL, &mut -1i32)?;
        self.values.regs[0] = result as u64;
        self.store()
    }

    pub fn set_second_argument(mut self, value: u64) -> io::Result<()> {
        self.values.regs[1] = value;
        self.store()
    }
}
