//! UCI, the rules of chess, and bad input.

use std::io::{self, BufReader};

use proptest::{prelude::*, sample::Index, test_runner::RngSeed};
use shakmaty::{CastlingMode, Chess, Position, uci::UciMove};

use crate::{talk, values};

#[test]
fn the_handshake_survives_noise_and_ends_at_quit() {
    let output =
        talk(b"\xff\xfe\n\r\nsetoption name Hash value 1\n  uci\r\nisready\nquit\nisready\n");
    assert_eq!(
        output,
        "id name chessbench reference engine 1\nid author chessbench\nuciok\nreadyok\n"
    );
}

#[test]
fn an_endless_line_is_refused() {
    let error = chessbench_reference_engine::run(BufReader::new(io::repeat(b'x')), io::sink());
    assert_eq!(error.unwrap_err().to_string(), "a command is over 1 MiB long");
}

#[test]
fn a_bad_position_is_named_and_gets_no_move() {
    for (position, cause) in [
        ("", "write `position startpos`"),
        ("fen 8/8/8/8/8/8/8/8 w - - 0 1", "not a legal position"),
        ("startpos moves e2e4 e2e4", "move 2 of the list"),
    ] {
        let output =
            talk(format!("position {position}\ngo nodes 9\nposition startpos\ngo nodes 9"));
        let moves = values(&output, "bestmove");
        assert!(output.contains(cause) && moves[0] == "0000" && moves[1] != "0000", "{output}");
    }
}

#[test]
fn it_knows_the_special_moves_and_the_ends_of_a_game() {
    for (fen, best) in [
        ("3k4/8/8/8/8/8/1r6/R3K3 w Q - 0 1", "e1c1"),
        ("7k/8/8/3pP3/8/8/8/7K w - d6 0 1", "e5d6"),
        ("6nr/5Ppk/6pp/8/8/8/8/K7 w - - 0 1", "f7f8n"),
        ("7k/5Q2/6K1/8/8/8/8/8 b - - 0 1", "0000"),
    ] {
        let output = talk(format!("position fen {fen}\ngo movetime 50\n"));
        assert_eq!(values(&output, "bestmove"), [best], "{fen}");
    }
}

#[test]
fn it_repeats_a_position_when_it_is_losing() {
    let lost = "position fen 6k1/8/8/8/8/8/q7/6K1 w - - 0 1 moves g1h1 g8h8 h1g1 h8g8";
    let output = talk(format!("{lost}\ngo movetime 50\n"));
    assert_eq!((values(&output, "bestmove"), values(&output, "cp")), (vec!["g1h1"], vec!["0"]));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_game_and_any_budget_give_a_legal_move(
        choices in prop::collection::vec(any::<Index>(), 0..200),
        nodes in prop_oneof![-1..3i64, 3..2000i64],
    ) {
        let (mut position, mut moves) = (Chess::default(), String::new());
        for choice in choices {
            let legal = position.legal_moves();
            if legal.is_empty() {
                break;
            }
            let chosen = *choice.get(&legal);
            moves += &format!(" {}", chosen.to_uci(CastlingMode::Standard));
            position.play_unchecked(chosen);
        }
        let output = talk(format!("position startpos moves{moves}\ngo nodes {nodes}\n"));
        let answer: UciMove = values(&output, "bestmove")[0].parse().unwrap();
        prop_assert_eq!(answer.to_move(&position).is_ok(), !position.legal_moves().is_empty());
    }

    #[test]
    fn any_words_after_position_leave_it_answering(
        words in "((startpos|fen|moves|e2e4|e7e5|0000|k7/8/8/8/8/8/8/K6Q|w|b|KQkq|-|e3|[0-9]{1,21}|\\PC) ){0,9}",
    ) {
        let output = talk(format!("position {words}\ngo nodes 50\n"));
        prop_assert_eq!(values(&output, "bestmove").len(), 1);
    }
}
