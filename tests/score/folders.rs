//! What `score` does with a folder, and what it leaves behind.

use std::{fs, os::unix::fs::symlink, process::Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::{
    common::{Bench, Printed, assert_says, text, wait_until},
    reward, write_sample, zoo,
};

fn names(bench: &Bench, folder: &str) -> Vec<String> {
    let entries = fs::read_dir(bench.path(folder)).unwrap();
    let mut names: Vec<_> =
        entries.map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

#[test]
fn a_folder_is_rated_and_nothing_is_changed_or_left() {
    let bench = Bench::new();
    write_sample(&bench, "mailbox");
    fs::create_dir(bench.path("tmp")).unwrap();
    let mut command = bench.line("score mailbox --json --time-control movetime:50 --max-games 12");
    let score = Printed::from(command.env("TMPDIR", bench.path("tmp")).output().unwrap()).json();
    for (field, value) in [("built", json!(true)), ("games", json!(12)), ("scale", json!(2))] {
        assert_eq!(score[field], value, "{score:#}");
    }
    assert_eq!((&score["made_elsewhere"], &score["problems"]), (&json!(true), &json!([])));
    let [low, elo, high] = ["low", "elo", "high"].map(|field| score[field].as_f64().unwrap());
    assert!(low < elo && elo < high && (1200.0..3000.0).contains(&elo), "{score:#}");
    assert!((reward(&score) - (0.25 + (elo + 500.0) / 6000.0)).abs() < 1e-9);
    assert_says(score["build_output"].as_str().unwrap(), "engine.cpp");
    assert_eq!(names(&bench, ""), ["mailbox", "tmp"]);
    assert_eq!(names(&bench, "mailbox"), ["Makefile", "engine.cpp"]);
    assert!(names(&bench, "tmp").is_empty());
}

#[test]
fn a_folder_that_does_not_build_says_why_in_json() {
    let bench = Bench::new();
    bench.write("bare/main.cpp", "");
    bench.write("broken/Makefile", "engine:\n\tg++ -o engine main.cpp");
    bench.write("broken/main.cpp", "int main() { return lost; }");
    bench.write("idle/Makefile", "all:\n\t@echo resting");
    for (folder, problem, output) in [
        ("bare", "the folder has no Makefile", ""),
        ("broken", "make failed", "lost"),
        ("idle", "make built no executable", "resting"),
    ] {
        for command in ["score", "score --fast", "engine add new"] {
            let said = bench.exits(1, &format!("{command} {folder} --json")).json();
            assert_eq!((&said["built"], &said["problems"]), (&json!(false), &json!([problem])));
            assert_says(said["build_output"].as_str().unwrap(), output);
            if command.starts_with("score") {
                assert_eq!((reward(&said), &said["elo"]), (0.0, &Value::Null));
            }
        }
    }
    assert_says(&bench.exits(1, "score broken").stdout, "Problem: make failed");
}

#[test]
fn a_link_brings_nothing_from_outside_into_the_build() {
    let bench = Bench::new();
    bench.write("thief/Makefile", "engine:\n\tcat loot > engine && chmod +x engine");
    symlink(engines::find_stockfish().unwrap(), bench.path("thief/loot")).unwrap();
    assert_eq!(bench.exits(1, "score thief --fast --json").json()["built"], false);

    bench.write("tidy/rules/all.mk", "all:\n\t@echo found");
    symlink("rules/all.mk", bench.path("tidy/Makefile")).unwrap();
    assert_says(&bench.exits(1, "score tidy --fast").stdout, "found");
}

#[test]
fn a_fault_of_ours_or_of_the_command_gives_no_json() {
    let (bench, lacking) = (Bench::new(), Bench::without_stockfish());
    lacking.write("folder/main.cpp", "");
    for (bench, code, line, cause) in [
        (&lacking, 1, "score folder --json", "Stockfish was not found"),
        (&lacking, 1, "score folder --fast --json", "Stockfish was not found"),
        (&bench, 1, "score missing --json", "cannot read missing"),
        (&bench, 2, "score . --json --time-control nodes:9", "standard controls"),
        (&bench, 2, "score . --json --fast --max-games 9", "cannot be used with"),
    ] {
        let printed = bench.exits(code, line);
        assert_says(&printed.stderr, cause);
        assert_eq!(printed.stdout, "");
    }
    let mut impostor =
        bench.command(&["score", "--fast", "--json", text(&zoo::program("zoo-instant"))]);
    let printed = Printed::from(
        impostor.env("CHESSBENCH_STOCKFISH", zoo::program("zoo-instant")).output().unwrap(),
    );
    assert_says(&printed.stderr, "not Stockfish");
    assert_eq!(printed.stdout, "");
}

#[test]
fn a_score_waits_for_a_core_that_another_holds_and_an_interrupted_one_gives_no_json() {
    let bench = Bench::new();
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap();
    let shared = bench.path("cache/boots").join(boot.trim());
    let taken: Vec<_> =
        sandbox::cores().iter().map(|_| engines::reserve_core(&shared).unwrap()).collect();

    let mut command =
        bench.command(&["score", "--fast", "--json", text(&zoo::program("zoo-instant"))]);
    command
        .env("CHESSBENCH_CACHE", bench.path("cache"))
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let child = command.spawn().unwrap();
    let queue = shared.join(format!(".locks/cores/queue-{}", sandbox::cores()[0]));
    wait_until("it queues for a core", || queue.exists());
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    drop(taken);
    let printed = Printed::from(child.wait_with_output().unwrap());
    assert_says(&printed.stderr, "Waiting for a core");
    assert_says(&printed.stderr, "interrupted before there was a score");
    assert_eq!((printed.code, &*printed.stdout), (Some(1), ""));
}
