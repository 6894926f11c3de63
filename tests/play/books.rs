//! Where games start, and how far they go.

use records::{GameRecord, GameResult, Side};

use crate::{
    arena::{Arena, endings, lines},
    common::assert_says,
};

fn openings(games: &[GameRecord]) -> Vec<String> {
    games.iter().map(|game| game.spec.opening.moves.join(" ")).collect()
}

#[test]
fn a_book_is_the_same_pool_in_any_format_and_encoding() {
    let arena = Arena::with_zoo(&["instant", "illegal"]);
    let pgn =
        "[Event \"Réti\"]\r\n\r\n1. Nf3 d5 *\r\n\r\n[Event \"?\"]\r\n\r\n1. e4 {x} c5 1-0\r\n";
    let utf16 = format!("\u{feff}{pgn}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = pgn.chars().map(|c| c as u8).collect();
    for book in [pgn.into(), utf16, latin1, Vec::from("g1f3 d7d5\ne2e4 c7c5")] {
        arena.bench.write("book", book);
        let report = arena.json("compete --openings-file book --until-games 4");
        assert_eq!(report["games"], 4);
    }
    let mut played = openings(&arena.games());
    played.sort();
    assert_eq!(played, ["e2e4 c7c5", "e2e4 c7c5", "g1f3 d7d5", "g1f3 d7d5"]);
}

#[test]
fn an_epd_keeps_its_en_passant_square() {
    let arena = Arena::new();
    arena.scripted("taker", "d5e6");
    arena.actor("other", "");
    let epd = "rnbqkbnr/ppp2ppp/8/3Pp3/8/8/PPPP1PPP/RNBQKBNR w KQkq e6";
    arena.bench.write("book.epd", epd);
    let games = arena.play("taker other --games 1 --openings-file book.epd --max-plies 1");
    assert_eq!(endings(&games), ["max_plies"]);
    assert!(lines(&games[0], Side::White).contains(&format!("> position fen {epd} 0 1")));
}

#[test]
fn a_bad_book_is_refused_before_any_game() {
    let arena = Arena::with_zoo(&["instant", "ponder"]);
    arena.bench.write("bad.pgn", "1. e4 *\r\n\r\n1. Nf3 f5 2. Ka1 *\r\n");
    for (flags, reason) in [
        (
            "--openings-file bad.pgn",
            "cannot use the book bad.pgn: line 3: `Ka1` is not a legal move",
        ),
        ("--openings-file missing", "cannot use the book missing"),
        ("--openings-file /dev/zero", "it is larger than 256 MiB"),
        ("--max-plies 8", "raise --max-plies"),
    ] {
        assert_says(&arena.exits(1, &format!("compete {flags}")).stderr, reason);
    }
    assert_eq!(arena.games(), []);
}

#[test]
fn the_seed_decides_the_openings() {
    let [first, again, other] = [1, 1, 2].map(|seed| {
        let arena = Arena::with_zoo(&["instant", "illegal"]);
        openings(&arena.play(&format!("instant illegal --games 4 --seed {seed}")))
    });
    assert!(first == again && first != other);
    assert!(first[0] == first[1] && first[1] != first[2] && first[2] == first[3]);
}

#[test]
fn a_repetition_that_could_be_reached_is_not_yet_a_draw() {
    let line = "f2f3 e7e5 g2g4 b8c6 b1c3 c6b8 c3b1 b8c6 b1a3 c6a5 a3b1 d8h4";
    let arena = Arena::new();
    arena.scripted("white", line);
    arena.scripted("black", line);
    let games = arena.play("white black --games 1 --no-openings");
    assert_eq!((games[0].result, games[0].plies()), (Some(GameResult::BlackWins), 12));
}

#[test]
fn a_standard_game_is_drawn_at_400_plies() {
    let arena = Arena::with_zoo(&["instant", "ponder"]);
    arena.ok("compete --max-games 8");
    let games = arena.games();
    let longest = games.iter().max_by_key(|game| game.plies()).unwrap();
    assert_eq!((longest.plies(), longest.result), (400, Some(GameResult::Draw)));
    for control in brief::TIME_CONTROLS {
        let is_at = |game: &&GameRecord| {
            game.spec.control == control && game.spec.pool == "standard".into()
        };
        assert_eq!(games.iter().filter(is_at).count(), 2);
    }
}

#[test]
fn the_default_flags_are_the_benchmarks_rules() {
    // Any other limit, control or book would name a pool of its own.
    let arena = Arena::with_zoo(&["instant", "ponder"]);
    assert_eq!(arena.json("compete --max-games 0")["pool"], "standard");
}
