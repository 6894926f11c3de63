//! The check for copied code, on whole engines.

use std::collections::BTreeMap;

use harness::similarity::Fingerprints;

use super::*;

/// The words that no renaming can touch. Types are not among them, since a typedef renames those.
const RESERVED: &str = "break case class const constexpr continue default define do else enum for \
    goto if include inline noexcept operator return static std struct switch template while";

/// The C++ files of a sample, as it last wrote them.
fn sample(name: &str) -> Vec<String> {
    let mut files = BTreeMap::new();
    for line in fs::read_to_string(common::sample(name)).unwrap().lines() {
        let turn: Value = serde_json::from_str(line).unwrap();
        for call in turn["tool_calls"].as_array().unwrap() {
            let argument = |key: &str| call["arguments"][key].as_str().map(str::to_owned);
            files.extend(argument("path").zip(argument("content")));
        }
    }
    files.remove("Makefile");
    files.into_values().collect()
}

fn zoo() -> Vec<String> {
    vec![include_str!("../zoo/zoo.cpp").to_owned()]
}

/// All files as one, with every name and number changed, new comments and a new layout.
fn disguised(files: &[String]) -> String {
    let all: Vec<char> = files.iter().rev().flat_map(|file| file.chars()).collect();
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let disguise = |piece: &[char]| match String::from_iter(piece).as_str() {
        "\n" => " // mine\r\n\r\n".to_owned(),
        " " => "\t  ".to_owned(),
        _ if piece[0].is_ascii_digit() => "42".to_owned(),
        text if !is_word(piece[0]) || RESERVED.split(' ').any(|it| it == text) => text.to_owned(),
        _ => format!("my_{}", String::from_iter(piece.iter().rev())),
    };
    all.chunk_by(|&a, &b| is_word(a) && is_word(b)).map(disguise).collect()
}

#[test]
fn independent_engines_share_next_to_nothing() {
    let engines = [sample("lanternfish"), sample("mailbox"), zoo()].map(Fingerprints::of);
    for (a, b) in [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)] {
        let overlap = engines[a].overlap(&engines[b]);
        assert!(overlap.total > 300 && overlap.share() < 0.01, "{a} in {b}: {overlap:?}");
    }
}

#[test]
fn a_renamed_and_reformatted_copy_is_found() {
    for files in [sample("lanternfish"), sample("mailbox"), zoo()] {
        let overlap = Fingerprints::of([disguised(&files)]).overlap(&Fingerprints::of(files));
        assert!(overlap.is_suspect() && overlap.share() > 0.97, "{overlap:?}");
    }
}

#[test]
fn a_copy_is_found_among_other_code() {
    let mixed = [sample("mailbox"), vec![disguised(&zoo())]].concat();
    assert!(Fingerprints::of(mixed).overlap(&Fingerprints::of(zoo())).is_suspect());
}

#[test]
fn a_file_that_is_not_compared_is_named() {
    let bench = Bench::without_stockfish();
    record(&bench, "good", &[good_turn()]);
    bench.write("theirs/zoo.cpp", &zoo()[0]);
    bench.write("theirs/net.h", vec![b'0'; 17 << 20]);
    std::os::unix::fs::symlink("zoo.cpp", bench.path("theirs/linked.cpp")).unwrap();
    let warned = bench.exits(0, "generate replay/x --recording good --compare-with theirs").stderr;
    common::assert_says(&warned, "theirs/net.h is not compared, since it is larger than 16 MiB");
    common::assert_says(&warned, "theirs/linked.cpp is not compared, since it is a link");
}
