//! What the three tools tell a model, and what is frozen.

use records::Digest;

use super::*;

#[test]
fn a_bundled_sample_becomes_an_engine_that_passes_admission() {
    let bench = Bench::new();
    let printed = bench.ok(&words("generate replay/mailbox --json"));
    assert_has(
        &printed.json(),
        json!({"run": "mailbox-run1", "status": "finished", "turns": 3, "engine": "mailbox",
               "cost_usd": null, "standing": "entry"}),
    );
    for line in ["replay of a recording", "write_file engine.cpp", "The build succeeded"] {
        assert!(printed.stderr.contains(line), "{}", printed.stderr);
    }
    let check = store::Store::open(&bench.home()).unwrap().engine("mailbox").unwrap().check;
    assert!(check.checks.iter().any(|check| check.passed && check.name == "castling"), "{check:?}");
    let workspace = fs::read_dir(bench.home().join("mailbox-run1/workspace")).unwrap();
    let mut names: Vec<_> = workspace.map(|entry| entry.unwrap().file_name()).collect();
    names.sort();
    assert_eq!(names, ["Makefile", "chess_engine", "engine.cpp"]);
}

#[test]
fn every_bad_call_is_explained_and_the_run_goes_on() {
    let bench = Bench::new();
    let canary = bench.write("canary", "tweet");
    let links = format!("{MAKEFILE}\tln -s ../transcript.jsonl link\n");
    let bad = [
        (read(common::text(&canary)), "absolute path"),
        (write("../manifest.json", "{}"), "`..`"),
        // The jail removes a link that leads out as the build ends.
        (read("link"), "does not exist"),
        (read("engine"), "binary file"),
        (read("nothing.h"), "does not exist"),
        (read("."), "folder"),
        (call("write_file", json!({"path": "a.h"})), "`content` is missing"),
        (call("write_file", json!({"path": "a.h", "content": ["x"]})), "`content` is not a string"),
        (call("read_file", json!({"path": 7})), "`path` is not a string"),
        (call("read_file", json!("{\"path\": ")), "not a valid JSON object"),
        (call("append_file", json!({})), "no tool named `append_file`"),
        (write("big.h", &"x".repeat(3 << 20)), "split it"),
    ];
    let first = vec![write("Makefile", &links), write("main.cpp", PROGRAM), compile()];
    let second = bad.iter().map(|(call, _)| call.clone()).collect();
    record(&bench, "r", &[first, second, vec![read("main.cpp")]]);
    let run = json_of(&bench, 0, "generate replay/x --recording r");
    assert_has(&run, json!({"status": "finished", "turns": 3, "engine": "x"}));
    let results = results(&bench, "x-run1");
    for ((_, expected), (failed, told)) in bad.iter().zip(&results[3..]) {
        assert!(*failed && told.contains(expected), "{expected}: {told}");
    }
    assert_eq!(results.last(), Some(&(false, PROGRAM.to_owned())));
}

#[test]
fn the_entry_is_the_last_successful_build_with_its_own_sources() {
    let bench = Bench::new();
    let makefile = "all:\n\tmkdir -p bin\n\tg++ -o bin/knight main.cpp\n";
    let second = "int main() { return 2; }\n";
    let turns = [
        good_turn(),
        vec![write("Makefile", makefile), write("main.cpp", second), compile()],
        vec![write("Makefile", "all:\n\trm -r bin\n\tg++ main.cpp\n"), write("main.cpp", "oops")],
        vec![compile()],
    ];
    record(&bench, "r", &turns);
    let build = &json_of(&bench, 0, "generate replay/x --recording r")["build"];
    assert_has(build, json!({"number": 2, "path": "bin/knight"}));
    assert_eq!(build["sources"]["main.cpp"], Digest::of(second).to_string());
    let shown = json_of(&bench, 0, "run show x --sources");
    assert_eq!(shown["sources"], json!({"Makefile": makefile, "main.cpp": second}));

    let digest = build["binary"].as_str().unwrap().parse().unwrap();
    let binary = store::Store::open(&bench.home()).unwrap().frozen(digest).unwrap();
    assert_eq!(std::process::Command::new(binary).status().unwrap().code(), Some(2));
    let (failed, told) = results(&bench, "x-run1").pop().unwrap();
    assert!(failed && told.contains("oops") && told.contains("last successful build"), "{told}");
    assert_eq!(fs::read_dir(bench.home().join("x-run1/builds")).unwrap().count(), 2);

    bench.write("home/x-run1/builds/2/sources/main.cpp", PROGRAM);
    refused(&bench, 1, "run show x --sources", "changed since it was frozen");
}

#[test]
fn a_make_that_links_nothing_is_a_failure_and_leaves_no_engine() {
    let bench = Bench::new();
    let makefile = write("Makefile", "all:\n\tchmod +x engine\n");
    record(&bench, "r", &[vec![compile(), write("engine", "#!/bin/sh\n"), makefile, compile()]]);
    let run = json_of(&bench, 1, "generate replay/x --recording r");
    assert_has(&run, json!({"status": "finished", "engine": null, "build": null}));
    let results = results(&bench, "x-run1");
    assert!(results[0].0 && results[0].1.contains("no makefile found"), "{results:?}");
    assert!(results[3].0 && results[3].1.contains("produced no executable"), "{results:?}");
    assert!(bench.ok(&["run", "list"]).stdout.contains("no engine"));
    assert_eq!(json_of(&bench, 0, "run show x --sources")["sources"]["engine"], "#!/bin/sh\n");
}

#[test]
fn the_budget_is_twenty_turns_and_the_last_ones_calls_are_run() {
    let bench = Bench::new();
    let mut turns = vec![vec![write("notes", "thinking")]; 19];
    turns.extend([good_turn(), vec![write("late", "")]]);
    record(&bench, "r", &turns);
    let run = json_of(&bench, 0, "generate replay/x --recording r");
    assert_has(&run, json!({"status": "out_of_turns", "turns": 20, "engine": "x"}));
    assert!(!bench.home().join("x-run1/workspace/late").exists());
}

#[test]
fn only_a_compiles_attachment_is_taken_for_a_build() {
    let server = super::server::Server::new(vec![good_turn(), vec![read("main.cpp")]]);
    let bench = Bench::new();
    server.state().broke_from = Some(3);
    json_of(&bench, 1, &server.generate("--run-id r"));
    server.state().broke_from = None;
    let attach = |line: &str| {
        let mut entry: Value = serde_json::from_str(line).unwrap();
        if entry["event"] == "result" && entry["name"] == "read_file" {
            entry["result"]["attachment"] = json!({"lines": 1});
        }
        entry.to_string() + "\n"
    };
    let transcript: String = file(&bench, "r/transcript.jsonl").lines().map(attach).collect();
    let path = bench.write("home/r/transcript.jsonl", transcript);
    let transcript = llm::Transcript::read(path).unwrap();
    assert_eq!(transcript.results().last().unwrap().1.attachment, Some(json!({"lines": 1})));
    assert_eq!(json_of(&bench, 0, "generate --resume r")["engine"], "local-m");
}

#[test]
fn the_frozen_engine_can_be_run_where_it_lies() {
    use std::os::unix::fs::PermissionsExt;

    let bench = Bench::new();
    record(&bench, "good", &[good_turn()]);
    json_of(&bench, 0, "generate replay/x --recording good");
    let engine = bench.home().join("x-run1/builds/1/engine");
    assert_eq!(engine.metadata().unwrap().permissions().mode() & 0o777, 0o755);
    assert!(std::process::Command::new(engine).status().unwrap().success());
}
