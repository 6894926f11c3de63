use serde_json::json;

use crate::common::{Bench, assert_says, line};

fn game(round: u32, white: &str, black: &str, moves: &str) -> String {
    format!("[Round \"{round}\"]\n[White \"{white}\"]\n[Black \"{black}\"]\n\n{moves}\n\n")
}

fn pairs(rounds: std::ops::Range<u32>) -> String {
    let pair = |round| {
        let second = ["1. d4 1-0", "1. d4 1-0", "1. d4 0-1"][round as usize % 3];
        game(round, "Zoë, Z.", "Stockfish", "1. e4 {x} e5 (1... c5) 1-0")
            + &game(round, "Stockfish", "Zoë, Z.", second)
    };
    rounds.map(pair).collect()
}

#[test]
fn a_file_that_grows_adds_its_new_games_and_rates_as_the_file_itself_does() {
    let bench = Bench::new();
    bench.write("My Cup.pgn", pairs(0..5) + &game(5, "Zoë, Z.", "Stockfish", "1. e4 e5 1-0"));
    let report = bench.json(&["import", "My Cup.pgn"]);
    assert_eq!(report["engines"], json!(["Zoë-Z.:my-cup", "Stockfish:my-cup"]));

    let text =
        pairs(0..12) + &game(12, "Zoë, Z.", "?", "1-0") + &game(13, "zoë; z.", "Stockfish", "*");
    bench.write(
        "My Cup.pgn",
        text.replace('\n', "\r\n").chars().map(|c| c as u8).collect::<Vec<_>>(),
    );
    assert_says(&bench.fails(1, &["import", "My Cup.pgn"]), "--encoding");
    let report = bench.json(&["import", "My Cup.pgn", "--encoding", "latin1"]);
    let counts = ["games", "known_games", "unfinished", "unnamed"].map(|field| &report[field]);
    assert_eq!(
        (counts, &report["engines"]),
        ([14, 11, 1, 1].map(|n| json!(n)).each_ref(), &json!(["zoë-z.~2:my-cup"]))
    );

    let imported = bench.json(&["leaderboard", "--pool", "import:my-cup"]);
    let direct = bench.json(&["leaderboard", "--pgn", "My Cup.pgn", "--encoding", "latin1"]);
    for field in ["elo", "low", "high"] {
        let [a, b] = [line(&imported, "Zoë-Z.:my-cup"), line(&direct, "Zoë, Z.")]
            .map(|l| l[field].as_f64().unwrap());
        assert!((a - b).abs() < 1e-6 && a > 3400.0, "{field}: {a} {b}");
    }
    assert_says(
        &bench.ok(&["game", "1"]).stdout,
        "unknown, pool import:my-cup, round 1, 2 plies, date unknown",
    );
}

#[test]
fn an_illegal_move_or_a_cut_is_named_by_its_game_and_only_that_is_left_out() {
    let bench = Bench::new();
    bench.write("bad.pgn", pairs(0..400) + &game(9, "a", "b", "1. Nf3 f5 2. Ka1 1-0"));
    assert_says(
        &bench.ok(&["import", "bad.pgn"]).stderr,
        "game 801 is left out: `Ka1` is not a legal move",
    );
    bench.write("cut.pgn", pairs(0..2) + "[Result \"1-0\"]\n" + &game(9, "a", "b", "1. e4 e5 2."));
    assert_says(
        &bench.ok(&["import", "cut.pgn"]).stderr,
        "game 5 is left out: it is the last and has no result",
    );
    let board = bench.json(&["leaderboard", "--pgn", "cut.pgn"]);
    assert_eq!([&board["games"], &board["left_out"]["unfinished"]], [4, 1]);
    assert_says(&bench.fails(1, &["import", "/dev/null"]), "give a file and not a pipe");
    assert_eq!(bench.json(&["games", "--all"]).as_array().unwrap().len(), 804);
}

#[test]
fn players_whose_names_differ_only_in_letter_case_stay_two() {
    let bench = Bench::new();
    bench.write("cup.pgn", game(1, "Toga", "toga", "1. e4 1-0"));
    let report = bench.json(&["import", "cup.pgn"]);
    assert_eq!(report["engines"], json!(["Toga:cup", "toga~2:cup"]));
    assert_eq!(report["games"], 1);
}
