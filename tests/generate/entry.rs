//! One entry per model, and what runs and engines are called.

use super::{server::Server, *};

fn bench() -> Bench {
    let bench = Bench::new();
    record(&bench, "good", &[good_turn()]);
    record(&bench, "bad", &[vec![write("main.cpp", PROGRAM)]]);
    bench
}

#[test]
fn a_first_run_without_an_engine_is_still_the_entry() {
    let bench = bench();
    let first = json_of(&bench, 1, "generate replay/x --recording bad");
    assert_has(&first, json!({"standing": "entry", "engine": null}));
    let second = json_of(&bench, 0, "generate replay/x --recording good");
    assert_has(&second, json!({"standing": "sample", "entrant": "x", "engine": "x-run2"}));
    assert_eq!(engines(&bench), ["x-run2 sample"]);
    assert_eq!(json_of(&bench, 0, "run list"), json!([first, second]));
}

#[test]
fn another_budget_is_never_the_entry() {
    let bench = bench();
    let odd = json_of(&bench, 0, "generate replay/x --recording good --max-turns 1");
    assert_has(&odd, json!({"standing": "non_standard", "status": "out_of_turns"}));
    json_of(&bench, 0, "generate replay/x --recording good --max-turns 20");
    assert_eq!(engines(&bench), ["x entry", "x-run1 sample"]);
}

#[test]
fn other_parameters_are_another_entrant_and_a_name_has_one_owner() {
    let (bench, server, other) = (bench(), Server::new(vec![]), Server::new(vec![]));
    let entrant = |line: String| {
        let run = json_of(&bench, 1, &line);
        assert_eq!(run["standing"], "entry", "{line}");
        run["entrant"].as_str().unwrap().to_owned()
    };
    assert_eq!(entrant(server.generate("")), "local-m");
    let flags = "--effort high --temperature 0.5 --max-output-tokens 900";
    assert_eq!(entrant(server.generate(flags)), "local-m-high-t0.5-max900");
    assert_eq!(entrant(server.generate("--effort low --name Mine")), "Mine");
    assert_eq!(entrant(other.generate("")).len(), "local-m-123abc".len());

    let again = json_of(&bench, 1, &server.generate("--effort low --protocol chat"));
    assert_has(&again, json!({"entrant": "Mine", "standing": "sample"}));
    refused(&bench, 2, &server.generate("--effort max --name mine"), "belongs to local/m");
    refused(&bench, 2, "generate replay/stockfish --recording good", "an engine is named");
}

#[test]
fn samples_are_topped_up_and_nothing_is_paid_for_twice() {
    let (bench, server) = (bench(), Server::new(vec![good_turn()]));
    server.state().held = Some(1);
    let mut command = bench.command(&words(&server.generate("--samples 2")));
    let command = std::thread::spawn(move || command.output().unwrap());
    common::wait_until("both samples ask at once", || server.requests() == 2);
    server.state().held = None;
    assert!(command.join().unwrap().status.success());

    let two = json_of(&bench, 0, &server.generate("--samples 2"));
    assert_eq!((two.as_array().unwrap().len(), server.requests()), (2, 4));
    let three = json_of(&bench, 0, &server.generate("--samples 3"));
    assert_eq!((&three[0], &three[1], server.requests()), (&two[0], &two[1], 6));
    assert_eq!(engines(&bench), ["local-m entry", "local-m-run2 sample", "local-m-run3 sample"]);
}

#[test]
fn each_model_has_run_ids_of_its_own_as_in_the_original() {
    let bench = bench();
    let line =
        |model| format!("generate --provider replay --model {model} --run-id r1 --recording good");
    let first = json_of(&bench, 0, &line("a"));
    assert_has(&first, json!({"run": "r1", "engine": "a"}));
    let other = json_of(&bench, 0, &line("b"));
    assert_has(&other, json!({"run": "b-r1", "engine": "b"}));
    assert_eq!((json_of(&bench, 0, &line("a")), json_of(&bench, 0, &line("b"))), (first, other));
    refused(&bench, 2, &line("a").replace("good", "bad"), "choose another --run-id");
}

