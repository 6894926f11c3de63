//! Openings that no book holds.

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use records::{Opening, Score, Side};
use referee::{Analyst, Board, Failure};

/// How many random moves follow a line of the book, at least.
const RANDOM_PLIES: usize = 4;
/// An opening is used if Stockfish, at this depth, gives neither side more than these centipawns.
const DEPTH: u32 = 3;
const MOST_ADVANTAGE: i32 = 80;

/// An endless series of level positions, which a seed and the version of Stockfish decide.
pub struct Openings {
    book: Vec<Opening>,
    random: ChaCha8Rng,
    stockfish: Analyst,
}

impl Openings {
    pub fn new(seed: u64, stockfish: Analyst) -> Openings {
        Openings { book: brief::book(), random: ChaCha8Rng::seed_from_u64(seed), stockfish }
    }

    pub fn next(&mut self, to_move: Side) -> Result<Opening, Failure> {
        loop {
            let Some(board) = self.wander(to_move) else { continue };
            let best = self.stockfish.best_moves(&board, DEPTH, 1)?;
            let score = best.first().ok_or_else(|| Failure::void("it gave no score"))?.score;
            if matches!(score, Score::Cp(cp) if cp.abs() <= MOST_ADVANTAGE) {
                return Ok(board.to_opening());
            }
        }
    }

    /// A line of the book and then random moves, unless those end the game.
    fn wander(&mut self, to_move: Side) -> Option<Board> {
        let mut board = Board::new(self.book.choose(&mut self.random)?).ok()?;
        for played in 0.. {
            if played >= RANDOM_PLIES && board.side() == to_move {
                break;
            }
            board.play_uci(board.legal_moves().choose(&mut self.random)?).ok()?;
        }
        board.termination().is_none().then_some(board)
    }
}
