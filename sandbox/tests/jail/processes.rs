//! Starting, pausing and measuring a program, and whose fault a failure is.

use std::fs;
use std::process::Command;
use std::time::Duration;

use chessbench_sandbox::{Error, Isolation, Jail, Program, cores};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    it_gets_its_arguments_one_core_and_no_environment,
    its_pipes_do_not_block_us_and_it_can_peek_at_its_input,
    a_pause_stops_every_thread,
    a_pause_returns_in_every_state,
    cpu_time_counts_dead_threads_and_outlasts_the_exit,
    exits_are_described,
    an_exit_is_noticed_without_pidfd,
    an_unloadable_executable_is_its_own_fault,
    what_the_user_must_mend_is_an_error,
    our_own_soft_limits_are_not_passed_on,
    a_machine_with_neither_jail_is_refused,
    a_build_needs_no_seccomp_listener,
];

fn it_gets_its_arguments_one_core_and_no_environment() {
    let process = probe(&["describe", "two words"]);
    assert_eq!(
        expect(process.stdout(), "ready\n"),
        "engine [two words] cores 1 variables 0\nready\n"
    );
    let status = fs::read_to_string(format!("/proc/{}/status", process.id())).unwrap();
    assert!(
        status.contains(&format!("Cpus_allowed_list:\t{}\n", cores().pop().unwrap())),
        "{status}"
    );
    let ours = fs::read_to_string("/proc/self/status").unwrap();
    let mitigations = |status: &str| {
        status.lines().filter(|line| line.starts_with("Speculation")).collect::<String>()
    };
    assert_eq!(mitigations(&status), mitigations(&ours));
}

fn its_pipes_do_not_block_us_and_it_can_peek_at_its_input() {
    let process = probe(&["peek"]);
    send(&process, "stop\n");
    expect(process.stdout(), "5 waiting\n");
    for pipe in [process.stdout(), process.stderr()] {
        assert_eq!(rustix::io::read(pipe, &mut [0]), Err(rustix::io::Errno::AGAIN));
    }
    assert!(rustix::io::write(process.stdin(), &vec![0; 8 << 20]).unwrap() < 8 << 20);
}

fn a_pause_stops_every_thread() {
    for mode in ["spin", "headless"] {
        let mut process = probe(&[mode]);
        expect(process.stdout(), "ready");
        for _ in 0..3 {
            assert!(process.is_runnable());
            process.pause().unwrap();
            assert!(!process.is_runnable());
            // The last thread to stop tells us just before it leaves the core.
            let used = process.cpu_time() + Duration::from_millis(10);
            std::thread::sleep(Duration::from_millis(30));
            assert!(process.cpu_time() < used && !process.is_runnable());
            process.resume().unwrap();
            eventually("it ran again", || process.cpu_time() > used);
        }
    }
}

fn a_pause_returns_in_every_state() {
    for mode in ["rest", "stop", "abort", "spin"] {
        let mut process = probe(&[mode]);
        for _ in 0..10 {
            process.pause().unwrap();
            process.pause().unwrap();
            assert!(!process.is_runnable());
            process.resume().unwrap();
            std::thread::sleep(Duration::from_millis(1));
        }
    }
    let mut process = probe(&["abort"]);
    await_exit(&mut process);
    process.pause().unwrap();
    process.resume().unwrap();
}

fn cpu_time_counts_dead_threads_and_outlasts_the_exit() {
    let mut process = probe(&["worked"]);
    expect(process.stdout(), "ready");
    eventually("it slept", || !process.is_runnable());
    let used = process.cpu_time();
    assert!(used >= Duration::from_millis(50) && process.exit().is_none());
    let pid = rustix::process::Pid::from_raw(process.id() as i32).unwrap();
    rustix::process::kill_process(pid, rustix::process::Signal::KILL).unwrap();
    let exit = await_exit(&mut process);
    assert!(process.cpu_time() >= used);
    assert_eq!(process.exit(), Some(exit));
}

fn exits_are_described() {
    assert_eq!(await_exit(&mut probe(&["abort"])).to_string(), "signal 6 (SIGABRT)");
    assert_eq!(await_exit(&mut probe(&["try", "fork"])).to_string(), "exit status 1");
}

fn an_exit_is_noticed_without_pidfd() {
    refuse(libc::SYS_pidfd_open, libc::ENOSYS);
    exits_are_described();
}

fn an_unloadable_executable_is_its_own_fault() {
    let folder = Folder::new("");
    let mut corrupt = fs::read(fixture("probe")).unwrap();
    let mut no_loader = corrupt.clone();
    corrupt[16..64].fill(0xFF);
    no_loader[memchr::memmem::find(&corrupt, b"ld-linux").unwrap()] = b'x';
    for bytes in [corrupt, no_loader, b"\x7fELF".to_vec()] {
        install(&folder.path.join("engine"), &bytes);
        let mut process = jail().spawn(&program(folder.path.join("engine"), &[])).unwrap();
        assert_eq!(await_exit(&mut process).to_string(), "exit status 126");
        expect(process.stderr(), "cannot be loaded");
    }
}

