use proptest::{collection::vec, prelude::*, sample::select, test_runner::RngSeed};

use super::*;

const AFTER_E4: &str = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -";
const ENDING: &str = "8/8/3rk3/8/8/2K5/8/8 w - -";

/// Each opening as `FEN: moves`, or as its moves alone.
fn read(text: &str) -> Vec<String> {
    let write = |Opening { fen, moves }| match fen {
        Some(fen) => format!("{fen}: {}", moves.join(" ")),
        None => moves.join(" "),
    };
    read_book(text)
        .unwrap_or_else(|error| panic!("{text:?}: {error}"))
        .openings
        .into_iter()
        .map(write)
        .collect()
}

#[test]
fn the_same_lines_are_read_however_they_were_saved() {
    for text in [
        "e2e4 e7e5\nd2d4 d7d5\n",
        "\u{feff}# Mine\r\n\r\nE2E4 E7E5  # open\r\n\u{feff}d2d4\td7d5 // closed",
        "e2e4 e7e5\rd2d4 d7d5\r",
        "moves\ne2e4,e7e5,,\n,,,\nd2d4, d7d5\n",
        "sep=;\ne2e4;e7e5;;\n;;;\nd2d4; d7d5 ; the closed game\n",
        "\"# Mine, all mine\"\n\"e2e4\";\"e7e5\"\n\"d2d4 d7d5\"\n",
        "position startpos moves e2e4 e7e5\nstartpos moves d2d4 d7d5",
        "1. e4 e5\nposition startpos moves d2d4 d7d5",
        "e4 e5\nd4 d5",
        "1.e4 e5\n1.d4 d5",
        "1. e4;e5\n1.;d4;d5",
        "1. e4!? $1 (1. c4 (1. b3) {)} e5) 1... e5 ; Nf3 comes next\n1-0 1. d4 {a\n[b]\n} d5 *",
        "[Site \"?\"]\n[Event \"the \"big\" one\"]\n\n1. e4\ne5\n\n[Site \"\\\"]\\\\\"] [Event \"?\"] 1. d4 d5",
        &format!("e2e4 e7e5 # {ENDING}\n1. d4 d5 ; {ENDING}\n{{ {ENDING} }}"),
    ] {
        assert_eq!(read(text), ["e2e4 e7e5", "d2d4 d7d5"], "{text:?}");
    }
}

#[test]
fn the_same_positions_are_read_however_they_were_saved() {
    for text in [
        format!("{AFTER_E4}\n{ENDING} 7 40"),
        format!("{AFTER_E4} bm e5; c0 \"two moves {{deep\";\r\n{ENDING} c1 x; hmvc 7; fmvn 40;"),
        format!("King's pawn,{AFTER_E4} 0 1,0.3\n\"B00\";\"{ENDING} 7 40\";\"rook\""),
        format!("position fen {}\n2. {ENDING} 7 40", AFTER_E4.replace('-', "e3")),
        format!("[FEN \"{AFTER_E4}\"]\n\n[fen \"{ENDING} 7 40\"]\n"),
    ] {
        assert_eq!(read(&text), [format!("{AFTER_E4} 0 1: "), format!("{ENDING} 7 40: ")]);
    }
}

#[test]
fn a_line_that_cannot_be_played_from_is_left_out_and_named() {
    let book =
        read_book("1. e4 ± e5 0.5-0.5\n1. f3 e5 2. g4 Qh4# *\n1. d4 -- 2. c4 e6\n1. d4 *").unwrap();
    assert_eq!(
        Vec::from_iter(book.openings.iter().map(|it| it.moves.join(" "))),
        ["e2e4 e7e5", "d2d4"]
    );
    assert_eq!(
        book.left_out,
        [(2, "the game is over before it starts"), (3, "it has a null move")]
    );
}

#[test]
fn castling_with_zeros_may_touch_its_number() {
    assert_eq!(read("1.g3 g6 2.Bg2 Bg7 3.Nf3 Nf6 4.0-0"), ["g2g3 g7g6 f1g2 f8g7 g1f3 g8f6 e1g1"]);
}

#[test]
fn moves_may_follow_a_position() {
    for moves in ["moves e7e5 g1f3", "0 1 e7e5 g1f3", "0 1 1... e5 2. Nf3", "e5 Nf3"] {
        assert_eq!(read(&format!("{AFTER_E4} {moves}")), [format!("{AFTER_E4} 0 1: e7e5 g1f3")]);
    }
}

#[test]
fn a_move_after_a_position_is_told_from_a_remark() {
    for (rest, moves) in [
        (" c5", "c7c5"),
        (" c5 # Sicilian", "c7c5"),
        (" 0 1 c5 2. Nf3", "c7c5 g1f3"),
        (";\"c5\";\"Nf3\"", "c7c5 g1f3"),
        (" c5 \"Nf3\";", ""),
        (" c0 sharp;", ""),
        (",B20,line1", ""),
        (",1.25E+00", ""),
    ] {
        assert_eq!(read(&format!("{AFTER_E4}{rest}")), [format!("{AFTER_E4} 0 1: {moves}")]);
    }
}

#[test]
fn a_mistyped_move_is_never_taken_for_a_remark() {
    for word in ["e7e9", "E7E9", "e7i5", "Sf6", "exd9"] {
        for text in [format!("e2e4;{word};g1f3"), format!("{AFTER_E4} 0 1 {word} g1f3")] {
            let error = read_book(&text).expect_err(&text).to_string();
            assert!(error.starts_with(&format!("line 1: `{word}` is not a move")), "{error}");
        }
    }
}

