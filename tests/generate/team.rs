//! What a team does with its homes: checkpoints, a total limit, merging, withdrawing and a card.

use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

use records::Digest;

use super::*;
use crate::common::{
    assert_says, line,
    model::{Mock, PRICES, Response},
    sample, text,
};

/// The calls of a recording, in order.
fn calls_of(path: impl AsRef<Path>) -> Vec<Value> {
    let text = fs::read_to_string(path).unwrap();
    let turns = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    turns.flat_map(|turn| turn["tool_calls"].as_array().cloned().unwrap_or_default()).collect()
}

/// A model that makes the calls of its present checkpoint in one turn, and ends with a second.
fn serve(checkpoint: &Arc<Mutex<Vec<Value>>>) -> Mock {
    let checkpoint = Arc::clone(checkpoint);
    Mock::start(move |asked| {
        let calls = checkpoint.lock().unwrap().clone();
        if calls.is_empty() || !asked.texts("tool").is_empty() {
            return Response::words("Done.");
        }
        let streamed = |(index, call): (usize, &Value)| {
            let arguments = call.get("arguments").unwrap_or(&json!({})).to_string();
            let function = json!({"name": call["name"], "arguments": arguments});
            json!({"index": index, "id": format!("c{index}"), "function": function})
        };
        let calls: Vec<_> = calls.iter().enumerate().map(streamed).collect();
        Response::reply(json!({"tool_calls": calls}), "tool_calls")
    })
}

fn files_of(folder: &Path) -> BTreeMap<PathBuf, Digest> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let of_entry = |path: PathBuf| match path.is_dir() {
        true => files_of(&path),
        false => BTreeMap::from([(path.clone(), Digest::of(fs::read(path).unwrap()))]),
    };
    entries.flat_map(of_entry).collect()
}

fn standings_of_runs(bench: &Bench) -> Vec<String> {
    let runs = json_of(bench, 0, "run list");
    let words =
        |run: &Value| ["run", "standing", "engine"].map(|key| run[key].to_string()).join(" ");
    let mut all: Vec<_> =
        runs.as_array().unwrap().iter().map(|it| words(it).replace('"', "")).collect();
    all.sort();
    all
}

fn game_count(bench: &Bench) -> u64 {
    store::Store::open(&bench.home()).unwrap().count_games(&store::Filter::default()).unwrap()
}

#[test]
fn two_homes_three_checkpoints_a_limit_a_merge_a_withdrawal_and_a_card() {
    let (ours, theirs) = (Bench::without_stockfish(), Bench::without_stockfish());
    ours.record_zoo("zoo.jsonl", "instant");
    let checkpoint = Arc::new(Mutex::new(calls_of(ours.path("zoo.jsonl"))));
    let mock = serve(&checkpoint);
    let bench = |flags: &str| {
        format!("bench mock/a --base-url {} --movetime-ms 50 --max-games 4 {flags}", mock.url)
    };
    [&ours, &theirs].into_iter().for_each(|home| drop(home.write("home/chessbench.toml", PRICES)));

    // Each request costs a cent, so the limit stops the second of the three runs after its first turn.
    let capped = bench("--name step-1 --samples 3 --parallel 1 --max-total-cost 0.025");
    for _ in 0..2 {
        let stopped = ours.exits(1, &capped).stderr;
        assert_says(&stopped, &format!("with a higher --max-total-cost: chessbench {capped}"));
        assert_eq!(mock.count(), 3);
    }
    ours.exits(0, &capped.replace("0.025", "1"));
    assert_eq!(mock.count(), 6);

    *checkpoint.lock().unwrap() = calls_of(sample("mailbox"));
    theirs.exits(0, &bench("--name step-2"));
    assert_says(&ours.exits(0, &bench("--name step-2")).stderr, "a new entrant");
    refused(&ours, 2, &bench("--samples 2"), "several names: step-1, step-2");
    checkpoint.lock().unwrap().clear();
    theirs.exits(1, &bench("--name step-2 --samples 2"));
    theirs.exits(1, &bench("--name step-3"));

    let (untouched, games) = (files_of(&theirs.home()), game_count(&ours) + game_count(&theirs));
    let merged = ours.ok(&["merge", text(&theirs.home())]).stdout;
    assert_says(&merged, "Run `step-2-run1` is `step-2-run2` here");
    assert_says(&merged, "Run `step-2-run1` is a sample now, since `step-2-run2` began earlier");
    let expected = [
        "step-1-run1 entry step-1",
        "step-1-run2 sample step-1-run2",
        "step-1-run3 sample step-1-run3",
        "step-2-run1 sample step-2-run1",
        "step-2-run2 entry step-2",
        "step-2-run3 sample null",
        "step-3-run1 entry null",
    ];
    let again = ours.json(&["merge", text(&theirs.home())]);
    assert_has(
        &again,
        json!({"runs": [], "engines": [], "games": 0, "known_games": game_count(&theirs)}),
    );
    assert_eq!(
        (standings_of_runs(&ours), game_count(&ours)),
        (expected.map(String::from).to_vec(), games)
    );
    assert!(files_of(&theirs.home()) == untouched);
    ours.exits(0, "doctor");

    // Merging back gives the other home the same runs, though some under other ids, and doubles nothing.
    theirs.ok(&["merge", text(&ours.home())]);
    assert_eq!((standings_of_runs(&theirs).len(), game_count(&theirs)), (7, games));
    assert_has(
        &ours.json(&["merge", text(&theirs.home())]),
        json!({"runs": [], "engines": [], "games": 0}),
    );

    let card = json_of(&ours, 0, "card step-2");
    assert_has(&card, json!({"model": "step-2", "runs": 3, "no_engine": 1, "edition": "standard"}));
    let mean = |card: &Value| card["mean"].as_f64().unwrap();
    assert!(card["low"].as_f64().unwrap() < mean(&card) && mean(&card) > 300.0, "{card:#}");
    assert!((card["cost_usd"].as_f64().unwrap() - 0.05).abs() < 1e-9, "{card:#}");
    assert_has(&card["provenance"], json!({"scale": 2, "namesakes": ["step-1", "step-3"]}));
    assert_eq!(card["provenance"]["parameters"][0]["max_tokens"], 128_000);
    assert!(!card.to_string().contains("127.0.0.1"));

    ours.ok(&["run", "withdraw", "step-2", "--why", "It was shown <another> engine."]);
    let board = ours.exits(0, "leaderboard").stdout;
    assert_says(&board, "Withdrawn: step-2-run2 (It was shown <another> engine.).");
    let board = json_of(&ours, 0, "leaderboard");
    assert!(board["engines"].as_array().unwrap().iter().all(|line| line["name"] != "step-2"));
    assert_eq!(line(&board, "step-2-run1")["rank"], json!(null));
    let withdrawn = json_of(&ours, 0, "card step-2");
    assert_has(&withdrawn, json!({"runs": 3, "no_engine": 2, "withdrawn": 1}));
    assert!(mean(&withdrawn) < mean(&card));
    let markdown = ours.exits(0, "card step-2 --format markdown").stdout;
    assert_says(
        &markdown,
        "mean of 3 runs, 1 without a working engine counted as 0, 1 known only by a lower bound, 1 withdrawn",
    );
    let (status, page) = ours.serve().get("card/step-2.html");
    assert!(status == 200 && page.contains("1 withdrawn") && !page.contains("127.0.0.1"), "{page}");

    ours.exits(0, "run withdraw step-2 --undo");
    assert_eq!(json_of(&ours, 0, "card step-2"), card);
}

