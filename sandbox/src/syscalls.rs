//! The system calls that a jailed program may make, as seccomp filters.
//!
//! Both profiles are allow-lists. Any other call fails with `ENOSYS`, which libraries take as an old
//! kernel and work round; `clone3`, whose flags a filter cannot see, falls back to `clone` that way.

use std::collections::BTreeMap;

use libc::*;
use seccompiler::SeccompCmpArgLen::{Dword, Qword};
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BackendError, BpfProgram, SeccompAction, SeccompCmpOp, SeccompCondition, SeccompFilter,
    SeccompRule,
};

use crate::error::{Result, Step};

/// Calls that touch only the caller, or files that Landlock or bubblewrap guards.
#[rustfmt::skip]
const HARMLESS: &[c_long] = &[
    SYS_read, SYS_write, SYS_readv, SYS_writev, SYS_pread64, SYS_lseek, SYS_close,
    SYS_fstat, SYS_newfstatat, SYS_statx, SYS_faccessat, SYS_faccessat2, SYS_readlinkat, SYS_getcwd,
    SYS_getdents64, SYS_pipe2, SYS_dup, SYS_dup3, SYS_ppoll, SYS_pselect6,
    SYS_eventfd2, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait,
    SYS_brk, SYS_munmap, SYS_mremap, SYS_mprotect, SYS_madvise,
    SYS_futex, SYS_set_tid_address, SYS_set_robust_list, SYS_rseq, SYS_exit, SYS_exit_group,
    SYS_sched_yield, SYS_sched_getaffinity, SYS_getcpu,
    SYS_clock_gettime, SYS_clock_getres, SYS_gettimeofday, SYS_nanosleep, SYS_clock_nanosleep,
    SYS_setitimer, SYS_getitimer, SYS_times, SYS_getrusage, SYS_sysinfo, SYS_uname, SYS_getrandom,
    SYS_getpid, SYS_gettid, SYS_getppid, SYS_getuid, SYS_geteuid, SYS_getgid, SYS_getegid,
    SYS_rt_sigaction, SYS_rt_sigprocmask, SYS_rt_sigreturn, SYS_rt_sigsuspend, SYS_rt_sigtimedwait,
    SYS_sigaltstack, SYS_restart_syscall,
];

/// What a build needs besides: other programs, and changes to files that are guarded likewise.
#[rustfmt::skip]
const BUILDING: &[c_long] = &[
    SYS_execve, SYS_execveat, SYS_wait4, SYS_waitid, SYS_mmap, SYS_msync, SYS_close_range,
    SYS_chdir, SYS_fchdir, SYS_umask, SYS_mkdirat, SYS_unlinkat,
    SYS_symlinkat, SYS_ftruncate, SYS_pwrite64, SYS_copy_file_range,
    SYS_fsync, SYS_fdatasync, SYS_flock, SYS_statfs, SYS_fstatfs,
    SYS_timer_create, SYS_timer_settime, SYS_timer_delete, SYS_rt_sigpending,
    SYS_getpgid, SYS_getpriority, SYS_getgroups, SYS_getresuid, SYS_getresgid,
    SYS_setuid, SYS_setgid, SYS_setresuid, SYS_setresgid,
    // If this fails with ENOSYS, bash takes itself for a remote login.
    SYS_getpeername, SYS_getsockname, SYS_sendto, SYS_recvfrom,
];

/// Calls of a build that succeed and do nothing. Its process group is how it is found and ended.
const PRETENDED: &[c_long] = &[SYS_setpgid, SYS_setpriority, SYS_fchown, SYS_fchownat];

/// Calls of a build that its supervisor answers, since Landlock does not guard them.
#[rustfmt::skip]
const SUPERVISED: &[c_long] = &[
    SYS_fchmod, SYS_fchmodat, SYS_utimensat, SYS_kill, SYS_tgkill, SYS_exit_group,
    SYS_getxattr, SYS_lgetxattr, SYS_listxattr, SYS_llistxattr,
];

/// Calls of a build that its supervisor answers under Landlock ABI 1, which refuses to move or link
/// any file into another folder.
const MOVING: &[c_long] = &[SYS_renameat2, RENAMEAT, SYS_linkat];

/// The libc crate names this call only for x86-64.
pub const RENAMEAT: c_long = if cfg!(target_arch = "x86_64") { 264 } else { 38 };