#[test]
fn openings_and_moves_count_towards_one_limit() {
    let text = format!("e4 e5\n{ENDING}\nd4");
    assert_eq!(read_at_most(&text, 6).unwrap().openings.len(), 3);
    assert_eq!(read_at_most(&text, 5), Err(BookError::TooLong { line: 3, most: 5 }));
    assert_eq!(read_at_most(&text, 2), Err(BookError::TooLong { line: 1, most: 2 }));
}

#[test]
fn a_fault_is_named_with_its_line() {
    for (text, message) in [
        ("1. e4 *\n\n1. Nf3 f5 2. Ka1 *", "line 3: `Ka1` is not a legal move in rnbqkbnr/ppppp1pp"),
        ("e2e4\r\ne2e4 e2e4", "line 2: `e2e4` is not a legal move"),
        ("My openings\ne2e4", "line 1: `My` is not a move; put # before a title"),
        ("e2e4 e7e9", "line 1: `e7e9` is not a move"),
        ("2024.\ne2e4 e7e5\nd2d4", "line 1: move 1 is numbered 2024"),
        ("1. e4 e5\n3. Nf3", "line 2: move 2 is numbered 3"),
        ("[My openings]\ne2e4", "line 1: a tag must look like"),
        ("[\"e2e4 e7e5\", \"d2d4\"]", "line 1: a tag must look like"),
        ("1. e4 *\n(mine\n1. d4 *", "line 2: a variation is never closed"),
        ("1. e4 {best\n1. d4 *", "line 1: a comment is never closed"),
        ("\nf3 e5 g4 Qh4#", "line 2: the game is over before it starts"),
        (
            "[Variant \"fischerandom\"]\n1. e4",
            "line 1: the opening is Chess960, which is not played",
        ),
        ("e4\0\0", "it is not text; if it is a Polyglot book"),
        ("8/8/3rk3/8/8/2K5/8/8 w", "line 1: a position needs at least four fields"),
        ("8/8/3rk3/8/2K5/8/8 w - -", "line 1: `8/8/3rk3/8/2K5/8/8 w - - 0 1` is not a legal"),
        ("8/8/3rk3/8/8/8/8/8 w - -", "line 1: `8/8/3rk3/8/8/8/8/8 w - - 0 1` is not a legal"),
        ("# nothing\n\n", "it holds no openings"),
    ] {
        let error = read_book(text).expect_err(text).to_string();
        assert!(error.starts_with(message), "{text:?}: {error}");
    }
}

/// A legal line that is not over, and so a possible opening.
fn line() -> impl Strategy<Value = Board> {
    vec(any::<prop::sample::Index>(), 1..120).prop_map(|choices| {
        let mut board = Board::new(&Opening::default()).unwrap();
        for choice in choices {
            let mut next = board.clone();
            next.play(*choice.get(&board.position().legal_moves()));
            if next.termination().is_none() {
                board = next;
            }
        }
        board
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

    #[test]
    fn any_book_comes_back_from_every_format(
        boards in vec(line(), 1..4),
        end in select(&["\n", "\r\n", "\r", " \n\n"][..]),
        gap in select(&[" ", "\t", ",", ";", "\",\""][..]),
        aside in select(&[" ", " {so} ", " $2 ", " (1. a3 {x} (a4)) ", "\n", " ; so\n"][..]),
    ) {
        let book = |write: &dyn Fn(&Board) -> String| {
            read_book(&boards.iter().map(|board| write(board) + end).collect::<String>()).map(|book| book.openings)
        };
        let lines: Vec<_> = boards.iter().map(Board::to_opening).collect();
        prop_assert_eq!(&book(&|board| board.to_opening().moves.join(gap))?, &lines);
        let pgn = |board: &Board| format!("[Event \"?\"]{end}{} *", board.numbered_moves().join(aside));
        prop_assert_eq!(&book(&pgn)?, &lines);
        let fens: Vec<_> = book(&Board::fen)?.iter().map(|line| Board::new(line).unwrap().fen()).collect();
        prop_assert_eq!(fens, boards.iter().map(Board::fen).collect::<Vec<_>>());
    }

    #[test]
    fn an_illegal_move_anywhere_is_found_on_its_line(boards in vec(line(), 1..4), at: prop::sample::Index) {
        let mut lines: Vec<_> = boards.iter().map(|board| board.to_opening().moves).collect();
        let wrong = at.index(lines.len());
        let place = at.index(lines[wrong].len());
        lines[wrong][place] = "a1h7".to_owned();
        let text = lines.iter().map(|moves| moves.join(" ") + "\n").collect::<String>();
        let error = read_book(&text).unwrap_err().to_string();
        prop_assert!(error.starts_with(&format!("line {}: `a1h7`", wrong + 1)), "{}", error);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 2000, ..Default::default() })]

    #[test]
    fn any_text_is_refused_or_gives_openings_that_can_be_played(
        pieces in vec(
            r#"e4|e5|g1f3|1\.|2\.|\*|moves|8/8/3rk3/8/8/2K5/8/8 w - -|\[FEN "|"\]|[{}();,"\\#\n]|\PC{1,2}"#,
            0..8,
        ),
        gap in " ?",
    ) {
        for opening in read_book(&pieces.join(&gap)).unwrap_or_default().openings {
            prop_assert_eq!(Board::new(&opening)?.termination(), None);
        }
    }
}
