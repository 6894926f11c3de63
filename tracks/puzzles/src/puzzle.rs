//! A puzzle, and the questions that it makes.

use records::Opening;
use referee::Board;
use serde::{Deserialize, Serialize};
use shakmaty::Position as _;

/// A puzzle as Lichess writes them: the position before the opponent's move, and the line from there.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Puzzle {
    pub id: String,
    /// The position before the first move, which is the opponent's.
    pub fen: String,
    /// The moves in UCI notation. The solver has the second, the fourth and so on.
    pub moves: Vec<String>,
    pub rating: Option<u32>,
    pub themes: Vec<String>,
    pub game: String,
}

impl Puzzle {
    /// How many moves the solver has.
    pub fn length(&self) -> usize {
        self.moves.len() / 2
    }

    /// Replays it, and says whether it ends in mate, or else what is wrong with it.
    pub(crate) fn ends_in_mate(&self) -> Result<bool, String> {
        if self.moves.is_empty() || self.moves.len() % 2 == 1 {
            return Err(
                "its moves must begin with the opponent's, and end with the solver's".to_owned()
            );
        }
        let line = Opening { fen: Some(self.fen.clone()), moves: self.moves.clone() };
        Ok(Board::new(&line).map_err(|illegal| illegal.to_string())?.position().is_checkmate())
    }

    /// Each turn of the solver's, along the reference line. The puzzle must be legal.
    pub(crate) fn positions(&self) -> Vec<Position> {
        let mut board = board(&self.fen);
        let turn = |(index, two): (usize, &[String])| {
            board.play_uci(&two[0]).expect("the puzzle was checked");
            let fen = board.fen();
            board.play_uci(&two[1]).expect("the puzzle was checked");
            let reference = board.to_opening().moves.pop().expect("a move was just played");
            let (puzzle, length) = (self.id.clone(), self.length());
            Position { puzzle, turn: index + 1, length, fen, reference }
        };
        self.moves.chunks(2).enumerate().map(turn).collect()
    }
}

/// One turn of a solver's.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Position {
    /// The id of its puzzle.
    pub puzzle: String,
    /// Which of the solver's turns it is, from 1.
    pub turn: usize,
    /// How many turns the solver has.
    pub length: usize,
    pub fen: String,
    /// The move that solves it, in UCI notation.
    pub reference: String,
}

impl Position {
    /// A position of a game, which has no solution.
    pub(crate) fn open(fen: String) -> Position {
        Position { puzzle: String::new(), turn: 1, length: 1, fen, reference: String::new() }
    }

    /// What a model is shown of it.
    pub fn question(&self) -> String {
        let board = board(&self.fen);
        let (side, legal) = (board.side(), board.legal_moves().join(" "));
        format!("FEN: {}\nSide to move: {side}\nLegal moves: {legal}", self.fen)
    }
}

/// The board of a FEN that is known to be legal.
pub(crate) fn board(fen: &str) -> Board {
    Board::new(&Opening { fen: Some(fen.to_owned()), moves: Vec::new() })
        .expect("the FEN was checked")
}
