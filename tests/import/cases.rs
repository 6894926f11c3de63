//! Files as people really have them. Each in `cases/` stands for a kind of fault that other tools have had.

use std::{
    fs,
    io::{Cursor, Write},
    process::Stdio,
    thread,
};

use serde_json::{Value, json};
use zip::{ZipWriter, write::SimpleFileOptions};

use crate::common::{
    Bench, Printed, assert_says,
    model::{Mock, Response, last_fen},
};

fn case(name: &str) -> Vec<u8> {
    fs::read(format!("{}/tests/import/cases/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// A scratch folder with a copy of the case.
fn with(name: &str) -> Bench {
    let bench = Bench::without_stockfish();
    bench.write(name, case(name));
    bench
}

/// The moves of each stored game that has a result.
pub fn moves_of_games(bench: &Bench) -> Vec<String> {
    let store = store::Store::open(&bench.home()).unwrap();
    let games = store.last_games(&store::Filter::default(), 1000, 0).unwrap();
    let moves =
        |game| referee::Board::after(&store.game(game).unwrap()).unwrap().to_opening().moves;
    games.into_iter().map(|game| moves(game.id).join(" ")).collect()
}

fn players(board: &Value) -> Vec<String> {
    let lines = board["engines"].as_array().unwrap().iter();
    let mut all: Vec<_> =
        lines.map(|it| format!("{} {}", it["name"].as_str().unwrap(), it["games"])).collect();
    all.sort();
    all
}

fn pool_of_book(bench: &Bench, file: &str) -> Printed {
    bench.record_zoo("zoo.jsonl", "instant");
    bench.exits(0, "generate replay/zoo --recording zoo.jsonl --samples 1");
    bench.exits(0, &format!("compete --openings-file {file} --max-games 0 --json"))
}

#[test]
fn every_spelling_is_read_and_no_move_vanishes() {
    let spelt = "e2e4 a7a6 e4e5 d7d5 e5d6 g8f6 d6c7 e7e6 g1f3 f8e7 f1e2 e8g8 c7b8q a8b8 e1g1";
    for (name, games) in [
        ("spellings.pgn", &[spelt; 6][..]),
        ("figurine.pgn", &["e2e4 e7e5 g1f3 b8c6 f1b5 g8f6 d2d3 d7d6"]),
        ("glyphs.pgn", &["e2e4 e7e5 g1f3 b8c6 f1b5 a7a6"]),
    ] {
        let bench = with(name);
        bench.exits(0, &format!("import {name}"));
        assert_eq!(moves_of_games(&bench), games);
        let book = referee::read_book(str::from_utf8(&case(name)).unwrap()).unwrap();
        assert_eq!(Vec::from_iter(book.openings.iter().map(|it| it.moves.join(" "))), games);
    }
}

#[test]
fn a_game_that_cannot_be_stored_is_named_and_the_others_are_kept() {
    for (name, why) in [
        ("garbled-last-move.pgn", "game 1: `Bz5` is not a move"),
        ("chess960.pgn", "game 1: it is Chess960, which is not played here"),
    ] {
        assert_says(&with(name).exits(1, &format!("import {name}")).stderr, why);
    }
    let bench = with("null-move.pgn");
    let printed = bench.exits(0, "import null-move.pgn --json");
    assert_says(&printed.stderr, "game 2 is left out: `--` is a null move");
    assert_eq!(printed.json()["left_out"], 1);
    assert_eq!(moves_of_games(&bench), ["e2e4 e7e5", "d2d4 d7d5"]);

    let untagged =
        String::from_utf8(case("chess960.pgn")).unwrap().replace("[Variant \"Chess960\"]\n", "");
    bench.write("untagged.pgn", untagged);
    assert_says(&bench.exits(1, "import untagged.pgn").stderr, "those of Chess960");
}

#[test]
fn a_result_means_the_same_in_every_game_and_command() {
    for (name, rated, draws) in [("decimal-draw.pgn", 3, 1), ("double-forfeit.pgn", 2, 0)] {
        let bench = with(name);
        let imported = bench.exits(0, &format!("import {name} --label cup")).stderr;
        let direct = bench.exits(0, &format!("leaderboard --pgn {name}")).stdout;
        assert_eq!(imported.contains("game 2 has no result"), rated == 2, "{imported}");
        assert_eq!(direct.contains("Not rated: game 2."), rated == 2, "{direct}");
        for board in
            [format!("leaderboard --pgn {name}"), "leaderboard --pool import:cup".to_owned()]
        {
            let board = bench.exits(0, &format!("{board} --json")).json();
            assert_eq!([&board["games"], &board["engines"][0]["draws"]], [rated, draws]);
        }
    }
    let bench = Bench::new();
    let castles = "1. g3 g6 2. Bg2 Bg7 3. Nf3 Nf6 4. 0-0 0-0 0-0";
    bench.write(
        "both.pgn",
        format!("[White \"a\"]\n[Black \"b\"]\n[Result \"0-0\"]\n\n{castles}\n"),
    );
    bench.exits(0, "import both.pgn");
    assert_eq!(bench.json(&["games", "--all"])[0]["plies"], 8);
}

#[test]
fn each_player_has_one_name() {
    let quoted = [r#"Ash "fast" 2"#, r#"Ash "slow" 2"#, "Birch 3", r"engines\new\cedar 1"];
    for (name, expected) in
        [("quoted-names.pgn", &quoted[..]), ("unicode-forms.pgn", &["Birch 2", "Érable 2"])]
    {
        let bench = with(name);
        assert_eq!(players(&bench.json(&["leaderboard", "--pgn", name])), expected);
        assert_eq!(
            bench.json(&["import", name])["engines"].as_array().unwrap().len(),
            expected.len()
        );
    }
    let bench = with("unicode-forms.pgn");
    bench.write("path.pgn", "[White \"dir\\\"]\n[Black \"b\"]\n\n1-0\n");
    assert_eq!(players(&bench.json(&["leaderboard", "--pgn", "path.pgn"])), ["b 1", "dir\\ 1"]);
    bench.ok(&["leaderboard", "--pgn", "unicode-forms.pgn", "--anchor", "E\u{301}rable=2000"]);
    bench.ok(&["engine", "add", "E\u{301}rable", "/bin/true"]);
    assert_says(&bench.fails(1, &["engine", "add", "Érable", "/bin/true"]), "already an engine");
    bench.ok(&["engine", "retire", "Érable"]);
}

#[test]
fn no_advice_splits_a_player_of_a_file_that_mixes_encodings() {
    let bench = with("mixed-encoding.pgn");
    for command in ["leaderboard --pgn", "import"] {
        let refused = bench.exits(1, &format!("{command} mixed-encoding.pgn")).stderr;
        assert!(refused.contains("game 2") && !refused.contains("--encoding"), "{refused}");
        let refused =
            bench.exits(1, &format!("{command} mixed-encoding.pgn --encoding latin1")).stderr;
        assert_says(&refused, "game 1: the name `Érable` is UTF-8");
    }
}

#[test]
fn a_book_line_that_ends_in_mate_is_left_out_and_a_polyglot_book_is_named() {
    let bench = with("book-with-mate.pgn");
    bench.write("two.txt", "e2e4 e7e5 g1f3 b8c6\nd2d4 d7d5 c2c4 e7e6\n");
    let read = pool_of_book(&bench, "book-with-mate.pgn");
    assert_says(&read.stderr, "left out: line 3: the game is over before it starts");
    assert_eq!(read.json()["pool"], pool_of_book(&bench, "two.txt").json()["pool"]);
    bench.write("book.bin", b"\x46\x3b\x96\x18\x16\x91\xfc\x9c\x03\x1c\0\x01\0\0\0\0");
    assert_says(&bench.exits(1, "compete --openings-file book.bin").stderr, "Polyglot");
}

/// A file's content as gzip, zstd and zip.
fn packed(name: &str, content: &[u8]) -> [(String, Vec<u8>); 3] {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(content).unwrap();
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (entry, bytes) in
        [("README.txt", &b"Hello"[..]), (name, content), (&format!("__MACOSX/._{name}"), b"\0")]
    {
        zip.start_file(entry, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    [
        (format!("{name}.gz"), gzip.finish().unwrap()),
        (format!("{name}.zst"), zstd::encode_all(content, 1).unwrap()),
        (format!("{name}.zip"), zip.finish().unwrap().into_inner()),
    ]
}

/// A model that solves the two puzzles of the cases, in spellings other than UCI.
fn solver() -> Mock {
    Mock::start(|asked| {
        let is_first = last_fen(asked.texts("user").last().unwrap()).contains("R5K1");
        Response::words(&json!({"move": if is_first { "Ra1-a8#" } else { "e8Q" }}).to_string())
    })
}

fn solve(bench: &Bench, mock: &Mock, file: &str) -> Printed {
    let printed = bench
        .exits(0, &format!("puzzles eval mock/a --base-url {} --test {file} --json", mock.url));
    assert_eq!(printed.json()["position_accuracy"], 1.0, "{file}");
    printed
}

#[test]
fn the_same_two_puzzles_come_from_every_file() {
    let (bench, mock) = (Bench::without_stockfish(), solver());
    let files = ["two.csv", "repeated-row.csv", "spreadsheet-numbers.csv"]
        .map(|name| (name.to_owned(), case(name)));
    for (name, bytes) in files.into_iter().chain(packed("two.csv", &case("two.csv"))) {
        let set = puzzles::Set::open(&bench.write(&name, &bytes)).unwrap();
        assert_eq!(
            Vec::from_iter(set.puzzles.iter().map(|it| it.rating)),
            [Some(1493), Some(1210)]
        );
        assert_eq!(set.fingerprint.sha256, records::Digest::of(bytes));
        let warned = solve(&bench, &mock, &name).stderr.contains("line 4 repeats an earlier one");
        assert_eq!(warned, name == "repeated-row.csv");
    }
}

#[test]
fn games_and_books_may_be_compressed() {
    let bench = with("spellings.pgn");
    let (board, pool) = (
        bench.json(&["leaderboard", "--pgn", "spellings.pgn"]),
        pool_of_book(&bench, "spellings.pgn"),
    );
    assert_eq!(bench.json(&["import", "spellings.pgn"])["games"], 6);
    for (name, bytes) in packed("spellings.pgn", &case("spellings.pgn")) {
        let path = bench.write(&name, &bytes);
        assert_eq!(bench.json(&["leaderboard", "--pgn", &name]), board);
        let mut piped = bench.line("leaderboard --pgn - --json");
        assert_eq!(
            Printed::from(piped.stdin(fs::File::open(path).unwrap()).output().unwrap()).json(),
            board
        );
        assert_eq!(bench.json(&["import", &name])["known_games"], 6);
        assert_eq!(pool_of_book(&bench, &name).json()["pool"], pool.json()["pool"]);

        bench.write(&name, &bytes[..bytes.len() - 12]);
        for command in ["leaderboard --pgn", "import", "compete --openings-file"] {
            bench.exits(1, &format!("{command} {name}"));
        }
    }
}

#[test]
fn input_without_end_is_refused() {
    let (bench, url) = (Bench::without_stockfish(), solver().url);
    let puzzles = format!("puzzles eval mock/a --base-url {url} --test /dev/stdin");
    let title = [&[b'y'; 999][..], b"\n"].concat();
    for (line, start, repeated, why) in [
        ("leaderboard --pgn -", &b""[..], &[0][..], "a line is longer than 64 MiB"),
        ("leaderboard --pgn -", b"", &title, "no game begins within 64 MiB"),
        ("compete --openings-file /dev/stdin", b"", &title, "larger than 256 MiB"),
        (&puzzles, &case("two.csv"), b",,,\n", "no row ends within 512 KiB"),
    ] {
        for is_compressed in [false, true] {
            let mut command = bench.line(line);
            let mut child = command.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
            let (mut input, mut chunk) = (child.stdin.take().unwrap(), start.to_vec());
            let pack = move |bytes: &[u8]| {
                if is_compressed { zstd::encode_all(bytes, 1).unwrap() } else { bytes.to_vec() }
            };
            let more = pack(&repeated.repeat((1 << 20) / repeated.len()));
            chunk = pack(&chunk);
            thread::spawn(move || {
                while input.write_all(&chunk).is_ok() {
                    chunk.clone_from(&more);
                }
            });
            assert_says(&Printed::from(child.wait_with_output().unwrap()).stderr, why);
        }
    }
    let worker = bench.exits(2, "worker --nats nats://127.0.0.1:1 --nats-creds /dev/zero");
    assert_says(&worker.stderr, "not a file of at most 1 MiB");
}
