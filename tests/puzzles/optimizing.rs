//! The optimizers on a model whose skill depends on its prompt, and the tables that come of it.

use std::collections::HashSet;

use puzzles::{Position, Set};
use records::Digest;
use serde_json::json;

use crate::{
    bench,
    common::{assert_says, model::Asked},
    eval, mined, solver,
};

const ADVICE: &str = "<instruction>Look at checks.</instruction><advice>Look at checks.</advice>";

/// It solves 3 positions in 10, 3 more if it is told to look at checks, and 3 more if it has examples.
/// When it is sampled, which ones is a matter of luck.
fn skill(asked: &Asked, position: &Position) -> bool {
    static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
    let luck = if asked.body["temperature"] == 1.0 {
        CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed)
    } else {
        0
    };
    let helps = u8::from(asked.texts("system")[0].contains("checks"))
        + u8::from(!asked.texts("assistant").is_empty());
    Digest::of(format!("{}{luck}", position.fen)).bytes()[0] % 10 < 3 + 3 * helps
}

#[test]
fn every_optimizer_improves_held_out_accuracy_without_seeing_the_test_set() {
    let (bench, mock) = (bench(), solver(&mined(), skill, ADVICE));
    let baseline = eval(&bench, &mock, "mock/a")["position_accuracy"].as_f64().unwrap();
    let tested: HashSet<_> = Set::mined_test().positions().into_iter().map(|it| it.fen).collect();
    for optimizer in [
        "bootstrap_few_shot",
        "bootstrap_random_search --set num_candidate_programs=2",
        "copro --set breadth=3 --set depth=2",
        "mipro_v2 --set auto=light",
        "simba --set max_steps=3 --set bsize=12",
        "gepa --set max_metric_calls=200",
    ] {
        let (flags, before) =
            (format!("mock/a --meta-model mock/b --optimizer {optimizer}"), mock.count());
        let foreseen = eval(&bench, &mock, &format!("{flags} --dry-run"));
        let run = eval(&bench, &mock, &flags);
        assert!(run["position_accuracy"].as_f64().unwrap() > baseline + 0.15, "{optimizer}: {run}");

        let asked = mock.asked().split_off(before);
        let (compiling, _) = asked.split_at(asked.len() - tested.len());
        let mut lines = compiling.iter().flat_map(|it| it.texts("user")).flat_map(str::lines);
        assert!(
            !lines.any(|line| line.strip_prefix("FEN: ").is_some_and(|fen| tested.contains(fen))),
            "{optimizer}"
        );
        let meta = asked.iter().filter(|it| it.body["model"] == "b").count();
        for body in asked.iter().map(|it| &it.body) {
            assert_eq!(body.get("reasoning_effort").is_some(), body["model"] == "a", "{optimizer}");
        }
        let usage = &run["runs"][0]["usage"];
        assert_eq!(
            [&usage["compile_meta"]["calls"], &usage["compile_target"]["calls"]],
            [meta, compiling.len() - meta]
        );
        let [least, most] =
            [0, 1].map(|end| foreseen["target_calls"][end].as_u64().unwrap() as usize);
        assert!((least..=most).contains(&(asked.len() - meta)), "{optimizer}: {foreseen}");
        assert_eq!(
            (eval(&bench, &mock, &flags), mock.count()),
            (run, before + asked.len()),
            "{optimizer} paid twice"
        );
    }
}