/// The older twins of the calls above, which only x86-64 has.
#[cfg(target_arch = "x86_64")]
#[rustfmt::skip]
mod older {
    use libc::*;
    pub const HARMLESS: &[c_long] = &[
        SYS_stat, SYS_lstat, SYS_access, SYS_readlink, SYS_pipe, SYS_dup2, SYS_poll,
        SYS_select, SYS_epoll_wait, SYS_time, SYS_alarm, SYS_pause, SYS_arch_prctl,
    ];
    pub const BUILDING: &[c_long] = &[
        SYS_fork, SYS_vfork, SYS_creat, SYS_mkdir, SYS_rmdir, SYS_unlink, SYS_symlink, SYS_getpgrp,
    ];
    pub const OPEN: &[(c_long, u8)] = &[(SYS_open, 1)];
    pub const PRETENDED: &[c_long] = &[SYS_chown, SYS_lchown];
    pub const SUPERVISED: &[c_long] = &[SYS_chmod];
    pub const MOVING: &[c_long] = &[SYS_rename, SYS_link];
}

#[cfg(not(target_arch = "x86_64"))]
mod older {
    pub const BUILDING: &[libc::c_long] = &[];
    pub const MOVING: &[libc::c_long] = &[];
    pub const HARMLESS: &[libc::c_long] = &[];
    pub const OPEN: &[(libc::c_long, u8)] = &[];
    pub const PRETENDED: &[libc::c_long] = &[];
    pub const SUPERVISED: &[libc::c_long] = &[];
}

/// Signals that an engine may not send even to itself. The first cancels a pause. Death by one of
/// the others is taken for the machine's doing and voids the game, which would undo a loss.
const RESERVED_SIGNALS: [c_int; 5] = [SIGCONT, SIGKILL, SIGTERM, SIGINT, SIGHUP];

/// A test of the 32-bit argument with this index.
type Test = (u8, SeccompCmpOp, c_int);

/// The calls that a filter matches.
struct Calls(BTreeMap<c_long, Vec<SeccompRule>>);

impl Calls {
    fn of(lists: &[&[c_long]]) -> Calls {
        Calls(lists.concat().into_iter().map(|call| (call, Vec::new())).collect())
    }

    /// Also matches `call` when all of `tests` hold.
    fn add(&mut self, call: c_long, tests: &[Test]) -> Result<(), BackendError> {
        let conditions = tests.iter().cloned().map(|(index, operator, value)| {
            SeccompCondition::new(index, Dword, operator, u64::from(value as u32))
        });
        let rule = SeccompRule::new(conditions.collect::<Result<_, _>>()?)?;
        self.0.entry(call).or_default().push(rule);
        Ok(())
    }

    /// Adds the harmless uses of calls that have harmful ones too.
    fn add_harmless_uses(&mut self) -> Result<(), BackendError> {
        // Landlock lets through an open with both bits set, which means neither reading nor writing.
        // Before ABI 3 it also lets an open for reading truncate. `truncate` itself is on no list.
        for &(call, flags) in [(SYS_openat, 2)].iter().chain(older::OPEN) {
            self.add(call, &[(flags, bits(O_WRONLY | O_RDWR | O_TRUNC), O_RDONLY)])?;
            self.add(call, &[(flags, bits(O_WRONLY | O_RDWR), O_WRONLY)])?;
            self.add(call, &[(flags, bits(O_WRONLY | O_RDWR), O_RDWR)])?;
        }
        for command in [F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL] {
            self.add(SYS_fcntl, &[(1, Eq, command)])?;
        }
        for request in [FIONREAD, FIONBIO, FIOCLEX, FIONCLEX] {
            self.add(SYS_ioctl, &[(1, Eq, request as c_int)])?;
        }
        self.add(SYS_prctl, &[(0, Eq, PR_SET_NAME)])
    }

    fn compile(
        self,
        matched: SeccompAction,
        others: SeccompAction,
    ) -> Result<BpfProgram, BackendError> {
        SeccompFilter::new(self.0, others, matched, std::env::consts::ARCH.try_into()?)?.try_into()
    }

    fn allow_list(self) -> Result<BpfProgram, BackendError> {
        self.compile(SeccompAction::Allow, SeccompAction::Errno(ENOSYS as u32))
    }
}

