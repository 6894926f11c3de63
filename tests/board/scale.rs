//! One engine has one rating, on any machine, under any load and with any Stockfish.

use std::{fs, os::unix::fs::PermissionsExt};

use rating::{STANDARD_SPEED, STOCKFISH_NODES_PER_MS};
use records::{
    BySide, Engine, EngineRecord, GameRecord, GameResult, GameSpec, MoveRecord, Pool, Program,
    Role, Side, Termination, TimeControl,
};
use serde_json::Value;
use store::Store;

use crate::common::{Bench, Printed, assert_says, line};

/// How some made-up games went, in which one engine scored half the points against another.
#[derive(Clone, Copy)]
struct EvenGames {
    ms: u32,
    speed: f64,
    /// The share of its core that a timed engine got.
    share: f64,
    /// The nodes that both sides reported.
    nodes: Option<u64>,
}

const IDLE: EvenGames = EvenGames { ms: 50, speed: 1.0, share: 1.0, nodes: None };

/// A home with its anchors and rungs, and the name of its Stockfish's rungs up to their `@`.
fn home() -> (Bench, String) {
    let bench = Bench::new();
    bench.ok(&["ladder", "play", "--games", "2"]);
    let engines = Store::open(&bench.home()).unwrap().engines().unwrap();
    (bench, engines.iter().find_map(engines::stockfish_version).unwrap())
}

impl EvenGames {
    fn store(self, bench: &Bench, name: &str, opponent: &str) {
        let store = Store::open(&bench.home()).unwrap();
        if store.engine(name).is_err() {
            let engine = Engine::new(name, Program::Absent, name);
            store.add_engine(&EngineRecord::new(engine, Role::Added)).unwrap();
        }
        let [own, other] = [name, opponent].map(|name| store.engine(name).unwrap().engine);
        let game = |number: u32| {
            let side = Side::BOTH[number as usize % 2];
            let engines = BySide::from_fn(|it| if it == side { &own } else { &other }.clone());
            let control = TimeControl::MoveTime(self.ms);
            let spec = GameSpec::new(Pool::STANDARD, engines, control, brief::LIMITS);
            let spec = GameSpec { round: 1 + number / 2, ..spec };
            let mut game = GameRecord::new(spec, Some(GameResult::Draw), Termination::Repetition);
            let us = |share: f64| (1000.0 * f64::from(self.ms) * share) as u64;
            let played = |side| MoveRecord {
                charged_us: us(self.share),
                excused_us: us(1.0 - self.share),
                nodes: self.nodes,
                ..MoveRecord::new(side, "e2e4")
            };
            game.moves = Side::BOTH.map(played).to_vec();
            game.machine.speed = (self.speed * STANDARD_SPEED) as u64;
            game
        };
        store.add_games((0..200).map(game)).unwrap();
    }
}

fn elo(board: &Value, name: &str) -> f64 {
    line(board, name)["elo"].as_f64().unwrap()
}

fn width(board: &Value, name: &str) -> f64 {
    line(board, name)["high"].as_f64().unwrap() - line(board, name)["low"].as_f64().unwrap()
}

#[test]
fn equal_efforts_give_equal_ratings_and_a_lesser_effort_a_higher_one() {
    let (bench, stockfish) = home();
    let rung = format!("{stockfish}@2000");
    EvenGames { ms: 200, ..IDLE }.store(&bench, "plain", &rung);
    EvenGames { speed: 4.0, ..IDLE }.store(&bench, "fast", &rung);
    EvenGames { ms: 500, share: 0.34, ..IDLE }.store(&bench, "busy", &rung);
    IDLE.store(&bench, "hurried", &rung);
    let board = bench.json(&["leaderboard"]);
    assert_eq!(board["scale"], 2);
    for name in ["fast", "busy"] {
        assert!((elo(&board, name) - elo(&board, "plain")).abs() < 11.0, "{board:#}");
    }
    assert!(elo(&board, "hurried") > elo(&board, "plain") + 120.0, "{board:#}");
    assert!(width(&board, "hurried") > 1.5 * width(&board, "plain"), "{board:#}");

    let one_control = bench.json(&["leaderboard", "--time-control", "movetime:50"]);
    assert!((elo(&one_control, "hurried") - elo(&board, "hurried")).abs() < 0.5);
}

