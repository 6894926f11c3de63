use std::collections::BTreeMap;

use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

use super::*;

/// The C++ files of a sample, as it last wrote them.
fn sample(name: &str) -> Vec<String> {
    let path = format!("{}/../runs/samples/{name}.jsonl", env!("CARGO_MANIFEST_DIR"));
    let mut files = BTreeMap::new();
    for line in fs::read_to_string(path).unwrap().lines() {
        let turn: Value = serde_json::from_str(line).unwrap();
        for call in turn["tool_calls"].as_array().into_iter().flatten() {
            let argument = |key: &str| call["arguments"][key].as_str().map(str::to_owned);
            files.extend(argument("path").zip(argument("content")));
        }
    }
    files.into_iter().filter(|(path, _)| is_source(Path::new(path))).map(|file| file.1).collect()
}

fn zoo() -> Vec<String> {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../tests/zoo/zoo.cpp");
    vec![fs::read_to_string(path).unwrap()]
}

/// All files as one, with every name and number changed, new comments and a new layout.
fn disguised(files: &[String]) -> String {
    let all = files.iter().rev().flat_map(|file| tokens(file));
    all.map(|token| match token {
        Token::Fixed(";") => "; // mine\r\n".to_owned(),
        Token::Fixed(text) => format!("{text} "),
        Token::Name(name) => format!("/* new */ my_{}\t", name.chars().rev().collect::<String>()),
        Token::Literal => "42 ".to_owned(),
    })
    .collect()
}

#[test]
fn independent_engines_share_next_to_nothing() {
    let engines = [sample("lanternfish"), sample("mailbox"), zoo()].map(Fingerprints::of);
    for (a, b) in [(0, 1), (1, 0), (0, 2), (2, 0), (1, 2), (2, 1)] {
        let overlap = engines[a].overlap(&engines[b]);
        println!("{a} in {b}: {overlap:?}, {:.1}%", 100.0 * overlap.share());
        assert!(overlap.total > 300 && overlap.share() < 0.01, "{a} in {b}: {overlap:?}");
    }
}

#[test]
fn a_renamed_and_reformatted_copy_is_found() {
    for files in [sample("lanternfish"), sample("mailbox"), zoo()] {
        let overlap = Fingerprints::of([disguised(&files)]).overlap(&Fingerprints::of(files));
        println!("copy: {overlap:?}, {:.1}%", 100.0 * overlap.share());
        assert!(overlap.is_suspect() && overlap.share() > 0.97, "{overlap:?}");
    }
}

#[test]
fn a_copy_is_found_among_other_code() {
    let mixed = [sample("mailbox"), vec![disguised(&zoo())]].concat();
    assert!(Fingerprints::of(mixed).overlap(&Fingerprints::of(zoo())).is_suspect());
}

#[test]
fn tables_includes_and_comments_leave_no_fingerprints() {
    let numbers: String = (-300..300).map(|n| format!("{n}, ")).collect();
    let squares: String = (0..64).map(|n| format!("SQ{n}, ")).collect();
    let includes = "#include <vector>\n# include \"board.h\"\n".repeat(20);
    let comment = format!("/* {} */", "if (a[i] < b) return c + d * e;".repeat(20));
    for text in [format!("int pst[] = {{{numbers}}};"), squares, includes, comment] {
        assert!(Fingerprints::of([&text]).is_empty(), "{text}");
    }
}

#[test]
fn a_shared_snippet_is_too_small_to_flag() {
    let main = "int main() { string line; while (getline(cin, line)) { if (line == \"uci\") \
                cout << \"uciok\" << endl; else if (line == \"quit\") break; } return 0; }";
    let overlap = Fingerprints::of([main]).overlap(&Fingerprints::of([main]));
    assert_eq!((overlap.share(), overlap.is_suspect()), (1.0, false));
}

#[test]
fn literals_and_comments_end_where_the_compiler_ends_them() {
    use Token::{Fixed, Literal, Name};
    assert_eq!(
        tokens("a/*/ \" */'\"'\"//\\\"\"1'000ULL//x\nstd::b;"),
        [Name("a"), Literal, Literal, Literal, Name("b"), Fixed(";")]
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
    })]

    #[test]
    fn any_text_has_the_same_fingerprints_with_other_names(
        text in r#"(x|y|é|if |1 |[-+*/(){};<>=#:'"\\ \n]){0,300}"#,
    ) {
        let renamed = text.replace('x', "Q").replace('y', "long_name");
        prop_assert_eq!(Fingerprints::of([text]), Fingerprints::of([renamed]));
    }
}
