//! C and C++ as tokens, without what an editor or a formatter would change.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'a> {
    /// A keyword or one character of punctuation.
    Fixed(&'a str),
    /// Something that could be renamed.
    Name(&'a str),
    /// A number, a character or a string, whatever its value.
    Literal,
}

/// Words that give code its shape. Types are left to count as names, since a typedef renames them.
const KEYWORDS: [&str; 18] = [
    "break", "case", "class", "continue", "default", "define", "do", "else", "enum", "for", "goto",
    "if", "operator", "return", "struct", "switch", "template", "while",
];

/// What can be added or dropped without changing what the code does.
const NOISE: [&str; 9] =
    ["{", "}", "const", "constexpr", "inline", "noexcept", "static", "std", "\\"];

/// The tokens of `text`, without comments, `#include` lines and [`NOISE`].
pub(super) fn tokens(text: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start_matches('\u{feff}').trim_start();
    while !rest.is_empty() {
        let (length, token) = next(rest);
        tokens.extend(token);
        rest = rest[length..].trim_start();
    }
    tokens
}

/// The length of the first lexeme of `text`, and its token if it counts.
fn next(text: &str) -> (usize, Option<Token<'_>>) {
    let through = |end: &str| text[2..].find(end).map_or(text.len(), |at| 2 + at + end.len());
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let span = |more: &dyn Fn(char) -> bool| text.find(|c| !more(c)).unwrap_or(text.len());
    let first = text.chars().next().expect("the text is not empty");
    if text.starts_with("/*") {
        return (through("*/"), None);
    }
    let includes = first == '#' && text[1..].trim_start().starts_with("include");
    if text.starts_with("//") || includes {
        return (span(&|c| c != '\n' && c != '\r'), None);
    }
    let length = match first {
        '"' | '\'' => return (quoted(text, first), Some(Token::Literal)),
        '0'..='9' => return (span(&|c| is_word(c) || ".'".contains(c)), Some(Token::Literal)),
        ':' if text.starts_with("::") => return (2, None),
        _ if is_word(first) => span(&is_word),
        _ => first.len_utf8(),
    };
    let token = match &text[..length] {
        word if NOISE.contains(&word) => None,
        word if is_word(first) && !KEYWORDS.contains(&word) => Some(Token::Name(word)),
        word => Some(Token::Fixed(word)),
    };
    (length, token)
}

/// The length of the C++ literal that opens `text` with `quote`. One left open ends with its line.
pub fn quoted(text: &str, quote: char) -> usize {
    let mut escaped = false;
    for (at, c) in text.char_indices().skip(1) {
        if !escaped && (c == quote || c == '\n') {
            return at + 1;
        }
        escaped = !escaped && c == '\\';
    }
    text.len()
}
