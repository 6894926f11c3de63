//! The puzzle track, through the real binary and Stockfish, with mock models over HTTP.

#[path = "../common/mod.rs"]
mod common;
mod data;
mod engine;
mod files;
mod optimizing;
mod scoring;
mod vendors;

use std::collections::HashMap;

use common::{
    Bench,
    model::{Asked, Mock, PRICES, Response, last_fen, legal_moves},
};
use puzzles::{Position, Set};
use serde_json::{Value, json};

/// A home that has prices for the mock models.
fn bench() -> Bench {
    let bench = Bench::new();
    bench.write("home/chessbench.toml", PRICES);
    bench
}

/// A model that knows the answers to these sets, and gives one when `is_right` says so. Otherwise it
/// plays another legal move. A request without a system prompt is a meta-model's, and `meta` answers it.
fn solver(sets: &[Set], is_right: fn(&Asked, &Position) -> bool, meta: &'static str) -> Mock {
    let known: HashMap<_, _> =
        sets.iter().flat_map(Set::positions).map(|it| (it.fen.clone(), it)).collect();
    Mock::start(move |asked| {
        if asked.texts("system").is_empty() {
            return Response::words(meta);
        }
        let position = &known[last_fen(asked.texts("user").last().unwrap())];
        let other = legal_moves(&position.fen).into_iter().find(|uci| *uci != position.reference);
        let played =
            if is_right(asked, position) { Some(position.reference.clone()) } else { other };
        Response::words(&json!({"move": played}).to_string())
    })
}

fn mined() -> [Set; 2] {
    [Set::mined_train(), Set::mined_test()]
}

#[track_caller]
fn eval(bench: &Bench, mock: &Mock, flags: &str) -> Value {
    bench.exits(0, &format!("puzzles eval {flags} --base-url {} --json", mock.url)).json()
}