#[test]
fn the_report_has_seeds_stars_unchanged_prompts_and_transfers() {
    // Each pass over the test set gets other positions right, so that seeds differ.
    fn moody(asked: &Asked, _: &Position) -> bool {
        static CALLS: std::sync::atomic::AtomicU32 = std::sync::atomic::AtomicU32::new(0);
        let luck =
            Digest::of(CALLS.fetch_add(1, std::sync::atomic::Ordering::Relaxed).to_le_bytes())
                .bytes()[0];
        luck % 10 < if asked.texts("assistant").is_empty() { 3 } else { 9 }
    }
    let (bench, moody, perfect) =
        (bench(), solver(&mined(), moody, ""), solver(&mined(), |_, _| true, ""));
    let file = format!(
        "model = \"mock/a\"\nbase_url = \"{}\"\nseeds = [42, 43, 44]\nconcurrency = 1\n",
        moody.url
    );
    bench.write("plain.toml", &file);
    bench.write("sub/train.csv", Set::csv(&Set::mined_train().puzzles));
    bench.write(
        "sub/run.toml",
        file + "optimizer = \"gepa\"\ntrain = \"train.csv\"\n[set]\nmax_rounds = 2\n",
    );
    bench.exits(0, "puzzles eval --config plain.toml");
    assert_says(
        &bench.exits(2, "puzzles eval --config sub/run.toml").stderr,
        "unknown field `max_rounds`",
    );
    let runs = bench
        .exits(0, "puzzles eval --optimizer bootstrap_few_shot --config sub/run.toml --json")
        .json();
    eval(&bench, &perfect, "mock/b --seeds 1,2");
    eval(&bench, &perfect, "mock/b --optimizer gepa --set max_metric_calls=50");
    eval(
        &bench,
        &perfect,
        &format!("mock/b --prompt {}", runs["runs"][0]["run"].as_str().unwrap()),
    );
    assert_eq!(perfect.asked().last().unwrap().texts("assistant").len(), 16);

    let table = &bench.exits(0, "puzzles report --json").json()[0];
    assert_eq!(table["methods"], json!(["baseline", "bootstrap_few_shot", "gepa"]));
    let text =
        |row: usize, column: usize| table["rows"][row]["cells"][column]["text"].as_str().unwrap();
    assert!(
        text(0, 0).contains(" ±") && !text(0, 0).ends_with('*') && text(0, 1).ends_with('*'),
        "{table}"
    );
    assert_eq!([text(0, 2), text(1, 0), text(1, 2)], ["-", "100.00 ±0.00", "N.U."]);
    assert_eq!(
        table["rows"][0]["cells"][1]["mean"].as_f64().map(|it| it as f32),
        runs["puzzle_accuracy"].as_f64().map(|it| it as f32)
    );
    assert_says(
        &bench.exits(0, "puzzles report --format md").stdout,
        &format!("| {} | 100.00 |", runs["runs"][0]["run"].as_str().unwrap().replace('_', "\\_")),
    );
    for (folder, instruction) in [("one", "Look."), ("two", "Think.")] {
        let file = format!("{folder}/compiled.json");
        bench.write(&file, json!({"instruction": instruction, "demos": []}).to_string());
        eval(&bench, &perfect, &format!("mock/b --prompt {file}"));
    }
    let table = &bench.exits(0, "puzzles report --json").json()[0];
    assert_eq!(table["transfers"].as_array().unwrap().len(), 3, "unlike prompts are no seeds");
    let stored = |flags| {
        let line = format!("puzzles eval --config plain.toml --seeds 42 --dry-run --json {flags}");
        bench.exits(0, &line).json()["stored"].take()
    };
    assert_eq!([stored("--limit 7"), stored("--test sub/train.csv")], [7, 0]);
    bench.exits(0, "export site");
    assert_says(
        &std::fs::read_to_string(bench.path("site/puzzles.html")).unwrap(),
        "mock-b, transfer",
    );

    let shared = bench
        .exits(1, "puzzles eval --config plain.toml --optimizer copro --test sub/train.csv")
        .stderr;
    assert_says(&shared, "has a position of the test set");
}

#[test]
fn two_models_under_one_name_keep_their_own_rows_and_transfers() {
    let (bench, mock) = (bench(), solver(&mined(), |_, _| true, ""));
    bench.write("it.json", json!({"instruction": "Look.", "demos": []}).to_string());
    for flags in ["mock/a", "mock/b", "mock/a --prompt it.json", "mock/b --prompt it.json"] {
        eval(&bench, &mock, &format!("{flags} --name same --limit 3"));
    }
    let table = &bench.exits(0, "puzzles report --json").json()[0];
    for (list, field) in [("rows", "model"), ("transfers", "target")] {
        assert_eq!([0, 1].map(|at| &table[list][at][field]), ["same", "same (settings 2)"]);
    }
}

#[test]
fn gepa_refuses_to_merge_before_any_call() {
    let (bench, mock) = (bench(), solver(&mined(), skill, ADVICE));
    let line = format!(
        "puzzles eval mock/a --optimizer gepa --set use_merge=true --base-url {}",
        mock.url
    );
    assert_says(&bench.exits(2, &line).stderr, "no merge step");
    assert_eq!(mock.count(), 0);
}
