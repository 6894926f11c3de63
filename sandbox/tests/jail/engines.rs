//! Real engines play in the jail.

use std::fs;
use std::process::{Command, Stdio};

use chessbench_sandbox::Program;

use crate::support::*;
use crate::{Case, cases};

pub const CASES: &[Case] = cases![
    the_samples_play,
    debians_engines_play,
    the_zoo_takes_its_mode_from_its_name,
    our_own_executable_runs_after_a_rebuild
];

/// Plays two moves with a pause between them.
fn assert_plays(program: &Program) {
    let mut engine = jail().spawn(program).unwrap();
    send(&engine, "uci\n");
    expect(engine.stdout(), "uciok");
    send(&engine, "isready\n");
    expect(engine.stdout(), "readyok");
    for moves in ["a2a3", "a2a3 h7h6 h2h3"] {
        send(&engine, &format!("position startpos moves {moves}\ngo movetime 20\n"));
        expect(engine.stdout(), "bestmove");
        engine.pause().unwrap();
        engine.resume().unwrap();
    }
    assert_eq!(engine.exit(), None, "{program:?}");
}

fn the_samples_play() {
    assert_plays(&program(fixture("lanternfish"), &[]));
    assert_plays(&program(fixture("mailbox"), &[]));
}

fn debians_engines_play() {
    assert_plays(&program("/usr/games/stockfish", &[]));
    for (name, args) in
        [("ethereal-chess", &[][..]), ("glaurung", &[]), ("toga2", &[]), ("gnuchess", &["--uci"])]
    {
        assert_plays(&program(format!("/usr/games/{name}"), args));
    }
}

fn the_zoo_takes_its_mode_from_its_name() {
    let zoo = |mode: &str| Program { name: format!("zoo-{mode}"), ..program(fixture("zoo"), &[]) };
    for mode in ["instant", "cpu-hog", "immortal", "stderr"] {
        assert_plays(&zoo(mode));
    }
    for (mode, exit) in [("crash", "signal 11 (SIGSEGV)"), ("memory-hog", "signal 6 (SIGABRT)")] {
        let mut engine = jail().spawn(&Program { memory_bytes: 64 << 20, ..zoo(mode) }).unwrap();
        send(&engine, "go\ngo\ngo\n");
        assert_eq!(await_exit(&mut engine).to_string(), exit);
    }
}

fn our_own_executable_runs_after_a_rebuild() {
    let folder = Folder::running(&["true"]);
    let copy = folder.path.join("tests");
    fs::copy(fixture("tests"), &copy).unwrap();
    let mut command = Command::new(copy);
    command
        .args(["--case", "replace_own_executable"])
        .current_dir(&folder.path)
        .stdin(Stdio::null());
    assert!(command.status().unwrap().success());
}

/// Processes that the cases start.
pub const ROLES: &[Case] = cases![replace_own_executable, greet_from_a_thread];

fn replace_own_executable() {
    fs::remove_file("tests").unwrap();
    install("tests".as_ref(), b"something else");
    let process =
        jail().spawn(&program("/proc/self/exe", &["--case", "greet_from_a_thread"])).unwrap();
    expect(process.stdout(), "hello");
    assert!(jail().build(".".as_ref(), None).unwrap().succeeded);
}

fn greet_from_a_thread() {
    std::thread::spawn(|| println!("hello")).join().unwrap();
}