#[test]
fn a_stopped_run_keeps_its_place_ahead_of_a_later_one() {
    let (bench, server) = (bench(), Server::new(vec![good_turn()]));
    server.state().broke_from = Some(2);
    let stopped = json_of(&bench, 1, &server.generate(""));
    assert_has(&stopped, json!({"status": "vendor_fault", "turns": 1, "engine": null}));
    assert!(!bench.ok(&["run", "list"]).stdout.contains("no engine"));
    server.state().broke_from = None;
    assert_eq!(json_of(&bench, 0, &server.generate("--run-id later"))["standing"], "sample");
    let resumed = json_of(&bench, 0, &server.generate(""));
    assert_has(&resumed, json!({"run": "local-m-run1", "engine": "local-m", "detail": null}));
}

#[test]
fn a_run_is_redone_only_for_a_fault_and_the_new_one_takes_its_place() {
    let (bench, server) = (bench(), Server::new(vec![good_turn()]));
    bench.write("home/chessbench.toml", "[prices.\"local/m\"]\ninput = 500\noutput = 5000\n");
    json_of(&bench, 1, &server.generate("--name x --effort low --max-cost 0.5"));
    refused(&bench, 1, "generate --redo x", "--resume 'x-run1'");
    server.state().broke_from = Some(2);
    json_of(&bench, 1, "generate --resume x --max-cost 9");
    server.state().broke_from = None;
    json_of(&bench, 0, &server.generate("--effort low --run-id later"));
    refused(&bench, 2, "generate --redo x --effort high", "keeps its own");

    assert_has(
        &json_of(&bench, 0, "generate --redo x"),
        json!({"standing": "entry", "engine": "x", "effort": "low", "max_cost_usd": 9.0,
               "cost_usd": 2.0}),
    );
    assert_has(&json_of(&bench, 0, "run list")[0], json!({"standing": "withdrawn", "turns": 1}));
    assert_eq!(engines(&bench), ["x entry", "x-later sample"]);
    refused(&bench, 1, "generate --redo x", "adds a sample");
    refused(&bench, 1, "generate --redo x-run1", "took its place");
    let first = json_of(&bench, 0, &server.generate("--effort low --samples 1"));
    assert_eq!(first[0]["engine"], "x");
}

#[test]
fn a_fault_after_the_models_last_turn_earns_no_second_try() {
    let bench = bench();
    let obstacle = bench.write("home/engines", "not a folder");
    let stopped = json_of(&bench, 1, "generate replay/x --recording good");
    assert_has(&stopped, json!({"status": "our_fault", "engine": null}));
    refused(&bench, 1, "generate --redo x", "--resume 'x-run1'");
    fs::remove_file(obstacle).unwrap();
    assert_eq!(json_of(&bench, 0, "generate --resume x")["engine"], "x");
}

#[test]
fn a_changed_address_is_a_new_entrant_and_the_user_is_told() {
    let (bench, old, new) = (bench(), Server::new(vec![vec![read("a")]]), Server::new(vec![]));
    old.state().broke_from = Some(2);
    json_of(&bench, 1, &old.generate(""));
    refused(&bench, 1, &new.generate(""), "stopped run instead, use --resume 'local-m-run1'");
}

#[test]
fn a_run_that_had_no_turn_does_not_keep_a_name_from_corrected_flags() {
    let (bench, wrong, right) = (bench(), Server::new(vec![]), Server::new(vec![good_turn()]));
    wrong.state().broke_from = Some(1);
    refused(&bench, 1, &wrong.generate(""), "Insufficient Balance");
    assert_has(&json_of(&bench, 0, &right.generate("")), json!({"engine": "local-m"}));
    assert_eq!(json_of(&bench, 0, "run list")[0]["standing"], "withdrawn");
    refused(&bench, 1, "generate --resume local-m-run1", "took its place");
}

