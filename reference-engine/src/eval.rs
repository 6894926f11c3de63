//! What a position is worth, in centipawns. Integers only, so that every machine agrees.

use shakmaty::{Board, Chess, Color, Position, Role, Square};

/// The largest error added to a score. It varies the play between positions that look alike.
const NOISE: i32 = 10;
/// With no more than this in pieces against it, a king comes out and pawns run.
const ENDGAME_PIECES: i32 = 1300;

pub fn value(role: Role) -> i32 {
    match role {
        Role::Pawn => 100,
        Role::Knight => 300,
        Role::Bishop => 320,
        Role::Rook => 500,
        Role::Queen => 900,
        Role::King => 0,
    }
}

/// The score for the side to move. `key` is the position's own.
pub fn evaluate(position: &Chess, key: u64) -> i32 {
    let (board, us) = (position.board(), position.turn());
    let (ours, theirs) = (pieces(board, us), pieces(board, !us));
    if theirs == 0 && ours >= value(Role::Rook) {
        return hunt(board, us, ours);
    }
    if ours == 0 && theirs >= value(Role::Rook) {
        return -hunt(board, !us, theirs);
    }
    let noise = (key % (2 * NOISE as u64 + 1)) as i32 - NOISE;
    ours - theirs + placement(board, us, theirs) - placement(board, !us, ours) + noise
}

/// A side's material other than pawns.
fn pieces(board: &Board, side: Color) -> i32 {
    [Role::Knight, Role::Bishop, Role::Rook, Role::Queen]
        .into_iter()
        .map(|role| value(role) * board.by_piece(role.of(side)).count() as i32)
        .sum()
}

/// A side's pawns, and how well its men stand.
fn placement(board: &Board, side: Color, enemy_pieces: i32) -> i32 {
    let endgame = enemy_pieces <= ENDGAME_PIECES;
    let squares = |role: Role| board.by_piece(role.of(side)).into_iter();
    let central = |role| squares(role).map(centrality).sum::<i32>();
    let king = if endgame { 8 } else { -8 } * central(Role::King);
    let minors = 8 * central(Role::Knight) + 4 * central(Role::Bishop);
    pawns(board, side, endgame) + minors + central(Role::Rook) + central(Role::Queen) + king
}

fn pawns(board: &Board, side: Color, endgame: bool) -> i32 {
    let worth = |square: Square| {
        let steps = side.relative_rank(square.rank()) as i32 - 1;
        value(Role::Pawn) + if endgame { 4 * steps * steps } else { steps * centrality(square) }
    };
    board.by_piece(Role::Pawn.of(side)).into_iter().map(worth).sum()
}

/// The score of a side with enough to mate a king that has no pieces left. The search is too
/// shallow to see the mate, so this leads it there: their king to the edge, ours close to it.
fn hunt(board: &Board, hunter: Color, hunter_pieces: i32) -> i32 {
    let king = |side| board.king_of(side).expect("a legal position has both kings");
    let (ours, theirs) = (king(hunter), king(!hunter));
    let apart = (ours.file().distance(theirs.file()) + ours.rank().distance(theirs.rank())) as i32;
    let material = hunter_pieces + pawns(board, hunter, true) - pawns(board, !hunter, true);
    material + 12 * (6 - centrality(theirs)) + 5 * (14 - apart)
}

/// From 0 in a corner to 6 on the four central squares.
fn centrality(square: Square) -> i32 {
    let (file, rank) = (square.file() as i32, square.rank() as i32);
    file.min(7 - file) + rank.min(7 - rank)
}
