use proptest::{prelude::*, test_runner::RngSeed};

use super::*;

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
