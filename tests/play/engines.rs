//! `engine add`, `check`, `list` and `retire`, and `doctor`.

use std::{fs, os::unix::fs::PermissionsExt};

use records::{Program, Side};
use serde_json::{Value, json};

use crate::{
    arena::{Arena, endings, lines},
    common::{Bench, assert_says, text},
    zoo,
};

/// Each failed part of a check, as `name: detail`.
fn failures(report: &Value) -> Vec<String> {
    let failed =
        report["checks"].as_array().unwrap().iter().filter(|check| check["passed"] == false);
    failed.map(|c| format!("{}: {}", c["name"], c["detail"]).replace('"', "")).collect()
}

#[test]
fn a_sound_engine_passes_every_check() {
    let arena = Arena::new();
    assert_eq!(arena.add("good", "zoo-instant", "--option seed=7").stderr, "");
    let report = arena.json("engine check GOOD");
    let names: Vec<_> = report["checks"].as_array().unwrap().iter().map(|c| &c["name"]).collect();
    let expected = json!([
        "handshake",
        "options",
        "position with moves",
        "position with a FEN",
        "castling",
        "en passant",
        "promotion",
        "go with clocks",
        "go movetime",
        "moves in a row",
        "overrun"
    ]);
    assert_eq!((json!(names), &report["id_name"]), (expected, &json!("Zoo instant")));
}

#[test]
fn one_fault_fails_one_check_and_the_engine_is_still_registered() {
    let arena = Arena::new();
    for (mode, flags, failure) in [
        ("exit-at-start", "", "handshake: failed to start: ended with exit status 1"),
        ("instant", "--option Hash=64", "options: does not offer `Hash`"),
        ("fen-only", "", "position with moves: illegal move"),
        ("startpos-only", "", "position with a FEN: illegal move"),
        ("bare-promotion", "", "promotion: illegal move: c2d1 is not legal"),
        ("illegal", "", "moves in a row: illegal move: a1h7 is not legal"),
        ("crash", "", "moves in a row: crash: ended with signal 11"),
        ("deaf", "", "moves in a row: out of time: did not answer isready"),
    ] {
        let added = arena.add(mode, &format!("zoo-{mode}"), &format!("{flags} --json"));
        assert_says(&added.stderr, &format!("warning: {failure}"));
        assert_eq!(failures(&added.json()["check"]).len(), 1, "{}", added.stderr);
    }
    assert_says(&arena.exits(1, "engine check crash").stdout, "FAILED");
    assert_says(&arena.ok("engine list"), "failed promotion");
}

#[test]
fn the_check_reports_an_overrun() {
    let arena = Arena::new();
    let script = "- ".repeat(12) + "a2a3";
    let actor = zoo::program("actor");
    let option = format!("Script={script}");
    let add = ["engine", "add", "late", text(&actor), "--option", &option, "--", "spin", "155"];
    assert_says(&arena.bench.ok(&add).stderr, "warning: overrun: took ");
}

#[test]
fn an_engine_that_knows_only_fens_is_sent_them_and_the_record_says_so() {
    let arena = Arena::with_zoo(&["instant"]);
    assert_says(&arena.add("fens", "zoo-fen-only", "").stderr, "understands only bare FENs");
    assert_eq!(endings(&arena.play("fens instant --games 1 --max-plies 12")), ["max_plies"]);
    assert_says(&arena.ok("engine list"), "is sent bare FENs");
    assert_says(&arena.ok("game 1"), "fens (sent bare FENs)");
    assert_says(&arena.ok("game 1 --pgn"), "[BlackPositions \"bare FEN\"]");
    assert_eq!(arena.json("game 1")["engines"]["black"]["position_form"], "bare_fen");
}

#[test]
fn options_arguments_and_files_reach_the_engine() {
    let arena = Arena::new();
    let (actor, net) = (zoo::program("actor"), arena.bench.write("my nets/net", "f2f3 - g2g4"));
    let add = |name, flags: &[&str]| {
        arena.bench.ok(&[&["engine", "add", name, text(&actor)], flags].concat()).stderr
    };
    add("fool", &["--read", "my nets", "--arg", "script", "--", text(&net)]);
    add("mater", &["--option", "Script = - e7e5 - d8h4", "--option", "Clear Hash="]);
    assert_says(&add("blind", &["--", "script", text(&net)]), "its last words: cannot read");

    let games = arena.play("fool mater --games 1 --no-openings");
    assert_eq!(endings(&games), ["checkmate"]);
    let sent =
        "> setoption name Script value - e7e5 - d8h4\n> setoption name Clear Hash\n> ucinewgame";
    assert_says(&lines(&games[0], Side::Black).join("\n"), sent);
}

