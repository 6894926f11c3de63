//! Files of flags, prompts and the ledger, when they are mistaken, damaged or from a later release.

use std::fs;

use serde_json::{Value, json};

use crate::{bench, common::assert_says, eval, mined, solver};

#[test]
fn no_key_of_a_config_file_is_silently_dropped() {
    let bench = bench();
    for (text, message) in [
        ("limt = 3", "`limt`: there is no such key; did you mean `limit`?"),
        ("dryrun = false", "did you mean `dry_run`?"),
        ("home = \"elsewhere\"", "`home`: there is no such key"),
        ("limit = false", "`limit`: it takes a value"),
        ("dry_run = \"yes\"", "`dry_run`: write true or false"),
        ("max_cost = 1\nmax-cost = 2", "is given twice"),
        ("name = 2026-01-02", "`name`: a datetime cannot stand here"),
        ("optimizer = \"simba\"\n[set]\nbsize = \"many\"", "--set bsize=many"),
    ] {
        bench.write("run.toml", text);
        assert_says(
            &bench.exits(2, "puzzles eval mock/a --dry-run --config run.toml").stderr,
            message,
        );
    }
    bench.write("sub/it.json", json!({"instruction": "Look.", "demos": []}).to_string());
    bench.write("sub/run.toml", "model = \"mock/a\"\nlimit = 3\nprompt = \"it.json\"");
    let mock = solver(&mined(), |_, _| true, "");
    eval(&bench, &mock, "--config sub/run.toml --name puzzles");
    assert!(mock.count() == 3 && mock.asked()[0].texts("system")[0].ends_with("Look."));
    assert_says(&bench.exits(1, "puzzles eval --config /dev/zero").stderr, "larger than 1 MiB");
}

#[test]
fn a_typed_flag_overrides_a_config_file_and_both_are_checked_together() {
    let (bench, mock) = (bench(), solver(&mined(), |_, _| true, ""));
    let forecast = |flags: &str| {
        let line = format!("puzzles eval --config run.toml --json {flags}");
        bench.exits(0, &line).json()
    };
    let file =
        "model = \"mock/a\"\nlimit = 3\nseeds = [1, 2]\ndry_run = true\noptimizer = \"copro\"\n";
    bench.write(
        "run.toml",
        format!("{file}base_url = \"{}\"\n[set]\nbreadth = 2\ndepth = 2", mock.url),
    );
    assert_eq!(forecast("")["meta_calls"], json!([6, 6]));
    let typed = forecast("mock/b --seeds 42 --limit 5 --set depth=3");
    assert_eq!(typed["meta_calls"], json!([5, 5]));
    assert_eq!([&typed["seeds"][0]["seed"], &typed["seeds"][0]["evaluation"]], [42, 5]);
    for (text, flags, message) in [
        ("optimizer = \"copro\"", "mock/a --prompt it.json", "cannot be used with"),
        ("temperature = 0.5", "mock/a --no-temperature", "cannot be used with"),
        ("limit = 0", "mock/a", "run.toml: invalid value '0' for '--limit <N>'"),
        ("limit = 1", "", "name a model"),
    ] {
        bench.write("run.toml", text);
        let line =
            format!("puzzles eval --dry-run --config run.toml --base-url {} {flags}", mock.url);
        assert_says(&bench.exits(2, &line).stderr, message);
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn a_newer_or_damaged_prompt_or_ledger_is_refused_before_any_call() {
    let (bench, mock) = (bench(), solver(&mined(), |_, _| true, ""));
    let run = eval(&bench, &mock, "mock/a --limit 2")["runs"][0]["run"].take();
    let line = |flags: &str| format!("puzzles eval mock/a --base-url {} {flags}", mock.url);

    let compiled = bench.home().join("puzzles").join(run.as_str().unwrap()).join("compiled.json");
    let mut prompt: Value = serde_json::from_slice(&fs::read(compiled).unwrap()).unwrap();
    assert_eq!(prompt["format"], 1);
    prompt["added_later"] = true.into();
    bench.write("it.json", format!("\u{feff}{prompt}"));
    bench.exits(0, &line("--prompt it.json --dry-run"));
    for (text, message) in [("{\"format\": 2}", "upgrade chessbench"), ("{", "compiled.json: EOF")]
    {
        bench.write("it.json", text);
        assert_says(&bench.exits(1, &line("--prompt it.json")).stderr, message);
    }
    assert_says(&bench.exits(1, &line("--prompt /dev/zero")).stderr, "at most 16 MiB");

    let path = bench.home().join("puzzles.sqlite3");
    let change = |sql| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    change("UPDATE runs SET run = json_set(run, '$.added_later', 1)");
    bench.exits(0, "puzzles report");
    for (sql, message) in [
        ("UPDATE runs SET run = '{'", "restore puzzles.sqlite3"),
        ("PRAGMA user_version = 99", "upgrade chessbench"),
    ] {
        change(sql);
        let before = fs::read(&path).unwrap();
        assert_says(&bench.exits(1, &line("")).stderr, message);
        assert!(fs::read(&path).unwrap() == before, "{sql}");
    }
    assert_eq!(mock.count(), 2);
}
