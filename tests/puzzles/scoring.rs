//! Asking, scoring, stopping and resuming.

use std::{
    collections::HashSet,
    fs,
    process::Stdio,
    sync::atomic::{AtomicBool, Ordering},
};

use puzzles::Set;
use serde_json::{Value, json};

use crate::{
    bench,
    common::{
        assert_says,
        model::{Mock, Response, last_fen, legal_moves},
        wait_until,
    },
    eval, mined, solver,
};

#[test]
fn a_puzzle_counts_only_if_it_was_asked_whole_and_is_all_right() {
    let (bench, positions) = (bench(), Set::mined_test().positions());
    let mock = solver(&mined(), |_, _| true, "");
    let cut = 1 + positions.iter().position(|it| it.length > 1).unwrap();
    let run = &eval(&bench, &mock, &format!("mock/a --limit {cut}"))["runs"][0];
    assert_eq!(
        (&run["scores"]["positions"]["of"], &run["scores"]["puzzles"]["of"]),
        (&json!(cut), &json!(cut - 1))
    );

    assert_eq!(
        eval(&bench, &mock, "mock/a --dry-run")["target_calls"],
        json!([positions.len(), positions.len()])
    );
    let all = eval(&bench, &mock, "mock/a");
    assert_eq!((&all["puzzle_accuracy"], mock.count()), (&json!(1.0), positions.len()));
    let usage = &all["runs"][0]["usage"]["evaluation"];
    assert_eq!(usage["tokens"]["input"], 1000 * positions.len());
    assert!((usage["cost_usd"].as_f64().unwrap() - 0.01 * positions.len() as f64).abs() < 1e-9);
    let asked = &mock.asked()[0];
    let question = asked.texts("user")[0];
    assert!(
        question
            .ends_with(&format!("\nLegal moves: {}", legal_moves(last_fen(question)).join(" ")))
    );
    assert_eq!(asked.body["temperature"], 0.0);

    let name = all["runs"][0]["run"].as_str().unwrap();
    let file = |file: &str| {
        serde_json::from_slice::<Value>(
            &fs::read(bench.home().join("puzzles").join(name).join(file)).unwrap(),
        )
        .unwrap()
    };
    assert_eq!(
        (&file("summary.json"), &file("compiled.json")["demos"]),
        (&all["runs"][0], &json!([]))
    );
    assert_eq!(file("results.json")[0]["move"], positions[0].reference);
    assert_eq!(
        file("run_config.json")["test"]["sha256"],
        json!(Set::mined_test().fingerprint.sha256)
    );

    let nearly = eval(&bench, &solver(&mined(), |_, it| it.turn < it.length, ""), "mock/a");
    assert_eq!(nearly["puzzle_accuracy"], 0.0);
}

#[test]
fn another_mate_is_reported_apart_and_a_reply_stays_text() {
    let bench = bench();
    bench.write("two.csv", "FEN;Moves;Rating\n7k/5ppp/8/8/8/8/8/RR4K1 b - - 0 1;h8g8 a1a8;600\n");
    let mock = Mock::start(|_| Response::words("=1+1 <script>\x1b[2J {\"move\": \"Rb8#\"}"));
    let run = &eval(&bench, &mock, "mock/a --test two.csv")["runs"][0];
    assert_eq!(
        (&run["puzzle_accuracy"], &run["scores"]["puzzles_any_mate"]["accuracy"]),
        (&json!(0.0), &json!(1.0))
    );
    let name = run["run"].as_str().unwrap();
    assert_says(
        &bench.exits(0, &format!("puzzles show {name} --csv")).stdout,
        ",a1a8,b1b8,other_mate,1000,10,0.01,",
    );
    assert_says(
        &bench.exits(0, &format!("puzzles show {name} --csv")).stdout,
        "'=1+1 <script>\\u{1b}",
    );
    bench.exits(0, "export site");
    let page = fs::read_to_string(bench.path(&format!("site/puzzle/{name}.html"))).unwrap();
    assert!(
        page.contains("&lt;script&gt;") && page.contains("also mates") && page.contains("#piece-r")
    );
    assert_says(
        &fs::read_to_string(bench.path("site/puzzles.html")).unwrap(),
        &format!("puzzle/{name}.html"),
    );
}

