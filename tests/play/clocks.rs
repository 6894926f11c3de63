//! An engine pays for its own time, and for nobody else's.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicBool, Ordering},
    thread,
    time::{Duration, Instant},
};

use records::{GameResult, Side};
use rustix::{
    process::{Signal, kill_process},
    thread::{CpuSet, sched_getcpu, sched_setaffinity},
};

use crate::{
    arena::{Arena, endings, lines, side_of, status},
    common::{assert_says, wait_until},
};

/// A home with the actors `quick`, which is White in the first game, and `other`.
fn actors(manner: &str) -> Arena {
    let arena = Arena::new();
    arena.actor("quick", "");
    arena.actor("other", manner);
    arena
}

#[test]
fn a_slow_engine_loses_on_time_however_it_spends_it() {
    for manner in ["sleep 1000", "spin 200", "threads 200"] {
        let games = actors(manner).play("quick other --games 1 --no-openings --movetime-ms 50");
        assert_eq!(endings(&games), ["timeout by other"], "{manner}");
        assert_eq!(games[0].moves.len(), 1);
        assert_says(&games[0].faults[0].detail, "it had 50 ms and 100 ms of grace");
    }
}

#[test]
fn an_overrun_within_the_grace_stands_and_is_reported() {
    let arena = actors("spin 60");
    let games = arena.play("quick other --games 1 --no-openings --movetime-ms 20 --max-plies 2");
    assert_eq!(endings(&games), ["max_plies"]);
    assert!(arena.json("games")[0]["overrun_ms"]["black"].as_u64().unwrap() >= 40);
}

#[test]
fn an_engine_that_overruns_every_move_is_given_less_and_then_loses_on_time() {
    let games = actors("spin 700")
        .play("quick other --games 1 --no-openings --movetime-ms 200 --grace-ms 600");
    assert_eq!((endings(&games), games[0].moves.len()), (vec!["timeout by other".into()], 5));
    let mut orders = lines(&games[0], Side::Black);
    orders.retain(|line| line.starts_with("> go"));
    assert_eq!(orders, ["> go movetime 200", "> go movetime 200", "> go movetime 40"]);
    assert_says(&games[0].faults[0].detail, "for its earlier overruns");
}

#[test]
fn a_clock_runs_down_over_the_game_and_is_told_to_the_engine() {
    let games = actors("spin 100")
        .play("quick other --games 1 --no-openings --clock-ms 270 --increment-ms 10");
    assert_eq!((endings(&games), games[0].moves.len()), (vec!["timeout by other".into()], 5));
    let [white, black] = [0, 1].map(|ply| games[0].moves[ply].clock_us.unwrap() / 1000);
    let go = format!("> go wtime {white} btime {black} winc 10 binc 10");
    assert!(lines(&games[0], Side::White).contains(&go) && black <= 180, "{go}");
}

#[test]
fn a_long_warm_up_and_a_long_think_are_lawful() {
    let arena = Arena::new();
    arena.actor("thinker", "sleep 10200");
    arena.actor("sleeper", "warm-up 6000");
    let games =
        arena.play("thinker sleeper --games 1 --no-openings --clock-ms 30000 --max-plies 1");
    assert_eq!((endings(&games), games[0].moves.len()), (vec!["max_plies".into()], 1));
}

#[test]
fn a_search_thread_may_finish_after_its_answer_at_its_own_cost() {
    let games = actors("straggle 2").play("quick other --games 2 --no-openings --movetime-ms 50");
    assert_eq!(endings(&games), ["repetition"; 2]);
    for game in &games {
        let own = game.moves.iter().filter(|played| played.side == side_of(game, "other"));
        // Four searches of 5 ms, and what followed the first three.
        assert!(own.map(|played| played.charged_us).sum::<u64>() >= 25_000, "{:?}", game.moves);
    }
}

#[test]
fn an_engine_cannot_run_on_its_opponents_time_or_on_another_core() {
    let arena = Arena::with_zoo(&["cpu-hog"]);
    arena.gated("thinker");
    let referee =
        arena.start("compete --max-games 1 --no-openings --max-plies 2 --time-control nodes:1");
    let thinker = arena.thinker();
    let hog = arena.processes().into_iter().find(|&pid| pid != thinker).unwrap();

    let threads = fs::read_dir(format!("/proc/{hog}/task")).unwrap();
    let stats = threads.map(|thread| fs::read_to_string(thread.unwrap().path().join("stat")));
    assert_eq!(stats.filter(|stat| stat.as_ref().unwrap().contains(") T ")).count(), 2);
    let [one, other] = [hog, thinker].map(|pid| status(pid, "Cpus_allowed_list").unwrap());
    assert_eq!(one.parse::<u32>().unwrap(), other.parse::<u32>().unwrap());

    arena.open_gate();
    assert_eq!(referee.finish().code, Some(0));
    assert_eq!(endings(&arena.games()), ["max_plies"]);
}

