//! Nothing outlives its owner.

use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    a_dropped_engine_is_gone,
    a_finished_build_leaves_nothing,
    engines_die_with_their_owner,
    a_build_dies_with_its_owner,
    a_build_dies_with_its_supervisor,
    ctrl_c_reaches_only_the_owner,
];

/// Processes that the cases start, in order to kill them.
pub const ROLES: &[Case] = cases![own_engines, own_a_build];

/// Leaves a sleeper that has tried to detach.
const DETACH: &str = "(trap '' HUP TERM; timeout 120 sh -c 'echo > detached; exec sleep 120' &); \
    until test -e detached; do sleep 0.01; done";

fn pid(text: &str) -> Pid {
    Pid::from_raw(text.parse().unwrap()).unwrap()
}

fn is_alive(pid: &str) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let mut states = threads.map(|thread| status(thread.file_name().to_str().unwrap(), "State:"));
    states.any(|state| state.starts_with(['R', 'S', 'D', 'T', 't']))
}

fn assert_all_die(pids: &str) {
    assert!(pids.split_whitespace().count() >= 3, "{pids}");
    eventually("they all died", || !pids.split_whitespace().any(is_alive));
}

fn owner(role: &str) -> Command {
    let mut command = Command::new(fixture("tests"));
    command.args(["--case", role]).process_group(0).stdin(Stdio::piped()).stdout(Stdio::piped());
    command
}

fn own_engines() {
    let mut engines = ["rest", "spin", "headless"].map(|mode| probe(&[mode]));
    engines.iter().for_each(|engine| drop(expect(engine.stdout(), "ready")));
    engines[1].pause().unwrap();
    println!("{}", engines.each_ref().map(|engine| engine.id().to_string()).join(" "));
    std::io::stdin().lines().next();
}

fn own_a_build() {
    jail().build(".".as_ref(), None).unwrap();
}

fn kill(mut child: Child) {
    child.kill().unwrap();
    child.wait().unwrap();
}

fn endless_build() -> Folder {
    Folder::running(&[&format!("echo $$TMPDIR > temp; {DETACH}; echo > started; sleep 120; true")])
}

/// Waits for an endless build to start, and gives the ids of its processes and of its supervisor.
fn await_pids(folder: &Folder) -> (String, String) {
    eventually("the build started", || folder.path.join("started").exists());
    let pids = folder.processes();
    assert!(pids.len() >= 4 && pids.iter().all(|pid| is_alive(pid)), "{pids:?}");
    (pids.join(" "), status(&pids[0], "TracerPid:"))
}

fn a_dropped_engine_is_gone() {
    for paused in [false, true] {
        let mut engine = probe(&["spin"]);
        expect(engine.stdout(), "ready");
        if paused {
            engine.pause().unwrap();
        }
        let folder = format!("/proc/{}", engine.id());
        drop(engine);
        assert!(!fs::exists(folder).unwrap());
    }
}

fn a_finished_build_leaves_nothing() {
    let folder =
        Folder::running(&[&format!("{DETACH}; echo > started; until test -e seen; do :; done")]);
    std::thread::scope(|scope| {
        let build = scope.spawn(|| folder.build_ok());
        let (pids, _) = await_pids(&folder);
        fs::write(folder.path.join("seen"), "").unwrap();
        build.join().unwrap();
        assert!(!pids.split_whitespace().any(is_alive), "{pids}");
    });
}

fn engines_die_with_their_owner() {
    let mut owner = owner("own_engines").spawn().unwrap();
    let pids = BufReader::new(owner.stdout.take().unwrap()).lines().next().unwrap().unwrap();
    assert!(pids.split_whitespace().all(is_alive));
    kill(owner);
    assert_all_die(&pids);
}

fn a_build_dies_with_its_owner() {
    // A signal sent by name, as `pkill -f` does, reaches the supervisor as well.
    for signals in [&[][..], &[Signal::TERM, Signal::INT, Signal::HUP]] {
        let folder = endless_build();
        let owner = owner("own_a_build").current_dir(&folder.path).spawn().unwrap();
        let (pids, supervisor) = await_pids(&folder);
        assert_eq!(status(&supervisor, "PPid:"), owner.id().to_string());
        signals.iter().for_each(|&signal| kill_process(pid(&supervisor), signal).unwrap());
        kill(owner);
        assert_all_die(&pids);
        eventually("the supervisor left", || !is_alive(&supervisor));
    }
}

fn a_build_dies_with_its_supervisor() {
    let folder = endless_build();
    std::thread::scope(|scope| {
        let build = scope.spawn(|| jail().build(&folder.path, None));
        let (pids, supervisor) = await_pids(&folder);
        assert_eq!(status(&supervisor, "PPid:"), std::process::id().to_string());
        kill_process(pid(&supervisor), Signal::KILL).unwrap();
        assert!(build.join().unwrap().unwrap_err().to_string().contains("supervisor died"));
        assert_all_die(&pids);
    });
    fs::remove_dir_all(std::path::Path::new(folder.read("temp").trim()).parent().unwrap()).unwrap();
}

/// A terminal sends its signals to a process group. SIGSTOP stands in, since its effect stays visible.
fn ctrl_c_reaches_only_the_owner() {
    let folder = endless_build();
    let mut owners =
        [owner("own_engines").spawn(), owner("own_a_build").current_dir(&folder.path).spawn()]
            .map(Result::unwrap);
    let engines = BufReader::new(owners[0].stdout.take().unwrap()).lines().next().unwrap().unwrap();
    let (build, supervisor) = await_pids(&folder);
    for owner in &owners {
        kill_process_group(Pid::from_child(owner), Signal::STOP).unwrap();
        eventually("the owner stopped", || {
            status(&owner.id().to_string(), "State:").starts_with('T')
        });
    }
    for pid in
        engines.split_whitespace().take(1).chain(build.split_whitespace()).chain([&*supervisor])
    {
        assert!(status(pid, "State:").starts_with(['R', 'S', 'D', 't']), "{pid}");
    }
    owners.into_iter().for_each(kill);
    eventually("the supervisor left", || !is_alive(&supervisor));
}
