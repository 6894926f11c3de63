//! Building for WebAssembly, and keeping the two boards apart.

use std::collections::BTreeSet;

use records::{Backend, Program};
use serde_json::json;

use crate::{
    THREADED, arena,
    arena::endings,
    common::{Bench, assert_says, line},
    enrol, write_sources, zoo,
};

#[test]
fn both_samples_and_a_threaded_engine_play_at_all_four_controls() {
    let arena = arena();
    let run = arena.json("generate replay/lanternfish --backend wasm");
    assert_eq!((&run["engine"], &run["backend"]), (&json!("lanternfish-wasm"), &json!("wasm")));
    assert_eq!(run["brief_hash"], json!(brief::STANDARD.hash(Backend::Wasm)));
    assert_says(run["sittings"][0]["compiler"].as_str().unwrap(), "clang");
    assert_says(
        brief::STANDARD.tools[2].describe(Backend::Wasm).description,
        "`long`, `size_t` and pointers have 32",
    );

    arena.ok("generate replay/mailbox");
    let rebuilt = arena.json("engine rebuild mailbox --backend wasm");
    assert_eq!((&rebuilt["name"], &rebuilt["role"]), (&json!("mailbox-for-wasm"), &json!("added")));
    enrol(&arena, "threaded", &THREADED, "engine");

    arena.ok("compete --backend wasm --max-plies 10");
    let games = arena.games();
    assert_eq!(endings(&games), ["max_plies"; 24]);
    for name in ["lanternfish-wasm", "mailbox-for-wasm", "threaded"] {
        let own = games.iter().filter(|game| game.spec.engines.white.name == name);
        let controls: BTreeSet<_> = own.map(|game| game.spec.control).collect();
        assert_eq!(controls, brief::TIME_CONTROLS.into());
        assert_eq!(arena.store().engine(name).unwrap().check.failures().count(), 0, "{name}");
    }

    let names = |flags: &str| {
        let board = arena.json(&format!("leaderboard {flags}"));
        let names = board["engines"].as_array().unwrap().iter().map(|line| line["name"].clone());
        (names.collect::<Vec<_>>(), board["models"].as_array().unwrap().len())
    };
    assert_eq!(names(""), (vec![json!("mailbox"), json!("megalodon")], 1));
    let (wasm, models) = names("--backend wasm");
    assert!(wasm.len() == 3 && !wasm.contains(&json!("mailbox")) && models == 1, "{wasm:?}");
    assert_says(&arena.exits(1, "match mailbox threaded").stderr, "add --backend wasm");
    assert_says(&arena.exits(1, "match mailbox threaded --backend wasm").stderr, "engine rebuild");

    // A bundle is built again for its own back end, to the same bytes.
    arena.ok("run bundle lanternfish-wasm -o it.bundle");
    let other = crate::arena();
    other.bench.ok(&["import", crate::common::text(&arena.bench.path("it.bundle"))]);
    let programs: Vec<_> =
        other.store().engines().unwrap().iter().map(|e| e.engine.program).collect();
    let program = arena.store().engine("lanternfish-wasm").unwrap().engine.program;
    assert!(matches!(program, Program::Wasm(_)) && programs.contains(&program), "{programs:?}");
}

#[test]
fn bench_places_a_wasm_engine_by_the_ladder_and_the_site_shows_both_boards() {
    drop(arena());
    let bench = Bench::new();
    bench.record_zoo("zoo.jsonl", "instant");
    let run = |line: &str| bench.json(&line.split(' ').collect::<Vec<_>>());
    let model = "bench replay/zoo --recording zoo.jsonl --time-control movetime:50 --max-games";
    run(&format!("{model} 2"));
    let board = run(&format!("{model} 8 --backend wasm"));
    assert_eq!((&board["pool"], &line(&board, "zoo-wasm")["games"]), (&json!("wasm"), &json!(8)));
    assert!(board["ladder_games"].as_u64() > Some(0));
    let verified = run("verify --all");
    assert_eq!(
        (&verified["identical"], verified["games"].as_array().unwrap().len()),
        (&json!(true), 8)
    );

    bench.ok(&["export", "site"]);
    let index = std::fs::read_to_string(bench.path("site/index.html")).unwrap();
    let wasm = std::fs::read_to_string(bench.path("site/board/wasm.html")).unwrap();
    assert!(index.contains("board/wasm.html") && !index.contains("zoo-wasm"));
    assert_says(&wasm, "zoo-wasm");
    assert_says(&wasm, "virtual time");
}

