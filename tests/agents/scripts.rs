//! Python in the jail.

use serde_json::json;

use crate::{
    SHORT, answers, bench,
    common::{
        assert_says,
        model::{Mock, Response},
    },
    play, scripted, wiki,
};

const BORROW: &str = "import chess, chess.engine, sys
with chess.engine.SimpleEngine.popen_uci(sys.argv[1]) as engine:
    print('borrowed', engine.play(chess.Board(), chess.engine.Limit(depth=2)).move)";

/// Plays one move, for which these scripts are run with their inputs. Returns the series' name and what each run gave.
fn run(scripts: &[(&str, &str)], flags: &str) -> (serde_json::Value, Vec<String>) {
    let calls = scripts.iter().flat_map(|(code, input)| {
        [
            ("write_script", json!({"name": "it.py", "code": code})),
            ("run_script", json!({"name": "it", "input": input})),
        ]
    });
    let (mock, wiki) = (scripted(calls.collect()), wiki());
    let flags = format!(
        "--team mega --games 1 --wiki {} {} {flags}",
        wiki.url,
        SHORT.replace("plies 4", "plies 2")
    );
    let series = play(&bench(), &mock, &flags);
    assert_eq!(series["games"][0]["termination"], "max_plies");
    (series, answers(&mock).into_iter().skip(1).step_by(2).collect())
}

#[test]
fn stockfish_is_out_of_reach_unless_it_is_allowed() {
    let path = engines::find_stockfish().unwrap();
    let tries = [
        (BORROW, "stockfish"),
        (BORROW, path.to_str().unwrap()),
        ("import sys; open(sys.argv[1], 'rb')", path.to_str().unwrap()),
    ];
    let (series, refused) = run(&tries, "");
    assert_says(&refused[0], "FileNotFoundError");
    refused[1..].iter().for_each(|answer| assert_says(answer, "PermissionError"));
    assert_eq!(
        (series["scripts"][1]["version"].clone(), series["config"]["allow_engine"].clone()),
        (json!(2), json!(false))
    );

    let (series, allowed) = run(&tries[..2], "--allow-engine --series mine");
    allowed.iter().for_each(|answer| assert!(answer.starts_with("borrowed "), "{answer}"));
    assert_eq!(series["name"], "mine-with-engine");
}

#[test]
fn a_script_has_no_network_and_an_endless_one_is_stopped() {
    let server = Mock::start(|_| Response::json(200, json!({})));
    let fetch = "import sys, urllib.request\nurllib.request.urlopen(sys.argv[1])";
    let scripts = [
        (fetch, &*server.url),
        ("print('begun')\nwhile True: pass", ""),
        ("import time\ntime.sleep(600)", ""),
    ];
    let (_, answers) = run(&scripts, "--script-seconds 2");
    assert!(answers[0].contains("URLError") && server.count() == 0, "{}", answers[0]);
    assert_says(&answers[1], "begun\n[the script was stopped: it ran for more than 2s]");
    assert_says(&answers[2], "it ran for more than 2s");
}