#[test]
fn time_that_other_processes_take_is_not_charged() {
    let arena = actors("spin 100");
    let mut core = CpuSet::new();
    core.set(sched_getcpu());
    let done = AtomicBool::new(false);
    let burn = || {
        while !done.load(Ordering::Relaxed) {
            std::hint::spin_loop()
        }
    };
    let line = "compete --max-games 1 --no-openings --max-plies 2 --movetime-ms 150 --grace-ms 0";
    let pinned = || {
        // The burners and the referee inherit this.
        sched_setaffinity(None, &core).unwrap();
        thread::scope(|scope| {
            let _burners = [scope.spawn(burn), scope.spawn(burn)];
            let output = arena.command(line).output();
            done.store(true, Ordering::Relaxed);
            assert!(output.unwrap().status.success());
        });
    };
    thread::scope(|scope| scope.spawn(pinned).join().unwrap());

    let games = arena.games();
    assert_eq!(endings(&games), ["max_plies"]);
    let played = &games[0].moves[1];
    assert!(played.charged_us >= 100_000 && played.charged_us + played.excused_us > 150_000);
    assert!(games[0].machine.speed > 0 && !games[0].machine.cpu.is_empty());
}

#[test]
fn a_game_that_the_machine_spoils_is_void_and_is_played_again() {
    let arena = Arena::new();
    arena.gated("thinker");
    arena.actor("quick", "");
    let mut referee = arena.start("compete --max-games 1 --no-openings --time-control nodes:1");
    let thinker = arena.thinker();
    let start = Instant::now();
    kill_process(thinker, Signal::KILL).unwrap();
    referee.wait_for("ended from outside");

    arena.thinker();
    referee.signal(Signal::STOP);
    // The game cannot have begun within the half second for which a void one pauses play.
    let charged = start.elapsed().saturating_sub(Duration::from_millis(500));
    thread::sleep(Duration::from_millis(2500) + 4 * charged);
    referee.signal(Signal::CONT);
    referee.wait_for("the machine was too busy");

    arena.open_gate();
    assert_eq!(referee.finish().code, Some(0));
    assert_eq!(endings(&arena.games()), ["repetition"]);
    let board = arena.json("leaderboard --pool nodes:1,no-openings");
    assert!(
        board["engines"].as_array().unwrap().iter().any(|line| line["voids"].as_u64() >= Some(2))
    );
    assert_says(&arena.ok("leaderboard --pool nodes:1,no-openings"), " void games");
    for void in &arena.json("games --termination void").as_array().unwrap()[..2] {
        assert!(void["result"].is_null() && void["forfeited_by"].is_null() && void["round"] == 1);
    }
}

#[test]
fn twenty_pauses_of_chessbench_cause_no_forfeit() {
    let arena = Arena::new();
    arena.actor("one", "busy 5");
    arena.actor("other", "busy 5");
    let referee = arena.start("compete --forever --jobs 1 --no-openings --movetime-ms 50");
    wait_until("a game has begun", || arena.processes().len() == 2);
    for _ in 0..20 {
        thread::sleep(Duration::from_millis(30));
        referee.signal(Signal::STOP);
        thread::sleep(Duration::from_millis(400));
        referee.signal(Signal::CONT);
    }
    referee.signal(Signal::INT);
    assert_eq!(referee.finish().code, Some(0));
    let endings = endings(&arena.games());
    assert!(!endings.is_empty() && endings.iter().all(|it| it == "repetition"), "{endings:?}");
}

#[test]
fn a_flag_against_a_bare_king_is_a_draw() {
    let arena = Arena::with_zoo(&["instant", "slow"]);
    arena.bench.write("book.epd", "8/8/3rk3/8/8/2K5/8/8 w - -");
    let games = arena.play("instant slow --games 2 --openings-file book.epd --movetime-ms 150");
    assert_eq!(endings(&games), ["timeout_vs_insufficient_material", "timeout by slow"]);
    assert_eq!(games[0].result, Some(GameResult::Draw));
}

#[test]
fn a_flood_beside_games_on_every_core_costs_nobody_else_a_flag() {
    let arena = Arena::with_zoo(&["instant", "ponder", "flood"]);
    arena.ok(
        "compete --time-control clock:1000+10 --max-plies 100 --max-games 4 --gauntlet instant",
    );
    let mut endings = endings(&arena.games());
    endings.retain(|ending| ending.contains("timeout"));
    assert_eq!(endings, ["timeout by flood"; 2]);
}

#[test]
fn stockfish_keeps_to_a_per_move_time() {
    let arena = Arena::with_zoo(&["instant"]);
    arena.enrol("fish", Path::new("/usr/games/stockfish"), &[]);
    let games = arena.play("instant fish --games 1 --movetime-ms 250 --max-plies 14");
    assert_eq!(endings(&games), ["max_plies"]);
    let played = &games[0].moves[1];
    assert!(played.score.is_some() && played.depth > Some(0) && played.nodes > Some(0));
}