#[test]
fn a_rebuild_that_fails_is_not_held_against_the_model() {
    let arena = arena();
    let write = |path, content| json!({"name": "write_file", "arguments": {"path": path, "content": content}});
    let source = "static_assert(sizeof(long) == 8);\nint main() {}";
    let calls =
        [write("a.cpp", source), write("Makefile", "a: a.cpp"), json!({"name": "compile_engine"})];
    arena.bench.write("wide.jsonl", json!({"tool_calls": calls}).to_string());
    let run = arena.json("generate replay/wide --recording wide.jsonl");
    let stderr = arena.exits(1, "engine rebuild wide --backend wasm").stderr;
    assert_says(&stderr, "not held against its model");
    assert_says(&stderr, "static assertion failed");
    assert_eq!(arena.json("run list"), json!([run]));
}

#[test]
fn a_wasm_build_has_archives_and_c_but_no_native_compiler() {
    let arena = arena();
    write_sources(&arena, "parts", "extern \"C\" int zero(void);\nint main() { return zero(); }");
    arena.bench.write(
        "parts/zero.c",
        "#include <stdio.h>\nint zero(void) { int class = 0; return class; }",
    );
    let makefile = "engine: main.o zero.o\n\tar rcs zero.a zero.o\n\t$(CXX) -o $@ main.o zero.a";
    arena.bench.write("parts/Makefile", makefile);
    assert_eq!(arena.json("engine add parts parts --backend wasm")["file_name"], "engine");

    // Its own library is linked by name. The system's are native, and the runtime stands for them.
    let makefile = "engine: main.o zero.o\n\tar rcs libzero.a zero.o\n\
        \t$(CXX) -o $@ main.o -lzero -l m -lpthread -L . -L/usr/lib/x86_64-linux-gnu";
    arena.bench.write("parts/Makefile", makefile);
    assert_eq!(arena.json("engine add named parts --backend wasm")["file_name"], "engine");

    arena.bench.write("parts/Makefile", "engine:\n\t/usr/bin/g++ -o engine zoo.cpp");
    assert_says(
        &arena.exits(1, "engine add native parts --backend wasm").stderr,
        "Permission denied",
    );
    arena.bench.write("elf", std::fs::read(zoo::program("zoo-instant")).unwrap());
    assert_says(&arena.exits(1, "engine add elf elf --backend wasm").stderr, "give their folder");
}

#[test]
fn without_the_toolchain_only_wasm_builds_are_refused() {
    let arena = arena();
    let bare = |line: &str| {
        let mut command = arena.command(line);
        crate::common::Printed::from(command.env("CHESSBENCH_CACHE", "empty").output().unwrap())
    };
    let refused = bare("generate replay/mailbox --backend wasm");
    assert_says(&refused.stderr, "run `chessbench toolchain`");
    assert_eq!((refused.code, arena.json("run list")), (Some(1), json!([])));
    let wasm = |report: serde_json::Value| {
        let mut checks = report["checks"].as_array().unwrap().iter();
        let check = checks.find(|check| check["name"] == "wasm").unwrap();
        (report["ready"].clone(), check["ok"].clone())
    };
    assert_eq!(wasm(bare("doctor --json").json()), (json!(true), json!(false)));
    assert_eq!(wasm(arena.json("doctor")), (json!(true), json!(true)));
    assert_says(&bare("toolchain --wasi-sdk nowhere").stderr, "is no wasi-sdk");
}
