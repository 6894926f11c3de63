//! `bench`, and the views of a home's board.

use std::{fs::File, process::Command};

use serde_json::{Value, json};

use crate::common::{Bench, Printed, assert_says, line};

fn bench_model(bench: &Bench, name: &str, flags: &str) -> Value {
    let (model, recording) = (format!("replay/{name}"), format!("{name}.jsonl"));
    let args = ["bench", &model, "--recording", &recording, "--json"];
    bench.run(&[&args[..], &flags.split_whitespace().collect::<Vec<_>>()].concat()).json()
}

fn opponents(bench: &Bench, name: &str) -> Vec<String> {
    let games = bench.json(&["games", "--engine", name]);
    let other = |game: &Value| {
        game[if game["white"] == name { "black" } else { "white" }].as_str().unwrap().to_owned()
    };
    games.as_array().unwrap().iter().map(other).collect()
}

#[test]
fn a_newcomer_meets_the_rungs_of_its_strength_and_most_often_at_the_quick_controls() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("weak.jsonl", "instant");
    bench.record_zoo("cheat.jsonl", "illegal");
    let forecast = bench_model(&bench, "weak", "--dry-run");
    assert!(
        forecast["runs"][0]["games"].as_u64() > Some(0) && !bench.home().exists(),
        "{forecast}"
    );

    let board = bench_model(&bench, "weak", "--max-games 16 --jobs 1");
    let met = opponents(&bench, "weak");
    assert!(met.len() == 16 && met.iter().all(|name| name.contains('@')), "{met:?}");
    assert_eq!(met[15], "reference-1@100");
    assert!(line(&board, "weak")["high"].as_f64().unwrap() < 500.0, "{board}");
    assert_eq!(board["engines"].as_array().unwrap().len(), 2);
    let controls = bench.json(&["leaderboard", "--by-control"])["controls"].clone();
    let games = brief::TIME_CONTROLS.map(|control| controls[control.to_string()]["games"].clone());
    assert_eq!(games, [8, 4, 2, 2]);

    // Named opponents take the ladder's place, and each is met.
    bench_model(&bench, "cheat", "--max-games 4 --jobs 1 --engines megalodon,weak");
    let mut met = opponents(&bench, "cheat");
    met.sort();
    assert_eq!(met, ["megalodon", "megalodon", "weak", "weak"]);
    assert_eq!(bench.json(&["run", "list"]).as_array().unwrap().len(), 2);

    // Rungs stay out of the round robin, but not out of the informative schedule.
    let rung_games = || bench.ok(&["games", "--json"]).stdout.matches("reference-1@").count();
    let before = rung_games();
    bench.ok(&["compete", "--max-games", "6", "--movetime-ms", "50"]);
    assert_eq!(rung_games(), before);
    bench.ok(&["engine", "retire", "cheat"]);
    bench.ok(&["compete", "--max-games", "6", "--schedule", "informative"]);
    assert!(rung_games() > before);
    assert!(!bench.ok(&["engine", "list"]).stdout.contains('@'));
    assert_says(&bench.ok(&["leaderboard", "--rungs"]).stdout, "reference-1@2000");
}

#[test]
fn repeating_an_informative_run_plays_the_same_amount() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("cheat.jsonl", "illegal");
    bench_model(&bench, "cheat", "--max-games 0");
    for _ in 0..3 {
        let played = bench.json(&["compete", "--schedule", "informative", "--movetime-ms", "50"]);
        // Two entrants meet each other and six rungs, which makes 13 pairings.
        assert_eq!(played["played"], 26);
    }
}

