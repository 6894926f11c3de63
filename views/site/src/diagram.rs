//! A position that stands still, for the `diagram` macro.

use records::Side;
use serde_json::{Value, json};

/// The pieces of a FEN, the names of the files and ranks, and an arrow for each move with its class, in
/// a square of 800 units. The side `below` is at the bottom, or else the side to move.
pub(crate) fn diagram(fen: &str, below: Option<Side>, moves: &[(&str, &str)]) -> Value {
    let (placement, rest) = fen.split_once(' ').unwrap_or_default();
    let is_flipped = below.map_or(rest.starts_with('b'), |side| side == Side::Black);
    let place = |file: u32, row: u32| {
        [file, row].map(|it| 100 * if is_flipped { 7 - it.min(7) } else { it })
    };
    let mut pieces = Vec::new();
    for (row, rank) in (0..).zip(placement.split('/')) {
        let mut file = 0;
        for letter in rank.chars() {
            if letter.is_alphabetic() {
                let colour = if letter.is_uppercase() { "white" } else { "black" };
                pieces.push(json!([letter.to_ascii_lowercase(), colour, place(file, row)]));
            }
            file += letter.to_digit(10).unwrap_or(1);
        }
    }
    let arrow = |&(class, uci): &(&str, &str)| {
        let &[a, b, c, d, ..] = uci.as_bytes() else { return None };
        let middle = |file: u8, rank: u8| {
            place(file.wrapping_sub(b'a').into(), b'8'.wrapping_sub(rank).into()).map(|it| it + 50)
        };
        Some(json!([class, middle(a, b), middle(c, d)]))
    };
    let arrows: Vec<_> = moves.iter().filter_map(arrow).collect();
    let (files, ranks) =
        if is_flipped { ("hgfedcba", "12345678") } else { ("abcdefgh", "87654321") };
    json!({"fen": fen, "pieces": pieces, "arrows": arrows, "files": files, "ranks": ranks})
}
