//! What a book may hold that PGN may not: cells of a spreadsheet, remarks and positions.

use crate::pgn::syntax::{Token, is_move, number_or_result};

/// What stands between moves, in a text file or in a spreadsheet's cells.
pub(super) fn is_gap(c: char) -> bool {
    c.is_whitespace() || c == ',' || c == '"'
}

/// The words of a line in which a semicolon begins no comment.
pub(super) fn cells(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| is_gap(c) || c == ';').filter(|word| !word.is_empty())
}

pub(super) fn starts_comment(text: &str) -> bool {
    text.starts_with(['#', ';', '%']) || text.starts_with("//")
}

/// What follows the move number with which a word begins, if it begins with one.
fn after_number(word: &str) -> Option<&str> {
    let (token, length) = number_or_result(word.as_bytes());
    matches!(token, Token::Number).then(|| &word[length..])
}

/// Whether a word is written as a move is, legal or not.
pub(super) fn looks_like_move(word: &str) -> bool {
    is_move(after_number(word).unwrap_or(word).as_bytes())
}

/// Whether a word was meant as a move or its number, though it may be mistyped, as `e7e9` is. Such a
/// word is read, and perhaps refused, where any other would begin a remark.
pub(super) fn may_be_move(word: &str) -> bool {
    let after_piece = word.strip_prefix(|c: char| c.is_ascii_uppercase()).unwrap_or(word);
    let names_square = matches!(
        after_piece.trim_start_matches('x').as_bytes(),
        [b'a'..=b'h', b'0'..=b'9', ..] | [b'a'..=b'h', b'x', b'a'..=b'h', b'0'..=b'9', ..]
    );
    let in_capitals = matches!(word.as_bytes(), [b'A'..=b'H', b'0'..=b'9', b'A'..=b'Z', _]);
    let is_short = word.len() <= "Qa1xb2+".len();
    (names_square || in_capitals) && is_short
        || looks_like_move(word)
        || after_number(word).is_some()
}

/// The line from its FEN on, unless that follows moves or lies in a comment. A name or a number in
/// front of it is passed over.
pub(super) fn from_position(line: &str) -> Option<&str> {
    let placement = cells(line).find(|word| word.matches('/').count() > 3)?;
    let (before, position) = line.split_at(line.find(placement)?);
    let is_aside = before.contains(['{', '#']) || cells(before).any(looks_like_move);
    (!is_aside).then_some(position)
}

/// The six-field FEN of a FEN or an EPD, and the moves that follow it.
pub(super) fn split_position(line: &str) -> Option<(String, &str)> {
    // A quoted operand may hold any word.
    let operations = || line.split('"').step_by(2).flat_map(cells);
    let fields: Vec<_> = cells(line).take(7).collect();
    let (board, rest) = fields.split_at_checked(4)?;
    let counters = rest.iter().take(2).take_while(|word| word.parse::<u32>().is_ok()).count();
    let counter = |place: usize, operation, default| {
        let named = operations().skip_while(|&word| word != operation).nth(1);
        rest[..counters].get(place).copied().or(named).unwrap_or(default)
    };
    let (halfmoves, fullmoves) = (counter(0, "hmvc", "0"), counter(1, "fmvn", "1"));

    let from = |word: &str| &line[word.as_ptr().addr() - line.as_ptr().addr()..];
    let first = rest.get(counters).copied();
    let first = first.filter(|word| may_be_move(word) && !is_epd_comment(from(word)));
    let first = first.or_else(|| operations().find(|&word| word == "moves"));
    Some((format!("{} {halfmoves} {fullmoves}", board.join(" ")), first.map_or("", from)))
}

/// Whether `text` begins with one of EPD's operations `c0` to `c9`, and not with a move such as `c5`.
/// Only the operation is followed by a quoted text, or by a word that is no move.
fn is_epd_comment(text: &str) -> bool {
    let [b'c', b'0'..=b'9', b' ' | b'\t', ..] = text.as_bytes() else { return false };
    let operand = text[2..].trim_start();
    let is_aside = starts_comment(operand) || operand.starts_with(['{', '(', '$', '*']);
    operand.starts_with('"')
        || !is_aside && cells(operand).next().is_some_and(|word| !may_be_move(word))
}
