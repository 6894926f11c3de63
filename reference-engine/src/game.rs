//! The position to search, with the history that repetitions are judged by.

use shakmaty::{
    CastlingMode, Chess, EnPassantMode, Position, PositionError, fen::Fen, uci::UciMove,
    zobrist::Zobrist64,
};

#[derive(Default)]
pub struct Game {
    pub position: Chess,
    /// The keys of the positions before this one, oldest first.
    pub history: Vec<u64>,
}

/// The words after `position` do not describe a game.
#[derive(Debug, thiserror::Error)]
pub enum GameError {
    #[error("write `position startpos` or `position fen FEN`, then any `moves`")]
    Form,
    #[error("the FEN is not a legal position: {0}")]
    Fen(String),
    #[error("move {0} of the list is not legal")]
    Move(usize),
}

impl Game {
    /// Reads the words after `position`.
    pub fn parse(words: &[&str]) -> Result<Game, GameError> {
        let end = words.iter().position(|&word| word == "moves").unwrap_or(words.len());
        let position = match &words[..end] {
            ["startpos"] => Chess::default(),
            ["fen", fields @ ..] => parse_fen(&fields.join(" "))?,
            _ => return Err(GameError::Form),
        };
        let mut game = Game { position, history: Vec::new() };
        for (index, word) in words.iter().skip(end + 1).enumerate() {
            let legal = word.parse::<UciMove>().ok().and_then(|m| m.to_move(&game.position).ok());
            game.history.push(key(&game.position));
            game.position.play_unchecked(legal.ok_or(GameError::Move(index + 1))?);
        }
        Ok(game)
    }
}

fn parse_fen(text: &str) -> Result<Chess, GameError> {
    let fen = text.parse::<Fen>().map_err(|error| GameError::Fen(error.to_string()))?;
    fen.into_position(CastlingMode::Standard)
        .or_else(PositionError::ignore_invalid_castling_rights)
        .or_else(PositionError::ignore_invalid_ep_square)
        .map_err(|error| GameError::Fen(error.to_string()))
}

/// The position's Polyglot key. That standard fixes its value, so it can seed the engine's whims.
pub fn key(position: &Chess) -> u64 {
    position.zobrist_hash::<Zobrist64>(EnPassantMode::Legal).0
}