#[test]
fn withdrawing_an_entry_gives_no_second_try() {
    let bench = Bench::without_stockfish();
    record(&bench, "good", &[good_turn()]);
    json_of(&bench, 0, "generate replay/x --recording good");
    refused(&bench, 2, "run withdraw x", "--why");
    assert_says(
        &bench.fails(2, &["run", "withdraw", "x", "--why", " "]),
        "from 1 to 500 characters",
    );
    refused(&bench, 1, "run withdraw x --undo", "has not been taken off the board");
    assert_has(&json_of(&bench, 0, "run withdraw x --why weak"), json!({"standing": "withdrawn"}));

    refused(&bench, 1, "generate --redo x-run1", "only a run that a fault");
    refused(&bench, 1, "engine retire x --undo", "is withdrawn");
    refused(&bench, 1, "compete --engines x,megalodon", "retired");
    assert_says(&run(&bench, "bench replay/x --recording good").stderr, "it is withdrawn");
    assert_has(
        &json_of(&bench, 0, "generate replay/x --recording good"),
        json!({"standing": "sample"}),
    );

    fs::remove_file(bench.home().join("chessbench.sqlite3")).unwrap();
    bench.exits(0, "run recover");
    refused(&bench, 1, "engine retire x --undo", "is withdrawn");
    assert_has(&json_of(&bench, 0, "run withdraw x --undo"), json!({"standing": "entry"}));
}

#[test]
fn a_hint_repeats_the_limits_and_never_a_credential() {
    let bench = Bench::new();
    bench.write("home/chessbench.toml", PRICES);
    let mock = Mock::start(|_| Response::json(400, json!({"error": {"message": "no"}})));
    let url = mock.url.replace("//", "//me:hunter2@");
    let one = bench.exits(1, &format!("generate mock/a --base-url={url} --max-cost 2")).stderr;
    assert_says(&one, &format!("--resume 'mock-a-run1' --max-cost 2 --base-url {}", mock.url));
    let flags = "--samples 2 --max-cost 2 --parallel 1";
    let two = bench.exits(1, &format!("generate mock/a --base-url {url} {flags}")).stderr;
    assert_says(&two, &format!("chessbench generate mock/a --base-url {} {flags}", mock.url));
    assert!(!(one + &two).contains("hunter2"));
    assert_says(&bench.exits(0, "run show mock-a").stdout, "--resume 'mock-a-run1' --max-cost 2");

    let unpriced = format!("generate mock/c --base-url {} --max-total-cost 1", mock.url);
    refused(&bench, 2, &unpriced, "no price is known");
}

#[test]
fn no_more_runs_are_driven_at_once_than_parallel_allows() {
    let (bench, busy) = (Bench::new(), Arc::new(Mutex::new((0, 0))));
    let seen = Arc::clone(&busy);
    let mock = Mock::start(move |_| {
        let change = |by: i32| {
            let (now, most) = &mut *seen.lock().unwrap();
            *now += by;
            *most = (*now).max(*most);
        };
        change(1);
        thread::sleep(Duration::from_millis(500));
        change(-1);
        Response::words("No.")
    });
    bench.exits(1, &format!("generate mock/a --base-url {} --samples 5 --parallel 2", mock.url));
    assert_eq!((mock.count(), busy.lock().unwrap().1), (5, 2));
}

#[test]
fn a_run_whose_folder_has_vanished_is_noticed() {
    let bench = Bench::new();
    record(&bench, "good", &[good_turn()]);
    json_of(&bench, 0, "generate replay/x --recording good");
    fs::remove_dir_all(bench.home().join("x-run1")).unwrap();
    let notice = "the folder of run `x-run1` is missing";
    assert_says(&bench.exits(1, "doctor").stdout, notice);
    bench.exits(0, "engine retire x");
    assert_says(&bench.exits(0, "doctor").stdout, notice);
    assert_says(&bench.exits(0, "run list").stderr, notice);
}