#[test]
fn a_sample_does_not_stand_in_for_an_entry_that_was_withdrawn() {
    let (bench, server) = (bench(), Server::new(vec![]));
    server.state().broke_from = Some(1);
    json_of(&bench, 1, &server.generate("--samples 2"));
    server.state().broke_from = None;
    json_of(&bench, 1, "generate --resume local-m-run2");
    json_of(&bench, 1, &server.generate("--max-turns 2"));
    assert_eq!(json_of(&bench, 0, "run list")[0]["standing"], "withdrawn");

    let first = json_of(&bench, 1, &server.generate("--samples 1"));
    assert_has(&first[0], json!({"standing": "entry", "status": "finished"}));
    let asked = server.requests();
    let both = json_of(&bench, 1, &server.generate("--samples 2"));
    assert_eq!((&both[0], &both[1]["run"]), (&first[0], &json!("local-m-run2")));
    assert_eq!(server.requests(), asked);
}

/// Makes a run look as if it had been made under another brief, or else under today's.
fn set_brief(bench: &Bench, id: &str, is_todays: bool) {
    let path = format!("{id}/manifest.json");
    let mut manifest: Value = serde_json::from_str(&file(bench, &path)).unwrap();
    let edition = brief::Edition { user_message: "Write an engine.", ..brief::STANDARD };
    let edition = if is_todays { brief::STANDARD } else { edition };
    manifest["brief_hash"] = json!(edition.hash(records::Backend::Native));
    bench.write(&format!("home/{path}"), manifest.to_string());
}

#[test]
fn a_changed_brief_gives_no_second_entry() {
    let bench = bench();
    json_of(&bench, 0, "generate replay/m --recording good");
    set_brief(&bench, "m-run1", false);
    for _ in 0..2 {
        let runs = json_of(&bench, 0, "generate replay/m --recording good --samples 1");
        assert_has(&runs[0], json!({"run": "m-run2", "standing": "sample"}));
    }
    assert_eq!(engines(&bench), ["m entry", "m-run2 sample"]);
    assert_eq!(json_of(&bench, 0, "run list")[0]["standing"], "non_standard");

    let copy = file(&bench, "m-run1/manifest.json").replace("m-run1", "other");
    bench.write("home/other/manifest.json", copy);
    refused(&bench, 1, "run recover", "`m-run1` is the entry of the same model");
}

#[test]
fn an_unfinished_entry_under_another_brief_gives_up_its_place_for_good() {
    let (bench, server) = (bench(), Server::new(vec![good_turn()]));
    server.state().broke_from = Some(2);
    json_of(&bench, 1, &server.generate(""));
    server.state().broke_from = None;
    set_brief(&bench, "local-m-run1", false);
    refused(&bench, 2, "generate --resume local-m-run1", "another version of the brief");
    assert_eq!(json_of(&bench, 0, &server.generate(""))["standing"], "entry");

    set_brief(&bench, "local-m-run1", true);
    set_brief(&bench, "local-m-run2", false);
    assert_eq!(json_of(&bench, 0, "generate --resume local-m-run1")["standing"], "non_standard");
    assert_eq!(engines(&bench), ["local-m entry", "local-m-run1 sample"]);
}

#[test]
fn of_two_runs_that_the_release_stored_as_entries_only_one_enters() {
    let (bench, server) = (bench(), Server::new(vec![good_turn()]));
    json_of(&bench, 0, &server.generate(""));
    server.state().broke_from = Some(2);
    json_of(&bench, 1, &server.generate(""));
    server.state().broke_from = None;
    set_brief(&bench, "local-m-run1", false);
    let second = file(&bench, "local-m-run2/manifest.json").replace("\"sample\"", "\"entry\"");
    bench.write("home/local-m-run2/manifest.json", second);
    refused(&bench, 0, &server.generate(""), "an entry from run `local-m-run1`");
    assert_eq!(engines(&bench), ["local-m entry", "local-m-run2 sample"]);
}
