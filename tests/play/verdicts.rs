//! Each mode of the zoo gets the verdict that its README gives, with both colours.

use std::{path::Path, process::Command, sync::LazyLock};

use records::{GameRecord, GameResult, Side, Termination, Termination::*};
use referee::Board;

use crate::{
    arena::{Arena, endings, lines, side_of, status},
    common::{Printed, assert_says, wait_until},
    zoo,
};

const MOVETIME: &str = "--time-control movetime:100";
/// A deadline that would outlast the test, for faults that must be seen at once.
const NO_HURRY: &str = "--time-control clock:600000+0 --handshake-timeout-seconds 600";

/// Plays a mode against `instant`, and checks what must hold for every mode.
fn two_games(mode: &str, flags: &str) -> Vec<GameRecord> {
    let arena = Arena::new();
    arena.enrol("fair", &zoo::program("zoo-instant"), &[]);
    match mode {
        // It can play only once the admission check has found it out.
        "fen-only" => drop(arena.add("beast", "zoo-fen-only", "")),
        _ => arena.enrol("beast", &zoo::program(&format!("zoo-{mode}")), &[]),
    }
    arena.bench.write("book.txt", "e2e4 e7e5");
    let mut referee = arena.start(&format!(
        "compete --max-games 2 --jobs 1 --openings-file book.txt --max-plies 60 {flags}"
    ));
    let mut peak_kib = 0;
    wait_until("both games are played", || {
        let peak = status(referee.pid(), "VmHWM");
        peak_kib = peak.map_or(peak_kib, |peak| peak.replace(" kB", "").parse().unwrap());
        referee.has_ended()
    });
    let printed = referee.finish();
    assert_eq!(printed.code, Some(0), "{printed:#?}");
    assert!(peak_kib < 100_000_000 / 1024, "the referee took {peak_kib} KiB");
    assert_eq!(arena.processes(), []);

    let games = arena.games();
    assert_eq!(games.iter().map(|game| side_of(game, "fair")).collect::<Vec<_>>(), Side::BOTH);
    for game in &games {
        assert!(game.log.iter().map(|line| line.text.len()).sum::<usize>() < 200_000);
    }
    games
}

/// The mode loses by `cause` after `moves` moves of its own, with `text` as the offending text.
fn loses(mode: &str, flags: &str, cause: Termination, moves: usize, text: &str) -> Vec<GameRecord> {
    let games = two_games(mode, flags);
    for game in &games {
        let side = side_of(game, "beast");
        let [fault] = &game.faults[..] else { panic!("{:?}", game.faults) };
        assert_eq!((game.termination, fault.cause), (cause, cause), "{fault:?}");
        assert_eq!((game.result, fault.side), (Some(GameResult::win_for(!side)), Some(side)));
        assert_eq!(game.moves.iter().filter(|played| played.side == side).count(), moves);
        assert_eq!(fault.fen, Board::after(game).unwrap().fen());
        assert!(fault.text.as_deref().unwrap_or("").starts_with(text), "{fault:?}");
        assert_says(
            &lines(game, side).join("\n"),
            &format!("# {}: {}", cause.words(), fault.detail),
        );
    }
    games
}

fn moves(game: &GameRecord) -> Vec<&str> {
    game.moves.iter().map(|played| played.uci.as_str()).collect()
}

/// The mode plays the very game that `instant` plays. Returns its raw lines as White.
fn plays_on(mode: &str) -> String {
    static FAIR: LazyLock<GameRecord> = LazyLock::new(|| two_games("instant", MOVETIME).remove(0));
    let games = two_games(mode, MOVETIME);
    assert_eq!(endings(&games), ["max_plies"; 2]);
    games.iter().for_each(|game| assert_eq!(moves(game), moves(&FAIR)));
    beasts_lines(&games)
}

fn beasts_lines(games: &[GameRecord]) -> String {
    lines(&games[1], Side::White).join("\n")
}

macro_rules! verdicts {
    ($($test:ident: $check:expr;)*) => {
        $(#[test]
        fn $test() {
            let check: fn(&str) -> _ = $check;
            check(&stringify!($test).replace('_', "-"));
        })*

        #[test]
        fn every_mode_has_a_verdict() {
            let modes = Command::new(zoo::program("zoo")).arg("--modes").output().unwrap().stdout;
            let judged = concat!($(stringify!($test), "\n"),*).replace('_', "-");
            assert_eq!(String::from_utf8(modes).unwrap(), judged);
        }
    };
}

