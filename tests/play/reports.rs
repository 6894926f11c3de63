//! `games` and `game`.

use std::process::Command;

use records::{Engine, EngineRecord, Program, Role, Side};
use serde_json::json;
use store::Store;

use crate::{
    arena::Arena,
    common::{Bench, Printed, assert_says},
};

#[test]
fn two_commands_lead_from_a_forfeit_to_its_raw_lines() {
    let arena = Arena::with_zoo(&["instant", "garbage", "ponder"]);
    arena.ok("compete --movetime-ms 50 --max-plies 20");
    let table = arena.ok("games --forfeits --engine garbage");
    let rows: Vec<Vec<_>> = table.lines().map(|row| row.split_whitespace().collect()).collect();
    assert!(rows.contains(&vec!["garbage", "malformed", "move", "4"]), "{table}");
    assert_says(&table, "forfeit by garbage: malformed move");

    let id = rows[1][0];
    let (shown, game) = (arena.ok(&format!("game {id}")), arena.json(&format!("game {id}")));
    let fen = game["faults"][0]["fen"].as_str().unwrap();
    for part in [
        "not in UCI notation",
        fen,
        "> position startpos",
        "> go movetime 50",
        "< bestmove banana!",
    ] {
        assert_says(&shown, part);
    }
    assert_eq!([&game["termination"], &game["forfeited_by"]], ["malformed_move", "garbage"]);
}

#[test]
fn games_are_listed_with_the_promised_fields() {
    let arena = Arena::with_zoo(&["instant", "illegal"]);
    assert_says(&arena.ok("games"), "No games yet");
    arena.play("instant illegal --games 2 --movetime-ms 50");
    let games = arena.json("games --engine ILLEGAL --time-control movetime:50");
    let expected = json!({
        "white": "instant", "black": "illegal", "result": "1-0", "termination": "illegal_move",
        "forfeited_by": "illegal", "time_control": "movetime:50", "plies": 13,
    });
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&games[0][key], value);
    }
    assert_says(&arena.ok("games --limit 1"), "The last 1 of 2 games");
    assert_says(&arena.ok("games --termination crash"), "No game matches");
    assert_says(&arena.exits(1, "games --engine ilegal").stderr, "did you mean `illegal`?");
    assert_says(&arena.exits(1, "game 99").stderr, "there is no game 99");
}

#[test]
fn a_pool_lists_an_engine_whose_games_all_lack_a_result() {
    let arena = Arena::with_zoo(&["exit-at-start", "instant"]);
    arena.enrol("dead", "/bin/false".as_ref(), &[]);
    arena.ok("compete --engines dead,exit-at-start --max-games 2 --time-control nodes:1");
    let table = arena.ok("leaderboard --backend wasm --pool nodes:1");
    let rows = table.lines().filter(|row| row.contains("none of its games can be rated"));
    assert_eq!((rows.count(), table.contains("instant")), (2, false), "{table}");
}

#[test]
fn an_engines_text_is_kept_exactly_and_cannot_steer_the_terminal() {
    let arena = Arena::with_zoo(&["bad-utf8"]);
    arena.scripted("sly", "\x1b[2J}%\"");
    arena.play("bad-utf8 sly --games 1");
    for line in ["game 1", "game 1 --uci", "game 1 --pgn", "game 1 --uci --json"] {
        let printed = arena.ok(line);
        assert!(printed.contains("2J") && !printed.contains('\x1b'), "{printed}");
    }
    let raw = arena.command("game 1 --uci --raw").output().unwrap().stdout;
    for line in [&b"White < info string caf\xe9 \xff\xfe \xc3(\n"[..], b"< bestmove \x1b[2J}%\"\n"]
    {
        assert!(raw.windows(line.len()).any(|window| window == line));
    }
}

