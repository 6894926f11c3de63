//! The process that stays outside the jail while a build runs.

use std::fs::{self, File};
use std::io::Write;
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
use super::{BuildLimits, Order, Report, executables};
use crate::error::{Error, Result, Step};
use crate::toolchain::Toolchain;
use crate::{confine, procfs, sys};

/// How often the limits are checked.
const TICK: Duration = Duration::from_millis(50);
/// A build that is still within its limits after this long is not getting the machine's time.
const STARVED: Duration = Duration::from_secs(2 * 3600);

/// The supervisor's `main`.
pub(crate) fn supervise(order: &Order, mut socket: &File) -> i32 {
    let report = build(order, socket).map_err(|error| error.to_string());
    // The caller reads the report only after the output has ended.
    let closed = File::open("/dev/null").and_then(|null| Ok(rustix::stdio::dup2_stdout(null)?));
    let sent = closed.and_then(|()| socket.write_all(&serde_json::to_vec(&report)?));
    i32::from(sent.is_err())
}

fn build(order: &Order, caller: &File) -> Result<Report> {
    let root = Path::new(&order.folder);
    let has_own_id = take_identity(root)?;
    let scratch = tempfile::Builder::new().prefix("chessbench-build-").tempdir_in(&order.temp);
    let scratch = scratch.step("make the build's temporary folder")?;
    let (bin, temp) = (scratch.path().join("bin"), scratch.path().join("tmp"));
    let toolchain = Toolchain::find();
    fs::create_dir(&bin)
        .and_then(|()| toolchain.link_into(&bin))
        .and_then(|()| fs::create_dir(&temp))
        .step("fill the build's temporary folder")?;
    let snapshot = |path| Snapshot::take(path).step(format_args!("read {path:?}"));
    let (before, temp_before) = (snapshot(root)?, snapshot(&temp)?);
    let size_before = folder::size(&[root, &temp]);
    let files_passed = || order.limits.passed_by_files(size_before, folder::size(&[root, &temp]));

    let make = Make { order, toolchain: &toolchain, bin: &bin, temp: &temp, has_own_id };
    let (group, listener) = make.start()?;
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
    let (succeeded, remark) = match (end?, too_large) {
        (_, Some(limit)) | (End::Limit(limit), _) => (false, Some(limit)),
        (End::Exit(status), _) => (
            status.success(),
            status.signal().map(|signal| format!("make died of signal {signal}")),
        ),
    };
    let executables =
        if succeeded { executables::choose(&before, &calls.linked) } else { Vec::new() };
    Ok(Report { succeeded, remark, executables })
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
    let (mut next_check, mut idle, mut orphans_time) =
        (started + TICK, Duration::ZERO, Duration::ZERO);
    while started.elapsed() < STARVED {
        let timeout = Timespec::try_from(next_check.saturating_duration_since(Instant::now()));
        let mut fds = [
            PollFd::new(&calls.listener, PollFlags::IN),
            PollFd::new(caller, PollFlags::IN),
            PollFd::new(&exit_fd, PollFlags::IN),
        ];
        rustix::io::retry_on_intr(|| poll(&mut fds, timeout.as_ref().ok()))
            .step("watch the build")?;
        let [call, caller_gone, _] = fds.map(|fd| fd.revents());
        if !caller_gone.is_empty() {
            return Err(Error::System("the build's caller has gone".into()));
        }
        if call.contains(PollFlags::IN) {
            calls.answer_one().step("answer the build's system call")?;
        }
        while let Ok(Some(child)) = sys::reap(-1, libc::WNOHANG | libc::__WALL) {
            if child.pid == make.as_raw_pid() {
                return Ok(End::Exit(child.status));
            }
            orphans_time += child.cpu_time;
        }
        if Instant::now() >= next_check {
            let mut usage = procfs::group_usage(make);
            usage.cpu_time +=
                orphans_time + sys::cpu_time(rustix::process::getpid()).unwrap_or_default();
            // Counted in ticks, so that a stall of our own is not the build's idleness.
            idle += if usage.runnable { Duration::ZERO } else { TICK };
            if let Some(limit) = limits.passed_by_processes(&usage, idle).or_else(&files_passed) {
                return Ok(End::Limit(limit));
            }
            next_check = Instant::now() + TICK;
        }
    }
    Err(Error::System("the machine is too busy to finish a build in two hours".into()))
}
