//! What `run_engine` and `play_games` tell a model.

use crate::{
    build_zoo,
    common::{Bench, assert_says, text},
    play_games, record, run_engine, trials,
};

/// Four moves, of which the third is where most modes of the zoo go wrong. In the last a pawn must promote.
const SESSION: &str = "uci\nisready\nposition startpos\ngo movetime 100\nposition startpos moves e2e4\ngo movetime 100
position startpos\ngo wtime 500 btime 500\nposition fen 8/P7/8/8/8/8/2qk4/K7 w - - 0 1\ngo movetime 100";

const FINE: (&str, &str) = ("After `quit` it ended with exit status 0", "It forfeited no game.");
const SILENT: (&str, &str) = (
    "did not answer `go wtime 500 btime 500` with `bestmove`",
    "out of time: gave no move in time",
);

/// Each mode of the zoo, and what `run_engine` and `play_games` must say of it.
const MODES: [(&str, (&str, &str)); 31] = [
    ("instant", FINE),
    (
        "illegal",
        (
            "`bestmove a1h7` is not a legal move in rnbqkbnr/",
            "a1h7 is not legal in this position. The position: ",
        ),
    ),
    ("garbage", ("`bestmove banana!` is not a legal move", "`banana!` is not in UCI notation")),
    ("null-move", ("`bestmove 0000` is not a legal move", "gave no move, though it had one")),
    ("crash", ("it ended with signal 11 (SIGSEGV)", "crash: ended with signal 11 (SIGSEGV)")),
    ("exit-at-start", ("after `uci`: it ended with exit status 1", "does not get ready")),
    ("no-uciok", ("did not answer `uci` with `uciok`", "did not say uciok")),
    ("no-flush", ("did not answer `uci` with `uciok`", "did not say uciok")),
    ("feign-busy", SILENT),
    ("hang", SILENT),
    ("slow", ("to answer `go movetime 100`, which loses a game on time", "out of time")),
    (
        "overspend",
        (
            "to answer `go wtime 500 btime 500`, which loses a game on time",
            "at clock:3000+50, out of time",
        ),
    ),
    ("bare-promotion", ("`bestmove a7a8` is not a legal move", "failed the test `promotion`")),
    ("flood", SILENT),
    ("endless-line", SILENT),
    ("close-stdout", ("closed its output and kept running", "closed its output and kept running")),
    ("deaf", ("did not answer `go movetime 100`", "did not answer isready")),
    ("immortal", ("after `quit`, and was killed", FINE.1)),
    // Whether its time or its memory runs out first depends on the machine.
    ("memory-hog", ("`go wtime 500 btime 500`", "out of ")),
    ("cpu-hog", FINE),
    ("double-bestmove", FINE),
    ("crlf", FINE),
    ("banner", ("< Zoo 1.0, a fine chess engine", FINE.1)),
    ("whitespace", FINE),
    ("bad-utf8", FINE),
    ("stderr", ("! debug: ---", FINE.1)),
    ("stderr-bestmove", FINE),
    ("ponder", FINE),
    ("html-name", FINE),
    ("startpos-only", ("is not a legal move in 8/P7/", FINE.1)),
    (
        "fen-only",
        ("is not a legal move in rnbqkbnr/pppppppp/8/8/4P3/", "it understands only bare FENs"),
    ),
];

#[test]
fn each_mode_of_the_zoo_gets_a_true_and_short_answer_from_both_tools() {
    let bench = Bench::new();
    let turns = MODES
        .map(|(mode, _)| [build_zoo(mode), vec![run_engine(SESSION), play_games(0, 4)]].concat());
    bench.exits(0, &format!("generate {} --edition sparring", record(&bench, "zoo", &turns)));
    let said = trials(&bench, "zoo-sparring-run1");
    assert_eq!(said.len(), 2 * MODES.len());
    for ((mode, expected), said) in MODES.iter().zip(said.chunks(2)) {
        for (said, expected) in [(&said[0], expected.0), (&said[1], expected.1)] {
            assert!(
                said.contains(expected) && said.len() < 10_000,
                "{mode} lacks `{expected}`:\n{said}"
            );
            for secret in [text(&bench.path("")), "/usr/games", "reference-1@", "Stockfish"] {
                assert!(!said.contains(secret), "{mode}: {said}");
            }
        }
        let is_blamed = said[0].contains("not a legal move") || said[0].contains("on time");
        assert!(*expected != FINE || !is_blamed, "{mode}: {}", said[0]);
    }
    let used = harness::core_time_used(&crate::transcript(&bench, "zoo-sparring-run1"));
    assert!(used < brief::SPARRING.core_time / 4, "{used:?}");
}

#[test]
fn a_mistake_costs_nothing_and_says_how_to_mend_it() {
    let bench = Bench::new();
    let early = vec![run_engine("uci"), play_games(1500, 2)];
    let wrong = vec![
        play_games("previous", 2),
        play_games("stockfish", 2),
        play_games(1500, 201),
        run_engine(&"uci\n".repeat(501)),
    ];
    let turns = [early, build_zoo("instant"), wrong];
    bench.exits(0, &format!("generate {} --edition sparring", record(&bench, "m", &turns)));
    let expected = [
        "no engine yet",
        "no engine yet",
        "no earlier successful build",
        "`previous`, or a rating",
        "from 2 to 200",
        "500 lines",
    ];
    trials(&bench, "m-sparring-run1")
        .iter()
        .zip(expected)
        .for_each(|(said, expected)| assert_says(said, expected));
    assert!(harness::core_time_used(&crate::transcript(&bench, "m-sparring-run1")).is_zero());

    bench.exits(0, "generate replay/m --recording m.jsonl");
    assert_says(&trials(&bench, "m-run1")[0], "There is no tool named `run_engine`");
    assert_says(
        &bench.exits(2, "generate replay/mailbox --edition sparring --backend wasm").stderr,
        "only for native",
    );
}

#[test]
fn the_previous_build_is_the_last_successful_one_and_no_opening_is_from_the_book() {
    let bench = Bench::new();
    let broken = vec![crate::write("Makefile", "all:\n\tfalse"), crate::compile()];
    let games = vec![play_games("Previous", "3"), play_games("1500", 2), play_games(1500, 2)];
    let turns = [build_zoo("illegal"), broken, build_zoo("instant"), games];
    bench.exits(0, &format!("generate {} --edition sparring", record(&bench, "m", &turns)));
    let said = trials(&bench, "m-sparring-run1");
    assert_says(&said[0], "Against your previous build, your engine scored 4 of 4");
    assert_says(&said[0], "The opponent forfeited 4 of the games.");
    assert_says(&said[1], "The Elo difference is below");
    let opening = |said: &str| {
        let moves = said
            .split_once("in braces:\n")
            .unwrap()
            .1
            .split(' ')
            .filter(|word| !word.starts_with('{'));
        moves.take(8).map(str::to_owned).collect::<Vec<_>>()
    };
    assert_ne!(opening(&said[1]), opening(&said[2]));
    assert!(
        brief::book()
            .iter()
            .all(|line| line.moves != opening(&said[1]) && line.moves != opening(&said[2]))
    );
}

#[test]
fn a_machine_without_stockfish_is_refused_before_anything_is_paid_for() {
    let bench = Bench::without_stockfish();
    assert_says(&bench.exits(1, "generate replay/mailbox --edition sparring").stderr, "tockfish");
    assert!(!bench.home().exists());
}