#[test]
fn debians_engines_pass_the_check_and_play() {
    let arena = Arena::with_zoo(&["instant"]);
    for (name, flags) in
        [("ethereal-chess", ""), ("glaurung", ""), ("toga2", ""), ("gnuchess", "--arg --uci")]
    {
        let added = arena.json(&format!("engine add {name} /usr/games/{name} {flags}"));
        assert_eq!(failures(&added["check"]), [""; 0], "{name}");
        let games =
            arena.play(&format!("{name} instant --games 2 --movetime-ms 20 --max-plies 14"));
        assert!(games.iter().all(|game| game.faults.is_empty()), "{name}: {:?}", endings(&games));
        assert_eq!(games.len(), 2);
    }
}

#[test]
fn a_folder_is_built_in_the_jail_and_left_as_it_was() {
    let arena = Arena::new();
    arena.bench.write("mine/Makefile", "engine: engine.cpp\n");
    arena.bench.write("mine/engine.cpp", "int main() { oops }");
    assert_says(&arena.exits(1, "engine add mine mine").stderr, "oops");
    arena.bench.write("mine/engine.cpp", "int main() { return 7; }");
    assert_says(&arena.exits(0, "engine add mine mine").stderr, "exit status 7");
    assert_eq!(fs::read_dir(arena.bench.path("mine")).unwrap().count(), 2);
}

#[test]
fn what_cannot_be_added_is_refused_with_the_reason() {
    let arena = Arena::with_zoo(&["instant"]);
    arena.bench.write("folder/script.sh", "#!/bin/sh\n");
    for (code, line, reason) in [
        (1, "add new missing", "cannot read missing"),
        (1, "add new folder", "has no Makefile"),
        (1, "add new folder/script.sh", "not a Linux executable"),
        (1, "add INSTANT /bin/true", "already an engine named"),
        (1, "add a,b /bin/true", "cannot be used as a name"),
        (1, "add new /bin/true --read missing", "cannot give access to missing"),
        (2, "add new /bin/true --option Hash", "NAME=VALUE"),
        (1, "check instnat", "did you mean `instant`?"),
        (1, "retire nobody --home elsewhere", "there is no engine named `nobody`"),
    ] {
        assert_says(&arena.exits(code, &format!("engine {line}")).stderr, reason);
    }
    assert_eq!(arena.store().engines().unwrap().len(), 2);
}

#[test]
fn a_retired_engine_plays_no_more_until_it_is_brought_back() {
    let arena = Arena::with_zoo(&["instant", "illegal", "crash"]);
    arena.ok("engine retire crash");
    assert_eq!(arena.json("compete --movetime-ms 50")["played"], 2);
    assert_says(&arena.exits(1, "match crash instant").stderr, "`crash` is retired");
    arena.ok("engine retire crash --undo");
    assert_eq!(arena.json("compete --movetime-ms 50")["played"], 4);
}

#[test]
fn an_anchor_can_be_replaced_until_it_has_played() {
    let arena = Arena { bench: Bench::without_stockfish() };
    arena.add("stockfish", "zoo-instant", "");
    assert_says(&arena.add("Megalodon", "zoo-instant", "").stdout, "Added megalodon as an anchor");
    arena.add("megalodon", "zoo-illegal", "");
    arena.ok("compete --max-games 1");
    assert_eq!(endings(&arena.games()), ["illegal_move by megalodon"]);
    assert_says(
        &arena.exits(1, "engine add megalodon /bin/true").stderr,
        "has played in this home",
    );
}

