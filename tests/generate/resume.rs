//! Stopping, by accident or on purpose, and carrying on.

use std::{
    os::unix::process::CommandExt,
    process::{Child, Stdio},
};

use rustix::process::{Pid, Signal, kill_process, kill_process_group};

use super::{common::wait_until, server::Server, *};

const PRICES: &str = "[prices.\"local/m\"]\ninput = 500\noutput = 5000\n";

fn start(bench: &Bench, line: &str) -> Child {
    let mut command = bench.command(&words(line));
    command.process_group(0).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

#[test]
fn a_build_that_was_killed_is_undone_before_it_is_made_again() {
    let bench = Bench::new();
    let makefile =
        "all:\n\techo // more >> main.cpp\n\techo once >> log\n\tsleep 2\n\tg++ main.cpp\n";
    let turn = vec![write("Makefile", makefile), write("main.cpp", PROGRAM), compile()];
    record(&bench, "r", &[turn, vec![read("log"), read("main.cpp")]]);
    let mut child = start(&bench, "generate replay/x --recording r");
    wait_until("make has begun", || bench.home().join("x-run1/workspace/log").exists());
    child.kill().unwrap();
    child.wait().unwrap();
    assert_has(&json_of(&bench, 0, "run list")[0], json!({"status": "interrupted", "turns": 1}));

    fs::remove_file(bench.path("r")).unwrap();
    let run = json_of(&bench, 0, "generate --resume x-run1");
    assert_eq!(run["sittings"].as_array().unwrap().len(), 2);
    let told: Vec<_> = results(&bench, "x-run1").into_iter().map(|(_, text)| text).collect();
    assert_eq!(told[3..], ["once\n".to_owned(), format!("{PROGRAM}// more\n")]);
    assert_eq!(file(&bench, "x-run1/builds/1/sources/main.cpp"), PROGRAM);
}

#[test]
fn a_build_that_fails_after_a_signal_is_not_held_against_the_model() {
    let bench = Bench::new();
    let makefile = "all:\n\ttouch begun\n\tuntil [ -e go ]; do sleep 0.1; done\n\tfalse\n";
    let turn = vec![write("Makefile", makefile), write("main.cpp", PROGRAM), compile()];
    record(&bench, "r", &[turn, vec![read("main.cpp")]]);
    let child = start(&bench, "generate replay/x --recording r --json");
    wait_until("make has begun", || bench.home().join("x-run1/workspace/begun").exists());
    kill_process_group(Pid::from_child(&child), Signal::INT).unwrap();
    bench.write("home/x-run1/workspace/go", "");
    let stopped = Printed::from(child.wait_with_output().unwrap());
    assert_has(&stopped.json(), json!({"status": "interrupted", "detail": null}));
    assert!(results(&bench, "x-run1").iter().all(|(failed, _)| !failed), "{stopped:?}");
    refused(&bench, 1, "generate --redo x", "can be redone");
}

#[test]
fn a_kill_just_after_registration_leaves_one_engine() {
    let bench = Bench::new();
    record(&bench, "r", &[good_turn()]);
    let mut manifest = json_of(&bench, 0, "generate replay/x --recording r");
    (manifest["status"], manifest["engine"]) = (json!("running"), Value::Null);
    bench.write("home/x-run1/manifest.json", manifest.to_string());
    let run = json_of(&bench, 0, "generate replay/x --recording r");
    assert_has(&run, json!({"run": "x-run1", "engine": "x", "build": manifest["build"]}));
    assert_eq!(engines(&bench), ["x entry"]);
}

#[test]
fn one_process_drives_a_run_and_ctrl_c_leaves_it_resumable() {
    let (bench, server) = (Bench::new(), Server::new(vec![good_turn()]));
    server.state().held = Some(2);
    let child = start(&bench, &server.generate("--json"));
    wait_until("the second turn is asked for", || server.requests() == 2);
    assert_has(&json_of(&bench, 0, "run list")[0], json!({"status": "running", "turns": 1}));
    refused(&bench, 1, "generate --resume local-m-run1", "another process is driving");
    refused(&bench, 1, &server.generate("--samples 1"), "another process is driving");

    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let printed = Printed::from(child.wait_with_output().unwrap());
    assert_eq!((printed.code, &printed.json()["status"]), (Some(1), &json!("interrupted")));
    assert!(printed.stderr.contains("--resume 'local-m-run1'"), "{}", printed.stderr);
    server.state().held = None;
    assert_eq!(json_of(&bench, 0, "generate --resume local-m-run1")["engine"], "local-m");
    assert_eq!(server.requests(), 3);
}

#[test]
fn a_fault_of_ours_stops_the_run_and_the_model_never_hears_of_it() {
    let (bench, server) = (Bench::new(), Server::new(vec![good_turn()]));
    server.state().held = Some(1);
    let child = start(&bench, &server.generate("--json"));
    wait_until("the first turn is asked for", || server.requests() == 1);
    let obstacle = bench.write("home/local-m-run1/builds", "not a folder");
    server.state().held = None;
    let stopped = Printed::from(child.wait_with_output().unwrap()).json();
    assert_has(&stopped, json!({"status": "our_fault", "engine": null}));

    fs::remove_file(obstacle).unwrap();
    assert_eq!(json_of(&bench, 0, &server.generate(""))["engine"], "local-m");
    let failed: Vec<_> = results(&bench, "local-m-run1").iter().map(|result| result.0).collect();
    assert_eq!((failed, server.requests()), (vec![false; 3], 2));
}

#[test]
fn a_resumed_run_keeps_its_parameters_and_may_have_a_higher_limit() {
    let (bench, server) = (Bench::new(), Server::new(vec![good_turn(), vec![read("main.cpp")]]));
    bench.write("home/chessbench.toml", PRICES);
    let stopped =
        json_of(&bench, 1, &server.generate("--temperature 0.5 --max-cost 0.9 --run-id r"));
    assert_has(&stopped, json!({"status": "cost_limit", "turns": 1, "cost_usd": 1.0}));
    for flags in ["--temperature 1", "--effort low", "--max-turns 30", "local/n", "--name y"] {
        refused(&bench, 2, &format!("generate --resume r {flags}"), "keeps its own");
    }
    assert_has(&json_of(&bench, 1, "generate --resume r"), json!({"turns": 1}));
    let raised = json_of(&bench, 1, "generate --resume r --max-cost $2 --temperature 0.5");
    assert_has(&raised, json!({"status": "cost_limit", "turns": 2}));
    let lifted = json_of(&bench, 0, "generate --resume r --max-cost none");
    assert_has(&lifted, json!({"status": "finished", "cost_usd": 3.0, "max_cost_usd": null}));
    let sent: Vec<_> = server.state().requests.iter().map(|r| r.1["temperature"].clone()).collect();
    assert_eq!(sent, [0.5; 3]);
}

#[test]
fn a_run_can_follow_its_server_to_a_new_address() {
    let (old, new) = (Server::new(vec![good_turn()]), Server::new(vec![good_turn()]));
    let bench = Bench::new();
    old.state().broke_from = Some(2);
    json_of(&bench, 1, &old.generate("--run-id r"));
    let run = json_of(&bench, 0, &format!("generate --resume r --base-url {}", new.url));
    assert_eq!(
        [&run["sittings"][0]["server"], &run["sittings"][1]["server"]],
        [&old.url, &new.url]
    );
    assert_eq!(new.requests(), 1);
}
