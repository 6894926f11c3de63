//! Drawing sets.

use std::{collections::BTreeMap, fs, path::Path};

use puzzles::Set;
use records::Digest;
use serde_json::json;

use crate::{
    bench,
    common::{
        assert_says,
        model::{Mock, Response},
    },
    eval, solver,
};

#[test]
#[ignore = "needs CHESSBENCH_EXTRA_DATA/lichess-puzzles-sample.csv"]
fn extra_data_the_papers_strata_from_lichess_rows_are_scored_exactly() {
    let folder =
        std::env::var_os("CHESSBENCH_EXTRA_DATA").expect("CHESSBENCH_EXTRA_DATA is not set");
    let (bench, rows) =
        (bench(), fs::read(Path::new(&folder).join("lichess-puzzles-sample.csv")).unwrap());
    bench.write("all.csv", &rows);
    let drawn = bench.exits(0, "puzzles draw --source all.csv --json").json();
    assert_eq!(drawn["source"], json!({"sha256": Digest::of(&rows), "rows": 16_498}));
    assert_eq!(
        drawn["test"],
        json!({"file": "puzzle_test.csv", "puzzles": 559, "positions": 1439})
    );
    assert_eq!(
        (&drawn["train"]["puzzles"], &drawn["train"]["positions"]),
        (&json!(559), &json!(1439))
    );
    let sets =
        ["puzzle_train.csv", "puzzle_test.csv"].map(|name| Set::open(&bench.path(name)).unwrap());
    assert!(
        sets[0]
            .puzzles
            .iter()
            .all(|ours| sets[1].puzzles.iter().all(|theirs| ours.id != theirs.id))
    );
    let mut bins = BTreeMap::new();
    sets[1]
        .puzzles
        .iter()
        .for_each(|it| *bins.entry(it.rating.unwrap().div_ceil(100)).or_insert(0) += 1);
    assert_eq!(
        bins.into_values().collect::<Vec<_>>(),
        [vec![19], vec![20; 15], vec![30; 8]].concat()
    );

    let all = eval(&bench, &solver(&sets, |_, _| true, ""), "mock/a --test puzzle_test.csv");
    assert_eq!((&all["position_accuracy"], &all["puzzle_accuracy"]), (&json!(1.0), &json!(1.0)));
    let rating = &all["runs"][0]["scores"]["rating"];
    assert!(rating["elo"].is_null() && rating["low"].as_f64() > Some(2800.0), "{rating}");
    let nearly = eval(
        &bench,
        &solver(&sets, |_, it| it.turn < it.length, ""),
        "mock/a --test puzzle_test.csv",
    );
    assert_eq!(
        (&nearly["position_accuracy"], &nearly["puzzle_accuracy"]),
        (&json!(880.0 / 1439.0), &json!(0.0))
    );

    // Every row is legal, and another mate is told from a wrong move.
    let positions = Set::read("all", &rows[..]).unwrap().positions();
    let has_other_mate = |it: &&puzzles::Position| {
        let mut moves = crate::legal_moves(&it.fen).into_iter();
        moves.any(|uci| {
            it.judge(&json!({"move": uci}).to_string()).verdict == puzzles::Verdict::OtherMate
        })
    };
    let of = |id: &str| positions.iter().rfind(|it| it.puzzle == id).unwrap();
    assert!(has_other_mate(&of("0DCCk")) && !has_other_mate(&of("4rrbo")));
}

#[test]
fn a_draw_follows_its_seed_and_filters_and_replaces_nothing_unasked() {
    let bench = bench();
    let mut puzzles = crate::mined().map(|set| set.puzzles).concat();
    (1000..).step_by(5).zip(&mut puzzles).for_each(|(rating, puzzle)| puzzle.rating = Some(rating));
    bench.write("all.csv", Set::csv(&puzzles));
    puzzles.reverse();
    bench.write("all.csv.zst", zstd::encode_all(&Set::csv(&puzzles)[..], 1).unwrap());
    let draw = |flags: &str| {
        bench.exits(0, &format!("puzzles draw --overwrite {flags}"));
        ["puzzle_train.csv", "puzzle_test.csv"]
            .map(|name| Set::open(&bench.path(name)).unwrap().puzzles)
    };
    let first = draw("--source all.csv --uniform 10");
    assert!(
        first.iter().all(|set| set.len() == 10) && first[0].iter().all(|it| !first[1].contains(it))
    );
    // A published seed must name the same set in every release. Python's xxhash gives these too.
    let ids: Vec<_> = first[1].iter().take(4).map(|it| it.id.as_str()).collect();
    assert_eq!(ids, ["7d06e531", "92fb739a", "41e6d7d9", "af301d0f"]);
    assert_eq!(draw("--source all.csv.zst --uniform 10"), first);
    assert_ne!(draw("--source all.csv --uniform 10 --seed 7"), first);
    for puzzle in draw("--source all.csv --uniform 3 --min-rating 1100 --max-rating 1500 --solver-moves 1 --theme ADVANTAGE").concat() {
        assert!((1100..=1500).contains(&puzzle.rating.unwrap()) && puzzle.length() == 1);
        assert!(puzzle.themes.contains(&"advantage".to_owned()));
    }

    let kept = fs::read(bench.path("puzzle_test.csv")).unwrap();
    assert_says(&bench.exits(1, "puzzles draw --source all.csv").stderr, "pass --overwrite");
    assert_says(
        &bench.exits(2, "puzzles draw --source all.csv --overwrite --test-output all.csv").stderr,
        "three different",
    );
    assert_says(
        &bench.exits(1, "puzzles draw --source all.csv --overwrite --theme none").stderr,
        "check the filters",
    );
    bench.write(
        "bad.csv",
        "PuzzleId,FEN,Moves,Rating\n\nx,8/8/8/8/8/8/8/8 w - - 0 1,a1a2 a2a3,high\n",
    );
    assert_says(
        &bench.exits(1, "puzzles draw --source bad.csv --overwrite").stderr,
        "bad.csv, line 3: `high` is not a rating",
    );
    assert_eq!(fs::read(bench.path("puzzle_test.csv")).unwrap(), kept);

    let text = String::from_utf8(Set::csv(&puzzles)).unwrap();
    let server = Mock::start(move |_| Response(200, String::new(), text.clone()));
    for (flags, downloads) in [("", 1), ("", 1), ("--refresh-source", 2)] {
        let mut command = bench.line(&format!(
            "puzzles draw --uniform 10 --overwrite --source {}/all.csv {flags}",
            server.url
        ));
        assert!(command.env("CHESSBENCH_CACHE", "cache").output().unwrap().status.success());
        assert_eq!(
            (server.count(), Set::open(&bench.path("puzzle_test.csv")).unwrap().puzzles),
            (downloads, first[1].clone())
        );
    }
}
