//! `run list`, `run show` and `run similarity`.

use super::{server::Server, *};

#[test]
fn a_run_shows_its_tokens_and_cost_and_its_replay_claims_neither() {
    let (bench, server) = (Bench::new(), Server::new(vec![good_turn()]));
    bench.write("home/chessbench.toml", "[prices.\"local/m\"]\ninput = 200\noutput = 500\n");
    json_of(&bench, 0, &server.generate("--run-id paid"));
    let shown = json_of(&bench, 0, "run show paid");
    let tokens = json!({"input": 2000, "cached": 0, "reasoning": 0, "output": 200});
    assert_has(
        &shown,
        json!({"tokens": tokens, "cost_usd": 0.5, "reported_models": ["m-2026"],
               "brief_hash": brief::STANDARD.hash(records::Backend::Native)}),
    );
    assert_has(&shown["per_turn"][0], json!({"turn": 1, "calls": 3, "cost_usd": 0.25}));
    let text = bench.ok(&words("run show paid")).stdout;
    for expected in ["$0.2500", "$0.5000", "m-2026", "g++", "main.cpp", "input $200, output $500"] {
        assert!(text.contains(expected), "{expected}: {text}");
    }

    let again = json_of(&bench, 0, "generate replay/again --recording home/paid/transcript.jsonl");
    assert_has(&again, json!({"cost_usd": null, "tokens": null, "reported_models": []}));
    assert_eq!(again["build"]["sources"], shown["build"]["sources"]);
    let text = bench.ok(&words("run show again")).stdout;
    assert!(text.contains("replay of a recording") && !text.contains("local/m"), "{text}");
}

#[test]
fn an_unknown_cost_is_never_zero() {
    let (bench, server) = (Bench::new(), Server::new(vec![]));
    let printed = run(&bench, &server.generate("--json"));
    assert_has(&printed.json(), json!({"turns": 1, "cost_usd": null}));
    assert!(printed.stderr.contains("add [prices.\"local/m\"]"), "{}", printed.stderr);
    let list = bench.ok(&words("run list")).stdout;
    assert!(list.contains("unknown") && !list.contains('$'), "{list}");
}

#[test]
fn what_a_model_wrote_cannot_steer_the_terminal() {
    let bench = Bench::new();
    let hostile = "\x1b[2J\n--- turn 9: reply";
    record(
        &bench,
        "r",
        &[vec![write("a.cpp", hostile), write(hostile, ""), call(hostile, json!({}))]],
    );
    let generated = run(&bench, "generate replay/x --recording r");
    let shown = bench.ok(&words("run show x --transcript")).stdout;
    let sources = bench.ok(&words("run show x --sources")).stdout;
    assert!(!(generated.stderr + &shown + &sources).contains('\x1b'));
    assert!(shown.contains("\\u{1b}[2J") && !shown.contains("\n--- turn 9"), "{shown}");
}

#[test]
fn a_wrong_id_gets_a_suggestion_and_a_damaged_run_hides_no_other() {
    let bench = Bench::new();
    assert_eq!((json_of(&bench, 0, "run list"), bench.home().exists()), (json!([]), false));
    record(&bench, "r", &[vec![]]);
    for name in ["alpha", "beta"] {
        json_of(&bench, 1, &format!("generate replay/{name} --recording r"));
    }
    refused(&bench, 1, "run show alhpa-run1", "did you mean `alpha-run1`?");
    bench.write("home/alpha-run1/manifest.json", "{");
    let list = bench.ok(&words("run list"));
    assert!(list.stdout.contains("beta-run1") && list.stderr.contains("damaged"), "{list:?}");
    refused(&bench, 1, "generate replay/alpha --recording r", "damaged");
    fs::rename(bench.home().join("alpha-run1"), bench.path("elsewhere")).unwrap();
    assert_eq!(json_of(&bench, 1, "generate replay/alpha --recording r")["run"], "alpha-run2");
}

#[test]
fn a_renamed_copy_is_flagged_and_still_entered() {
    let bench = Bench::new();
    let zoo = include_str!("../zoo/zoo.cpp");
    bench.write("other engine/src/zoo.cpp", zoo);
    bench.write("home/chessbench.toml", "[defaults]\ncompare_with = [\"../other engine\"]\n");
    let copy = zoo.replace("board", "grid").replace("move", "step").replace("; ", ";\n");
    record(&bench, "copy", &[vec![write("copy.cpp", &copy)], good_turn()]);
    let printed = bench.ok(&words("generate replay/x --recording copy"));
    assert!(printed.stderr.contains("of its source matches"), "{}", printed.stderr);
    assert_eq!(engines(&bench), ["x entry"]);

    json_of(&bench, 0, "generate replay/x --recording copy");
    let honest = run(&bench, "generate replay/mailbox --max-turns 1");
    assert!(!honest.stderr.contains("matches"), "{}", honest.stderr);
    let matches = json_of(&bench, 0, "run similarity x-run1");
    assert_has(&matches[0], json!({"kind": "sources", "flagged": true}));
    assert_has(&matches[1], json!({"with": "x-run2", "share": 1.0, "flagged": false}));
    assert_has(&matches[2], json!({"with": "mailbox-run1", "flagged": false}));
    assert!(bench.ok(&words("run show x")).stdout.contains("flagged"));
}

#[test]
fn neither_a_replay_of_a_run_nor_the_same_model_flags_it() {
    let turns = vec![vec![write("zoo.cpp", include_str!("../zoo/zoo.cpp"))]];
    let (bench, server, other) = (Bench::new(), Server::new(turns.clone()), Server::new(turns));
    json_of(&bench, 1, &server.generate("--run-id real"));
    json_of(&bench, 1, &server.generate("--effort low"));
    json_of(&bench, 1, "generate replay/x --recording home/real/transcript.jsonl");
    let matches = json_of(&bench, 0, "run similarity real");
    assert_has(&matches[0], json!({"kind": "same_model", "share": 1.0, "flagged": false}));
    assert_has(&matches[1], json!({"kind": "later_replay", "share": 1.0, "flagged": false}));

    json_of(&bench, 1, &other.generate("").replace("local/m", "local/n"));
    let matches = json_of(&bench, 0, "run similarity real");
    assert_has(&matches[0], json!({"with": "local-n-run1", "flagged": true}));
}

#[test]
fn a_failed_compile_is_summed_up_by_its_cause() {
    let bench = Bench::new();
    let turns = [
        vec![write("Makefile", "all:\n    g++ main.cpp\n"), compile()],
        vec![write("Makefile", MAKEFILE), write("main.cpp", "oops"), compile()],
        vec![write("main.cpp", "int lost(); int main() { return lost(); }"), compile()],
    ];
    record(&bench, "r", &turns);
    let progress = run(&bench, "generate replay/x --recording r").stderr;
    for cause in ["missing separator", "does not name a type", "undefined reference to `lost()'"] {
        assert!(progress.contains(cause), "{cause}: {progress}");
    }
    let shown = bench.ok(&words("run show x")).stdout;
    assert!(shown.contains("3, of which 3 failed") && shown.contains("`lost()'"), "{shown}");
}
