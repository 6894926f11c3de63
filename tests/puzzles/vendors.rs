//! A vendor's faults, terms and prices in the puzzle track.

use std::sync::atomic::{AtomicBool, Ordering};

use puzzles::Set;
use serde_json::json;

use crate::{
    bench,
    common::{
        Bench, assert_says,
        model::{Mock, PRICES, Response},
    },
    eval, mined, solver,
};

fn change_ledger(bench: &Bench, sql: &str) {
    let ledger = rusqlite::Connection::open(bench.home().join("puzzles.sqlite3")).unwrap();
    ledger.execute_batch(sql).unwrap();
}

#[test]
fn content_in_parts_is_an_answer() {
    let answer = json!({"move": Set::mined_test().positions()[0].reference}).to_string();
    let parts = json!({"content": [{"type": "text", "text": answer}]});
    let mock = Mock::start(move |_| Response::reply(parts.clone(), "stop"));
    assert_eq!(eval(&bench(), &mock, "mock/a --limit 1")["position_accuracy"], 1.0);
}

#[test]
fn a_late_price_counts_the_earlier_calls_against_the_limit_and_in_a_finished_run() {
    let (bench, mock) = (Bench::new(), solver(&mined(), |_, _| true, ""));
    let line = |flags: &str| {
        format!("puzzles eval mock/a --concurrency 1 --base-url {} {flags}", mock.url)
    };
    assert!(eval(&bench, &mock, "mock/a --limit 4")["runs"][0]["cost_usd"].is_null());
    bench.write("home/chessbench.toml", PRICES);
    assert_says(&bench.exits(1, &line("--limit 9 --max-cost 0.045")).stderr, "$0.0500 is spent");
    assert_eq!(eval(&bench, &mock, "mock/a --limit 4")["runs"][0]["cost_usd"], 0.04);
    assert_eq!(mock.count(), 5);
}

#[test]
fn the_limit_holds_between_the_parts_of_one_call() {
    let (bench, answer) = (bench(), r#"{"move": "a1a1"}"#);
    let mock = Mock::start(move |asked| {
        let nth = asked.body["continuationToken"].as_str().map_or(1, |token| token.len() + 1);
        let (text, reason) = if nth < 5 { ("", "CONTINUATION") } else { (answer, "STOP") };
        let event = json!({
            "candidates": [{"content": {"parts": [{"text": text}]}, "finishReason": reason, "continuationToken": "x".repeat(nth)}],
            "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 10},
        });
        Response(200, String::new(), format!("data: {event}\n\n"))
    });
    let flags = "mock/a --protocol gemini --limit 1";
    let line = format!("puzzles eval {flags} --base-url {} --max-cost 0.015", mock.url);
    for _ in 0..2 {
        assert_says(&bench.exits(1, &line).stderr, "$0.0200 is spent");
    }
    let cost = eval(&bench, &mock, flags)["runs"][0]["cost_usd"].as_f64().unwrap();
    assert!((cost - 0.05).abs() < 1e-9 && mock.count() == 5, "{cost}");
}

#[test]
fn an_empty_reply_is_not_a_wrong_answer_until_it_has_outlasted_an_outage() {
    let (bench, first) = (bench(), Set::mined_test().positions().remove(0).fen);
    let mock = Mock::start(move |asked| {
        Response::words(if asked.texts("user")[0].contains(&first) { "" } else { "I pass." })
    });
    let line = format!("puzzles eval mock/a --limit 3 --concurrency 1 --base-url {}", mock.url);
    assert_says(&bench.exits(1, &line).stderr, "the reply is empty");
    assert_eq!(mock.count(), 4 + 2, "the other questions are still asked");
    change_ledger(
        &bench,
        "UPDATE calls SET call = json_replace(call, '$.empty_since', '2020-01-01T00:00:00Z')",
    );
    let run = &eval(&bench, &mock, "mock/a --limit 3")["runs"][0];
    assert_eq!(run["scores"]["verdicts"], json!({"unparseable": 3}));
}

#[test]
fn the_tracks_own_temperature_gives_way_to_reasoning() {
    let mock = Mock::start(|asked| {
        match (asked.body.get("temperature"), asked.body.get("reasoning_effort")) {
            (Some(_), Some(_)) => {
                Response::json(400, json!({"error": "temperature is not supported"}))
            }
            _ => Response::words("I pass."),
        }
    });
    for (flags, kept) in [("", "reasoning_effort"), ("--temperature 0", "temperature")] {
        let bench = bench();
        let run = &eval(&bench, &mock, &format!("mock/a --limit 2 {flags}"))["runs"][0];
        let sent = run["terms"]["parameters"].as_object().unwrap();
        assert_eq!(Vec::from_iter(sent.keys()), ["max_tokens", kept]);
        assert_says(&bench.ok(&["puzzles", "show", run["run"].as_str().unwrap()]).stdout, kept);
    }
}

#[test]
fn a_vendor_that_rejects_a_temperature_of_zero_is_asked_without_one() {
    for message in [
        "Unsupported value: 'temperature' does not support 0 with this model. Only the default (1) value is supported.",
        "invalid temperature: only 1 is allowed for this model",
        "`temperature` must be strictly positive",
    ] {
        let mock = Mock::start(move |asked| match asked.body.get("temperature") {
            Some(_) => Response::json(
                if message.starts_with('`') { 422 } else { 400 },
                json!({"error": {"message": message}}),
            ),
            None => Response::words("I pass."),
        });
        let run = &eval(&bench(), &mock, "mock/a --limit 2")["runs"][0];
        assert_eq!(run["terms"]["parameters"].get("temperature"), None, "{run:#}");
    }
}

#[test]
fn a_model_that_was_asked_by_the_release_keeps_the_releases_terms() {
    static MAY_REASON: AtomicBool = AtomicBool::new(true);
    let (bench, mock) = (
        bench(),
        solver(
            &mined(),
            |asked, _| {
                asked.body.get("reasoning_effort").is_some() == MAY_REASON.load(Ordering::Relaxed)
            },
            "",
        ),
    );
    assert_eq!(eval(&bench, &mock, "mock/a --limit 2")["position_accuracy"], 1.0);
    let sql = "UPDATE calls SET call = json_remove(call, '$.terms', '$.bills');
               UPDATE runs SET run = json_remove(run, '$.terms')";
    change_ledger(&bench, sql);
    MAY_REASON.store(false, Ordering::Relaxed);
    for flags in ["--limit 4", "--limit 2 --seed 1"] {
        assert_eq!(eval(&bench, &mock, &format!("mock/a {flags}"))["position_accuracy"], 1.0);
    }
    assert_eq!(mock.count(), 6);
}
