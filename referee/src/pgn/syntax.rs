//! PGN's syntax: tags, comments, variations, move numbers, results and moves.
//!
//! Nothing here refuses a text. A book refuses a word or a tag that a file of games passes over.

use memchr::{memchr, memchr_iter};
use records::GameResult;

use crate::WrittenMove;

/// How much of a comment is kept.
const MAX_COMMENT_BYTES: usize = 1 << 20;

/// What stands in square brackets, such as `[White "Tal"]`.
pub(crate) struct TagText<'a> {
    pub name: &'a [u8],
    /// Up to the quote before the closing bracket. With no such quote, it ends at the first that is not
    /// escaped, or else at the line feed. It is `None` if there is no opening quote, or if the text
    /// ends inside the value.
    pub value: Option<&'a [u8]>,
    /// Whether it ends in a quote and a bracket.
    pub is_whole: bool,
    pub length: usize,
}

/// The tag with which the rest of a line begins, if it begins with a bracket.
#[inline]
pub(crate) fn tag(line: &[u8]) -> Option<TagText<'_>> {
    let inside = line.strip_prefix(b"[")?;
    let (name, quoted) = match inside.iter().position(|&byte| byte == b'"' || byte == b']') {
        Some(at) if inside[at] == b'"' => (inside[..at].trim_ascii(), &inside[at + 1..]),
        bracket => {
            let length = bracket.map_or(line.len(), |at| at + 2);
            return Some(TagText { name: b"", value: None, is_whole: false, length });
        }
    };
    // Many programs escape nothing, so only a quote before a bracket ends the value. If each such quote
    // has a backslash before it, that is the end of a Windows path.
    let closing = |at: usize| Some((at, quoted[at + 1..].trim_ascii_start().strip_prefix(b"]")?));
    let end = match quoted.iter().position(|&byte| byte == b'"' || byte == b'\\') {
        // Nearly every tag is this plain, and too short for a search by vectors to pay.
        Some(at) if quoted[at..].starts_with(b"\"]") => Some((at, &quoted[at + 2..])),
        _ => (unescaped_quotes(quoted).find_map(closing))
            .or_else(|| memchr_iter(b'"', quoted).find_map(closing)),
    };
    let value = match end.map(|(at, _)| at).or_else(|| unescaped_quotes(quoted).next()) {
        Some(at) => Some(&quoted[..at]),
        None => quoted.strip_suffix(b"\n"),
    };
    let length = line.len() - end.map_or(0, |(_, after)| after.len());
    Some(TagText { name, value, is_whole: end.is_some(), length })
}

/// Where `text` has a quote that no backslash escapes.
pub(crate) fn unescaped_quotes(text: &[u8]) -> impl Iterator<Item = usize> {
    let backslashes = |end| text[..end].iter().rev().take_while(|&&byte| byte == b'\\').count();
    memchr_iter(b'"', text).filter(move |&at| backslashes(at) % 2 == 0)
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
            b'e' if text.starts_with(b"e.p") => (Token::Skipped, 3),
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
    if (dots == 0 || text[0] == b'0')
        && let Some((result, length)) = result(text)
    {
        return (Token::Result(Some(result)), length);
    } else if digits == 0 || dots == 0 {
        return (Token::Word, word_end(text, 1));
    }
    // `0.3` is a score, such as one in a spreadsheet's next cell.
    let after = &text[digits + dots..];
    let is_fraction = after.first().is_some_and(u8::is_ascii_digit)
        && !is_move(&after[..word_end(after, 0)])
        && result(after).is_none();
    match is_fraction {
        true => (Token::Word, word_end(text, digits + dots)),
        false => (Token::Number, digits + dots),
    }
}

/// The result with which `text` begins, and its length. It is the same in a tag and after the moves.
pub(crate) fn result(text: &[u8]) -> Option<(GameResult, usize)> {
    let (white, after_white) = half_points(text)?;
    let after_dash = match after_white.trim_ascii_start() {
        // The last of these is `–` or `—`.
        [b'-' | b':', rest @ ..] | [0xe2, 0x80, 0x93 | 0x94, rest @ ..] => Some(rest),
        _ => None,
    };
    let (black, rest) = match after_dash {
        Some(rest) => half_points(rest.trim_ascii_start())?,
        // A lone half is a draw, unless the text may break off after it, or it is a score such as `0.5`.
        None if text[0] != b'0' && after_white.first().is_some_and(u8::is_ascii_whitespace) => {
            (1, after_white)
        }
        None => return None,
    };
    let results = [GameResult::BlackWins, GameResult::Draw, GameResult::WhiteWins];
    let is_whole = white + black == 2 && !rest.first().is_some_and(u8::is_ascii_digit);
    is_whole.then(|| (results[white], text.len() - rest.len()))
}

fn half_points(text: &[u8]) -> Option<(usize, &[u8])> {
    match text {
        // The last of these is `½`.
        [b'1', b'/', b'2', rest @ ..]
        | [b'0', b'.' | b',', b'5', rest @ ..]
        | [0xc2, 0xbd, rest @ ..] => Some((1, rest)),
        [b'1', rest @ ..] => Some((2, rest)),
        [b'0', rest @ ..] => Some((0, rest)),
        _ => None,
    }
}

fn word_end(text: &[u8], from: usize) -> usize {
    let ends_word = |byte: &u8| {
        byte.is_ascii_whitespace()
            || matches!(byte, b'{' | b'}' | b'(' | b')' | b';' | b'.' | b'!' | b'?' | b'$' | b'*')
    };
    let end = text[from..].iter().position(ends_word).map_or(text.len(), |at| from + at);
    // In `exd6e.p.` the last `e` belongs to the remark.
    end - usize::from(end > 1 && text[end - 1..].starts_with(b"e.p"))
}

/// Whether a word is spelt as a move is, legal or not.
pub(crate) fn is_move(word: &[u8]) -> bool {
    WrittenMove::parse(&String::from_utf8_lossy(word)).is_some()
}

/// The variant of chess that a `Variant` tag names, unless it is the standard game.
pub fn other_variant(tag: &str) -> Option<&str> {
    let name: String = tag.chars().filter(char::is_ascii_alphanumeric).collect();
    match name.to_ascii_lowercase().as_str() {
        "" | "standard" | "chess" | "normal" | "orthodox" | "classical" | "fromposition" => None,
        "chess960" | "960" | "fischerandom" | "fischerrandom" | "frc" => Some("Chess960"),
        _ => Some(tag),
    }
}
