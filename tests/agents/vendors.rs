//! A vendor's faults, terms and prices in the agent track.

use std::{
    fs,
    sync::atomic::{AtomicU32, Ordering},
};

use serde_json::{Value, json};

use crate::{
    SHORT, bench,
    common::{
        Bench, assert_says,
        model::{Mock, PRICES, Response},
    },
    make_move, play,
};

fn line(mock: &Mock, flags: &str) -> String {
    format!("agents play mock/a --base-url {} --series it {SHORT} {flags}", mock.url)
}

#[test]
fn a_late_price_lets_a_series_go_on_under_a_limit() {
    let (bench, mock) = (Bench::new(), Mock::start(make_move));
    assert!(bench.exits(0, &line(&mock, "--games 1 --json")).json()["cost_usd"].is_null());
    bench.write("home/chessbench.toml", PRICES);
    assert_says(
        &bench.exits(1, &line(&mock, "--games 2 --max-cost 0.025")).stderr,
        "$0.0300 is spent",
    );
    let series = bench.exits(0, &line(&mock, "--games 2 --max-cost 1 --json")).json();
    assert_eq!((&series["cost_by_game"], mock.count()), (&json!({"1": 0.02, "2": 0.02}), 4));
}

#[test]
fn the_limit_holds_between_the_retries_of_one_move() {
    let (bench, mock) = (bench(), Mock::start(|_| Response::reply(json!({}), "error")));
    assert_says(
        &bench.exits(1, &line(&mock, "--games 1 --max-cost 0.015")).stderr,
        "$0.0200 is spent",
    );
    assert_eq!(mock.count(), 2);
}

#[test]
fn a_call_that_the_server_leaves_in_the_text_pauses_the_game_and_uses_no_call() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mock = Mock::start(|asked| match CALLS.fetch_add(1, Ordering::Relaxed) {
        ..4 => Response::words(r#"<tool_call>{"name": "make_move", "arguments": {}}</tool_call>"#),
        _ => make_move(asked),
    });
    let bench = bench();
    assert_says(&bench.exits(1, &line(&mock, "--games 1")).stderr, "tool parser");
    let series = play(&bench, &mock, &format!("--series it {SHORT} --games 1"));
    assert_eq!(
        (&series["games"][0]["termination"], &series["requests"][0]["calls"]),
        (&json!("max_plies"), &json!(1))
    );
}

#[test]
fn a_series_from_the_release_keeps_the_releases_terms() {
    let (bench, mock) = (bench(), Mock::start(make_move));
    bench.exits(0, &line(&mock, "--games 1"));
    let path = bench.home().join("agents/it/game1/ply1.jsonl");
    let without_terms = |line: &str| {
        let mut line: Value = serde_json::from_str(line).unwrap();
        line.get_mut("reply").map(|reply| reply.as_object_mut().unwrap().remove("terms"));
        format!("{line}\n")
    };
    fs::write(
        &path,
        String::from_iter(fs::read_to_string(&path).unwrap().lines().map(without_terms)),
    )
    .unwrap();
    bench.exits(0, &line(&mock, "--games 2"));
    let reasons = mock.asked().into_iter().map(|it| it.body.get("reasoning_effort").is_some());
    assert_eq!(Vec::from_iter(reasons), [true, true, false, false]);
}
