//! Source code as pieces of text with a class each, which a template escapes like any other text.

use std::time::Duration;

use similar::{ChangeTag, TextDiff};

/// A CSS class, which may be empty, and its text.
type Piece<'a> = (&'static str, &'a str);

const KEYWORDS: &str = "alignas auto bool break case catch char class const constexpr continue \
    default delete do double else enum explicit extern false float for friend goto if inline int \
    long namespace new noexcept nullptr operator private protected public return short signed sizeof \
    static static_assert static_cast struct switch template this thread_local throw true try \
    typedef typename union unsigned using virtual void volatile while";

/// C++ and Makefiles in colours. The pieces join to exactly `text`.
pub(crate) fn highlight<'a>(path: &str, text: &'a str) -> Vec<Piece<'a>> {
    let extension = path.rsplit(['.', '/']).next().unwrap_or_default().to_lowercase();
    let lexeme = match extension.as_str() {
        "c" | "cc" | "cpp" | "cxx" | "h" | "hh" | "hpp" | "inc" | "inl" => cpp,
        "makefile" | "gnumakefile" | "mk" => make,
        _ => return vec![("", text)],
    };
    let (mut pieces, mut plain_from, mut at) = (Vec::new(), 0, 0);
    while at < text.len() {
        let (class, length) = lexeme(&text[at..]);
        if !class.is_empty() {
            pieces.extend([("", &text[plain_from..at]), (class, &text[at..at + length])]);
            plain_from = at + length;
        }
        at += length;
    }
    pieces.push(("", &text[plain_from..]));
    pieces
}

/// The class and the length of the first lexeme of `text`, which is not empty.
fn cpp(text: &str) -> (&'static str, usize) {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    match first(text) {
        '/' if text.starts_with("//") => ("comment", span(text, |c| c != '\n')),
        '/' if text.starts_with("/*") => {
            ("comment", text[2..].find("*/").map_or(text.len(), |at| at + 4))
        }
        quote @ ('"' | '\'') => ("string", harness::similarity::quoted(text, quote)),
        '#' => ("keyword", span(text, is_word)),
        '0'..='9' => ("number", span(text, |c| is_word(c) || ".'".contains(c))),
        c if is_word(c) => {
            let word = &text[..span(text, is_word)];
            let is_keyword = KEYWORDS.split(' ').any(|keyword| keyword == word);
            (if is_keyword { "keyword" } else { "" }, word.len())
        }
        other => ("", other.len_utf8()),
    }
}

fn make(text: &str) -> (&'static str, usize) {
    match first(text) {
        '#' => ("comment", span(text, |c| c != '\n')),
        '$' => ("keyword", span(text, |c| !c.is_whitespace())),
        other => ("", other.len_utf8()),
    }
}

fn first(text: &str) -> char {
    text.chars().next().expect("the text is not empty")
}

/// The length of the first character and of all that follow it and are `more` of the same.
fn span(text: &str, more: impl Fn(char) -> bool) -> usize {
    text.char_indices().skip(1).find(|&(_, c)| !more(c)).map_or(text.len(), |(at, _)| at)
}

/// The lines that changed, with three around each change, as class and text.
pub(crate) fn diff(old: &str, new: &str) -> Vec<(&'static str, String)> {
    // Past the limit the diff is still right, only longer.
    let diff = TextDiff::configure().timeout(Duration::from_millis(20)).diff_lines(old, new);
    let mut lines = Vec::new();
    for group in diff.grouped_ops(3) {
        lines.push(("hunk", format!("line {}", group[0].new_range().start + 1)));
        for change in group.iter().flat_map(|op| diff.iter_changes(op)) {
            let (class, mark) = match change.tag() {
                ChangeTag::Equal => ("same", ' '),
                ChangeTag::Delete => ("removed", '-'),
                ChangeTag::Insert => ("added", '+'),
            };
            lines
                .push((class, format!("{mark} {}", change.value().trim_end_matches(['\r', '\n']))));
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn highlighting_loses_nothing(text in r#"(int|/\*|\*/|[/"'\\#$é1 \n]){0,16}"#, path in "a.cpp|Makefile|a") {
            prop_assert_eq!(highlight(&path, &text).iter().map(|piece| piece.1).collect::<String>(), text);
        }
    }

    #[test]
    fn code_has_its_classes_and_a_change_its_marks() {
        let mut pieces = highlight("src/a.CPP", "int x1 = 1'0; // \"\n\"/*\\\"\"");
        pieces.retain(|piece| !piece.0.is_empty());
        assert_eq!(
            pieces,
            [("keyword", "int"), ("number", "1'0"), ("comment", "// \""), ("string", "\"/*\\\"\"")]
        );
        let lines: Vec<_> = diff("a\nb\n", "a\nc\n").into_iter().map(|line| line.1).collect();
        assert_eq!(lines, ["line 1", "  a", "- b", "+ c"]);
    }
}