fn bits(mask: c_int) -> SeccompCmpOp {
    MaskedEq(u64::from(mask as u32))
}

/// The filter of the engine `pid`.
///
/// It allows an exec only with `password` as a spare argument. The launcher's own exec wipes the
/// only copy outside the kernel, so there is no second one.
pub fn play(pid: c_int, password: u64) -> Result<BpfProgram> {
    let compile = || {
        let mut calls = Calls::of(&[HARMLESS, older::HARMLESS]);
        calls.add_harmless_uses()?;
        // Threads only. One that waits in a vfork could not be paused.
        calls.add(SYS_clone, &[(0, bits(CLONE_THREAD | CLONE_VFORK), CLONE_THREAD)])?;
        // Shared anonymous pages outlive their mapping, and so would escape the memory limit.
        calls.add(SYS_mmap, &[(3, bits(MAP_SHARED), 0)])?;
        calls.add(SYS_mmap, &[(3, bits(MAP_ANONYMOUS), 0)])?;
        for (call, index) in [(SYS_kill, 1), (SYS_tgkill, 2)] {
            let mut tests = vec![(0, Eq, pid)];
            tests.extend(RESERVED_SIGNALS.map(|signal| (index, Ne, signal)));
            calls.add(call, &tests)?;
        }
        // The kernel enforces both limits on time with SIGKILL.
        let [cpu, real_time] = [RLIMIT_CPU, RLIMIT_RTTIME].map(|limit| (1, Ne, limit as c_int));
        calls.add(SYS_prlimit64, &[(0, Eq, 0), cpu, real_time])?;
        let knows_password = SeccompCondition::new(5, Qword, Eq, password)?;
        calls.0.insert(SYS_execveat, vec![SeccompRule::new(vec![knows_password])?]);
        calls.allow_list()
    };
    compile().step("compile the system call filter")
}

/// The filters of a build. The kernel runs all three and takes the strictest answer.
pub fn build(supervise_moves: bool) -> Result<[BpfProgram; 3]> {
    let compile = || -> Result<_, BackendError> {
        let pretended = Calls::of(&[PRETENDED, older::PRETENDED]);
        let pretended = pretended.compile(SeccompAction::Errno(0), SeccompAction::Allow)?;
        // The last one forbids adding filters.
        Ok([supervised(supervise_moves)?, pretended, allowed_in_build()?])
    };
    compile().step("compile the system call filters")
}

fn supervised(moves: bool) -> Result<BpfProgram, BackendError> {
    let moving: &[_] = if moves { &[MOVING, older::MOVING] } else { &[] };
    let mut calls = Calls::of(&[&[SUPERVISED, older::SUPERVISED], moving].concat());
    // The open of `tmpfile`, which asks for /tmp whatever TMPDIR says.
    let nameless = O_TMPFILE | O_EXCL;
    calls.add(SYS_openat, &[(2, bits(nameless), nameless)])?;
    calls.compile(SeccompAction::Trace(0), SeccompAction::Allow)
}

fn allowed_in_build() -> Result<BpfProgram, BackendError> {
    let newer = [HARMLESS, BUILDING, PRETENDED, SUPERVISED, MOVING];
    let older =
        [older::HARMLESS, older::BUILDING, older::PRETENDED, older::SUPERVISED, older::MOVING];
    let mut calls = Calls::of(&[newer, older].concat());
    calls.add_harmless_uses()?;
    calls.add(SYS_prlimit64, &[(0, Eq, 0)])?;
    // Profile counters are written under a lock.
    for command in [F_GETLK, F_SETLK, F_SETLKW] {
        calls.add(SYS_fcntl, &[(1, Eq, command)])?;
    }
    // Python's event loop wakes itself through a pair of stream sockets, which can reach no other.
    calls.add(SYS_socketpair, &[(0, Eq, AF_UNIX), (1, bits(0xf), SOCK_STREAM)])?;
    // From version 4.4, make's job server is a named pipe.
    calls.add(SYS_mknodat, &[(2, bits(S_IFMT as c_int), S_IFIFO as c_int)])?;
    // Without a user namespace, no other kind can be made. Every child stays under the supervisor.
    calls.add(SYS_clone, &[(0, bits(CLONE_NEWUSER | CLONE_UNTRACED), 0)])?;
    calls.allow_list()
}