#[test]
fn a_frozen_binary_that_has_changed_is_refused() {
    let arena = Arena::with_zoo(&["instant"]);
    arena.actor("mine", "");
    let Program::Binary(digest) = arena.store().engine("mine").unwrap().engine.program else {
        panic!("it is a binary")
    };
    let frozen = arena.store().frozen(digest).unwrap();
    let mut referee = arena.start("compete --forever --movetime-ms 50");
    referee.wait_for("game 1:");
    let other = arena.bench.write("other", fs::read(zoo::program("zoo")).unwrap());
    fs::set_permissions(&other, fs::Permissions::from_mode(0o555)).unwrap();
    fs::rename(other, frozen).unwrap();

    let stopped = referee.finish();
    assert_eq!(stopped.code, Some(1));
    for printed in [stopped, arena.exits(1, "compete"), arena.exits(1, "engine check mine")] {
        assert_says(&printed.stderr, "`mine` is refused: the frozen binary");
    }
    assert_says(&arena.exits(1, "doctor").stdout, "mine: the frozen binary");
}

#[test]
fn doctor_says_what_is_missing_and_how_to_mend_it() {
    let arena = Arena { bench: Bench::without_stockfish() };
    let report = arena.json("doctor");
    assert_eq!(report["ready"], true);
    let mut checks = report["checks"].as_array().unwrap().iter();
    let stockfish = checks.find(|check| check["name"] == "stockfish").unwrap();
    assert_says(&stockfish.to_string(), "apt install stockfish");
    assert!(!arena.bench.home().exists());

    let no_jail = [("CHESSBENCH_LANDLOCK_ABI", "0"), ("PATH", "/nonexistent")];
    let output = arena.command("doctor").envs(no_jail).output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&output.stdout), "Landlock");
}

#[test]
fn another_engine_is_not_taken_for_stockfish() {
    let arena = Arena::new();
    let mut command = arena.command("compete --max-games 2");
    let output = command.env("CHESSBENCH_STOCKFISH", "/usr/games/toga2").output().unwrap();
    assert_eq!(output.status.code(), Some(1));
    assert_says(&String::from_utf8_lossy(&output.stderr), "calls itself `Toga");
    assert!(arena.store().engine("stockfish").is_err());
}

#[test]
fn an_engine_opens_its_files_by_relative_names() {
    let arena = Arena::new();
    arena.bench.write("nets/net", "f2f3");
    let absolute = arena.bench.path("nets/net");
    for (name, flag, path, opened) in [
        ("dir", "--dir", "nets", "net"),
        ("as-named", "--read", "nets/net", "nets/net"),
        ("beside", "--read", text(&absolute), "net"),
    ] {
        let actor = zoo::program("actor");
        let add =
            ["engine", "add", "--json", name, text(&actor), flag, path, "--", "script", opened];
        let added = arena.bench.ok(&add).json();
        assert_eq!(added["check"]["checks"][0]["passed"], true, "{added:#}");
    }
    arena.bench.write("secret", "f2f3");
    assert_says(
        &arena.add("nosy", "actor", "--read nets/net -- script secret").stderr,
        "cannot read",
    );
}

#[test]
fn an_engine_that_exits_on_one_kind_of_go_is_reported_for_that() {
    let arena = Arena::new();
    let source = include_str!("../zoo/zoo.cpp");
    for (name, fatal, expected) in [
        ("movetime", "go movetime", &["go movetime"][..]),
        ("clocks", "go wtime", &["go with clocks"]),
        ("both", "go ", &["go with clocks", "go movetime"]),
    ] {
        // The zoo's own reading of a line gives way to one that exits on the fatal command.
        let exits = format!(
            "#include <bits/stdc++.h>\n\
             static long next_line(char** line, size_t* size, FILE* in) {{\n\
               long length = getline(line, size, in);\n\
               if (length > 0 && strstr(*line, \"{fatal}\") == *line) _Exit(1);\n\
               return length;\n}}\n"
        );
        let patched = source.replace("getline(&line,", "next_line(&line,");
        assert_ne!(patched, source);
        arena.bench.write(&format!("{name}/zoo.cpp"), exits + &patched);
        let makefile =
            "engine:\n\tg++ -std=c++17 -pthread -DZOO_MODE='\"instant\"' -o engine zoo.cpp";
        arena.bench.write(&format!("{name}/Makefile"), makefile);
        let failed = failures(&arena.json(&format!("engine add {name} {name}"))["check"]);
        assert_eq!(
            Vec::from_iter(failed.iter().filter_map(|it| it.split(':').next())),
            expected,
            "{failed:?}"
        );
    }
}