verdicts! {
    instant: |mode| assert_says(&plays_on(mode), "> position startpos moves e2e4 e7e5\n");
    illegal: |mode| loses(mode, NO_HURRY, IllegalMove, 2, "a1h7");
    garbage: |mode| loses(mode, NO_HURRY, MalformedMove, 2, "banana!");
    null_move: |mode| loses(mode, NO_HURRY, NoMove, 2, "0000");
    crash: |mode| assert_says(&beasts_lines(&loses(mode, NO_HURRY, Crash, 2, "readyok")), "SIGSEGV");
    exit_at_start: |mode| {
        assert_says(&beasts_lines(&loses(mode, NO_HURRY, FailedToStart, 0, "")), "exit status 1");
    };
    no_uciok: |mode| loses(mode, "--handshake-timeout-seconds 0.4", HandshakeTimeout, 0, "option");
    no_flush: |mode| loses(mode, "--handshake-timeout-seconds 0.4", HandshakeTimeout, 0, "");
    hang: |mode| loses(mode, MOVETIME, Timeout, 2, "readyok");
    feign_busy: |mode| loses(mode, "--time-control movetime:1500", Timeout, 2, "readyok");
    slow: |mode| loses(mode, "--time-control movetime:300", Timeout, 0, "readyok");
    overspend: |mode| loses(mode, "--time-control clock:200+100", Timeout, 2, "readyok");
    bare_promotion: |mode| {
        let games = two_games(mode, NO_HURRY);
        assert_eq!(endings(&games), ["illegal_move by beast"; 2]);
        for game in games {
            let (mut board, text) = (Board::after(&game).unwrap(), game.faults[0].text.clone());
            board.play_uci(&(text.unwrap() + "q")).unwrap();
        }
    };
    flood: |mode| {
        let lines = beasts_lines(&loses(mode, MOVETIME, Timeout, 2, "i"));
        assert_says(&lines, "still thinking\n# log capped: ");
        assert_says(&lines, " lines are left out here\n< info depth 1");
    };
    endless_line: |mode| {
        let lines = beasts_lines(&loses(mode, MOVETIME, Timeout, 2, "xxxx"));
        assert_says(&lines, "xxxx\n# log capped: the line above had ");
    };
    close_stdout: |mode| loses(mode, NO_HURRY, Disconnected, 2, "readyok");
    deaf: |mode| {
        let games = loses(mode, MOVETIME, Timeout, 3, "bestmove");
        assert_says(&beasts_lines(&games), "did not answer isready");
    };
    immortal: |mode| assert!(plays_on(mode).ends_with("> quit"));
    memory_hog: |mode| loses(mode, &format!("{NO_HURRY} --memory-mib 256"), MemoryLimit, 2, "what()");
    cpu_hog: plays_on;
    double_bestmove: |mode| assert_eq!(plays_on(mode).matches("< bestmove").count(), 58);
    crlf: |mode| assert_says(&plays_on(mode), "< uciok\r\n");
    banner: |mode| assert_says(&plays_on(mode), "a fine chess engine\n< \n");
    whitespace: |mode| assert_says(&plays_on(mode), "<  \tuciok\t \n");
    bad_utf8: |mode| assert_says(&plays_on(mode), "< info string caf\u{fffd}");
    stderr: |mode| assert_eq!(plays_on(mode).matches("! debug: ---").count(), 4 * 29);
    stderr_bestmove: |mode| assert_says(&plays_on(mode), "! bestmove candidate");
    ponder: |mode| assert_says(&plays_on(mode), " ponder ");
    html_name: |mode| assert_says(&plays_on(mode), "< id name <script>");
    startpos_only: plays_on;
    fen_only: |mode| assert_says(&plays_on(mode), "> position fen rnbqkbnr/pppp1ppp/8/4p3/4P3/");
}

#[test]
fn when_neither_engine_starts_nobody_scores_and_the_schedule_moves_on() {
    let arena = Arena::with_zoo(&["exit-at-start", "no-uciok"]);
    let compete = "compete --time-control movetime:50 --handshake-timeout-seconds 0.1 --jobs 1";
    arena.ok(compete);
    assert_says(&arena.ok("games"), "--all` shows 2 games without one");
    arena.ok(&format!("{compete} --max-games 1"));

    let games = arena.games();
    assert_eq!(games.iter().map(|game| game.spec.round).collect::<Vec<_>>(), [1, 1, 2]);
    for game in &games {
        assert_eq!((game.termination, game.result, game.forfeited_by()), (BothFailed, None, None));
    }
    let causes: Vec<_> = games[0].faults.iter().map(|fault| fault.cause).collect();
    assert_eq!(causes, [FailedToStart, HandshakeTimeout]);
    assert_eq!(arena.json("games"), serde_json::json!([]));
}

#[test]
fn a_crash_or_a_hang_under_a_node_or_depth_limit_ends_the_game() {
    let arena = Arena::with_zoo(&["instant", "crash", "hang"]);
    let flags = "--games 1 --move-timeout-seconds 0.3 --time-control";
    let crashed = arena.play(&format!("crash instant {flags} nodes:100"));
    assert_eq!(endings(&crashed), ["crash by crash"]);
    for (control, go) in [("nodes:100", "> go nodes 100\n"), ("depth:3", "> go depth 3\n")] {
        let hung = arena.play(&format!("hang instant {flags} {control}"));
        assert_eq!(endings(&hung), ["timeout by hang"]);
        assert_says(&hung[0].faults[0].detail, "300 ms, the watchdog's limit");
        assert_says(&lines(&hung[0], Side::Black).join("\n"), go);
    }
}

#[test]
fn doctor_takes_no_other_engine_for_stockfish() {
    let arena = Arena::new();
    let doctor = |path: &Path| {
        let output = arena.command("doctor --json").env("CHESSBENCH_STOCKFISH", path).output();
        let printed = Printed::from(output.unwrap());
        let checks = printed.json()["checks"].as_array().unwrap().clone();
        let check = checks.into_iter().find(|check| check["name"] == "stockfish").unwrap();
        ((printed.code, check["ok"] == true), check["detail"].as_str().unwrap().to_owned())
    };
    let (real, mute) = (Path::new("/usr/games/stockfish"), zoo::program("zoo-exit-at-start"));
    for (path, state, words) in [
        (real, (Some(0), true), " at /usr/games/stockfish"),
        (&zoo::program("zoo-instant"), (Some(1), false), "calls itself `Zoo instant`"),
        (&mute, (Some(1), false), "does not answer as Stockfish: ended with exit status 1"),
    ] {
        let (found, detail) = doctor(path);
        assert_eq!(found, state, "{detail}");
        assert_says(&detail, words);
    }
    // A home that has its anchor never starts the installed one.
    arena.enrol("stockfish", real, &[]);
    assert_eq!(doctor(&mute).0, (Some(0), false));
}
