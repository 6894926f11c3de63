//! `generate` and `run`, through the real binary, tools, jail and compiler.

#[path = "../common/mod.rs"]
mod common;
mod compare;
mod entry;
mod keys;
mod recover;
mod report;
mod resume;
mod server;
mod setup;
mod similarity;
mod team;
mod tools;

use std::fs;

use common::{Bench, Printed};
use serde_json::{Value, json};

const MAKEFILE: &str = "engine: main.cpp\n\tg++ -o engine main.cpp\n";
/// It builds quickly, and is registered although it plays no chess.
const PROGRAM: &str = "int main() {}\n";

fn call(name: &str, arguments: Value) -> Value {
    json!({"name": name, "arguments": arguments})
}

fn write(path: &str, content: &str) -> Value {
    call("write_file", json!({"path": path, "content": content}))
}

fn read(path: &str) -> Value {
    call("read_file", json!({"path": path}))
}

fn compile() -> Value {
    call("compile_engine", json!({}))
}

/// One turn that builds an engine.
fn good_turn() -> Vec<Value> {
    vec![write("Makefile", MAKEFILE), write("main.cpp", PROGRAM), compile()]
}

/// Writes a recording of these turns into the working directory.
fn record(bench: &Bench, file: &str, turns: &[Vec<Value>]) {
    let line = |calls| json!({"tool_calls": calls}).to_string() + "\n";
    bench.write(file, turns.iter().map(line).collect::<String>());
}

/// Runs a command whose arguments hold no spaces.
fn run(bench: &Bench, line: &str) -> Printed {
    bench.run(&words(line))
}

fn words(line: &str) -> Vec<&str> {
    line.split_whitespace().collect()
}

/// The JSON of a command that must exit with `code`.
#[track_caller]
fn json_of(bench: &Bench, code: i32, line: &str) -> Value {
    let printed = run(bench, &format!("{line} --json"));
    assert_eq!(printed.code, Some(code), "{line}: {printed:#?}");
    printed.json()
}

/// Checks that a command exits with `code` and says `expected` on stderr.
#[track_caller]
fn refused(bench: &Bench, code: i32, line: &str, expected: &str) {
    let stderr = bench.fails(code, &words(line));
    assert!(stderr.contains(expected), "{line}: {stderr}");
}

/// Checks the fields that `expected` has.
#[track_caller]
fn assert_has(found: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(found.get(key), Some(value), "`{key}` of {found:#}");
    }
}

/// Whether each call of a run failed, and what the model was told.
fn results(bench: &Bench, id: &str) -> Vec<(bool, String)> {
    let transcript = llm::Transcript::read(bench.home().join(id).join("transcript.jsonl")).unwrap();
    transcript.results().map(|(_, result)| (result.is_error, result.text.clone())).collect()
}

/// The name and role of each engine that a run built.
fn engines(bench: &Bench) -> Vec<String> {
    let engines = store::Store::open(&bench.home()).unwrap().engines().unwrap();
    let built = engines.iter().filter(|record| record.run.is_some());
    let mut names: Vec<_> = built.map(|e| format!("{} {}", e.engine.name, e.role)).collect();
    names.sort();
    names
}

fn file(bench: &Bench, path: &str) -> String {
    fs::read_to_string(bench.home().join(path)).unwrap()
}