#[test]
fn whoever_is_level_with_stockfishs_own_nodes_rates_at_its_pin() {
    let (bench, stockfish) = home();
    let speed_for = |nodes: f64| nodes / (50.0 * STOCKFISH_NODES_PER_MS);
    for nodes in [8000, 16_000, 32_000] {
        let games = EvenGames { speed: speed_for(nodes.into()), ..IDLE };
        games.store(&bench, &format!("rung-{nodes}"), &format!("{stockfish}@{nodes}"));
        let games = EvenGames { nodes: Some(nodes as u64), ..games };
        games.store(&bench, &format!("rung-{nodes}"), "stockfish");
    }
    // A build that is twice as fast is a stronger opponent, and counts as one.
    let games = EvenGames { speed: speed_for(16_000.0), nodes: Some(32_000), ..IDLE };
    games.store(&bench, "stronger", "stockfish");

    let board = bench.json(&["leaderboard"]);
    for name in ["rung-8000", "rung-16000", "rung-32000"] {
        assert!((elo(&board, name) - 3626.0).abs() < 75.0, "{board:#}");
    }
    assert!(elo(&board, "stronger") > elo(&board, "rung-16000") + 100.0, "{board:#}");
    assert!(board["anchor_check"].as_array().unwrap().iter().all(|it| it["disagrees"] == false));
}

#[test]
fn a_stockfish_that_plays_far_below_its_nodes_is_found_out() {
    let (bench, stockfish) = home();
    IDLE.store(&bench, "middling", &format!("{stockfish}@2000"));
    EvenGames { nodes: Some(25_000), ..IDLE }.store(&bench, "middling", "stockfish");
    assert_says(&bench.ok(&["leaderboard"]).stdout, ", but the games put it ");
}

#[test]
fn another_version_links_itself_and_an_upgrade_moves_no_rating() {
    let (old, _) = home();
    let mut program = fs::read(engines::find_stockfish().unwrap()).unwrap();
    let places: Vec<_> = memchr::memmem::find_iter(&program, b"Stockfish ").collect();
    places.into_iter().for_each(|at| program[at + "Stockfish".len()] = b'x');
    let path = old.write("stockfish", program);
    fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
    let with_it = |bench: &Bench, line: &str| {
        Printed::from(bench.line(line).env("CHESSBENCH_STOCKFISH", &path).output().unwrap())
    };
    let place = "bench replay/zoo --recording zoo.jsonl --precision 200 --max-games 0 --json";

    old.record_zoo("zoo.jsonl", "instant");
    let before = old.exits(0, place).json();
    let after = with_it(&old, place);
    assert_eq!((&after.json()["rungs"], after.stderr.contains("link")), (&before["rungs"], false));

    let new = Bench::new();
    new.record_zoo("zoo.jsonl", "instant");
    let first = with_it(&new, place);
    assert_says(&first.stderr, "No ladder ships for stockfishx");
    let board = first.json();
    let rungs = board["rungs"].as_array().unwrap();
    let named = |rung: &&Value| rung["name"].as_str().unwrap().starts_with("stockfish");
    assert!(rungs.iter().filter(named).all(|rung| rung["name"].to_string().contains("fishx")));
    let rung = rungs.iter().find(|rung| rung["name"].to_string().ends_with("@30\"")).unwrap();
    assert!(rung["high"].as_f64().unwrap() - rung["low"].as_f64().unwrap() > 150.0, "{rung}");
    assert!(!with_it(&new, place).stderr.contains("No ladder ships"));
}
