//! The agent track, through the real binary, Stockfish and Python, with scripted models over HTTP.

#[path = "../common/mod.rs"]
mod common;
mod control;
mod research;
mod scripts;
mod teams;
mod vendors;

use std::sync::LazyLock;

use common::{
    Bench, Printed,
    model::{Asked, Mock, PRICES, Response, last_fen, legal_moves},
};
use serde_json::{Value, json};

/// Games of two moves a side, with little analysis.
const SHORT: &str = "--max-plies 4 --analysis-depth 2 --time-control nodes:200";

/// A home that has prices for the mock models, and finds python-chess in the cache.
fn bench() -> Bench {
    static INSTALLED: LazyLock<()> = LazyLock::new(|| {
        let (bench, mock) =
            (Bench::new(), Mock::start(|_| Response::call("make_move", json!({"resign": true}))));
        let line = format!("agents play mock/a --team scripting --games 1 --base-url {}", mock.url);
        let run =
            common::installer().args(line.split(' ')).arg("--home").arg(bench.home()).output();
        let printed = Printed::from(run.unwrap());
        assert!(printed.stdout.contains("resignation"), "{printed:#?}");
    });
    LazyLock::force(&INSTALLED);
    let bench = Bench::new();
    bench.write("home/chessbench.toml", PRICES);
    bench
}

#[track_caller]
fn play(bench: &Bench, mock: &Mock, flags: &str) -> Value {
    let played = bench
        .exits(0, &format!("agents play mock/a --base-url {} --json {flags}", mock.url))
        .json();
    bench.exits(0, &format!("agents show {} --json", played["name"].as_str().unwrap())).json()
}

/// The chess agent's first legal move.
fn make_move(asked: &Asked) -> Response {
    let played = legal_moves(last_fen(asked.texts("user")[0])).remove(0);
    let form = json!({"replay": "", "future": "", "explanation": "CHESS-THOUGHT <b>", "move": played, "resign": false});
    Response::call("make_move", form)
}

/// A model that makes these calls in turn for each move, with the tools that it has, and then moves.
fn scripted(calls: Vec<(&'static str, Value)>) -> Mock {
    Mock::start(move |asked| {
        let mut own = calls.iter().filter(|(name, _)| asked.has_tool(name));
        match own.nth(asked.texts("tool").len()) {
            Some((name, arguments)) => Response::call(name, arguments.clone()),
            None => make_move(asked),
        }
    })
}

/// What the tools answered in the last request.
fn answers(mock: &Mock) -> Vec<String> {
    mock.asked().last().unwrap().texts("tool").into_iter().map(str::to_owned).collect()
}

/// A MediaWiki with one page.
fn wiki() -> Mock {
    Mock::start(|asked| {
        let hit = json!({"title": "Fork", "snippet": "two <span>pieces</span> at once"});
        Response::json(
            200,
            match asked.target.contains("srwhat=text") {
                true => json!({"query": {"search": [hit]}}),
                false => json!({"query": {"pages": [{"extract": "PAGE-TEXT"}]}}),
            },
        )
    })
}
