//! The steps of the reward.

use serde_json::Value;

use crate::{
    common::{Bench, assert_says, text},
    reward, write_sample, zoo,
};

fn fast(mode: &str) -> Value {
    let program = zoo::program(&format!("zoo-{mode}"));
    Bench::new().run(&["score", text(&program), "--fast", "--seed", "1", "--json"]).json()
}

#[test]
fn an_engine_that_does_not_start_gets_more_than_no_build_and_says_why() {
    let program = zoo::program("zoo-exit-at-start");
    for flags in [&["--fast"][..], &[]] {
        let printed = Bench::new().run(&[&["score", text(&program), "--json"], flags].concat());
        let score = printed.json();
        assert_eq!(
            (printed.code, reward(&score), score["built"].as_bool()),
            (Some(1), 0.05, Some(true))
        );
        assert_says(score["problems"][0].as_str().unwrap(), "handshake");
    }
}

#[test]
fn an_engine_that_forfeits_or_ignores_a_limit_gets_less_than_any_that_plays() {
    for mode in
        ["illegal", "garbage", "null-move", "crash", "hang", "slow", "overspend", "flood", "deaf"]
    {
        let score = fast(mode);
        assert!((0.1..=0.2).contains(&reward(&score)), "{mode}: {score:#}");
        assert!(score["problems"][0].is_string(), "{mode}: {score:#}");
    }
}

#[test]
fn an_engine_that_forfeits_every_rated_game_is_on_the_same_step() {
    let program = zoo::program("zoo-illegal");
    let flags = ["--time-control", "movetime:50", "--max-games", "4"];
    let score = Bench::new().json(&[&["score", text(&program)], &flags[..]].concat());
    assert_eq!((reward(&score), score["forfeits"].as_u64()), (0.15, Some(4)));
    assert_says(&score["problems"].to_string(), "a1h7");
}

#[test]
fn only_the_moves_count_and_a_seed_repeats_them() {
    let plain = fast("instant");
    assert!(reward(&plain) >= 0.25 && plain["elo"].is_null(), "{plain:#}");
    for mode in ["html-name", "stderr", "startpos-only"] {
        let other = fast(mode);
        // A slow machine plays fewer of the same games.
        let is_cut_short = other["games"] != plain["games"];
        assert!(is_cut_short || other["loss_per_move"] == plain["loss_per_move"], "{other:#}");
        assert!(reward(&other) >= 0.25 && other["forfeits"] == 0, "{other:#}");
    }
}

#[test]
fn a_stronger_engine_gets_more_and_each_score_has_a_new_seed() {
    let bench = Bench::new();
    write_sample(&bench, "lanternfish");
    let random = zoo::program("zoo-instant");
    let [weak, strong] =
        [text(&random), "lanternfish"].map(|it| bench.json(&["score", it, "--fast"]));
    assert!(reward(&weak) + 0.15 < reward(&strong), "{weak:#} {strong:#}");
    assert_ne!(weak["seed"], strong["seed"]);
}
