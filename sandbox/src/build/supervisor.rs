//! The process that stays outside the jail while a build runs.

use std::fs::{self, File};
use std::os::unix::process::ExitStatusExt;
use std::path::Path;

use std::time::{Duration, Instant};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::Pid;
use rustix::thread::CapabilitySet;

use super::calls::Calls;
use super::folder::{self, Snapshot};
use super::make::Make;
use super::tracer::Tracer;
use super::{BuildLimits, Order, Report, Stop, executables};
use crate::error::{Error, Result, Step};
use crate::grants::Access;
use crate::isolation::{Isolation, bubblewrap};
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
    i32::from(serde_json::to_writer(caller, &report).is_err())
}

fn build(order: &Order, caller: &File) -> Result<Report> {
    let root = Path::new(&order.folder);
    let scratch = tempfile::Builder::new().prefix("chessbench-build-").tempdir_in(&order.temp);
    let scratch = scratch.step("make the build's temporary folder")?;
    let (bin, temp) = (scratch.path().join("bin"), scratch.path().join("tmp"));
    let toolchain = Toolchain::find(&order.job);
    fs::create_dir(&bin)
        .and_then(|()| toolchain.link_into(&bin))
        .and_then(|()| fs::create_dir(&temp))
        .step("fill the build's temporary folder")?;
    let mut grants = toolchain.grants()?;
    grants.allow(&bin, Access::Read)?;
    grants.allow(root, Access::Work)?;
    grants.allow(&temp, Access::Work)?;
    let namespaces = match &order.isolation {
        Isolation::Bubblewrap(bwrap) => Some(bubblewrap::prepare_for_build(bwrap, &grants)?),
        Isolation::Landlock(_) => None,
    };
    let has_own_id = take_identity(root)?;
    let snapshot = |path| Snapshot::take(path).step(format_args!("read {path:?}"));
    let (before, temp_before) = (snapshot(root)?, snapshot(&temp)?);
    let size_before = folder::size(&[root, &temp]);
    let files_passed = || order.limits.passed_by_files(size_before, folder::size(&[root, &temp]));

    // A rule holds for one inode, and /proc makes a new one for a file that has left the cache.
    let _cached = File::open("/proc/cpuinfo");
    let (toolchain, grants, shares_ids) = (&toolchain, &grants, namespaces.is_none());
    let make = Make { order, toolchain, grants, bin: &bin, temp: &temp, has_own_id };
    let group = make.start(namespaces)?;
    let mut calls = Calls {
        group: shares_ids.then_some(group.leader),
        writable: [root.into(), temp.clone()],
        linkers: toolchain.linkers(),
        linked: Vec::new(),
    };
    let end = watch(group.leader, &mut calls, caller, &order.limits, files_passed);
    drop(group);

    let too_large = files_passed();
    before.tidy(has_own_id);
    temp_before.tidy(false);
    if too_large.is_some() {
        before.remove_additions();
    }
    let end = end?;
    let (succeeded, stop) = too_large.map_or(end, |limit| (false, Some(Stop::Limit(limit))));
    let executables =
        if succeeded { executables::choose(&before, &calls.linked) } else { Vec::new() };
    Ok(Report { succeeded, stop, executables })
}

/// Becomes the user that the build will be, as it must to trace the build, and checks what would
/// otherwise fail later and look like the Makefile's fault. Returns whether the id is its own.
fn take_identity(root: &Path) -> Result<bool> {
    use rustix::fs::Access;
    let has_own_id = confine::leave_root()?;
    // `make` needs the last two to enter bubblewrap's jail, and then drops them all.
    confine::keep_capabilities(
        CapabilitySet::CHOWN
            | CapabilitySet::FOWNER
            | CapabilitySet::SYS_ADMIN
            | CapabilitySet::SYS_CHROOT,
    )?;
    rustix::fs::access(root, Access::READ_OK | Access::WRITE_OK | Access::EXEC_OK)
        .step(format_args!("write in {root:?}"))?;
    Ok(has_own_id)
}

/// Serves the build until `make` exits, a limit is passed or the caller goes. Returns whether it
/// succeeded, and what stopped it.
fn watch(
    make: Pid,
    calls: &mut Calls,
    caller: &File,
    limits: &BuildLimits,
    files_passed: impl Fn() -> Option<String>,
) -> Result<(bool, Option<Stop>)> {
    let own_cpu_time = || sys::cpu_time(rustix::process::getpid()).unwrap_or_default();
    let (started, mut tracer) = (Instant::now(), Tracer::new(make));
    let (mut serving_time, mut idle_time) = (Duration::ZERO, Duration::ZERO);
    while started.elapsed() < STARVED {
        let before = own_cpu_time();
        let served = tracer.serve(TICK, &mut |thread, call| calls.answer(thread, call));
        if let Some(status) = served.step("answer the build's system calls")? {
            return Ok((status.success(), status.signal().map(Stop::Signal)));
        }
        // The work that we do on the build's behalf is at its expense.
        serving_time += own_cpu_time().saturating_sub(before);
        if has_hung_up(caller)? {
            return Err(Error::System("the build's caller has gone".into()));
        }
        let mut usage = procfs::group_usage(make);
        usage.cpu_time += serving_time + tracer.cpu_time_of_the_dead;
        // A stall of ours costs the build one tick at most.
        if !usage.runnable {
            idle_time += TICK;
        }
        if let Some(limit) = limits.passed_by_processes(&usage, idle_time).or_else(&files_passed) {
            return Ok((false, Some(Stop::Limit(limit))));
        }
    }
    Err(Error::System("the machine is too busy to finish a build in two hours".into()))
}

fn has_hung_up(caller: &File) -> Result<bool> {
    let mut socket = [PollFd::new(caller, PollFlags::IN)];
    let ready = rustix::io::retry_on_intr(|| poll(&mut socket, Some(&Timespec::default())));
    Ok(ready.step("watch the build's caller")? > 0)
}
