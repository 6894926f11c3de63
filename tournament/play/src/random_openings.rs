//! Openings that no book holds.

use rand::{SeedableRng, seq::IndexedRandom};
use rand_chacha::ChaCha8Rng;
use records::{Opening, Score, Side};
use referee::{Analyst, Board, Failure};

/// An opening is used if Stockfish, at this depth, gives neither side more than these centipawns.
const DEPTH: u32 = 3;
const MOST_ADVANTAGE: i32 = 80;

/// An endless series of level positions, which a seed and the version of Stockfish decide.
pub struct RandomOpenings {
    starts: Vec<Opening>,
    /// How many random moves follow one of those, at least.
    random_plies: usize,
    random: ChaCha8Rng,
    stockfish: Analyst,
}

impl RandomOpenings {
    /// Lines of the book, with random moves added.
    pub fn beyond_the_book(seed: u64, stockfish: Analyst) -> RandomOpenings {
        RandomOpenings {
            starts: brief::book(),
            random_plies: 4,
            ..RandomOpenings::from_the_start(seed, stockfish)
        }
    }

    /// Random moves alone. They are fewer than the book's, so they give away none of its lines.
    pub fn from_the_start(seed: u64, stockfish: Analyst) -> RandomOpenings {
        let (starts, random) = (vec![Opening::default()], ChaCha8Rng::seed_from_u64(seed));
        RandomOpenings { starts, random_plies: 6, random, stockfish }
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

    /// A start and then random moves, unless those end the game.
    fn wander(&mut self, to_move: Side) -> Option<Board> {
        let mut board = Board::new(self.starts.choose(&mut self.random)?).ok()?;
        for played in 0.. {
            if played >= self.random_plies && board.side() == to_move {
                break;
            }
            board.play_uci(board.legal_moves().choose(&mut self.random)?).ok()?;
        }
        board.termination().is_none().then_some(board)
    }
}