#[test]
fn a_killed_run_pays_only_for_what_was_in_flight() {
    let (bench, total) = (bench(), Set::mined_test().positions().len());
    let slow = |_: &_, _: &_| (std::thread::sleep(std::time::Duration::from_millis(30)), true).1;
    let mock = solver(&mined(), slow, "");
    let mut command =
        bench.line(&format!("puzzles eval mock/a --concurrency 4 --base-url {}", mock.url));
    let mut child = command.stdout(Stdio::null()).spawn().unwrap();
    wait_until("it is half way", || mock.count() > total / 2);
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(eval(&bench, &mock, "mock/a")["puzzle_accuracy"], 1.0);
    assert!(mock.count() <= total + 4, "{} for {total}", mock.count());
}

#[test]
fn it_stops_at_a_limit_on_cost_or_at_an_error_and_goes_on_later() {
    static IS_DOWN: AtomicBool = AtomicBool::new(true);
    let (bench, third) = (bench(), Set::mined_test().positions().remove(2).fen);
    let mock = Mock::start(move |asked| {
        match asked.texts("user")[0].contains(&third) && IS_DOWN.load(Ordering::Relaxed) {
            true => Response::json(400, json!({"error": {"message": "no such luck"}})),
            false => Response::words("I pass."),
        }
    });
    let line = |flags: &str| {
        format!("puzzles eval mock/a --limit 10 --concurrency 1 --base-url {} {flags}", mock.url)
    };
    assert_says(&bench.exits(1, &line("--max-cost 0.015")).stderr, "$0.0200 is spent");
    assert_says(&bench.exits(1, &line("")).stderr, "no such luck");
    assert_eq!((mock.count(), bench.exits(0, "puzzles list --json").json()), (3, json!([])));
    let verdicts =
        |flags| bench.exits(0, &line(flags)).json()["runs"][0]["scores"]["verdicts"].clone();
    assert_eq!(verdicts("--continue-on-error --json"), json!({"error": 1, "unparseable": 9}));
    assert_says(&bench.exits(0, "puzzles report").stdout, "0.00!");
    IS_DOWN.store(false, Ordering::Relaxed);
    assert_eq!((verdicts("--json"), mock.count()), (json!({"unparseable": 10}), 11));
    assert_says(
        &bench.exits(2, &line("--max-cost 1").replace("mock/a", "mock/free")).stderr,
        "no price is known",
    );
}

#[test]
fn a_decision_model_chooses_among_the_legal_moves() {
    let (bench, positions) = (bench(), mined().map(|set| set.positions()).concat());
    let mock = Mock::start(move |asked| {
        let keys =
            |value: &Value| value.as_object().unwrap().keys().cloned().collect::<HashSet<_>>();
        assert_eq!(
            (&*asked.target, keys(&asked.body)),
            ("/api/alpha/decisions", ["model", "state", "questions"].map(String::from).into())
        );
        let (name, question) = asked.body["questions"].as_object().unwrap().iter().next().unwrap();
        let fen = last_fen(asked.body["state"].as_str().unwrap());
        assert_eq!(
            (&question["type"], keys(&question["criteria"])),
            (&json!("choice"), legal_moves(fen).into_iter().collect())
        );
        let choice = &positions.iter().find(|it| it.fen == fen).unwrap().reference;
        let usage = json!({"input_tokens": 500, "output_tokens": 0, "cost": 0.5});
        Response::json(
            200,
            json!({"model": "jev", "answers": {name: {"type": "choice", "choice": choice}}, "usage": usage}),
        )
    });
    let line = |flags: &str| {
        format!(
            "puzzles eval mock/jev --protocol decisions --limit 4 --base-url {}/api/v1 {flags}",
            mock.url
        )
    };
    let run = bench.exits(0, &line("--json")).json();
    assert_eq!(
        (&run["position_accuracy"], &run["runs"][0]["cost_usd"]),
        (&json!(1.0), &json!(2.0))
    );
    bench.exits(0, &line("--optimizer bootstrap_few_shot"));
    assert_says(&bench.exits(1, &line("--optimizer simba")).stderr, "N.A.");
    assert_says(&bench.exits(1, &line("--optimizer gepa")).stderr, "--meta-model");
    eval(
        &bench,
        &solver(&mined(), |_, _| true, ""),
        "mock/a --limit 4 --optimizer simba --set max_steps=1 --set bsize=2",
    );
    assert_says(&bench.exits(0, "puzzles report").stdout, "N.A.");
}
