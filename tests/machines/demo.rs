//! From recorded turns to rated games.

use serde_json::Value;

use crate::common::{Bench, Printed};

fn assert_played(bench: &Bench, board: &Value, home: &str, samples: &[&str]) {
    for sample in samples {
        let mut engines = board["engines"].as_array().unwrap().iter();
        let line = engines.find(|line| line["name"] == *sample).unwrap();
        assert!(line["games"].as_u64().unwrap() >= 2, "{line:#}");
        assert!(["elo", "low", "high"].iter().any(|figure| line[figure].is_f64()), "{line:#}");
    }
    let forfeits = bench.exits(0, &format!("--home {home} games --forfeits --json")).json();
    assert_eq!(forfeits, Value::Array(Vec::new()));
}

#[test]
fn the_demo_rates_both_samples() {
    let bench = Bench::new();
    let board = bench.exits(0, "demo --json").json();
    assert_played(&bench, &board, "home/demo", &["mailbox", "lanternfish"]);
    let runs = bench.exits(0, "--home home/demo run list --json").json();
    assert_eq!(runs, board["runs"]);
}

fn assert_benches(abi: &str, jail: &str) {
    let bench = Bench::without_stockfish();
    let run = |line| {
        let output = bench.line(line).env("CHESSBENCH_LANDLOCK_ABI", abi).output().unwrap();
        let printed = Printed::from(output);
        assert_eq!(printed.code, Some(0), "{printed:#?}");
        printed
    };
    assert!(run("doctor").stdout.contains(jail));
    let board = run("bench replay/mailbox --time-control movetime:50 --max-games 2 --json").json();
    assert_played(&bench, &board, "home", &["mailbox"]);
}

#[test]
fn a_sample_is_rated_on_landlock_abi_2() {
    assert_benches("2", "Landlock ABI 2");
}

#[test]
fn a_sample_is_rated_in_bubblewraps_namespaces() {
    assert_benches("0", "bubblewrap");
}
