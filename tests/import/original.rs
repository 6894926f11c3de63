//! `original.tar.gz` is what the original ChessBench (ArjunSahlot/ChessBench, commit 28e43d1, MIT)
//! wrote when its harness built modes of our zoo and its referee played them, until it was killed.
//! The executables are left out. `zoo-thief` copied Stockfish, and `zoo-broken` did not compile.

use std::{fs, os::unix::fs::symlink, process::Command};

use rusqlite::Connection;
use serde_json::{Value, json};

use crate::{
    common::{Bench, assert_says, line},
    zoo,
};

const DATABASE: &str = "results/competition.sqlite3";
const BOARD: [&str; 3] = ["leaderboard", "--pool", "import:original"];

fn unpack(members: &[&str]) -> Bench {
    let bench = Bench::without_stockfish();
    unpack_into(&bench, members);
    bench
}

fn unpack_into(bench: &Bench, members: &[&str]) {
    let archive = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/import/original.tar.gz");
    let mut tar = Command::new("tar");
    tar.args(["--no-same-owner", "-xzf", archive]).args(members).current_dir(bench.path(""));
    assert!(tar.status().unwrap().success());
}

fn theirs(bench: &Bench) -> Connection {
    Connection::open(bench.path(DATABASE)).unwrap()
}

#[test]
fn every_game_move_and_line_arrives_once_and_the_board_has_the_originals_totals() {
    let bench = unpack(&["results"]);
    let before = fs::read(bench.path(DATABASE)).unwrap();
    let report = bench.json(&["import", "."]);
    assert_eq!([&report["games"], &report["unfinished"]], [32, 1]);
    let again = bench.json(&["import", DATABASE]);
    assert_eq!(json!([again["games"], again["known_games"], again["engines"]]), json!([0, 32, []]));
    assert_eq!(fs::read(bench.path(DATABASE)).unwrap(), before);

    let db = theirs(&bench);
    let column = |sql: &str, id: &str| -> Vec<Value> {
        let mut select = db.prepare(sql).unwrap();
        select
            .query_map([id], |row| row.get::<_, String>(0))
            .unwrap()
            .flatten()
            .map(Value::from)
            .collect()
    };
    for id in 1..=32 {
        let game = bench.json(&["game", &id.to_string(), "--uci"]);
        let there = &game["origin"]["id"].as_str().unwrap()[..32];
        let ours = |list: &str, field: &str| -> Vec<Value> {
            game[list].as_array().unwrap().iter().map(|item| item[field].clone()).collect()
        };
        let moves = column("SELECT move_uci FROM moves WHERE game_id = ? ORDER BY ply", there);
        let lines = column("SELECT line FROM uci_events WHERE game_id = ? ORDER BY id", there);
        assert_eq!((ours("moves", "uci"), ours("log", "text")), (moves, lines));
    }

    let board = bench.json(&BOARD);
    let published: Value =
        serde_json::from_slice(&fs::read(bench.path("results/elo_leaderboard.json")).unwrap())
            .unwrap();
    let rows = published["leaderboard"].as_array().unwrap();
    assert_eq!(rows.len(), 6);
    for row in rows {
        let ours = line(&board, &(row["name"].as_str().unwrap().replace('/', "-") + ":original"));
        for field in ["games", "wins", "draws", "losses", "anchored"] {
            assert_eq!(ours[field], row[field], "{field} of {}", row["name"]);
        }
    }
    assert_eq!(line(&board, "megalodon-example:original")["elo"], 1300.0);
    assert_eq!(bench.json(&["leaderboard"])["games"], 0);
    let pinned = bench.json(&[&BOARD[..], &["--anchor", "zoo-instant=2000"]].concat());
    assert_eq!(line(&pinned, "zoo-instant-v1:original")["elo"], 2000.0);
}

