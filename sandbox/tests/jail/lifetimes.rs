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

/// Leaves a sleeper that has tried to detach, and writes its id, the shell's and make's to `pids`.
const DETACH: &str =
    "(trap '' HUP TERM; timeout 120 sleep 120 & echo $$! > new); echo $$$$ $$PPID >> new";

fn pid(text: &str) -> Pid {
    Pid::from_raw(text.parse().unwrap()).unwrap()
}

/// A field of `/proc/PID/status`, or nothing if the process has gone.
fn status(pid: &str, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default().trim().into()
}

fn is_alive(pid: &str) -> bool {
    let threads = fs::read_dir(format!("/proc/{pid}/task")).into_iter().flatten().flatten();
    let mut states = threads.map(|thread| status(thread.file_name().to_str().unwrap(), "State:"));
    states.any(|state| state.starts_with(['R', 'S', 'D', 'T']))
}

fn assert_all_die(pids: &str) {
    assert_eq!(pids.split_whitespace().count(), 3, "{pids}");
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
    Folder::running(&[&format!("{DETACH}; mv new pids; sleep 120; true")])
}

fn await_pids(folder: &Folder) -> String {
    eventually("the build started", || folder.path.join("pids").exists());
    let pids = folder.read("pids");
    assert!(pids.split_whitespace().all(is_alive), "{pids}");
    pids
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
    let folder = Folder::running(&[DETACH]);
    folder.build_ok();
    assert_eq!(folder.read("new").split_whitespace().map(is_alive).collect::<Vec<_>>(), [false; 3]);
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
        let pids = await_pids(&folder);
        let supervisor = status(pids.split_whitespace().last().unwrap(), "PPid:");
        assert_eq!(status(&supervisor, "PPid:"), owner.id().to_string());
        signals.iter().for_each(|&signal| kill_process(pid(&supervisor), signal).unwrap());
        kill(owner);
        assert_all_die(&pids);
        eventually("the supervisor left", || !is_alive(&supervisor));
    }
}

fn a_build_dies_with_its_supervisor() {
    let folder = Folder::running(&[&format!(
        "echo $$TMPDIR > temp; {DETACH}; sleep 0.1; mv new pids; sleep 120; true"
    )]);
    std::thread::scope(|scope| {
        let build = scope.spawn(|| jail().build(&folder.path, None));
        let pids = await_pids(&folder);
        let supervisor = status(pids.split_whitespace().last().unwrap(), "PPid:");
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
    let build = await_pids(&folder);
    let supervisor = status(build.split_whitespace().last().unwrap(), "PPid:");
    for owner in &owners {
        kill_process_group(Pid::from_child(owner), Signal::STOP).unwrap();
        eventually("the owner stopped", || {
            status(&owner.id().to_string(), "State:").starts_with('T')
        });
    }
    for pid in
        engines.split_whitespace().take(1).chain(build.split_whitespace()).chain([&*supervisor])
    {
        assert!(status(pid, "State:").starts_with(['R', 'S', 'D']), "{pid}");
    }
    owners.into_iter().for_each(kill);
    eventually("the supervisor left", || !is_alive(&supervisor));
}