#[test]
fn pgn_extract_replays_every_kind_of_game_without_complaint() {
    let modes = ["html-name", "instant", "garbage", "crash", "exit-at-start"];
    let arena = Arena::with_zoo(&modes);
    arena.scripted("sly (v2) é", "}{[Event%\"\\");
    arena.enrol("dead", "/bin/false".as_ref(), &[]);
    let book =
        "r3k2r/1P6/8/8/3pP3/8/6p1/R3K2R b KQkq e3 0 30\n1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O";
    arena.bench.write("book", book);
    arena.ok("compete --gauntlet html-name --time-control clock:60000+500 --max-plies 40");
    arena.play("html-name instant --games 4 --openings-file book --time-control nodes:1");
    arena.play("dead exit-at-start --games 1 --no-openings");
    arena.scripted("fool", "f2f3 e7e5 g2g4 d8h4");
    arena.scripted("mater", "f2f3 e7e5 g2g4 d8h4");
    arena.play("fool mater --games 1 --no-openings --movetime-ms 50");

    let pgn = arena.ok("games --all --pgn");
    let file = arena.bench.write("all.pgn", &pgn);
    let flags = ["-s", "-Wuci", "-C", "--noresults", "--notags", "-w9999"];
    let replay = Command::new("/usr/games/pgn-extract").args(flags).arg(file).output().unwrap();
    let replay = Printed::from(replay);
    assert_eq!((replay.code, replay.stderr.as_str()), (Some(0), ""));
    for game in arena.games() {
        let moves =
            game.spec.opening.moves.iter().chain(game.moves.iter().map(|played| &played.uci));
        assert_says(&replay.stdout.to_lowercase(), &moves.cloned().collect::<Vec<_>>().join(" "));
    }

    for part in [
        r#"[WhiteEngine "<script>alert(\"zoo\")</script> O'Zoo \"]\\ &amp; <b>"]"#,
        "[TimeControl \"60+0.5\"]",
        "[Termination \"rules infraction\"]\n[Cause \"malformed_move\"]",
        "[Termination \"abandoned\"]\n[Cause \"crash\"]",
        "[Termination \"unterminated\"]\n[Cause \"both_failed\"]",
        "[Termination \"normal\"]\n[Cause \"checkmate\"]",
        "[SetUp \"1\"]\n[FEN \"r3k2r/1P6/8/8/3pP3/8/6p1/R3K2R b KQkq e3 0 30\"]",
        "\n30... ",
    ] {
        assert_says(&pgn, part);
    }
    let first = arena.games().remove(0);
    let played = first.moves.iter().find(|played| played.side == Side::White).unwrap();
    let (seconds, ms) = (played.charged_us as f64 / 1e6, played.clock_us.unwrap() / 1000 - 60_000);
    assert_says(&pgn, &format!("{{+0.00/1 {seconds:.3}s [%clk 0:01:00.{ms:03}]}}"));
    assert!(pgn.starts_with(&arena.ok("game 1 --pgn")));
}

#[test]
fn reports_register_no_engine_and_work_on_a_read_only_home() {
    let bench = Bench::without_stockfish();
    let store = Store::open(&bench.home()).unwrap();
    store
        .add_engine(&EngineRecord::new(Engine::new("mine", Program::Absent, ""), Role::Added))
        .unwrap();
    drop(store);
    let lines =
        ["engine list", "engine list --json", "games", "ladder", "ladder export", "leaderboard"];
    let writable = lines.map(|line| bench.exits(0, line));
    assert_eq!(writable[1].json().as_array().unwrap().len(), 1);

    let chmod = |mode| Command::new("chmod").args(["-R", mode]).arg(bench.home()).status().unwrap();
    chmod("a-w");
    let read_only = lines.map(|line| {
        // Root would write all the same, unless it gives up that right.
        let mut command = Command::new("setpriv");
        command
            .args(rustix::process::geteuid().is_root().then_some("--bounding-set=-dac_override"));
        command.arg(env!("CARGO_BIN_EXE_chessbench")).args(line.split(' '));
        command.env_clear().env("PATH", "/usr/bin:/bin").env("CHESSBENCH_HOME", bench.home());
        Printed::from(command.output().unwrap())
    });
    chmod("u+w");
    for (now, before) in read_only.iter().zip(&writable) {
        assert_eq!((now.code, &now.stdout, now.stderr.as_str()), (Some(0), &before.stdout, ""));
    }
}