#[test]
fn forfeits_keep_their_causes_and_are_marked_as_refereed_elsewhere() {
    let bench = unpack(&["results"]);
    bench.ok(&["import", "results"]);
    let forfeits = bench.json(&["games", "--cause", "illegal_move"]);
    assert_eq!(forfeits.as_array().unwrap().len(), 8);
    let id = forfeits[0]["id"].to_string();
    let shown = bench.ok(&["game", &id]).stdout;
    for part in ["Refereed elsewhere", "zoo-illegal-v1:original", "< bestmove a1h7"] {
        assert_says(&shown, part);
    }
    assert_says(&bench.ok(&["game", &id, "--pgn"]).stdout, "[RefereedElsewhere \"original\"]");
    assert_says(&bench.ok(&BOARD).stdout, "These games were refereed elsewhere.");
    let refused = bench.fails(1, &["match", "zoo-crash-v1:original", "megalodon"]);
    assert_says(&refused, "known only by its imported results");
}

#[test]
fn generations_are_rebuilt_in_the_jail_and_can_follow_their_games() {
    let bench = unpack(&["results"]);
    bench.ok(&["import", "results"]);
    let models = ["illegal", "thief", "broken"].map(|model| format!("generations/zoo-{model}"));
    unpack_into(&bench, &models.each_ref().map(String::as_str));
    fs::create_dir_all(bench.path("generations/megalodon/example")).unwrap();
    fs::copy(zoo::program("zoo"), bench.path("generations/megalodon/example/zoo-instant")).unwrap();
    let secret = bench.write("secret", "canary");
    symlink(secret, bench.path("generations/zoo-illegal/v1/link.txt")).unwrap();

    let report = bench.json(&["import", "generations"]);
    assert_eq!(
        (report["runs"].as_array().unwrap().len(), &report["engines"]),
        (4, &json!(["zoo-broken-v1:original"]))
    );
    assert_says(
        &report["warnings"][1].to_string(),
        "`zoo-thief-v1:original` keeps its games, but cannot play",
    );
    assert_eq!(bench.json(&["import", "."])["runs"], json!([]));

    let shown =
        bench.ok(&["run", "show", "zoo-illegal-v1:original", "--transcript", "--sources"]).stdout;
    for part in [
        "zoo/illegal",
        "(imported)",
        "turn 2: result of call 1, compile_engine",
        "==> src/zoo.cpp <==",
    ] {
        assert_says(&shown, part);
    }
    assert!(!shown.contains("canary"));
    assert_says(
        &bench.ok(&["run", "show", "zoo-broken-v1:original", "--sources"]).stdout,
        "{ oops }",
    );
    let report = bench.json(&[
        "match",
        "zoo-illegal-v1:original",
        "megalodon-example:original",
        "--games",
        "2",
    ]);
    assert_eq!(report["losses"], 2);
    assert_says(&bench.fails(1, &["compete"]), "there is no pairing");
}

#[test]
fn a_game_that_ends_later_is_taken_then_and_an_older_database_is_read() {
    let bench = unpack(&["results"]);
    bench.ok(&["import", "."]);
    let older = "UPDATE games SET status = 'failed', reason = 'engine exited' WHERE status = 'running';
        INSERT INTO game_errors SELECT NULL, game_id, white_engine_id, reason, '' FROM games WHERE status = 'failed';
        ALTER TABLE games DROP forfeiting_engine_id; ALTER TABLE games DROP time_control_json";
    theirs(&bench).execute_batch(older).unwrap();
    assert_eq!(bench.json(&["import", "."])["games"], 1);
    let game = bench.json(&["game", "33"]);
    assert_eq!([&game["result"], &game["time_control"]], ["0-1", "unknown"]);
}

#[test]
fn a_bad_source_is_named_and_leaves_nothing() {
    let bench = unpack(&["results"]);
    let last = "UPDATE moves SET move_uci = 'a1a1' WHERE rowid = (SELECT max(rowid) FROM moves)";
    theirs(&bench).execute_batch(last).unwrap();
    bench.write("cut.sqlite3", &fs::read(bench.path(DATABASE)).unwrap()[..20_000]);
    bench.write("empty/file", "");
    for (path, reason) in [
        (DATABASE, "`a1a1` is not a legal move"),
        ("cut.sqlite3", "its database cannot be read"),
        ("home/chessbench.sqlite3", "the original ChessBench did not write it"),
        ("empty", "holds neither"),
        ("empty/file", "it holds no game"),
        ("missing", "cannot import missing"),
    ] {
        assert_says(&bench.fails(1, &["import", path]), reason);
    }
    assert_eq!(store::Store::open(&bench.home()).unwrap().engines().unwrap(), []);
}
