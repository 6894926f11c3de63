//! From a vendor's stream to an engine on the board.

use serde_json::{Value, json};

use crate::{
    User,
    mock::{Chat, Gemini, Messages, Mishap, Responses, Trouble, Vendor},
    mock::{MAXIMUM, REPORTED_COST, REPORTED_MODEL},
    script::{self, CACHED, INPUT, OUTPUT, REASONING, Script},
};

const DEFAULT_CAP: u64 = 128_000;
const PRICE: &str = "input = 2\ncached = 0.5\noutput = 10";
/// What a turn costs at that price: 400 fresh tokens, 600 cached and 100 of output.
const TURN_COST: f64 = 0.0008 + 0.0003 + 0.001;

/// A user whose model plays `turns`, with a write that the token cap cuts after the first of them.
fn user(vendor: &'static dyn Vendor, mut turns: Vec<Vec<Value>>) -> User {
    turns.insert(1, vec![script::write("cut.h", "// This must never reach the disk.\n")]);
    let user = User::new(vendor, Script::new(turns).cut(2));
    user.bench.write("home/chessbench.toml", format!("[prices.'{}']\n{PRICE}", user.mock.model()));
    user
}

/// Checks what the run says of its model, tokens and money.
#[track_caller]
fn check_accounts(run: &Value, cap: u64, turn_cost: f64) {
    let turns = run["turns"].as_u64().unwrap();
    let [input, cached, reasoning, output] = [INPUT, CACHED, REASONING, OUTPUT].map(|n| n * turns);
    let tokens =
        json!({"input": input, "cached": cached, "reasoning": reasoning, "output": output});
    let mut counted = run["tokens"].clone();
    let written = counted.as_object_mut().unwrap().remove("cache_write");
    assert_eq!(written.is_some(), run["model"] == "anthropic/mock-model");
    assert_eq!(counted, tokens);
    assert_eq!(run["reported_models"], json!([REPORTED_MODEL]));
    assert_eq!((&run["effort"], &run["output_cap"]), (&json!("high"), &json!(cap)));
    let cost = run["cost_usd"].as_f64().unwrap();
    assert!((cost - turn_cost * turns as f64).abs() < 1e-12, "{cost}");
}

/// The quota runs out half-way through `bench`, and the same command carries on.
fn sample_plays(vendor: &'static dyn Vendor, cap: u64, turn_cost: f64) {
    let user = user(vendor, Script::sample("mailbox"));
    let mishaps = [(3, Trouble::Overloaded), (4, Trouble::Quota)];
    user.mock.state().mishaps = mishaps.map(|(turn, it)| (turn, Mishap::Refusal(it))).into();
    let flags = ["--effort", "high", "--max-games", "2", "--time-control", "movetime:20"];
    let bench = || user.asking("bench", &[&flags[..], &["--max-plies", "16"]].concat());

    user.expect(1, bench());
    assert_eq!(user.bench.json(&["games"]), json!([]));
    let board = user.expect(0, bench()).stdout;

    assert_eq!(user.mock.turns_asked(), [1, 2, 3, 3, 4, 4, 5]);
    let run = user.finished_run();
    check_accounts(&run, cap, turn_cost);
    assert!(board.contains(run["engine"].as_str().unwrap()), "{board}");
    let games = user.bench.json(&["games"]);
    assert_eq!(games.as_array().unwrap().len(), 2, "{games:#}");
    let mut own = games.as_array().unwrap().iter();
    // The clock is not on trial here: a loaded machine may let a flag fall, but not at once in both.
    assert!(own.clone().all(|game| [&game["white"], &game["black"]].contains(&&run["engine"])));
    assert!(own.any(|game| game["forfeited_by"].is_null()), "{games:#}");
}

#[test]
fn a_sample_plays_over_messages() {
    // Of the fresh tokens, 300 are written to the one-hour cache, at twice the price.
    sample_plays(&Messages, MAXIMUM, TURN_COST + 0.0006);
}

#[test]
fn a_sample_plays_over_responses() {
    sample_plays(&Responses::OpenAi, DEFAULT_CAP, TURN_COST);
}

#[test]
fn a_sample_plays_over_gemini() {
    sample_plays(&Gemini, MAXIMUM, TURN_COST);
}

#[test]
fn a_sample_plays_over_chat_completions() {
    sample_plays(&Chat::DeepSeek, DEFAULT_CAP, TURN_COST);
}

#[test]
fn every_other_provider_builds_an_engine_and_its_own_cost_comes_first() {
    let providers: [(&dyn Vendor, _, _); 3] = [
        (&Responses::Xai, DEFAULT_CAP, REPORTED_COST),
        (&Chat::OpenRouter, MAXIMUM, REPORTED_COST),
        (&Chat::Kimi, DEFAULT_CAP, TURN_COST),
    ];
    for (vendor, cap, turn_cost) in providers {
        let user = user(vendor, vec![vec![script::write("a.h", "")], script::build_tiny()]);
        user.expect(0, user.asking("generate", &["--effort", "high"]));
        assert_eq!(user.mock.turns_asked(), [1, 2, 3, 4]);
        check_accounts(&user.finished_run(), cap, turn_cost);
    }
}
