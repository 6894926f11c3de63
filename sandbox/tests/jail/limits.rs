//! Each limit bites, and says so.

use std::fs;
use std::process::Command;
use std::time::Duration;

use chessbench_sandbox::{Build, BuildLimits, Error, Program, cores};

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    time,
    waiting_for_the_core_is_free,
    memory_and_tasks,
    files,
    endless_output,
    a_full_disk_is_our_fault,
    a_full_quota_is_our_fault,
    an_engines_memory_and_threads,
];

fn build(folder: &Folder, change: impl FnOnce(&mut BuildLimits)) -> Result<Build, Error> {
    let mut limits = BuildLimits::default();
    change(&mut limits);
    jail().with_build_limits(limits).build(&folder.path, cores().pop())
}

fn assert_stopped(line: &str, change: impl FnOnce(&mut BuildLimits), reason: &str) -> Folder {
    let folder = Folder::running(&[line]).with_probe();
    let build = build(&folder, change).unwrap();
    assert!(!build.succeeded);
    assert!(
        build.output.ends_with(&format!("\n[the build was stopped: it {reason}]\n")),
        "{}",
        build.output
    );
    folder
}

fn time() {
    let short = Duration::from_millis(100);
    for line in ["./probe spin", "while :; do env true; done", "while :; do (env true &); done"] {
        assert_stopped(line, |limits| limits.cpu_time = short, "used more than 100ms of CPU time");
    }
    assert_stopped("sleep 100", |limits| limits.idle_time = short, "sat idle for more than 100ms");
}

/// The build shares its core with six busy threads, so it takes longer than both limits together.
fn waiting_for_the_core_is_free() {
    let _hogs = [probe(&["spin"]), probe(&["spin"])];
    let folder = Folder::running(&["./probe work"]).with_probe();
    let build = build(&folder, |limits| {
        limits.cpu_time = Duration::from_millis(400);
        limits.idle_time = Duration::from_millis(100);
    });
    assert!(build.as_ref().unwrap().succeeded, "{build:?}");
}

fn memory_and_tasks() {
    assert_stopped(
        "./probe fill",
        |limits| limits.memory_bytes = 200 << 20,
        "used more than 200 MiB of memory",
    );
    let sleepers = "for i in `seq 12`; do sleep 100 & done; wait";
    assert_stopped(
        sleepers,
        |limits| limits.tasks = 10,
        "ran more than 10 processes and threads at once",
    );
}

fn files() {
    let nested = "bash -c 'for i in {1..25}; do n=`printf %0200d 0`; mkdir $$n; cd $$n; done'";
    for folder in [
        assert_stopped(
            "truncate -s 1M a b $$TMPDIR/c",
            |limits| limits.disk_bytes = 2 << 20,
            "wrote more than 2 MiB",
        ),
        assert_stopped(
            "mkdir d; cd d; touch `seq 30`; sleep 100",
            |limits| limits.files = 20,
            "made more than 20 files",
        ),
        assert_stopped(nested, |_| (), "made a folder that is unreadable or nested too deeply"),
    ] {
        assert_eq!(fs::read_dir(&folder.path).unwrap().count(), 3, "only the sources are left");
    }
    let build = Folder::running(&["truncate -s 257M large"]).build();
    assert!(
        !build.succeeded && build.output.contains("File size limit exceeded"),
        "{}",
        build.output
    );
}

fn endless_output() {
    let output =
        Folder::running(&["@echo first; yes | head -c 50000000; echo last"]).build_ok().output;
    assert!(output.starts_with("first\n") && output.ends_with("last\n") && output.len() < 17_000);
    assert!(output.contains("[49983627 bytes of output left out]"));
}

/// A disk counts as full when it has less room than a build is promised.
fn a_full_disk_is_our_fault() {
    let folder = Folder::running(&["echo No space left on device; false"]);
    assert!(matches!(
        build(&folder, |limits| limits.disk_bytes = u64::MAX),
        Err(Error::DiskFull(_))
    ));
    assert!(!build(&folder, |limits| limits.disk_bytes = 1 << 20).unwrap().succeeded);
}

/// The disk has room, so only a write can tell. A filter fails it as a file server would.
fn a_full_quota_is_our_fault() {
    let folder = Folder::running(&["echo Disk quota exceeded; false"]);
    let small = |limits: &mut BuildLimits| (limits.disk_bytes, limits.files) = (1 << 20, 100);
    assert!(!build(&folder, small).unwrap().succeeded, "the words alone prove nothing");
    refuse(libc::SYS_syncfs, libc::EDQUOT);
    assert!(matches!(build(&folder, small), Err(Error::DiskFull(_))));
    assert_eq!(fs::read_dir(&folder.path).unwrap().count(), 2, "only the sources are left");
}

fn an_engines_memory_and_threads() {
    let mut hog = jail()
        .spawn(&Program { memory_bytes: 128 << 20, ..program(fixture("probe"), &["fill"]) })
        .unwrap();
    let exit = await_exit(&mut hog);
    assert_eq!(exit.to_string(), "signal 11 (SIGSEGV)");
    assert!((100 << 20..128 << 20).contains(&exit.peak_memory_bytes), "{exit:?}");

    let folder =
        Folder::new("").with("bss.cpp", "char table[1 << 30]; int main() { return table[5]; }");
    assert!(
        Command::new("g++").arg("bss.cpp").current_dir(&folder.path).status().unwrap().success()
    );
    for (memory_bytes, loads) in [(2 << 30, true), (512 << 20, false)] {
        let program = Program { memory_bytes, ..program(folder.path.join("a.out"), &[]) };
        assert_eq!(await_exit(&mut jail().spawn(&program).unwrap()).status.success(), loads);
    }

    // An ordinary user's limit also leaves room for that user's other processes.
    let threads = if rustix::process::getuid().is_root() { "1023" } else { "1100" };
    assert_eq!(expect(probe(&["threads"]).stdout(), "ready\n"), format!("{threads} ready\n"));
}