#[test]
fn samples_and_runs_without_an_engine_count_for_their_model() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("weak.jsonl", "instant");
    bench.write("mute.jsonl", r#"{"text": "No.", "tool_calls": []}"#);
    bench_model(&bench, "weak", "--samples 2 --max-games 4 --movetime-ms 50");
    let board = bench_model(&bench, "mute", "--samples 2");
    let models = board["models"].as_array().unwrap().iter();
    let counts =
        models.map(|m| json!([m["name"], m["runs"].as_array().unwrap().len(), m["no_engine"]]));
    assert_eq!(counts.collect::<Vec<_>>(), [json!(["weak", 2, 0]), json!(["mute", 2, 2])]);
    assert_eq!(line(&board, "weak-run2")["rank"], json!(null));

    let table = bench.ok(&["leaderboard"]).stdout;
    for part in
        ["No engine: mute", "not the model's entry", "a replayed recording, not a model's result"]
    {
        assert_says(&table, part);
    }
    assert_says(&bench.ok(&["leaderboard", "--samples", "--format", "csv"]).stdout, "mute,2,2,0");
    assert_says(&bench.ok(&["compare", "weak", "mute"]).stdout, "2 left no engine");
    assert_says(&bench.fails(1, &["compare", "weak", "mtue"]), "did you mean `mute`?");
}

#[test]
fn bench_gives_a_row_to_an_engine_that_has_not_played() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("zoo.jsonl", "instant");
    let line = "bench replay/zoo --recording zoo.jsonl --time-control nodes:100 --max-games 0";
    assert_says(&bench.exits(0, line).stdout, "  zoo  ");
    assert_says(&bench.exits(0, "games").stdout, "No games yet");
}

#[test]
fn a_restart_keeps_the_earlier_games_and_their_ratings_in_a_pool_of_their_own() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("weak.jsonl", "instant");
    let before = bench_model(&bench, "weak", "--max-games 6 --movetime-ms 50");
    for number in 1..=2 {
        let restarted = bench.exits(0, "compete --restart --movetime-ms 50 --json");
        assert_says(&restarted.stderr, &format!("kept in the pool `before-restart:{number}`"));
        assert_eq!([&restarted.json()["played"], &restarted.json()["games"]], [2, 2]);
    }
    let earlier = bench.json(&["leaderboard", "--pool", "before-restart:1"]);
    assert_eq!(line(&earlier, "weak")["high"], line(&before, "weak")["high"]);
    assert_says(&bench.exits(0, "game 1").stdout, "pool before-restart:1");

    bench.exits(0, "engine retire weak");
    bench.exits(1, "compete --restart");
    assert_eq!(bench.json(&["leaderboard"])["games"], 2);
}

#[test]
fn the_lines_of_a_forfeit_make_its_engine_forfeit_again() {
    let bench = Bench::without_stockfish();
    bench.record_zoo("cheat.jsonl", "illegal");
    bench_model(&bench, "cheat", "--max-games 1 --movetime-ms 50");
    let lines = bench.exits(0, "game 1 --repro").stdout;
    assert!(lines.starts_with("uci\nucinewgame\nisready\n"), "{lines}");
    assert!(lines.ends_with("\ngo movetime 50\n"), "{lines}");
    let mut engine = Command::new(bench.home().join("cheat-run1/builds/1/engine"));
    let said = Printed::from(
        engine.stdin(File::open(bench.write("lines", &lines)).unwrap()).output().unwrap(),
    );
    let offence = bench.json(&["game", "1"])["faults"][0]["text"].clone();
    assert_says(&said.stdout, &format!("bestmove {}", offence.as_str().unwrap()));
    assert_says(&bench.serve().get("game/1.html").1, &format!("{}</pre>", lines.trim_end()));

    bench.exits(0, "match cheat megalodon --games 2 --no-sprt --no-openings --max-plies 1");
    let fair = bench
        .json(&["games"])
        .as_array()
        .unwrap()
        .iter()
        .rfind(|it| it["forfeited_by"].is_null())
        .cloned();
    assert_says(
        &bench.exits(1, &format!("game {} --repro", fair.unwrap()["id"])).stderr,
        "no engine forfeited",
    );
}
