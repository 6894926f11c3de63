//! The process that stays outside the jail while a build runs.

use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::Access;
use rustix::process::{PidfdFlags, pidfd_open};
use rustix::thread::CapabilitySet;

use super::calls::Calls;
use super::folder::{self, Snapshot};
use super::make::Make;
use super::{BuildLimits, Message, Order, Report, Stop, executables};
use crate::error::{Error, Result, Step};
use crate::toolchain::Toolchain;
use crate::{confine, procfs, sys};

/// How often the limits are checked.
const TICK: Duration = Duration::from_millis(50);
/// A build that is still within its limits after this long is not getting the machine's time.
const STARVED: Duration = Duration::from_secs(2 * 3600);

/// The supervisor's `main`.
pub(crate) fn supervise(order: &Order, caller: &File) -> i32 {
    // A signal sent by name reaches the caller too, and nobody would be left to end the build.
    sys::ignore_requests_to_end();
    let report = build(order, caller).map_err(|error| error.to_string());
    i32::from(tell(caller, &Message::Ended(report)).is_err())
}

fn tell(mut caller: &File, message: &Message) -> std::io::Result<()> {
    caller.write_all(&serde_json::to_vec(message)?)
}

fn build(order: &Order, caller: &File) -> Result<Report> {
    let root = Path::new(&order.folder);
    let has_own_id = take_identity(root)?;
    let scratch = tempfile::Builder::new().prefix("chessbench-build-").tempdir_in(&order.temp);
    let scratch = scratch.step("make the build's temporary folder")?;
    let (bin, temp) = (scratch.path().join("bin"), scratch.path().join("tmp"));
    let toolchain = Toolchain::find(&order.job);
    fs::create_dir(&bin)
        .and_then(|()| toolchain.link_into(&bin))
        .and_then(|()| fs::create_dir(&temp))
        .step("fill the build's temporary folder")?;
    let snapshot = |path| Snapshot::take(path).step(format_args!("read {path:?}"));
    let (before, temp_before) = (snapshot(root)?, snapshot(&temp)?);
    let size_before = folder::size(&[root, &temp]);
    let files_passed = || order.limits.passed_by_files(size_before, folder::size(&[root, &temp]));

    // A rule holds for one inode, and /proc makes a new one for a file that has left the cache.
    let _cached = File::open("/proc/cpuinfo");
    let make = Make { order, toolchain: &toolchain, bin: &bin, temp: &temp, has_own_id };
    let (group, listener) = make.start()?;
    // If the caller has gone, `watch` notices at once.
    let _ = tell(caller, &Message::Started { group: group.0.as_raw_pid() });
    let (writable, linkers) = ([root.into(), temp.clone()], toolchain.linkers());
    let mut calls = Calls { listener, group: group.0, writable, linkers, linked: Vec::new() };
    let end = watch(&mut calls, caller, &order.limits, files_passed);
    drop(group);

    let too_large = files_passed();
    before.tidy(has_own_id);
    temp_before.tidy(false);
    if too_large.is_some() {
        before.remove_additions();
    }
    let (succeeded, stop) = match (end?, too_large) {
        (_, Some(limit)) | (End::Limit(limit), _) => (false, Some(Stop::Limit(limit))),
        (End::Exit(status), _) => (status.success(), status.signal().map(Stop::Signal)),
    };
    let executables =
        if succeeded { executables::choose(&before, &calls.linked) } else { Vec::new() };
    Ok(Report { succeeded, stop, executables })
}

/// Becomes the user that the build will be, as it must to read the build's memory, and checks what
/// would otherwise fail later and look like the Makefile's fault. Returns whether the id is its own.
fn take_identity(root: &Path) -> Result<bool> {
    let has_own_id = confine::leave_root()?;
    confine::keep_capabilities(CapabilitySet::CHOWN | CapabilitySet::FOWNER)?;
    rustix::fs::access(root, Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK)
        .step(format_args!("write in {root:?}"))?;
    let yama = fs::read_to_string("/proc/sys/kernel/yama/ptrace_scope").unwrap_or_default();
    if matches!(yama.trim(), "2" | "3") {
        let message = "a build cannot be supervised unless kernel.yama.ptrace_scope is 0 or 1";
        return Err(Error::System(message.into()));
    }
    Ok(has_own_id)
}

enum End {
    Exit(ExitStatus),
    Limit(String),
}

/// Serves the build until `make` exits, a limit is passed or the caller goes.
fn watch(
    calls: &mut Calls,
    caller: &File,
    limits: &BuildLimits,
    files_passed: impl Fn() -> Option<String>,
) -> Result<End> {
    let make = calls.group;
    let exit_fd = pidfd_open(make, PidfdFlags::empty()).step("watch make")?;
    let started = Instant::now();
    let (mut next_check, mut meter) = (started + TICK, Meter::default());
    while started.elapsed() < STARVED {
        let timeout = next_check.saturating_duration_since(Instant::now());
        let fds = [calls.listener.as_fd(), caller.as_fd(), exit_fd.as_fd()];
        let [call, caller_gone, _] = readable(fds, timeout)?;
        if caller_gone {
            return Err(Error::System("the build's caller has gone".into()));
        }
        if call {
            meter.charge(|| calls.answer_one()).step("answer the build's system call")?;
        }
        while let Ok(Some(child)) = sys::reap(-1, libc::WNOHANG | libc::__WALL) {
            if child.pid == make.as_raw_pid() {
                return Ok(End::Exit(child.status));
            }
            meter.cpu_time += child.cpu_time;
        }
        if Instant::now() >= next_check {
            if let Some(limit) = meter.check(calls, limits)?.or_else(&files_passed) {
                return Ok(End::Limit(limit));
            }
            next_check = Instant::now() + TICK;
        }
    }
    Err(Error::System("the machine is too busy to finish a build in two hours".into()))
}

/// Waits until one of `fds` is ready, and says which can be read.
fn readable<const N: usize>(fds: [BorrowedFd; N], timeout: Duration) -> Result<[bool; N]> {
    let timeout = Timespec::try_from(timeout).ok();
    let mut fds = fds.map(|fd| PollFd::from_borrowed_fd(fd, PollFlags::IN));
    rustix::io::retry_on_intr(|| poll(&mut fds, timeout.as_ref())).step("watch the build")?;
    Ok(fds.map(|fd| fd.revents().contains(PollFlags::IN)))
}

/// The time that a build has used and that its living processes do not show.
#[derive(Default)]
struct Meter {
    cpu_time: Duration,
    idle_time: Duration,
}

impl Meter {
    /// Does work on the build's behalf, at its expense.
    fn charge<T>(&mut self, work: impl FnOnce() -> T) -> T {
        let clock = || sys::cpu_time(rustix::process::getpid()).unwrap_or_default();
        let (before, result) = (clock(), work());
        self.cpu_time += clock().saturating_sub(before);
        result
    }

    /// Called once a tick. Names the limit that the processes have passed.
    fn check(&mut self, calls: &Calls, limits: &BuildLimits) -> Result<Option<String>> {
        let mut usage = procfs::group_usage(calls.group);
        usage.cpu_time += self.cpu_time;
        // A build that waits for us is not idle, and a stall of ours costs it one tick at most.
        let [waits_for_us] = readable([calls.listener.as_fd()], Duration::ZERO)?;
        if !usage.runnable && !waits_for_us {
            self.idle_time += TICK;
        }
        Ok(limits.passed_by_processes(&usage, self.idle_time))
    }
}
