//! `run curve`.

use std::fs;

use serde_json::{Value, json};

use crate::{
    build_zoo,
    common::{
        Bench, assert_says,
        model::{Asked, Mock, PRICES, Response},
        sample,
    },
    compile, record, write,
};

/// The line of the `mailbox` sample that moves the rook when its king castles short, and that for long.
const ROOK_MOVES: [&str; 2] =
    ["swap(b.sq[m.from + 3], b.sq[m.from + 1])", "swap(b.sq[m.from - 4], b.sq[m.from - 1])"];

/// A model whose first engine loses its king in castling, and mends that only if its games tell it to.
fn learner(asked: &Asked) -> Response {
    let first_turn =
        fs::read_to_string(sample("mailbox")).unwrap().lines().next().unwrap().to_owned();
    let first_turn: Value = serde_json::from_str(&first_turn).unwrap();
    let sound = first_turn["tool_calls"][0]["arguments"]["content"].as_str().unwrap();
    let flawed =
        ROOK_MOVES.iter().fold(sound.to_owned(), |code, line| code.replace(line, "b.sq[m.to] = 0"));
    let write = |path, content: &str| {
        Response::call("write_file", json!({"path": path, "content": content}))
    };
    let results = asked.texts("tool");
    match results.len() {
        0 => write("Makefile", "engine:\n\tg++ -std=c++17 -O2 -o engine engine.cpp"),
        1 => write("engine.cpp", &flawed),
        2 | 5 => Response::call("compile_engine", json!({})),
        3 => Response::call("play_games", json!({"opponent": "1800", "games": 4})),
        4 if results[3].contains("failed the test `castling`") => write("engine.cpp", sound),
        _ => Response::words("That is all."),
    }
}

#[test]
fn a_model_learns_of_its_castling_bug_and_its_curve_shows_the_step() {
    let (bench, mock) = (Bench::new(), Mock::start(learner));
    bench.write("home/chessbench.toml", PRICES);
    let run = bench
        .exits(0, &format!("generate mock/a --base-url {} --edition sparring --json", mock.url))
        .json();
    assert!(mock.asked()[0].has_tool("play_games") && run["max_turns"] == 40);
    let board = bench.json(&["leaderboard", "--edition", "sparring"]);

    let curve = bench.exits(0, "run curve mock-a-sparring --max-games 20 --json").json();
    let (before, after) = (&curve[0], &curve[1]);
    assert_eq!(
        [&before["turn"], &before["output_tokens"], &after["turn"], &after["output_tokens"]],
        [3, 30, 6, 60]
    );
    assert!((after["cost_usd"].as_f64().unwrap() - 0.06).abs() < 1e-9);
    assert!(before["forfeits"].as_u64() > Some(0) && after["forfeits"] == 0, "{curve:#}");
    let height = |point: &Value| point["elo"].as_f64().or(point["high"].as_f64()).unwrap();
    assert!(height(after) > height(before) + 200.0, "{curve:#}");

    assert_eq!(bench.json(&["run", "list"])[0], run);
    assert_eq!(bench.json(&["leaderboard", "--edition", "sparring"])["models"], board["models"]);
    assert_eq!(bench.json(&["games"]), json!([]));
    let page = bench.serve().get("run/mock-a-sparring-run1.html").1;
    for part in [
        "Rating against turn",
        "Rating against cost",
        "of output tokens",
        "id=\"build-2\"",
        ROOK_MOVES[0],
    ] {
        assert_says(&page, part);
    }
    bench.exits(
        0,
        &format!(
            "bench mock/a --base-url {} --edition sparring --movetime-ms 50 --max-games 2",
            mock.url
        ),
    );
    assert_says(&bench.serve().get("board/standard--sparring.html").1, "class=\"reached\"");
}

#[test]
fn builds_that_are_one_executable_share_their_games_and_one_that_was_not_kept_is_built_again() {
    let bench = Bench::new();
    let comment = vec![write("NOTES", "Nothing that the compiler reads."), compile()];
    let source = |status| {
        vec![
            write("a.cpp", &format!("int main() {{ return {status}; }}")),
            write("Makefile", "a:\n\tg++ -o a a.cpp"),
            compile(),
        ]
    };
    let turns = [source(1), comment, build_zoo("instant")];
    bench.exits(0, &format!("generate {}", record(&bench, "m", &turns)));
    fs::remove_dir_all(bench.home().join("m-run1/builds/1")).unwrap();

    let curve = bench.exits(0, "run curve m --max-games 4 --json").json();
    let column =
        |key| json!(curve.as_array().unwrap().iter().map(|point| &point[key]).collect::<Vec<_>>());
    assert_eq!([column("same_as"), column("forfeits")], [json!([null, 1, null]), json!([4, 4, 0])]);
    assert_eq!(column("cost_usd"), json!([null, null, null]));
    assert_eq!(
        bench.exits(0, "--home home/m-run1/curve games --json").json().as_array().unwrap().len(),
        8
    );

    bench.exits(1, &format!("generate {}", record(&bench, "mute", &[vec![]])));
    assert_says(&bench.exits(1, "run curve mute").stderr, "no successful build");
}
