//! Illegal moves, endless loops, faults, limits and kills.

use std::{
    fs,
    process::Stdio,
    sync::atomic::{AtomicBool, AtomicU32, Ordering},
    thread,
    time::Duration,
};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use crate::{
    SHORT, answers, bench,
    common::{
        assert_says,
        model::{Mock, Response},
        wait_until,
    },
    make_move, play, scripted, wiki,
};

#[test]
fn an_illegal_move_is_explained_and_tried_again_until_it_loses() {
    let bench = bench();
    let tries = |count| {
        scripted(
            ["e3e4", "e7e5", "a1a5", "castle"][..count]
                .iter()
                .map(|it| ("make_move", json!({"move": it})))
                .collect(),
        )
    };
    let (mock, flags) = (tries(3), format!("--games 1 {}", SHORT.replace("plies 4", "plies 2")));
    let series = play(&bench, &mock, &flags);
    assert_eq!(
        (&series["games"][0]["termination"], &series["illegal_rate"]),
        (&json!("max_plies"), &json!(0.75))
    );
    for (answer, reason) in
        answers(&mock).iter().zip(["no piece on e3", "your opponent's", "cannot go there"])
    {
        assert!(answer.contains(reason) && answer.contains("a2a3 a2a4"), "{answer}");
    }
    let ending = |mock: &Mock| {
        let game = &play(&bench, mock, &format!("{flags} --max-calls 7"))["games"][0];
        (game["result"].clone(), game["termination"].clone(), mock.count())
    };
    assert_eq!(ending(&tries(4)), (json!("0-1"), json!("illegal_move"), 4));
    assert_eq!(
        ending(&Mock::start(|_| Response::words("e4, I think"))),
        (json!("0-1"), json!("no_move"), 7)
    );
}

#[test]
fn an_endless_delegation_is_stopped_and_the_game_goes_on() {
    let (bench, wiki) = (bench(), wiki());
    let endless = || {
        Mock::start(|asked| match asked.texts("tool").last() {
            Some(answer) if answer.contains("Call make_move now") => make_move(asked),
            _ if asked.has_tool("ask_programmer") => {
                Response::call("ask_programmer", json!({"description": "Ask on."}))
            }
            _ if asked.has_tool("ask_researcher") => {
                Response::call("ask_researcher", json!({"research_question": "Why?"}))
            }
            _ => Response::call("search", json!({"query": "why"})),
        })
    };
    for (depth, deepest) in [(2, 2), (1, 1)] {
        let mock = endless();
        let series = play(
            &bench,
            &mock,
            &format!(
                "--team full --games 1 --max-calls 12 --max-depth {depth} --wiki {} {SHORT}",
                wiki.url
            ),
        );
        assert_eq!(series["games"][0]["termination"], "max_plies");
        let depths =
            series["requests"].as_array().unwrap().iter().map(|it| it["depth"].as_u64().unwrap());
        assert!(depths.max() == Some(deepest) && mock.count() <= 2 * 12, "{series:#}");
    }
}

#[test]
fn a_fault_or_a_limit_pauses_a_game_and_a_kill_loses_no_move() {
    static IS_DOWN: AtomicBool = AtomicBool::new(false);
    let (bench, wiki) = (bench(), wiki());
    let mock = Mock::start(|asked| {
        thread::sleep(Duration::from_millis(30));
        match asked.has_tool("report") {
            true if IS_DOWN.load(Ordering::Relaxed) => {
                Response::json(401, json!({"error": {"message": "key revoked"}}))
            }
            true => Response::call("report", json!({"research_synopsis": "Nothing."})),
            false if asked.texts("tool").is_empty() => {
                Response::call("ask_researcher", json!({"research_question": "?"}))
            }
            false => make_move(asked),
        }
    });
    let flags = format!(
        "--team research --games 1 --wiki {} {}",
        wiki.url,
        SHORT.replace("plies 4", "plies 8")
    );
    let line = |more: &str| format!("agents play mock/a --base-url {} {flags} {more}", mock.url);
    assert_says(&bench.exits(1, &line("--max-cost 0.035")).stderr, "$0.0400 is spent");
    IS_DOWN.store(true, Ordering::Relaxed);
    assert_says(&bench.exits(1, &line("")).stderr, "key revoked");
    IS_DOWN.store(false, Ordering::Relaxed);
    assert_eq!((mock.count(), bench.exits(0, "games --json").json()), (5, json!([])));

    let mut child = bench.line(&line("")).stderr(Stdio::null()).spawn().unwrap();
    wait_until("it is in the third move", || mock.count() >= 9);
    child.kill().and_then(|()| child.wait()).unwrap();
    let series = play(&bench, &mock, &flags);
    assert_eq!(
        (&series["games"][0]["plies"], series["requests"].as_array().unwrap().len()),
        (&json!(8), 8)
    );
    assert!(
        (series["cost_usd"].as_f64().unwrap() - 0.12).abs() < 1e-9 && mock.count() <= 14,
        "{}",
        mock.count()
    );
    let other = format!("{} --alternate --series {}", line(""), series["name"].as_str().unwrap());
    assert_says(&bench.exits(1, &other).stderr, "other settings: alternate is false, not true");
}

