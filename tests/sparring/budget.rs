//! The budget of core time, across kills and at its end.

use std::{fs, process::Stdio, time::Duration};

use serde_json::Value;

use crate::{
    build_zoo,
    common::{Bench, assert_says, wait_until},
    play_games, record, run_engine, transcript, trials,
};

const RUN: &str = "m-sparring-run1";
/// The zoo's `slow` takes three times as long as it is asked to.
const A_SECOND: &str = "go movetime 333";

/// Kills a run of these trials once the first has its result.
fn kill_after_one_trial(bench: &Bench, trials_to_make: Vec<Value>) {
    let replay = record(bench, "m", &[build_zoo("slow"), trials_to_make]);
    let mut run = bench
        .line(&format!("generate {replay} --edition sparring"))
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    let path = bench.home().join(RUN).join("transcript.jsonl");
    wait_until("a trial is charged", || {
        fs::read_to_string(&path).is_ok_and(|text| text.contains("core_ms"))
    });
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(trials(bench, RUN).len(), 1);
}

#[test]
fn a_trial_that_a_kill_cuts_short_is_charged_once() {
    let bench = Bench::new();
    kill_after_one_trial(&bench, vec![run_engine(A_SECOND); 3]);
    let first = trials(&bench, RUN).remove(0);
    bench.exits(0, &format!("generate --resume {RUN}"));
    let (said, used) = (trials(&bench, RUN), harness::core_time_used(&transcript(&bench, RUN)));
    assert_eq!((said.len(), &said[0]), (3, &first));
    assert!(used > Duration::ZERO && used < Duration::from_millis(3500), "{used:?}");
    let left = (brief::SPARRING.core_time - used).as_secs();
    assert_says(&said[2], &format!("{} min {} s left.", left / 60, left % 60));
}

#[test]
fn the_budget_stops_a_match_and_then_both_tools() {
    let bench = Bench::new();
    let slow = "go movetime 333\n".repeat(3);
    kill_after_one_trial(
        &bench,
        vec![run_engine("uci"), run_engine(&slow), play_games(0, 2), run_engine("uci")],
    );
    // As if the first trial had taken all but a moment.
    let path = bench.home().join(RUN).join("transcript.jsonl");
    let text = fs::read_to_string(&path).unwrap();
    let (before, after) = text.split_once("\"core_ms\":").unwrap();
    fs::write(
        &path,
        format!("{before}\"core_ms\":1799950{}", after.trim_start_matches(char::is_numeric)),
    )
    .unwrap();
    bench.exits(0, &format!("generate --resume {RUN}"));
    let said = trials(&bench, RUN);
    assert_says(&said[1], "0 min 0 s left.");
    said[2..].iter().for_each(|said| assert_says(said, "All your core time is used"));
    assert_eq!(harness::core_time_used(&transcript(&bench, RUN)), brief::SPARRING.core_time);
}
