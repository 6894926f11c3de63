//! The sparring edition and `run curve`, through the real binary, jail and Stockfish.

mod boards;
mod budget;
#[path = "../common/mod.rs"]
mod common;
mod curve;
mod tools;

use common::Bench;
use serde_json::{Value, json};

fn write(path: &str, content: &str) -> Value {
    json!({"name": "write_file", "arguments": {"path": path, "content": content}})
}

fn compile() -> Value {
    json!({"name": "compile_engine"})
}

fn run_engine(input: &str) -> Value {
    json!({"name": "run_engine", "arguments": {"input": input}})
}

fn play_games(opponent: impl Into<Value>, games: impl Into<Value>) -> Value {
    json!({"name": "play_games", "arguments": {"opponent": opponent.into(), "games": games.into()}})
}

/// The calls that build one mode of the zoo. Its source is compiled only once in a run.
fn build_zoo(mode: &str) -> Vec<Value> {
    let makefile = format!(
        "all:\n\trm -f zoo-*; test -f zoo.o || g++ -std=c++17 -O1 -c zoo.cpp\n\tg++ -pthread -o zoo-{mode} zoo.o"
    );
    vec![write("zoo.cpp", include_str!("../zoo/zoo.cpp")), write("Makefile", &makefile), compile()]
}

/// Writes these turns as the recording `NAME.jsonl`, and returns the arguments that replay it.
fn record(bench: &Bench, name: &str, turns: &[Vec<Value>]) -> String {
    let line = |calls| json!({"tool_calls": calls}).to_string() + "\n";
    bench.write(&format!("{name}.jsonl"), turns.iter().map(line).collect::<String>());
    format!("replay/{name} --recording {name}.jsonl")
}

fn transcript(bench: &Bench, run: &str) -> llm::Transcript {
    llm::Transcript::read(bench.home().join(run).join("transcript.jsonl")).unwrap()
}

/// What the model was told by each call of `run_engine` and `play_games`.
fn trials(bench: &Bench, run: &str) -> Vec<String> {
    let transcript = transcript(bench, run);
    transcript
        .results()
        .filter(|(call, _)| report::is_trial(call))
        .map(|(_, result)| result.text.clone())
        .collect()
}
