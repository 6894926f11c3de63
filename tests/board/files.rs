//! `leaderboard --pgn`, which also shows the views on results that a test can choose.

use serde_json::{Value, json};

use crate::common::{Bench, assert_says, line};

/// A scratch folder whose `games.pgn` has each line's result so many times.
fn tournament(results: &[(&str, &str, &str, usize)]) -> Bench {
    let games = results.iter().map(|&(white, black, result, times)| {
        let (result, ending) = result.split_once(' ').unwrap_or((result, "normal"));
        format!("[White \"{white}\"]\n[Black \"{black}\"]\n[Result \"{result}\"]\n[Termination \"{ending}\"]\n\n{result}\n\n").repeat(times)
    });
    let bench = Bench::new();
    bench.write("games.pgn", games.collect::<String>());
    bench
}

fn args(flags: &str) -> Vec<&str> {
    ["leaderboard", "--pgn", "games.pgn"].into_iter().chain(flags.split_whitespace()).collect()
}

#[track_caller]
fn assert_near(value: &Value, expected: f64) {
    assert!((value.as_f64().unwrap() - expected).abs() < 0.06, "{value} is not {expected}");
}

#[test]
fn a_match_of_55_to_45_is_34_9_elo_around_1500() {
    let bench = tournament(&[("a", "b", "1-0", 55), ("a", "b", "0-1", 45), ("a", "b", "*", 3)]);
    let board = bench.json(&args(""));
    assert_near(&line(&board, "a")["elo"], 1500.0 + 34.9 / 2.0);
    assert_near(&line(&bench.json(&args("--anchor B=0")), "a")["elo"], 34.9);
    assert_eq!(json!([board["games"], line(&board, "a")["score"]]), json!([100, 55.0]));
    let table = bench.ok(&args("")).stdout;
    assert_says(&table, "Left out: 3 games unfinished.");
    assert_says(&table, "centred on 1500");
    assert!(!bench.home().exists());
}

#[test]
fn a_sweep_is_a_bound_and_an_island_is_unrated_with_the_reason() {
    let even = [("megalodon", "even", "1-0", 10), ("megalodon", "even", "0-1", 10)];
    let others =
        [("best", "even", "1-0", 12), ("worst", "even", "0-1", 12), ("x", "y", "1/2-1/2", 4)];
    let bench = tournament(&[&even[..], &others].concat());
    let board = bench.json(&args(""));
    let known = |name| ["elo", "low", "high"].map(|field| !line(&board, name)[field].is_null());
    assert_eq!(
        [known("best"), known("worst"), known("x")],
        [[false, true, false], [false, false, true], [false; 3]]
    );
    assert_near(&line(&board, "even")["elo"], 1300.0);
    let table = bench.ok(&args("")).stdout;
    for part in ["above 1", "below 1", line(&board, "x")["unrated"].as_str().unwrap()] {
        assert_says(&table, part);
    }
}

#[test]
fn an_engine_with_only_a_bound_is_listed_apart_and_has_no_rank() {
    let bench = tournament(&[
        ("megalodon", "rated", "1-0", 5),
        ("megalodon", "rated", "0-1", 15),
        ("stockfish", "swept", "1-0", 4),
        ("sweeper", "megalodon", "1-0", 40),
    ]);
    let board = bench.json(&args(""));
    assert!(line(&board, "swept")["high"].as_f64() > line(&board, "rated")["high"].as_f64());
    let places = board["engines"].as_array().unwrap().iter();
    let places: Vec<_> = places.map(|it| format!("{} {}", it["rank"], it["name"])).collect();
    assert_eq!(
        places.join(", "),
        r#"1 "stockfish", 2 "rated", 3 "megalodon", null "sweeper", null "swept""#
    );
    let table = bench.ok(&args("")).stdout;
    let (ranked, apart) = table.split_once("and so no rank").unwrap();
    assert!(ranked.contains(" rated ") && !ranked.contains("swe"), "{table}");
    assert!(apart.contains("sweeper") && apart.contains("swept"), "{table}");
    assert!(!table.contains("Warning"), "{table}");
}

#[test]
fn pins_that_the_games_contradict_are_warned_of_beside_the_one_anchor_rating() {
    let bench = tournament(&[
        ("stockfish", "mid", "1-0", 75),
        ("stockfish", "mid", "0-1", 25),
        ("mid", "megalodon", "1-0", 75),
        ("mid", "megalodon", "0-1", 25),
    ]);
    let (board, step) = (bench.json(&args("")), 400.0 * 3f64.log10());
    assert_near(&line(&board, "mid")["one_anchor"]["elo"], 1300.0 + step);
    let mut checks = board["anchor_check"].as_array().unwrap().iter();
    assert_near(
        &checks.find(|check| check["name"] == "stockfish").unwrap()["elo"],
        1300.0 + 2.0 * step,
    );
    let table = bench.ok(&args("")).stdout;
    for part in ["Warning: stockfish is fixed at 3626", "One anchor", "the games put it at 1682"] {
        assert_says(&table, part);
    }
    assert_says(&bench.fails(1, &args("--anchor stokfish=3000")), "did you mean `stockfish`?");
}

#[test]
fn forfeits_can_be_left_out_and_whites_advantage_fitted() {
    let bench = tournament(&[
        ("a", "b", "1-0", 30),
        ("a", "b", "0-1", 10),
        ("b", "a", "1-0", 30),
        ("b", "a", "0-1", 10),
        ("a", "b", "0-1 time forfeit", 20),
    ]);
    assert_eq!(line(&bench.json(&args("")), "a")["forfeit_rate"], 0.2);
    let board = bench.json(&args("--without-forfeits --white-advantage"));
    assert_near(&line(&board, "a")["elo"], 1500.0);
    // White scored 60 of 80, and the fit adds one imagined draw.
    assert_near(&board["white_advantage"], 400.0 * (60.5f64 / 20.5).log10());
}

#[test]
fn a_name_stays_text_in_every_format() {
    let (formula, markup) = ("=1+1", "<b>|\x1b[2J");
    let bench = tournament(&[(formula, markup, "1-0", 2), (formula, markup, "0-1", 1)]);
    for layout in ["", "--crosstable"] {
        let printed = |format| bench.ok(&args(&format!("{layout} --format {format}"))).stdout;
        let (csv, markdown) = (printed("csv"), printed("markdown"));
        assert!(csv.contains("'=1+1") && !csv.contains(",=") && !csv.contains("\n="), "{csv}");
        assert!(!markdown.contains("<b>|"), "{markdown}");
        assert!(![csv, markdown, printed("table")].concat().contains('\x1b'));
    }
    assert_says(&bench.ok(&args("--crosstable")).stdout, "2/3");
}
