//! Deciding whether a position has one good move.

use records::Score;
use referee::{Analyst, Board, Candidate};
use shakmaty::Position as _;

use crate::Error;

/// What a move must be worth, and by how much it must lead the next, in winning chances from -1 to 1.
#[derive(Clone, Copy)]
pub struct Threshold {
    pub best: f64,
    lead: f64,
}

/// A mined move wins about three pawns, and no other keeps much.
pub const MINED: Threshold = Threshold { best: 0.5, lead: 0.6 };
/// A second search gives other scores, so it need only find that the same move is clearly the best.
pub const CONFIRMED: Threshold = Threshold { best: 0.3, lead: 0.3 };

/// Winning chances on the curve that Lichess fitted to its players' games.
pub fn chances(score: Score) -> f64 {
    match score {
        Score::Cp(cp) => 2.0 / (1.0 + (-0.00368 * f64::from(cp)).exp()) - 1.0,
        Score::Mate(moves) => f64::from(moves.signum()),
    }
}

/// The only good move, if there is one and it is not also the only legal one.
pub fn only_move(
    analyst: &mut Analyst,
    board: &Board,
    depth: u32,
    threshold: Threshold,
) -> Result<Option<Candidate>, Error> {
    if board.position().legal_moves().len() < 2 {
        return Ok(None);
    }
    let [best, next] = &analyst.best_moves(board, depth, 2)?[..] else { return Ok(None) };
    let (ours, theirs) = (chances(best.score), chances(next.score));
    Ok((ours >= threshold.best && ours - theirs >= threshold.lead).then(|| best.clone()))
}
