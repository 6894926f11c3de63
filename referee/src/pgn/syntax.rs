//! PGN's syntax: tags, comments, variations, move numbers, results and moves.
//!
//! Nothing here refuses a text. A book refuses a word or a tag that a file of games passes over.

use memchr::{memchr, memchr_iter, memchr2};
use records::GameResult;
use shakmaty::san::SanPlus;

/// How much of a comment is kept.
const MAX_COMMENT_BYTES: usize = 1 << 20;

/// What stands in square brackets, such as `[White "Tal"]`.
pub(crate) struct TagText<'a> {
    pub name: &'a [u8],
    /// Up to the first quote that is not escaped, or else to the line feed. It is `None` if there is
    /// no opening quote, or if the text ends inside the value.
    pub value: Option<&'a [u8]>,
    /// Whether it ends in a quote and a bracket.
    pub is_whole: bool,
    pub length: usize,
}

/// The tag with which the rest of a line begins, if it begins with a bracket.
pub(crate) fn tag(line: &[u8]) -> Option<TagText<'_>> {
    let inside = line.strip_prefix(b"[")?;
    let (name, quoted) = match memchr2(b'"', b']', inside) {
        Some(at) if inside[at] == b'"' => (inside[..at].trim_ascii(), &inside[at + 1..]),
        bracket => {
            let length = bracket.map_or(line.len(), |at| at + 2);
            return Some(TagText { name: b"", value: None, is_whole: false, length });
        }
    };
    let backslashes = |end| quoted[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
    let mut quotes = memchr_iter(b'"', quoted).filter(|&at| backslashes(at) % 2 == 0).peekable();
    let value = quotes.peek().map(|&at| &quoted[..at]).or_else(|| quoted.strip_suffix(b"\n"));
    // Many programs leave a quote inside a value unescaped, so only one before a bracket ends the tag.
    let after = quotes.find_map(|at| quoted[at + 1..].trim_ascii_start().strip_prefix(b"]"));
    let length = line.len() - after.map_or(0, <[u8]>::len);
    Some(TagText { name, value, is_whole: after.is_some(), length })
}

/// A piece of the text that follows the tags.
pub(crate) enum Token {
    /// A move number with its dots.
    Number,
    /// A move, or any word that PGN has no meaning for.
    Word,
    /// The end of a game. It is `None` for `*`.
    Result(Option<GameResult>),
    /// The end of a comment in braces, whose text is in [`Movetext::comment`].
    Comment,
    /// A mark such as `!?` or `$1`, a comment after a semicolon, or anything in a variation.
    Skipped,
}

/// Splits the text after the tags into tokens. It remembers what is open at the end of a line.
#[derive(Default)]
pub(crate) struct Movetext {
    pub is_in_comment: bool,
    pub comment: Vec<u8>,
    pub open_variations: usize,
}

impl Movetext {
    /// The first token of `text`, and its length. `text` is part of one line, and is not empty.
    #[inline]
    pub fn token(&mut self, text: &[u8]) -> (Token, usize) {
        let (token, length) = match text[0] {
            _ if self.is_in_comment => self.read_comment(text),
            b'{' => {
                self.is_in_comment = true;
                self.comment.clear();
                (Token::Skipped, 1)
            }
            b'(' => {
                self.open_variations += 1;
                (Token::Skipped, 1)
            }
            b')' if self.open_variations > 0 => {
                self.open_variations -= 1;
                (Token::Skipped, 1)
            }
            b')' => (Token::Word, 1),
            b';' => (Token::Skipped, text.len()),
            b'*' => (Token::Result(None), 1),
            b'$' => (Token::Skipped, word_end(text, 1)),
            b'!' | b'?' | b'.' => (Token::Skipped, 1),
            b'e' if text.starts_with(b"e.p.") => (Token::Skipped, 4),
            b'0'..=b'9' | 0x80.. => number_or_result(text),
            _ => (Token::Word, word_end(text, 1)),
        };
        (if self.open_variations == 0 { token } else { Token::Skipped }, length)
    }

    fn read_comment(&mut self, text: &[u8]) -> (Token, usize) {
        let end = memchr(b'}', text);
        let room = MAX_COMMENT_BYTES - self.comment.len();
        self.comment.extend(&text[..end.unwrap_or(text.len()).min(room)]);
        self.is_in_comment = end.is_none();
        end.map_or((Token::Skipped, text.len()), |at| (Token::Comment, at + 1))
    }
}

/// The token of a text that may begin with a move number or a result. Any other is a word.
pub(crate) fn number_or_result(text: &[u8]) -> (Token, usize) {
    let digits = text.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let dots = text[digits..].iter().take_while(|&&byte| byte == b'.').count();
    if digits == 0 || dots == 0 {
        return result(text).unwrap_or_else(|| (Token::Word, word_end(text, 1)));
    }
    // `0.3` is a score, such as one in a spreadsheet's next cell.
    let after = &text[digits + dots..];
    let is_fraction = after.first().is_some_and(u8::is_ascii_digit)
        && san(&after[..word_end(after, 0)]).is_none()
        && result(after).is_none();
    match is_fraction {
        true => (Token::Word, word_end(text, digits + dots)),
        false => (Token::Number, digits + dots),
    }
}

fn result(text: &[u8]) -> Option<(Token, usize)> {
    let results = [
        ("1", "0", GameResult::WhiteWins),
        ("0", "1", GameResult::BlackWins),
        ("1/2", "1/2", GameResult::Draw),
        ("½", "½", GameResult::Draw),
    ];
    results.into_iter().find_map(|(white, black, result)| {
        let rest = text.strip_prefix(white.as_bytes())?;
        let rest = ["-", "–", "—"].iter().find_map(|dash| rest.strip_prefix(dash.as_bytes()))?;
        let rest = rest.strip_prefix(black.as_bytes())?;
        Some((Token::Result(Some(result)), text.len() - rest.len()))
    })
}

fn word_end(text: &[u8], from: usize) -> usize {
    let ends_word = |byte: &u8| {
        byte.is_ascii_whitespace()
            || matches!(byte, b'{' | b'}' | b'(' | b')' | b';' | b'.' | b'!' | b'?' | b'$' | b'*')
    };
    text[from..].iter().position(ends_word).map_or(text.len(), |at| from + at)
}

/// The move that a word spells in standard algebraic notation. Castling may be written with zeros.
pub fn san(word: &[u8]) -> Option<SanPlus> {
    if word.starts_with(b"0") {
        return str::from_utf8(word).ok()?.replace('0', "O").replace(['–', '—'], "-").parse().ok();
    }
    SanPlus::from_ascii(word).ok()
}
