//! The server's folder and state. `tests/integrations` has it meet real clients.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    os::unix::fs::symlink,
    process::Stdio,
};

use serde_json::{Value, json};

use crate::common::{Bench, assert_says};

/// Starts a server, sends it all these calls at once, and gives its answers to them in order.
fn session(bench: &Bench, line: &str, calls: &[Value]) -> Vec<Value> {
    let mut server = bench.line(line).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut input = server.stdin.take().unwrap();
    let client = json!({"name": "test", "version": "1"});
    let hello = json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
    let mut messages = vec![
        json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": hello}),
        json!({"jsonrpc": "2.0", "method": "notifications/initialized"}),
    ];
    messages.extend((1..).zip(calls).map(
        |(id, call)| json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": call}),
    ));
    messages.iter().for_each(|message| writeln!(input, "{message}").unwrap());
    let lines = BufReader::new(server.stdout.take().unwrap()).lines().take(calls.len() + 1);
    let mut answers: Vec<Value> =
        lines.map(|it| serde_json::from_str(&it.unwrap()).unwrap()).collect();
    drop(input);
    assert!(server.wait().unwrap().success());
    answers.sort_by_key(|answer| answer["id"].as_u64());
    answers.split_off(1)
}

fn write(path: &str, content: &str) -> Value {
    json!({"name": "write_file", "arguments": {"path": path, "content": content}})
}

fn compile() -> Value {
    json!({"name": "compile_engine"})
}

fn said(answer: &Value) -> &str {
    answer["result"]["content"][0]["text"].as_str().unwrap_or_else(|| panic!("{answer:#}"))
}

const MAKEFILE: &str = "engine:\n\tg++ -o engine main.cpp";

#[test]
fn the_last_successful_build_outlives_the_server_and_the_folder_holds_no_state() {
    let (bench, line) = (Bench::new(), "mcp folder --state state");
    let calls = [write("Makefile", MAKEFILE), write("main.cpp", "int main() {}"), compile()];
    assert_says(said(&session(&bench, line, &calls)[2]), "The build succeeded");

    let answers = session(&bench, line, &[write("main.cpp", "?"), compile()]);
    assert_says(said(&answers[1]), "the engine is that of your last successful build");
    assert_eq!(answers[1]["result"]["isError"], true);
    let kept = || fs::read_to_string(bench.path("state/last-build/main.cpp")).unwrap();
    assert_eq!(kept(), "int main() {}");

    // What another tool wrote since the failed build is built, and not undone.
    bench.write("folder/main.cpp", "int main() { return 0; }");
    assert_says(said(&session(&bench, line, &[compile()])[0]), "The build succeeded");
    assert_eq!(kept(), "int main() { return 0; }");
    assert_eq!(fs::read_dir(bench.path("folder")).unwrap().count(), 3);
    assert!(!bench.home().exists());
}

#[test]
fn a_new_folder_in_an_old_ones_place_has_no_last_build() {
    let bench = Bench::new();
    session(
        &bench,
        "mcp folder",
        &[write("Makefile", MAKEFILE), write("main.cpp", "int main() {}"), compile()],
    );
    let fails =
        || said(&session(&bench, "mcp folder", &[write("main.cpp", "?"), compile()])[1]).to_owned();
    assert_says(&fails(), "last successful build");
    fs::rename(bench.path("folder"), bench.path("old")).unwrap();
    assert!(!fails().contains("last successful build"));
}

#[test]
fn a_model_cannot_write_outside_its_folder() {
    let bench = Bench::new();
    let precious = bench.write("precious", "as it was");
    fs::create_dir(bench.path("folder")).unwrap();
    symlink("../precious", bench.path("folder/.staged-source")).unwrap();
    symlink("..", bench.path("folder/up")).unwrap();
    let calls = ["a", "up/precious", "../precious"].map(|path| write(path, "new"));
    let answers = session(&bench, "mcp folder --state state", &calls);
    assert_says(said(&answers[0]), "Wrote 3 bytes");
    assert_says(said(&answers[1]), "leads out of the run directory");
    assert_says(said(&answers[2]), "may not hold `..`");
    assert_eq!(fs::read_to_string(precious).unwrap(), "as it was");

    assert_says(
        &bench.exits(1, "mcp folder --state folder/state").stderr,
        "inside the model's folder",
    );
    assert!(!bench.path("folder/state").exists());
}

#[test]
fn the_users_files_in_the_state_folder_are_left_alone() {
    let bench = Bench::new();
    let own = ["state/tools/builds/1/notes", "state/builds/1/notes"];
    let own = own.map(|path| bench.write(path, "mine"));
    session(&bench, "mcp folder --state state", &[write("a", ""), compile()]);
    assert!(own.iter().all(|path| path.is_file()));
}

#[test]
fn a_fault_of_ours_is_no_result_for_the_model() {
    let bench = Bench::new();
    bench.write("state/chessbench-tools/written.json", "damaged");
    let answer = session(&bench, "mcp folder --state state", &[write("a", "")]).remove(0);
    assert_eq!((answer["error"]["code"].as_i64(), &answer["result"]), (Some(-32603), &Value::Null));
}
