//! What goes wrong with a home. Each fault gets a message with the next step, and costs nothing more.

use std::{fs, process::Command};

use crate::{
    common::{Bench, Printed, assert_says},
    frozen, unpack,
};

fn released() -> Bench {
    let bench = unpack(&frozen("format-1.tar.gz"));
    // The archive leaves out their executable.
    for known in bench.json(&["engine", "list"]).as_array().unwrap() {
        let name = known["name"].as_str().unwrap();
        if name.starts_with("stockfish") {
            bench.ok(&["engine", "retire", name]);
        }
    }
    bench
}

#[test]
fn a_damaged_database_is_named_and_left_alone() {
    let bench = released();
    bench.exits(0, "doctor");
    for (name, line) in
        [("chessbench", "games"), ("puzzles", "puzzles list"), ("agents", "agents list")]
    {
        let path = bench.home().join(format!("{name}.sqlite3"));
        let whole = fs::read(&path).unwrap();
        for kept in [0, 8192] {
            let mut damaged = whole.clone();
            damaged[kept..].fill(0xab);
            fs::write(&path, &damaged).unwrap();
            let advice = format!("restore {name}.sqlite3");
            assert_says(&bench.exits(1, line).stderr, &advice);
            assert_says(&bench.exits(1, "doctor").stdout, &advice);
            assert!(fs::read(&path).unwrap() == damaged, "{name} was changed");
        }
        fs::remove_file(&path).unwrap();
        assert_says(&bench.exits(1, "doctor").stdout, "restore it from a backup");
        fs::write(&path, whole).unwrap();
    }
}

#[test]
fn a_series_outlives_the_main_database() {
    let bench = released();
    let series = bench.json(&["agents", "show", "team"]);
    let id = series["games"][0]["id"].as_u64().unwrap();
    fs::remove_file(bench.home().join("chessbench.sqlite3")).unwrap();
    bench.exits(0, "run recover");

    let others = format!("match mock-a zoo --no-sprt --games {id} --time-control movetime:50");
    for line in ["games", &others] {
        bench.exits(0, line);
        assert_eq!(bench.json(&["agents", "show", "team"]), series);
        assert_says(&bench.exits(1, "agents show team --pgn").stderr, "game 1 was lost");
        bench.exits(0, "export site");
        let page = fs::read_to_string(bench.path(&format!("site/series-game/{id}.html"))).unwrap();
        assert!(page.contains("data-ply=\"4\"") && !page.contains(">raw log</a>"), "{page}");
    }
}

#[test]
fn a_deleted_executable_is_restored_by_adding_it_again() {
    let bench = released();
    let run = bench.json(&["run", "show", "mock-a"]);
    let hash = run["build"]["binary"].as_str().unwrap();
    fs::remove_file(bench.home().join("engines").join(hash)).unwrap();
    let play = "match mock-a zoo --no-sprt --games 1";
    assert_says(&bench.exits(1, play).stderr, "`chessbench engine add NAME FILE`");
    let other = bench.exits(1, "engine add mock-a home/zoo-run1/builds/1/engine");
    assert_says(&other.stderr, "not the executable");
    let same = bench.json(&["engine", "add", "mock-a", "home/mock-a-run1/builds/1/engine"]);
    assert_eq!(same["role"], "entry");
    bench.exits(0, play);

    fs::remove_dir_all(bench.home().join("zoo-run1")).unwrap();
    assert_says(&bench.exits(0, "run list").stderr, "the folder of run `zoo-run1` is missing");
}

#[test]
fn a_newer_manifest_is_not_resumed() {
    let bench = released();
    let path = bench.home().join("mock-b-run1/manifest.json");
    let newer = fs::read_to_string(&path).unwrap().replace("\"format\": 1", "\"format\": 99");
    fs::write(&path, &newer).unwrap();
    assert_says(&bench.exits(1, "generate --resume mock-b-run1").stderr, "upgrade chessbench");
    assert_eq!(fs::read_to_string(&path).unwrap(), newer);
}

#[test]
fn a_read_only_home_can_be_read() {
    let bench = released();
    let chmod = |mode| {
        assert!(
            Command::new("chmod").args(["-R", mode]).arg(bench.home()).status().unwrap().success()
        )
    };
    let run = |line: &str| {
        let mut command = Command::new("setpriv");
        if rustix::process::geteuid().is_root() {
            command.arg("--bounding-set=-dac_override");
        }
        command.arg(env!("CARGO_BIN_EXE_chessbench")).args(line.split(' '));
        command.env_clear().env("PATH", "/usr/bin:/bin").env("CHESSBENCH_HOME", bench.home());
        Printed::from(command.current_dir(bench.path("")).output().unwrap())
    };
    let lines =
        ["leaderboard", "game 1 --uci", "run list", "puzzles list", "agents list", "export site"];
    let writable = lines.map(|line| bench.exits(0, line).stdout);
    chmod("a-w");
    let read = lines.map(|line| run(line).stdout);
    let refused = ["compete", "engine retire zoo", "generate replay/mailbox"].map(run);
    chmod("u+w");
    assert_eq!(read, writable);
    refused.iter().for_each(|printed| assert_says(&printed.stderr, "make it writable"));
}

#[test]
fn a_mistyped_home_is_not_taken_for_an_empty_one() {
    let bench = Bench::new();
    bench.write("file", "");
    for line in ["leaderboard", "games", "engine list", "run list", "puzzles list", "agents list"] {
        let printed = bench.exits(0, &format!("--home typo {line}"));
        assert_says(&printed.stderr, "There is no home at typo");
    }
    assert!(!bench.path("typo").exists());
    for line in ["leaderboard", "compete", "generate replay/mailbox", "export site"] {
        assert_says(&bench.exits(1, &format!("--home file {line}")).stderr, "a home is a folder");
    }
}
