//! `match`.

use serde_json::json;

use crate::{arena::Arena, common::assert_says};

#[test]
fn a_one_sided_match_ends_as_soon_as_the_test_has_its_answer() {
    let arena = Arena::with_zoo(&["instant", "illegal"]);
    let line = "match instant illegal --elo1 200 --movetime-ms 50 --jobs 1";
    let report = arena.json(line);
    // Each pair that is won adds ln(0.76 / 0.5) = 0.418, and the bound is ln 19 = 2.944.
    assert_eq!(report["sprt"]["accepted"], "H1");
    assert_eq!((&report["pentanomial"], &report["elo"]), (&json!([0, 0, 0, 0, 8]), &json!(null)));
    assert!((report["sprt"]["llr"].as_f64().unwrap() - 8.0 * 0.4184).abs() < 0.01);

    assert_eq!(arena.json(line), report);
    assert_says(&arena.ok(line), "H1 accepted: the lead is 200 rather than 0");
    let reversed = arena.json("match illegal instant --elo0 -200 --elo1 0 --movetime-ms 50");
    assert_eq!(
        (&reversed["sprt"]["accepted"], &reversed["losses"]),
        (&json!("H0"), &report["wins"])
    );
}

#[test]
fn straight_losses_end_a_test_of_far_off_hypotheses() {
    let arena = Arena::with_zoo(&["instant", "exit-at-start"]);
    let report = arena.json("match exit-at-start instant --elo0 -1500 --elo1 -500");
    assert_eq!((&report["sprt"]["accepted"], &report["wins"]), (&json!("H0"), &json!(0)));
}

#[test]
fn a_match_continues_and_stays_off_the_board() {
    let arena = Arena::new();
    arena.scripted("a", "f2f3 e7e5 g2g4 d8h4");
    arena.scripted("b", "f2f3 e7e5 g2g4 d8h4");
    assert_eq!(
        arena.json("match a b --no-openings --games 3")["pentanomial"],
        json!([0, 0, 1, 0, 0])
    );
    let report = arena.json("match B A --no-openings --until-games 6 --no-sprt");
    assert_eq!(report["pentanomial"], json!([0, 0, 3, 0, 0]));
    assert_eq!([&report["wins"], &report["draws"], &report["losses"]], [3, 0, 3]);
    assert_eq!((&report["elo"], &report["sprt"]), (&json!(0.0), &json!(null)));
    assert_says(&arena.ok("games --pool standard"), "These have: match,no-openings");
}

#[test]
fn a_match_that_makes_no_sense_is_wrong_usage() {
    let arena = Arena::new();
    for (line, reason) in [
        ("a A", "cannot meet itself"),
        ("a b --elo0 10 --elo1 0", "give an elo0 below elo1"),
        ("a b --alpha 0", "give error rates above 0"),
        ("a b --time-control 10+0.1", "clock:60000+500"),
    ] {
        assert_says(&arena.exits(2, &format!("match {line}")).stderr, reason);
    }
}
