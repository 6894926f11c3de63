//! Finding the move in a reply, and judging it.

use std::collections::HashMap;

use llm::Usage;
use referee::Board;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use shakmaty::Position as _;

use crate::{Position, puzzle::board};

/// How many opening braces are tried, from the end of a reply.
const MAX_OBJECTS: usize = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Verdict {
    /// The reference move.
    Correct,
    /// Another move that mates. Lichess accepts it, and the benchmark does not.
    OtherMate,
    /// Any other legal move.
    Wrong,
    /// No legal move, or more than one.
    Illegal,
    /// No JSON object with a `move`.
    Unparseable,
    /// The provider failed, and the user chose to count that as wrong.
    Error,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Judgement {
    pub verdict: Verdict,
    /// The move in UCI notation, if the reply names one legal move.
    #[serde(rename = "move")]
    pub played: Option<String>,
}

impl Judgement {
    pub(crate) fn without_move(verdict: Verdict) -> Judgement {
        Judgement { verdict, played: None }
    }
}

/// One position of the test set, with the model's answer to it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AnswerRow {
    #[serde(flatten)]
    pub position: Position,
    /// The rating and the themes are those of its puzzle.
    pub rating: Option<u32>,
    pub themes: Vec<String>,
    /// The reply, or why there is none.
    pub reply: String,
    /// Whether the reply stopped at the cap on tokens.
    pub cut: bool,
    #[serde(flatten)]
    pub judgement: Judgement,
    /// Its tokens, if the vendor reported them.
    pub tokens: Option<Usage>,
    /// Its cost, if that is known.
    pub cost_usd: Option<f64>,
    pub seconds: f64,
    /// The centipawns that it gives away, once that has been measured.
    pub regret_cp: Option<i32>,
}

impl Position {
    /// Judges a model's reply. Moves are compared, not their spelling.
    pub fn judge(&self, reply: &str) -> Judgement {
        let Some(named) = named_move(reply) else {
            return Judgement::without_move(Verdict::Unparseable);
        };
        let mut board = board(&self.fen);
        let Some(played) = only_move(&named, &board) else {
            return Judgement::without_move(Verdict::Illegal);
        };
        let verdict = match board.play_uci(&played).is_ok() && board.position().is_checkmate() {
            _ if played == self.reference => Verdict::Correct,
            true => Verdict::OtherMate,
            false => Verdict::Wrong,
        };
        Judgement { verdict, played: Some(played) }
    }
}

/// The `move` of the last JSON object that has one. Words and code fences may stand around it.
/// Objects are ordered by where they end, so that a nested move, such as an alternative, does not count.
fn named_move(reply: &str) -> Option<String> {
    let object_at = |(start, _)| {
        // The other values stay text, which takes no memory however many they are.
        let values = serde_json::Deserializer::from_str(&reply[start..]);
        let mut values = values.into_iter::<HashMap<String, &RawValue>>();
        let named: String = serde_json::from_str(values.next()?.ok()?.get("move")?.get()).ok()?;
        Some((start + values.byte_offset(), named))
    };
    let objects = reply.rmatch_indices('{').take(MAX_OBJECTS).filter_map(object_at);
    objects.max_by_key(|(end, _)| *end).map(|(_, named)| named)
}

/// The one legal move that `text` names, after its last `final move:` if it has one.
fn only_move(text: &str, board: &Board) -> Option<String> {
    const MARK: &str = "final move:";
    let start = text.to_ascii_lowercase().rfind(MARK).map_or(0, |at| at + MARK.len());
    let text = text[start..].trim().replace("e.p.", "");
    if let Some(whole) = board.read_move(&text) {
        return Some(whole);
    }
    let is_of_move =
        |c: char| c.is_ascii_alphanumeric() || "-=–×".contains(c) || ('♔'..='♟').contains(&c);
    let mut moves = text.split(|c| !is_of_move(c)).filter_map(|word| board.read_move(word));
    let first = moves.next()?;
    moves.all(|other| other == first).then_some(first)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};
    use shakmaty::{Chess, EnPassantMode, fen::Fen, san::SanPlus, uci::UciMove};

    use super::{Verdict::*, *};

    fn judge(fen: &str, reference: &str, reply: &str) -> Verdict {
        Position { reference: reference.into(), ..Position::open(fen.into()) }.judge(reply).verdict
    }

    #[test]
    fn moves_are_compared_and_not_their_spelling() {
        let castles = "r3k3/1P6/8/3pP3/8/8/8/R3K2R w KQq d6 0 2";
        let rook_on_e1 = "k7/8/8/8/8/8/K7/4R2r w - - 0 1";
        let two_mates = "6k1/5ppp/8/8/8/8/8/RR4K1 w - - 0 1";
        for (fen, reference, named, verdict) in [
            (castles, "e1g1", "O-O", Correct),
            (castles, "e1g1", "0-0", Correct),
            (castles, "e1g1", "e1h1", Correct),
            (castles, "e1c1", "O-O", Wrong),
            (rook_on_e1, "e1h1", "e1g1", Wrong),
            (rook_on_e1, "e1h1", "Rxh1!", Correct),
            (castles, "b7a8n", "bxa8=N", Correct),
            (castles, "b7a8n", "B7A8N", Correct),
            (castles, "b7a8n", "b7a8q", Wrong),
            (castles, "b7a8n", "b7a8", Illegal),
            (castles, "e5d6", "exd6", Correct),
            (castles, "e5d6", "e5d6 or e5e6", Illegal),
            (castles, "e5d6", "e5e6? No. Final move: e5-d6 (exd6)", Correct),
            (two_mates, "a1a8", "b1b8", OtherMate),
            (two_mates, "a1a8", "", Illegal),
        ] {
            let reply = serde_json::json!({"move": named}).to_string();
            assert_eq!(judge(fen, reference, &reply), verdict, "{named}");
        }
        for (reply, verdict) in [
            ("a1a8", Unparseable),
            ("{\"move\": \"a1a8\"", Unparseable),
            ("{\"move\": 7}", Unparseable),
            (r#"{"move": "a1a8", "rejected": [{"move": "a1a2"}]}"#, Correct),
            (r#"{"answer": {"move": "a1a8"}}"#, Correct),
            (
                "Not {\"move\": \"a1a2\"}, but\n```json\n{\"why\": {}, \"move\": \"a1a8\"}\n```",
                Correct,
            ),
        ] {
            assert_eq!(judge(two_mates, "a1a8", reply), verdict, "{reply}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn every_legal_move_is_read_in_both_notations(choices in vec(any::<usize>(), 0..80), noise in "\\PC{0,40}") {
            let mut chess = Chess::default();
            for choice in choices {
                let legal = chess.legal_moves();
                legal.get(choice % legal.len().max(1)).into_iter().for_each(|&it| chess.play_unchecked(it));
            }
            let position = Position::open(Fen::from_position(&chess, EnPassantMode::Legal).to_string());
            let uci = |legal| UciMove::from_standard(legal).to_string();
            for legal in chess.legal_moves() {
                for spelt in [uci(legal), SanPlus::from_move(chess.clone(), legal).to_string()] {
                    let reply = format!("{noise} {{\"move\": \"{spelt}\"}}");
                    prop_assert_eq!(position.judge(&reply).played, Some(uci(legal)));
                }
            }
        }
    }
}
