//! The system calls that have no safe wrapper. The crate's only other unsafe code is that of the
//! wasm host's memory.

pub mod ptrace;

use std::ffi::{CString, c_char};
use std::io;
use std::os::fd::{AsRawFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::ptr::{null, null_mut};
use std::time::Duration;

use rustix::process::Pid;
use seccompiler::sock_filter;

fn check(result: impl Into<i64>) -> io::Result<i64> {
    match result.into() {
        -1 => Err(io::Error::last_os_error()),
        value => Ok(value),
    }
}

/// The kernel's Landlock ABI, or 0 if it has none.
pub fn landlock_abi() -> u32 {
    const ASK_VERSION: usize = 1;
    // SAFETY: with this flag the kernel reads no memory.
    let abi =
        unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, 0usize, 0usize, ASK_VERSION) };
    abi.try_into().unwrap_or(0)
}

/// Undoes an inherited "ignore SIGCHLD", under which the kernel discards exit statuses.
pub fn keep_exit_statuses() {
    // SAFETY: all zeros is a valid `sigaction`, and no handler is installed.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGCHLD, null(), &mut action);
        if action.sa_sigaction == libc::SIG_IGN {
            libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        }
    }
}

/// Ignores the signals that ask a process to end.
pub fn ignore_requests_to_end() {
    for signal in [libc::SIGTERM, libc::SIGINT, libc::SIGHUP, libc::SIGQUIT] {
        // SAFETY: no handler is installed.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

/// Gives every signal its default action and unblocks it, since both would outlast an exec.
pub fn reset_signals() {
    // SAFETY: all zeros is the empty set, and no handler is installed.
    unsafe {
        for signal in 1..32 {
            libc::signal(signal, libc::SIG_DFL);
        }
        libc::sigprocmask(libc::SIG_SETMASK, &std::mem::zeroed(), null_mut());
    }
}

/// Marks every descriptor but the standard three to be closed by the next exec.
pub fn close_others_on_exec() -> io::Result<()> {
    // gVisor refuses a larger number for the last descriptor.
    // SAFETY: this only sets a flag, so every descriptor stays valid for its owner.
    check(unsafe {
        libc::syscall(libc::SYS_close_range, 3u32, i32::MAX, libc::CLOSE_RANGE_CLOEXEC)
    })
    .map(drop)
}

/// Forks, and gives the parent the child's id. Only a launcher, which has one thread, calls this.
pub fn fork() -> io::Result<Option<Pid>> {
    // SAFETY: with one thread, no lock is held in the child by a thread that it lacks.
    Ok(Pid::from_raw(check(unsafe { libc::fork() })? as i32))
}

/// Strings in the layout that exec takes, built while memory is still unlimited.
pub struct CStrings {
    pointers: Vec<*const c_char>,
    _strings: Vec<CString>,
}

impl CStrings {
    pub fn new(strings: impl IntoIterator<Item = impl Into<Vec<u8>>>) -> io::Result<CStrings> {
        let strings = strings.into_iter().map(CString::new).collect::<Result<Vec<_>, _>>()?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([null()]).collect();
        Ok(CStrings { pointers, _strings: strings })
    }
}

/// Becomes `program`, with no environment. The kernel ignores `password`, but seccomp can see it.
pub fn exec(program: BorrowedFd, arguments: &CStrings, password: u64) -> io::Error {
    let environment = [null::<c_char>()];
    // SAFETY: both arrays end in null, and they and their strings outlive the call.
    unsafe {
        libc::syscall(
            libc::SYS_execveat,
            program.as_raw_fd(),
            c"".as_ptr(),
            arguments.pointers.as_ptr(),
            environment.as_ptr(),
            libc::AT_EMPTY_PATH,
            password,
        );
    }
    io::Error::last_os_error()
}

/// Adds a seccomp filter to this thread.
pub fn add_filter(filter: &[sock_filter]) -> io::Result<()> {
    let program = libc::sock_fprog {
        len: filter.len().try_into().map_err(io::Error::other)?,
        filter: filter.as_ptr().cast_mut().cast(),
    };
    // SAFETY: seccompiler's `sock_filter` is the kernel's, and the kernel only copies it.
    let add = |flags: libc::c_ulong| {
        check(unsafe {
            libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program)
        })
    };
    // Without this flag some kernels turn on speculation barriers, which slow a search. gVisor does
    // not know it.
    add(libc::SECCOMP_FILTER_FLAG_SPEC_ALLOW).or_else(|_| add(0)).map(drop)
}

/// The CPU time of all the threads that a process has had. It answers until the process is reaped.
pub fn cpu_time(pid: Pid) -> io::Result<Duration> {
    // The kernel's name for a process's scheduler clock; `clock_getcpuclockid` would cost a call.
    let clock = (!pid.as_raw_pid() << 3) | 2;
    let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: `time` is valid for writing.
    check(unsafe { libc::clock_gettime(clock, &mut time) })?;
    Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}

/// What the kernel tells of a child as it is reaped.
pub struct Reaped {
    pub status: ExitStatus,
    pub cpu_time: Duration,
    pub peak_memory_bytes: u64,
}

/// `wait4` for the children that `which` selects. With `WNOHANG`, none may have exited.
pub fn reap(which: i32, options: i32) -> io::Result<Option<Reaped>> {
    let duration =
        |time: libc::timeval| Duration::new(time.tv_sec as u64, time.tv_usec as u32 * 1000);
    let mut status = 0;
    // SAFETY: all zeros is a valid `rusage`.
    let mut usage: libc::rusage = unsafe { std::mem::zeroed() };
    loop {
        // SAFETY: both pointers are valid for writing.
        match check(unsafe { libc::wait4(which, &mut status, options, &mut usage) }) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
            Ok(0) => return Ok(None),
            Ok(_) => {
                return Ok(Some(Reaped {
                    status: ExitStatus::from_raw(status),
                    cpu_time: duration(usage.ru_utime) + duration(usage.ru_stime),
                    peak_memory_bytes: usage.ru_maxrss as u64 * 1024,
                }));
            }
        }
    }
}

/// The process group of `pid`, or -1. rustix's wrapper cannot return a kernel thread's group, 0.
pub fn process_group(pid: Pid) -> i32 {
    // SAFETY: no memory is involved.
    unsafe { libc::getpgid(pid.as_raw_pid()) }
}
