//! Writes a small home that holds one of everything, and what the binary says about it.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use store::Store;

use crate::common::{
    Bench, install_wasm_toolchain,
    model::{Asked, Mock, PRICES, Response, last_fen, legal_moves},
};

/// A model is known by its server's address, so every release must find the mock at this one.
const ADDRESS: &str = "127.64.8.8:18864";
pub const PUZZLES: &str = "puzzles eval mock/a --limit 3 --optimizer bootstrap_few_shot \
    --set max_bootstrapped_demos=1 --set max_labeled_demos=1 --base-url http://127.64.8.8:18864";

const SOURCE: &str = include_str!("fool.cpp");
const MAKEFILE: &str = "engine:\n\tg++ -Os -s -o engine fool.cpp";
const WASM_MAKEFILE: &str = "engine:\n\tg++ -Os -fno-exceptions -c fool.cpp\n\twasm-ld -o engine fool.o \
    --shared-memory --import-memory --max-memory=4294967296 --no-check-features";

/// What `write` runs, each with the exit status that it must have.
const WRITING: [(i32, &str); 13] = [
    (0, "generate mock/a --base-url URL"),
    (1, "generate mock/b --base-url URL --max-cost 0.01"),
    (0, "generate replay/zoo --recording zoo.jsonl"),
    (0, "generate replay/zoo --recording zoo.jsonl --edition sparring"),
    (0, "engine add fool fool"),
    (0, "engine add fool-wasm bare --backend wasm"),
    (0, "compete --engines mock-a,zoo,fool --time-control movetime:50 --max-games 6 --jobs 1"),
    (0, "match zoo megalodon --no-sprt --games 2 --time-control clock:9000+10 --max-plies 14"),
    (0, "match fool-wasm megalodon --backend wasm --no-sprt --games 2 --no-openings"),
    (0, "import club.pgn"),
    (0, "run bundle mock-a -o run.tar.zst"),
    (0, PUZZLES),
    (
        0,
        "agents play mock/a --base-url URL --series team --team mega --memory insightful --wiki URL/api.php \
         --games 1 --max-plies 4 --analysis-depth 2 --time-control nodes:200",
    ),
];

/// Answers as the engine's author, the puzzles' solver, the agent and the wiki.
pub fn mock() -> Mock {
    Mock::start_at(ADDRESS, |asked| {
        if asked.target.contains("srwhat=text") {
            let hit = json!({"title": "Fork", "snippet": "Two at once."});
            Response::json(200, json!({"query": {"search": [hit]}}))
        } else if asked.target.contains("api.php") {
            Response::json(200, json!({"query": {"pages": [{"extract": "A double attack."}]}}))
        } else {
            reply(asked)
        }
    })
}

fn reply(asked: &Asked) -> Response {
    let calls = [
        ("write_file", json!({"path": "fool.cpp", "content": SOURCE})),
        ("write_file", json!({"path": "Makefile", "content": MAKEFILE})),
        ("compile_engine", json!({})),
        ("search", json!({"query": "fork"})),
        ("read_page", json!({"address": "Fork"})),
        ("write_script", json!({"name": "sum", "code": "print(1 + 1)"})),
        ("record_insight", json!({"insight": "Guard the knight."})),
    ];
    let mut own = calls.into_iter().filter(|(name, _)| asked.has_tool(name));
    let first_move = |text| legal_moves(last_fen(text)).remove(0);
    match own.nth(asked.texts("tool").len()) {
        Some((name, arguments)) => Response::call(name, arguments),
        None if asked.has_tool("compile_engine") => Response::words("Done."),
        None if asked.has_tool("make_move") => {
            Response::call("make_move", json!({"move": first_move(asked.texts("user")[0])}))
        }
        None => {
            let played = first_move(asked.texts("user").last().unwrap());
            Response::words(&json!({"move": played}).to_string())
        }
    }
}

/// Packs the home, a bundle, and `answers.json`, which has what each command printed.
pub fn write(archive: &Path, mock: &Mock) {
    install_wasm_toolchain();
    let bench = Bench::new();
    bench.write("home/chessbench.toml", PRICES);
    bench.write("fool/fool.cpp", SOURCE);
    bench.write("fool/Makefile", MAKEFILE);
    bench.write("bare/fool.cpp", SOURCE);
    bench.write("bare/Makefile", WASM_MAKEFILE);
    bench.write(
        "club.pgn",
        "[White \"Ann\"]\n[Black \"Bö\"]\n[Result \"1/2-1/2\"]\n\n1. e4 1/2-1/2\n",
    );
    bench.record_zoo("zoo.jsonl", "instant");
    for (code, line) in WRITING {
        bench.exits(code, &line.replace("URL", &mock.url));
    }
    bench.write("answers.json", format!("{:#}", answers(&bench)));

    // Stockfish is large, and not ours to hand on.
    let store = Store::open(&bench.home()).unwrap();
    let stockfish = store.engine("stockfish").unwrap().engine.program.digest().unwrap();
    fs::remove_file(store.frozen(stockfish).unwrap()).unwrap();
    drop(store);
    let mut tar = Command::new("tar");
    tar.args(["--owner=0", "--group=0", "--numeric-owner", "--exclude=home/cache", "-czf"]);
    tar.arg(archive).args(["home", "run.tar.zst", "answers.json"]).current_dir(bench.path(""));
    assert!(tar.status().unwrap().success());
}

/// Every way of reading the home, with the JSON that it gives, and the files of its site.
fn answers(bench: &Bench) -> Value {
    let read = |line: &str| bench.exits(0, &format!("{line} --json")).json();
    let each = |list: &str, key: &str, line: &str| -> Vec<String> {
        let items = read(list).as_array().unwrap().clone();
        assert!(!items.is_empty(), "{list}");
        items
            .iter()
            .map(|item| line.replace('_', item[key].to_string().trim_matches('"')))
            .collect()
    };
    let fixed = [
        "engine list",
        "run list",
        "games",
        "leaderboard --crosstable",
        "leaderboard --edition sparring",
        "leaderboard --pool import:club",
        "puzzles list",
        "puzzles report",
        "agents list",
        "agents show team",
    ];
    let lines = (fixed.map(str::to_owned).into_iter())
        .chain(each("run list", "run", "run show _ --transcript --sources"))
        .chain(each("games", "id", "game _"))
        .chain(each("games", "id", "game _ --uci"))
        .chain(each("puzzles list", "run", "puzzles show _"));
    let commands: Value =
        lines.map(|line| (read(&line), line)).map(|(it, line)| (line, it)).collect();

    bench.exits(0, "export site");
    let routes = fs::read_to_string(bench.path("site/.chessbench-export")).unwrap();
    let routes: Vec<_> = routes.lines().filter(|path| !path.starts_with("assets/")).collect();
    json!({"commands": commands, "routes": routes})
}
