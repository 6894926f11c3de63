//! The position to search, with the history that repetitions are judged by.

use shakmaty::{
    CastlingMode, Chess, EnPassantMode, Position, PositionError, fen::Fen, uci::UciMove,
    zobrist::Zobrist64,
};

const FORM: &str = "write `position startpos` or `position fen FEN`, then any `moves`";

#[derive(Default)]
pub struct Game {
    pub position: Chess,
    /// The keys of the positions before this one, oldest first.
    pub history: Vec<u64>,
}

impl Game {
    /// Reads the words after `position`, or says what is wrong with them.
    pub fn parse(words: &[&str]) -> Result<Game, String> {
        let end = words.iter().position(|&word| word == "moves").unwrap_or(words.len());
        let position = match &words[..end] {
            ["startpos"] => Chess::default(),
            ["fen", fields @ ..] => parse_fen(&fields.join(" "))
                .map_err(|error| format!("the FEN is not a legal position: {error}"))?,
            _ => return Err(FORM.to_owned()),
        };
        let mut game = Game { position, history: Vec::new() };
        for (number, word) in (1..).zip(words.iter().skip(end + 1)) {
            let legal = word.parse::<UciMove>().ok().and_then(|m| m.to_move(&game.position).ok());
            let legal = legal.ok_or_else(|| format!("move {number} of the list is not legal"))?;
            game.history.push(key(&game.position));
            game.position.play_unchecked(legal);
        }
        Ok(game)
    }
}

fn parse_fen(text: &str) -> Result<Chess, String> {
    let fen = text.parse::<Fen>().map_err(|error| error.to_string())?;
    fen.into_position(CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .map_err(|error| error.to_string())
}

/// The position's Polyglot key. That standard fixes its value, so it can seed the engine's whims.
pub fn key(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}