fn what_the_user_must_mend_is_an_error() {
    let folder = Folder::new("").with_probe();
    let error = |program: Program| jail().spawn(&program).unwrap_err();
    let good = program(fixture("probe"), &["rest"]);
    install(&folder.path.join("script"), b"#!/bin/sh\necho uciok\n");
    set_mode(&folder.path.join("probe"), 0o644);

    assert!(matches!(error(program(folder.path.join("script"), &[])), Error::NotElf(_)));
    for (program, words) in [
        (program(folder.path.join("absent"), &[]), "No such file"),
        (program(&folder.path, &[]), "Is a directory"),
        (program(folder.path.join("probe"), &[]), "chmod +x"),
        (Program { readable: vec![folder.path.join("absent net")], ..good.clone() }, "absent net"),
        (Program { core: Some(100_000), ..good.clone() }, "core 100000"),
        (Program { args: vec!["a\0b".into()], ..good }, "nul byte"),
    ] {
        let message = error(program).to_string();
        assert!(message.contains(words), "{message}");
    }
    let message = jail().build(&folder.path, Some(100_000)).unwrap_err().to_string();
    assert!(message.contains("core 100000"), "{message}");
    assert!(jail().build(&folder.path.join("absent"), None).is_err());

    let message = refusal("CHESSBENCH_LANDLOCK_ABI", "four");
    assert!(message.contains("BadAbiCap"), "{message}");
    match (std::env::var("CHESSBENCH_LANDLOCK_ABI"), jail().isolation()) {
        (Ok(cap), Isolation::Landlock(abi)) => assert!(*abi <= cap.parse().unwrap()),
        (Ok(cap), isolation) if cap == "0" => assert!(isolation.to_string().contains("bwrap")),
        _ => {}
    }
}

/// Why a process with this variable cannot have a jail.
fn refusal(variable: &str, value: &str) -> String {
    let mut case = Command::new(fixture("tests"));
    case.args(["--case", "exits_are_described"]).env(variable, value);
    String::from_utf8_lossy(&case.output().unwrap().stderr).into()
}

fn our_own_soft_limits_are_not_passed_on() {
    for (resource, low) in [(Resource::Cpu, 100), (Resource::Data, 1 << 30)] {
        setrlimit(resource, Rlimit { current: Some(low), ..getrlimit(resource) }).unwrap();
    }
    let process = probe(&["rest"]);
    let limits = fs::read_to_string(format!("/proc/{}/limits", process.id())).unwrap();
    let soft_and_hard = |name| {
        let line = limits.lines().find_map(|line| line.strip_prefix(name)).unwrap();
        line.split_whitespace().take(2).collect::<Vec<_>>()
    };
    let cpu = soft_and_hard("Max cpu time");
    assert_eq!(cpu[0], cpu[1]);
    assert_eq!(soft_and_hard("Max data size"), ["2147483648"; 2]);
}

/// Filters give the answers of a kernel that has Landlock switched off or lacks it, and of a
/// container that forbids it. Then bubblewrap is missing, or cannot mount.
fn a_machine_with_neither_jail_is_refused() {
    refuse(libc::SYS_mount, libc::EPERM);
    for errno in [libc::EOPNOTSUPP, libc::ENOSYS, libc::EPERM] {
        refuse(libc::SYS_landlock_create_ruleset, errno);
        let message = Jail::new().unwrap_err().to_string();
        assert!(message.starts_with("Landlock is not available"), "{message}");
        assert!(message.contains("bubblewrap does not work"), "{message}");
    }
    let message = refusal("PATH", "/nonexistent");
    assert!(message.contains("apt-get install bubblewrap"), "{message}");
}

/// WSL2 holds the one listener that a process can have.
fn a_build_needs_no_seccomp_listener() {
    let mut case = Command::new(fixture("probe"));
    case.arg("listen").arg(fixture("tests")).args(["--case", "build_with_supervised_calls"]);
    assert!(case.status().unwrap().success());
}

/// Processes that the cases start.
pub const ROLES: &[Case] = cases![build_with_supervised_calls];

fn build_with_supervised_calls() {
    let second = Command::new(fixture("probe")).args(["listen", "/bin/true"]).status().unwrap();
    assert_eq!(second.code(), Some(libc::EBUSY));
    let folder = Folder::running(&["g++ engine.cpp -o engine && chmod 700 engine && touch engine"]);
    assert_eq!(names(&folder.build_ok()), ["engine"]);
}
