//! Each edition's entries and board.

use records::{BySide, GameRecord, GameResult, GameSpec, Pool, Termination};
use serde_json::{Value, json};
use store::Store;

use crate::{
    build_zoo,
    common::{Bench, assert_says, line},
    record,
};

/// Stores 40 made-up games against the lower anchor, of which `name` wins so many.
fn add_games(bench: &Bench, name: &str, wins: u32) {
    let store = Store::open(&bench.home()).unwrap();
    let [white, black] = [name, "megalodon"].map(|name| store.engine(name).unwrap().engine);
    let spec = GameSpec::new(
        Pool::STANDARD,
        BySide { white, black },
        brief::TIME_CONTROLS[0],
        brief::LIMITS,
    );
    let game = |round| {
        let result = if round <= wins { GameResult::WhiteWins } else { GameResult::BlackWins };
        GameRecord::new(GameSpec { round, ..spec.clone() }, Some(result), Termination::Checkmate)
    };
    store.add_games((1..=40).map(game)).unwrap();
}

#[test]
fn a_model_has_an_entry_on_each_board_and_shows_its_gain() {
    let bench = Bench::new();
    let replay = record(&bench, "m", &[build_zoo("instant")]);
    let names = |board: &Value| {
        let lines =
            board["engines"].as_array().unwrap().iter().filter(|line| line["role"] == "entry");
        json!(lines.map(|line| &line["name"]).collect::<Vec<_>>())
    };
    for (edition, name) in [("standard", "step-1"), ("sparring", "step-1-sparring")] {
        let flags =
            format!("--name step-1 --edition {edition} --movetime-ms 50 --max-games 0 --json");
        let board = bench.exits(0, &format!("bench {replay} {flags}")).json();
        assert_eq!((names(&board), &board["edition"]), (json!([name]), &json!(edition)));
        assert_eq!(bench.json(&["card", name])["edition"], edition);
    }
    add_games(&bench, "step-1", 10);
    add_games(&bench, "step-1-sparring", 30);

    let [standard, sparring] =
        ["standard", "sparring"].map(|edition| bench.json(&["leaderboard", "--edition", edition]));
    assert_eq!(
        [names(&standard), names(&sparring)],
        [json!(["step-1"]), json!(["step-1-sparring"])]
    );
    assert_eq!(bench.json(&["leaderboard"]), standard);
    let elo = |board, name| line(board, name)["elo"].as_f64().unwrap();
    let gain = &sparring["gains"][0];
    assert_eq!(gain["elo"], elo(&sparring, "step-1-sparring") - elo(&standard, "step-1"));
    assert!(gain["low"].as_f64() < gain["elo"].as_f64() && gain["model"] == "step-1");
    assert_eq!(
        [&line(&standard, "step-1")["rank"], &line(&sparring, "step-1-sparring")["rank"]],
        [3, 2]
    );
    assert_says(&bench.exits(0, "leaderboard").stdout, "With sparring, step-1 goes from");

    assert_says(
        &bench.exits(2, "generate --resume step-1-run1 --edition sparring").stderr,
        "another --edition",
    );
    let site = bench.serve();
    assert_says(&site.get("").1, "board/standard--sparring.html");
    assert_says(
        &site.get("board/standard--sparring--movetime-50.html").1,
        "engine/step-1-sparring.html",
    );
    assert!(!site.get("").1.contains("engine/step-1-sparring.html"));
}

#[test]
fn the_bundled_sparring_sample_is_replayed_in_its_own_edition() {
    let forecast = Bench::new().json(&["bench", "replay/tenfold", "--dry-run"]);
    assert_eq!(forecast["runs"][0]["run"], "tenfold-sparring-run1");
}
