//! `merge`, on homes whose names clash, and when it is killed.

use std::{
    fs,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use jiff::Timestamp;
use records::{
    BySide, Engine, EngineRecord, GameRecord, GameResult, GameSpec, Pool, Program, Role,
    Termination, TimeControl,
};
use serde_json::{Value, json};
use store::{Filter, Store};

use crate::common::{
    Bench, assert_says,
    model::{Mock, PRICES, Response},
    text,
};

/// Stores made-up rounds between the engines `a` and `b`, which begin at this second.
fn add_rounds(bench: &Bench, rounds: u32, first_second: i64) {
    let store = Store::open(&bench.home()).unwrap();
    let [a, b] = ["a", "b"].map(|name| Engine::new(name, Program::Absent, name));
    for engine in [&a, &b] {
        store.add_engine(&EngineRecord::new(engine.clone(), Role::Added)).unwrap();
    }
    let game = |number: u32| {
        let (white, black) = if number.is_multiple_of(2) { (&a, &b) } else { (&b, &a) };
        let engines = BySide { white: white.clone(), black: black.clone() };
        let spec = GameSpec::new(Pool::STANDARD, engines, TimeControl::MoveTime(50), brief::LIMITS);
        let spec = GameSpec { round: 1 + number / 2, ..spec };
        let started = Timestamp::from_second(first_second + i64::from(number)).unwrap();
        GameRecord {
            started,
            ..GameRecord::new(spec, Some(GameResult::Draw), Termination::Repetition)
        }
    };
    store.add_games((0..2 * rounds).map(game)).unwrap();
}

fn names(bench: &Bench, list: &str, keys: &[&str]) -> Vec<String> {
    let words =
        |it: &Value| keys.iter().map(|key| it[key].to_string()).collect::<Vec<_>>().join(" ");
    let all = bench.json(&[list, "list"]);
    all.as_array().unwrap().iter().map(|it| words(it).replace('"', "")).collect()
}

#[test]
fn a_merge_that_is_killed_at_any_moment_is_completed_by_the_next() {
    let (ours, theirs) = (Bench::without_stockfish(), Bench::without_stockfish());
    for bench in [&theirs, &ours] {
        bench.record_zoo("zoo.jsonl", "instant");
        bench.exits(0, "generate replay/zoo --recording zoo.jsonl --samples 2");
    }
    add_rounds(&ours, 10, 1);
    add_rounds(&theirs, 10_000, 1000);
    let mut kills = 0;
    loop {
        let mut merge = ours.command(&["merge", text(&theirs.home())]);
        let mut merge = merge.stdout(Stdio::null()).spawn().unwrap();
        thread::sleep(Duration::from_millis(10 * kills));
        merge.kill().unwrap();
        let status = merge.wait().unwrap();
        if status.success() {
            break;
        }
        assert_eq!(status.code(), None, "after {kills} kills");
        kills += 1;
    }
    assert!(kills > 5, "{kills}");
    let runs = [
        "zoo-run1 sample zoo-run1",
        "zoo-run2 sample zoo-run2",
        "zoo-run3 entry zoo",
        "zoo-run4 sample zoo-run4",
    ];
    assert_eq!(names(&ours, "run", &["run", "standing", "engine"]), runs);
    let mut engines = names(&ours, "engine", &["name", "role", "run", "retired"]);
    engines.retain(|engine| engine.starts_with("zoo"));
    engines.sort();
    assert_eq!(engines.len(), 4);
    assert_eq!(engines[..2], ["zoo entry zoo-run3 false", "zoo-run1 sample zoo-run1 false"]);

    let (store, mut games_by_round) = (Store::open(&ours.home()).unwrap(), vec![0; 10_010]);
    let count = |game: store::GameSummary| {
        games_by_round[game.round as usize - 1] += 1;
        Ok::<_, store::Error>(())
    };
    store.for_each_game(&Filter::default(), count).unwrap();
    assert!(games_by_round.iter().all(|&games| games == 2));
    assert_eq!(ours.json(&["game", "20020"])["round"], 10_010);
    assert!(!ours.home().join(".merging").exists());
    ours.exits(0, "doctor");
}

#[test]
fn clashing_names_are_kept_apart_and_a_game_that_repeats_exactly_counts_once() {
    let (ours, theirs) = (Bench::without_stockfish(), Bench::without_stockfish());
    for (bench, model, mode) in [(&ours, "one", "instant"), (&theirs, "two", "illegal")] {
        bench.record_zoo("zoo.jsonl", mode);
        bench.exits(0, &format!("generate replay/{model} --recording zoo.jsonl --name m"));
        bench.exits(0, "engine add added home/m-run1/builds/1/engine");
        bench.exits(0, "compete --engines m,added --movetime-ms 50 --max-games 2");
    }
    for bench in [&ours, &theirs] {
        bench.ok(&["engine", "add", "same", text(&ours.home().join("m-run1/builds/1/engine"))]);
        bench.exits(0, "match same megalodon --time-control nodes:100 --no-sprt --games 2");
    }
    theirs.write("secret", "");
    theirs.exits(0, "engine add reader home/m-run1/builds/1/engine --read secret");

    let merged = ours.json(&["merge", text(&theirs.home())]);
    assert_eq!([&merged["games"], &merged["known_games"]], [2, 2]);
    assert_eq!(merged["engines"], json!(["m~2", "added~2", "reader"]));
    let notes = merged["notes"].to_string();
    assert_says(&notes, "The entrant `m` is `m~2` here");
    assert_says(&notes, "The engine `added` is `added~2` here");
    assert_says(&notes, "`reader` keeps its games but is retired here, since it reads");
    let game = ours.exits(0, "game 5 --pgn").stdout;
    assert!(game.contains("\"m~2\"") && game.contains("\"added~2\""), "{game}");

    assert_eq!(ours.json(&["merge", text(&theirs.home())])["engines"], json!([]));
    assert_eq!(theirs.json(&["merge", text(&ours.home())])["engines"], json!(["m~2", "added~2"]));
    assert_eq!(ours.json(&["merge", text(&theirs.home())])["engines"], json!([]));
    ours.exits(0, "compete --engines m,m~2,added~2 --movetime-ms 50 --max-games 6");
}

#[test]
fn a_run_that_a_copy_of_the_home_has_finished_takes_the_place_of_the_stopped_one() {
    let (ours, theirs) = (Bench::without_stockfish(), Bench::without_stockfish());
    ours.write("home/chessbench.toml", PRICES);
    let mock = Mock::start(|asked| match asked.texts("tool").len() {
        0 => Response::call("read_file", json!({"path": "a"})),
        _ => Response::words("Done."),
    });
    ours.exits(1, &format!("generate mock/a --base-url {} --max-cost 0.005", mock.url));
    let copied = Command::new("cp").arg("-r").args([ours.home(), theirs.home()]).status();
    assert!(copied.unwrap().success());
    assert_says(&ours.ok(&["merge", text(&theirs.home())]).stdout, "`mock-a-run1` is not over");

    theirs.exits(1, "generate --resume mock-a --max-cost none");
    for _ in 0..2 {
        ours.ok(&["merge", text(&theirs.home())]);
        let runs = names(&ours, "run", &["run", "standing", "status"]);
        assert_eq!(runs, ["mock-a-run1 withdrawn cost_limit", "mock-a-run2 entry finished"]);
    }
}

#[test]
fn only_another_home_can_be_merged() {
    let bench = Bench::without_stockfish();
    fs::create_dir(bench.path("empty")).unwrap();
    assert_says(&bench.exits(1, "merge empty").stderr, "it is not a home");
    assert!(!bench.home().exists());
    add_rounds(&bench, 1, 1);
    assert_says(&bench.exits(1, "merge home/../home").stderr, "it is this home");
}
