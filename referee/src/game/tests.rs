use GameResult::*;
use Termination::*;

use super::*;
use crate::Spent;

const LIMITS: Limits = Limits {
    max_plies: 400,
    grace_ms: 100,
    handshake_ms: 1,
    watchdog_ms: 900,
    memory_mib: 1,
    overruns_add_up: true,
};
const START: &str = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1";
const SHUFFLE: &str = "g1f3 g8f6 f3g1 f6g8";

fn game(fen: &str, control: &str) -> Game {
    let opening = Opening { fen: Some(fen.to_owned()), moves: Vec::new() };
    Game::new(&opening, control.parse().unwrap(), LIMITS).unwrap()
}

fn answer_after(game: &mut Game, text: &str, ms: u64) {
    assert_eq!(game.ending(), None, "before {text}");
    let spent = Spent { charged: Duration::from_millis(ms), excused: Duration::from_secs(1) };
    game.answer(Ok(Answer { spent, ..Answer::new(text) }));
}

fn outcome(game: &Game) -> Option<(GameResult, Termination)> {
    game.ending().map(|ending| (ending.result.unwrap(), ending.termination))
}

/// How the game stands after these moves, none but the last of which may end it.
fn after(fen: &str, moves: &str) -> Option<(GameResult, Termination)> {
    let mut game = game(fen, "movetime:50");
    moves.split(' ').for_each(|text| answer_after(&mut game, text, 0));
    outcome(&game)
}

#[test]
fn games_end_on_the_board_as_the_laws_say() {
    for (fen, moves, expected) in [
        (START, "f2f3 e7e5 g2g4 d8h4", Some((BlackWins, Checkmate))),
        ("7k/8/8/8/8/8/6Q1/K7 w - - 0 1", "g2g6", Some((Draw, Stalemate))),
        ("7k/8/8/8/8/8/1r6/K1B5 w - - 0 1", "a1b2", Some((Draw, InsufficientMaterial))),
        ("7k/8/8/8/8/8/1r6/K1NN4 w - - 0 1", "a1b2", None),
        ("7k/8/6K1/8/8/8/8/R7 w - - 98 80", "a1a2 h8g8", Some((Draw, FiftyMoves))),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8", Some((WhiteWins, Checkmate))),
        ("7k/8/6K1/8/8/8/P7/R7 w - - 99 80", "a2a3", None),
        (START, &format!("{SHUFFLE} {SHUFFLE}"), Some((Draw, Repetition))),
    ] {
        assert_eq!(after(fen, moves), expected, "{fen}: {moves}");
    }
}

#[test]
fn a_position_recurs_only_with_the_same_rights() {
    let rooks = "h1g1 h8g8 g1h1 g8h8";
    let castling = "4k2r/8/8/8/8/8/8/4K2R w Kk - 0 1";
    assert_eq!(after(castling, &format!("{rooks} {rooks}")), None);
    assert_eq!(after(castling, &format!("{rooks} {rooks} h1g1 h8g8")), Some((Draw, Repetition)));

    let kings = "e8e7 e1f1 e7e8 f1e1";
    let moves = format!("a2a4 {kings} {kings}");
    assert_eq!(after("4k3/8/8/8/1p6/8/P7/4K3 w - - 0 1", &moves), None);
    assert_eq!(after("4k3/8/8/8/2p5/8/P7/4K3 w - - 0 1", &moves), Some((Draw, Repetition)));
}

#[test]
fn the_opening_counts_towards_repetition_and_length() {
    let opening = Opening { fen: None, moves: SHUFFLE.split(' ').map(str::to_owned).collect() };
    for (max_plies, moves, expected) in [(400, SHUFFLE, Repetition), (6, "e2e4 e7e5", MaxPlies)] {
        let limits = Limits { max_plies, ..LIMITS };
        let mut game = Game::new(&opening, TimeControl::Nodes(1), limits).unwrap();
        moves.split(' ').for_each(|text| answer_after(&mut game, text, 0));
        assert_eq!(outcome(&game), Some((Draw, expected)));
    }
}

#[test]
fn a_bad_answer_loses_with_its_own_cause() {
    for (texts, cause) in [
        (&["e2e5", "e7e5", "e1g1", "e2e4q", "Q@e4"][..], IllegalMove),
        (&["e4", "Nf3", "O-O", "e2-e4", "e2e9", "é2e4"], MalformedMove),
        (&["", "0000", "(none)", "NULL"], NoMove),
    ] {
        for text in texts {
            assert_eq!(after(START, text), Some((BlackWins, cause)), "{text}");
        }
    }
}

#[test]
fn a_flag_falls_just_past_the_allowance() {
    for (control, allowed) in [("movetime:50", 150), ("clock:2000+500", 2000), ("nodes:9", 900)] {
        let mut game = game(START, control);
        answer_after(&mut game, "e2e4", allowed);
        answer_after(&mut game, "e7e5", allowed + 1);
        assert_eq!(outcome(&game), Some((WhiteWins, Timeout)), "{control}");
    }
}

#[test]
fn a_clock_is_charged_and_then_gains_its_increment() {
    let mut game = game(START, "clock:2000+100");
    for (text, ms) in [("e2e4", 500), ("e7e5", 2000), ("d2d4", 1600)] {
        answer_after(&mut game, text, ms);
    }
    let clocks: Vec<_> = game.moves().iter().map(|played| played.clock_us.unwrap()).collect();
    assert_eq!(clocks, [1_600_000, 100_000, 100_000]);
}

#[test]
fn a_flag_loses_only_to_a_side_that_could_mate() {
    for (fen, expected) in [
        ("8/8/3rk3/8/8/2K5/8/8 b - - 0 1", (Draw, TimeoutVsInsufficientMaterial)),
        ("8/8/3qk3/8/8/2K5/8/N7 b - - 0 1", (Draw, TimeoutVsInsufficientMaterial)),
        ("8/7p/4k3/8/8/2K5/8/N7 b - - 0 1", (WhiteWins, Timeout)),
        ("8/8/3rk3/8/8/2K5/P7/8 b - - 0 1", (WhiteWins, Timeout)),
    ] {
        let mut game = game(fen, "movetime:50");
        answer_after(&mut game, "e6e7", 151);
        assert_eq!(outcome(&game), Some(expected), "{fen}");
    }
}

#[test]
fn a_fault_of_ours_outranks_an_engines() {
    let mut game = game(START, "movetime:50");
    let (white, black) = (Failure::new(FailedToStart, "exit 1"), Failure::void("no memory"));
    game.started(BySide { white: Some(white), black: Some(black) });
    let ending = game.ending().unwrap();
    assert_eq!((ending.result, ending.termination, ending.faults[0].side), (None, Void, None));
}