#[test]
fn an_engine_resumes_with_the_time_that_it_had_left() {
    let (bench, mock) = (bench(), Mock::start(make_move));
    let pause_and_resume = |series: &str, between: &dyn Fn()| {
        let flags = format!(
            "--series {series} --games 1 --max-plies 6 --analysis-depth 2 --time-control clock:3000+0"
        );
        let line = format!("agents play mock/a --base-url {} {flags} --max-cost 0.015", mock.url);
        assert_says(&bench.exits(1, &line).stderr, "ply 4: Black plays");
        between();
        let id = serde_json::from_value(play(&bench, &mock, &flags)["games"][0]["id"].take());
        store::Store::open_to_read(&bench.home()).unwrap().game(id.unwrap()).unwrap()
    };

    let game = pause_and_resume("timed", &|| {});
    let [first, second, third] = [1, 3, 5].map(|at| &game.moves[at]);
    assert!(first.charged_us > 0 && second.charged_us > 0, "{:#?}", game.moves);
    assert!(first.depth.is_some() && third.clock_us < second.clock_us, "{:#?}", game.moves);
    let left_ms = (3_000_000 - first.charged_us - second.charged_us) / 1000;
    let log: Vec<_> = game.log.iter().map(|line| String::from_utf8_lossy(&line.text)).collect();
    let go = log.iter().rev().find_map(|line| line.split_once(" btime ")).unwrap().1;
    assert_eq!(log.iter().filter(|line| line.starts_with("bestmove")).count(), 3, "{log:#?}");
    assert!(game.log.is_sorted_by_key(|line| line.at_us));
    let told_ms: u64 = go.split(' ').next().unwrap().parse().unwrap();
    assert!(told_ms < 3000 && told_ms.abs_diff(left_ms) <= 1, "{told_ms} {left_ms}");

    // Version 0.1 stored the moves without their times.
    let game = pause_and_resume("untimed", &|| {
        for ply in [2, 4] {
            let file = format!("agents/untimed/game1/ply{ply}-engine.json");
            fs::remove_file(bench.home().join(file)).unwrap();
        }
    });
    assert_eq!((game.plies(), game.moves[3].clock_us), (6, Some(3_000_000)));
}

#[test]
fn a_filter_pauses_a_game_and_ctrl_c_does_not_wait_for_a_reply() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mock = Mock::start(|asked| match CALLS.fetch_add(1, Ordering::Relaxed) {
        ..4 => Response::reply(json!({"content": "I"}), "content_filter"),
        4 => loop {
            thread::park();
        },
        _ => make_move(asked),
    });
    let (bench, flags) = (bench(), format!("--games 1 {SHORT}"));
    let line = format!("agents play mock/a --base-url {} {flags}", mock.url);
    assert_says(&bench.exits(1, &line).stderr, "filter blocked the reply");
    let mut child = bench.line(&line).stderr(Stdio::null()).spawn().unwrap();
    wait_until("it waits for a reply", || CALLS.load(Ordering::Relaxed) == 5);
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    wait_until("it has stopped", || child.try_wait().unwrap().is_some());
    assert_eq!(play(&bench, &mock, &flags)["games"][0]["termination"], "max_plies");
}

#[test]
fn refusals_that_close_a_conversation_use_up_none_of_a_moves_calls() {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    let mock = Mock::start(|asked| match CALLS.fetch_add(1, Ordering::Relaxed) {
        ..4 => {
            let call = json!({"id": "c", "function": {"name": "make_move", "arguments": "{}"}});
            Response::reply(json!({"refusal": "No.", "tool_calls": [call]}), "stop")
        }
        _ => make_move(asked),
    });
    let (bench, flags) = (bench(), format!("--games 1 --illegal-retries 0 --max-calls 4 {SHORT}"));
    for _ in 0..4 {
        let line = format!("agents play mock/a --base-url {} {flags}", mock.url);
        assert_says(&bench.exits(1, &line).stderr, "refused to answer");
    }
    assert_eq!(play(&bench, &mock, &flags)["games"][0]["termination"], "max_plies");
}

#[test]
fn a_newer_damaged_or_lost_archive_is_refused_before_any_call() {
    let (bench, mock) = (bench(), Mock::start(make_move));
    let line =
        |games| format!("agents play mock/a --base-url {} --games {games} {SHORT}", mock.url);
    bench.exits(0, &line(1));
    let (path, calls) = (bench.home().join("agents.sqlite3"), mock.count());
    let change = |sql| rusqlite::Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    change("UPDATE series SET config = json_set(config, '$.added_later', 1)");
    bench.exits(0, &line(1));
    for (sql, message) in [
        ("UPDATE series SET config = '{'", "restore agents.sqlite3"),
        ("PRAGMA user_version = 99", "upgrade chessbench"),
    ] {
        change(sql);
        let before = fs::read(&path).unwrap();
        assert_says(&bench.exits(1, &line(2)).stderr, message);
        assert!(fs::read(&path).unwrap() == before, "{sql}");
    }
    fs::remove_file(&path).unwrap();
    assert_says(&bench.exits(1, &line(2)).stderr, "is left from a series");
    assert_eq!(mock.count(), calls);
}
