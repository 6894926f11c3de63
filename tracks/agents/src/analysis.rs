//! Stockfish's analysis of a finished game.

use records::{GameRecord, Score, Side, Termination};
use referee::{Analyst, Board};
use store::GameId;

use crate::{Error, Game};

/// No position counts as better than this, so that a lost game's last moves do not swamp the rest.
const MAX_CP: i32 = 1000;
/// A move that gives away this much is a blunder.
const BLUNDER_CP: i32 = 300;

/// Analyses a game in which the team under test had `side`.
pub(crate) fn analyse(
    analyst: &mut Analyst,
    depth: u32,
    id: GameId,
    record: &GameRecord,
    side: Side,
) -> Result<Game, Error> {
    let mut board = Board::new(&record.spec.opening).map_err(Error::paused)?;
    let (mut curve, mut losses) = (Vec::new(), Vec::new());
    let (mut best, mut worth) = judge(analyst, &board, depth, side)?;
    curve.push(worth);
    for played in &record.moves {
        let (was_best, before) = (best == played.uci, worth);
        board.play_uci(&played.uci).map_err(Error::paused)?;
        (best, worth) = judge(analyst, &board, depth, side)?;
        curve.push(worth);
        if played.side == side {
            losses.push(if was_best { 0 } else { (before - worth).max(0) });
        }
    }
    Ok(Game {
        id,
        number: record.spec.round,
        side,
        result: record.result.expect("a game without a result is paused"),
        termination: record.termination,
        plies: record.plies(),
        analyst: format!("{} at depth {depth}", analyst.name().unwrap_or("Stockfish")),
        curve,
        average_loss_cp: (!losses.is_empty())
            .then(|| f64::from(losses.iter().sum::<i32>()) / losses.len() as f64),
        blunders: losses.iter().filter(|&&loss| loss >= BLUNDER_CP).count() as u32,
    })
}

/// The best move, and what the position is worth to `side`.
fn judge(
    analyst: &mut Analyst,
    board: &Board,
    depth: u32,
    side: Side,
) -> Result<(String, i32), Error> {
    let (best, cp) = match board.termination() {
        Some(Termination::Checkmate) => (String::new(), -MAX_CP),
        Some(_) => (String::new(), 0),
        None => {
            let best = analyst.best_moves(board, depth, 1).map_err(Error::paused)?.pop();
            let best = best.ok_or_else(|| Error::paused("Stockfish scored no move"))?;
            match best.score {
                Score::Cp(cp) => (best.uci, cp.clamp(-MAX_CP, MAX_CP)),
                Score::Mate(moves) => (best.uci, MAX_CP * moves.signum()),
            }
        }
    };
    Ok((best, if board.side() == side { cp } else { -cp }))
}
