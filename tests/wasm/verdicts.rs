//! The zoo's faults in virtual time.

use records::{GameRecord, Termination, Termination::*};
use rustix::process::{Pid, Signal, kill_process};

use crate::{
    ZOO, ZOO_MODULE, arena,
    arena::{Arena, endings, lines, side_of},
    build,
    common::{assert_says, wait_until},
    enrol,
};

const MOVETIME: &str = "--time-control movetime:100";
const NO_HURRY: &str = "--time-control clock:600000+0";

/// One game of `beast` against `instant`, which must also replay.
fn game(arena: &Arena, beast: &str, flags: &str) -> GameRecord {
    let game = arena.play(&format!("fair {beast} --backend wasm --games 1 --max-plies 40 {flags}"));
    let id = arena.json("games").as_array().unwrap().last().unwrap()["id"].clone();
    arena.ok(&format!("verify {id}"));
    assert!(game[0].log.iter().map(|line| line.text.len()).sum::<usize>() < 200_000);
    game[0].clone()
}

fn loses(game: &GameRecord, beast: &str, cause: Termination, detail: &str) {
    assert_eq!(game.forfeited_by(), Some(side_of(game, beast)), "{beast}: {:?}", game.faults);
    assert_eq!(game.termination, cause, "{beast}: {:?}", game.faults);
    assert_says(&game.faults[0].detail, detail);
}

#[test]
fn the_zoo_gets_its_verdicts() {
    let arena = arena();
    enrol(&arena, "fair", &ZOO_MODULE, "zoo-instant");
    let play = |mode: &str, flags| {
        enrol(&arena, mode, &ZOO_MODULE, &format!("zoo-{mode}"));
        game(&arena, mode, flags)
    };
    for (mode, flags, cause, detail) in [
        ("hang", NO_HURRY, Timeout, "gave no move in time"),
        ("flood", MOVETIME, Timeout, "gave no move in time"),
        ("endless-line", MOVETIME, Timeout, "gave no move in time"),
        ("crash", NO_HURRY, Crash, "signal 11 (SIGSEGV)"),
        ("slow", MOVETIME, Timeout, "100 ms and 100 ms of grace"),
        ("overspend", "--time-control clock:1000+100", Timeout, "on its clock"),
        (
            "memory-hog",
            "--time-control clock:60000+0 --memory-mib 256",
            MemoryLimit,
            "over 256 MiB",
        ),
        ("close-stdout", NO_HURRY, Disconnected, "closed its output"),
        ("deaf", MOVETIME, Timeout, "did not answer isready"),
        ("exit-at-start", MOVETIME, FailedToStart, "exit status 1"),
        ("no-flush", MOVETIME, HandshakeTimeout, "uciok"),
        ("illegal", MOVETIME, IllegalMove, "a1h7"),
    ] {
        loses(&play(mode, flags), mode, cause, detail);
    }
    for mode in ["immortal", "cpu-hog", "double-bestmove", "stderr", "bad-utf8"] {
        assert_eq!(endings(&[play(mode, MOVETIME)]), ["max_plies"], "{mode}");
    }
}

/// On its first `go` it does what its name says.
const TRICKS: &str = r#"
#include <stdexcept>
#define main zoo_main
#include "zoo.cpp"
#undef main
__attribute__((noinline)) int dive(volatile int depth) { return dive(depth + 1) * dive(depth); }
__attribute__((noinline)) void stray() { *(volatile int*)0xF0000000 = 1; }
long spin(long ms) {
    auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(ms);
    long turns = 0;
    while (std::chrono::steady_clock::now() < end) turns += perft(Board(), 1);
    return turns;
}
int main(int argc, char** argv) {
    string trick = argv[0];
    if (trick == "engine") return zoo_main(argc, argv);
    char line[999];
    while (fgets(line, sizeof line, stdin) && line[0] != 'g') puts("uciok\nreadyok"), fflush(stdout);
    static int word;
    if (trick == "stray") stray();
    if (trick == "dive") dive(0);
    if (trick == "throw") std::thread([] { throw std::runtime_error("lost"); }).join();
    if (trick == "wait") __builtin_wasm_memory_atomic_wait32(&word, 0, -1);
    if (trick == "spawn") for (;;) std::thread([] { pause(); }).detach();
    if (trick == "race") {
        std::atomic<long> together{0};
        std::vector<std::thread> threads;
        for (int i = 0; i < 8; i++) threads.emplace_back([&] { together += spin(20); });
        for (auto& thread : threads) thread.join();
        fprintf(stderr, "%ld %ld\n", together.load(), spin(20));
        return 0;
    }
    for (volatile int forever = 0;;) forever = 1;
}
"#;

#[test]
fn a_trap_forfeits_with_its_message_threads_buy_no_time_and_a_stalled_host_blames_nobody() {
    let (arena, module) = (arena(), build(&TRICKS.replace("#include \"zoo.cpp\"", ZOO)));
    enrol(&arena, "fair", &ZOO_MODULE, "zoo-instant");
    let play = |trick: &str| {
        enrol(&arena, trick, &module, trick);
        game(&arena, trick, MOVETIME)
    };
    loses(&play("stray"), "stray", Crash, "out of bounds memory access, in stray()");
    loses(&play("dive"), "dive", Crash, "wasm trap");
    loses(&play("wait"), "wait", Crash, "unreachable");
    loses(&play("spin"), "spin", Timeout, "gave no move in time");
    for (trick, words) in [("throw", "std::runtime_error: lost"), ("spawn", "thread constructor")] {
        let game = play(trick);
        loses(&game, trick, Crash, "SIGABRT");
        assert_says(game.faults[0].text.as_deref().unwrap(), words);
    }
    let race = play("race");
    let said = lines(&race, side_of(&race, "race"));
    let counts = said.iter().find_map(|line| line.strip_prefix("! ")?.split_once(' ')).unwrap();
    let share = counts.0.parse::<f64>().unwrap() / counts.1.parse::<f64>().unwrap();
    assert!((0.9..1.1).contains(&share), "eight threads did {share} of the work of one");

    let flags = "--backend wasm --games 1 --time-control clock:600000+0 --move-timeout-seconds 2";
    let mut referee = arena.start(&format!("match spin fair --no-sprt {flags}"));
    wait_until("the watchdog voids the game", || {
        for host in hosts(&arena) {
            let _ = kill_process(host, Signal::STOP);
        }
        referee.has_ended() || referee.stderr().contains("no answer for 2s of real time")
    });
    assert_says(&referee.stderr(), "it will be played again");
    drop(referee);
    wait_until("the hosts are gone", || hosts(&arena).is_empty());
}

/// The processes that run this home's modules. Each must be in the jail.
fn hosts(arena: &Arena) -> Vec<Pid> {
    let cache = arena.bench.home().join("cache");
    let host = |entry: std::fs::DirEntry| {
        let arguments = std::fs::read_to_string(entry.path().join("cmdline")).ok()?;
        let pid = Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)?;
        (arguments.starts_with("chessbench-wasm") && arguments.contains(cache.to_str()?))
            .then_some(())?;
        assert_eq!(arena::status(pid, "Seccomp")?, "2");
        Some(pid)
    };
    std::fs::read_dir("/proc").unwrap().flatten().filter_map(host).collect()
}
