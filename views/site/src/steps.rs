//! A game as `game.js` steps through it.

use records::Opening;
use referee::{Board, IllegalLine};
use serde::Serialize;

#[derive(Serialize)]
pub(crate) struct Steps {
    start: String,
    end: String,
    pub plies: Vec<Ply>,
}

#[derive(Serialize)]
pub(crate) struct Ply {
    /// The move's number, where one is written.
    number: Option<String>,
    pub san: String,
    uci: String,
    /// The position after it.
    fen: String,
    /// What is known of it. A move of the book has nothing.
    about: Option<String>,
}

impl Steps {
    /// `about` is given each ply, from 1.
    pub fn new(
        line: &Opening,
        about: impl Fn(usize) -> Option<String>,
    ) -> Result<Steps, IllegalLine> {
        let mut board = Board::new(&Opening { fen: line.fen.clone(), moves: Vec::new() })?;
        let (start, mut plies) = (board.fen(), Vec::new());
        for (uci, written) in line.moves.iter().zip(Board::new(line)?.numbered_moves()) {
            board.play_uci(uci)?;
            let (number, san) = written
                .split_once(' ')
                .map_or((None, &*written), |(n, san)| (Some(n.to_owned()), san));
            let (san, uci, about) = (san.to_owned(), uci.clone(), about(plies.len() + 1));
            plies.push(Ply { number, san, uci, fen: board.fen(), about });
        }
        Ok(Steps { start, end: board.fen(), plies })
    }
}
