//! A home that a release wrote opens whole, and can be carried on.

use std::fs;

use serde_json::{Value, json};

use crate::{
    candidate,
    common::{Bench, assert_says, model::Mock},
    frozen, specimen, unpack,
};

/// One for each released format. These files never change.
const RELEASED: [&str; 2] = ["format-1.tar.gz", "format-2.tar.gz"];

#[test]
fn the_home_of_each_release_opens_whole_and_carries_on() {
    let (mock, today) = (specimen::mock(), candidate("home.tar.gz"));
    specimen::write(&today, &mock);
    for archive in [today].into_iter().chain(RELEASED.map(frozen)) {
        let bench = unpack(&archive);
        reads_as_it_did(&bench);
        carries_on(&bench, &mock);
    }
}

fn reads_as_it_did(bench: &Bench) {
    let answers = fs::read(bench.path("answers.json")).unwrap();
    let answers: Value = serde_json::from_slice(&answers).unwrap();
    for (line, then) in answers["commands"].as_object().unwrap() {
        assert_holds(&bench.exits(0, &format!("{line} --json")).json(), then, line);
    }
    let site = bench.serve();
    for route in answers["routes"].as_array().unwrap() {
        assert_eq!(site.get(route.as_str().unwrap()).0, 200, "{route}");
    }
}

fn carries_on(bench: &Bench, mock: &Mock) {
    let paid = mock.count();
    bench.exits(0, specimen::PUZZLES);
    bench.exits(0, &format!("generate mock/a --base-url {} --samples 1", mock.url));
    assert_eq!(mock.count(), paid, "what was paid for was asked again");

    let resumed = bench.exits(0, "generate --resume mock-b --max-cost none --json").json();
    assert_eq!((&resumed["engine"], &resumed["turns"]), (&json!("mock-b"), &json!(4)));
    assert_eq!(mock.count(), paid + 3);

    let more = "compete --engines mock-a,zoo,fool --time-control movetime:50 --until-games 8";
    assert_eq!(bench.exits(0, &format!("{more} --json")).json()["played"], 2);
    assert_says(&bench.exits(0, "verify --all").stdout, "2 of 2 games replayed exactly");

    bench.exits(0, "--home other import run.tar.zst");
    let games = bench.exits(0, "--home other games --json").json();
    assert_eq!(games.as_array().unwrap().len(), 4);
}

/// Objects may have gained fields, and a fit may differ in its last digits. All else is the same.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            for (key, then) in then {
                let now = now.get(key).unwrap_or_else(|| panic!("{place}.{key} is gone"));
                assert_holds(now, then, &format!("{place}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) => {
            assert_eq!(now.len(), then.len(), "{place}");
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_holds(now, then, &format!("{place}[{index}]"));
            }
        }
        _ => match now.as_f64().zip(then.as_f64()) {
            Some((now, then)) => assert!((now - then).abs() < 1e-4, "{place}: {now} was {then}"),
            None => assert_eq!(now, then, "{place}"),
        },
    }
}
