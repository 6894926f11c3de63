//! Iterative deepening alpha-beta. Like Megalodon it has no quiescence search, so the two make
//! the same kind of mistake.

use std::cmp::Reverse;

use shakmaty::{Chess, Move, MoveList, Position};

use crate::{budget::Budget, eval, game};

/// The score of giving mate now. Each ply of delay costs one.
const MATE: i32 = 100_000;

pub struct Report {
    pub depth: u32,
    pub nodes: u64,
    pub line: Line,
}

/// The best play from a position, and its score for the side to move.
pub struct Line {
    pub score: i32,
    pub moves: Vec<Move>,
}

impl Line {
    fn end(score: i32) -> Line {
        Line { score, moves: Vec::new() }
    }

    /// This line, as seen by the side that plays `first` to reach it.
    fn after(mut self, first: Move) -> Line {
        self.moves.insert(0, first);
        Line { score: -self.score, moves: self.moves }
    }

    /// Full moves until mate, negative when the side to move suffers it.
    pub fn mate_in(&self) -> Option<i32> {
        let plies = MATE - self.score.abs();
        (plies < 1000).then(|| self.score.signum() * (plies + 1) / 2)
    }
}

/// Searches until the budget is spent. `None` if there is no legal move.
pub fn search(game: &game::Game, budget: Budget) -> Option<Report> {
    let key = game::key(&game.position);
    let mut moves = game.position.legal_moves();
    // Shuffled, with no preference for captures: as the budget shrinks to a single node, play
    // fades to that of a random mover.
    moves.sort_unstable_by_key(|&m| shuffle(m, key));
    let path = game.history.iter().copied().chain([key]).collect();
    let mut search = Search { path, nodes_left: budget.nodes };
    let mut best = None;
    for depth in 1..=budget.depth {
        let Some(line) = search.root(&game.position, &mut moves, depth) else { break };
        let decided = line.mate_in().is_some();
        best = Some((depth, line));
        if decided {
            break;
        }
    }
    best.map(|(depth, line)| Report { depth, line, nodes: budget.nodes - search.nodes_left })
}

struct Search {
    /// The keys of all positions from the start of the game to the parent of the current node.
    path: Vec<u64>,
    nodes_left: u64,
}

impl Search {
    /// Brings the best move to the front of `moves`. An unfinished pass still counts, since it
    /// starts with the previous best; that lets strength grow with every node, not ply by ply.
    fn root(&mut self, position: &Chess, moves: &mut [Move], depth: u32) -> Option<Line> {
        let mut best: Option<Line> = None;
        for index in 0..moves.len() {
            let alpha = best.as_ref().map_or(-MATE, |line| line.score);
            let child = play(position, moves[index]);
            let Some(reply) = self.node(&child, depth - 1, 1, -MATE, -alpha) else { break };
            if -reply.score > alpha {
                best = Some(reply.after(moves[index]));
                moves[..=index].rotate_right(1);
            }
        }
        best
    }

    /// `None` once the budget is spent, which ends the whole search.
    fn node(&mut self, at: &Chess, depth: u32, ply: i32, alpha: i32, beta: i32) -> Option<Line> {
        self.nodes_left = self.nodes_left.checked_sub(1)?;
        if at.is_checkmate() {
            return Some(Line::end(ply - MATE));
        }
        let key = game::key(at);
        if self.is_drawn(at, key) {
            return Some(Line::end(0));
        }
        if depth == 0 {
            return Some(Line::end(eval::evaluate(at, key)));
        }
        let moves = at.legal_moves();
        let mut best = Line::end(if moves.is_empty() { 0 } else { alpha });
        self.path.push(key);
        for m in captures_first(moves, key) {
            let reply = self.node(&play(at, m), depth - 1, ply + 1, -beta, -best.score)?;
            if -reply.score >= beta {
                best = Line::end(beta);
                break;
            }
            if -reply.score > best.score {
                best = reply.after(m);
            }
        }
        self.path.pop();
        Some(best)
    }

    /// A second occurrence already counts: what can be repeated once can be repeated twice.
    fn is_drawn(&self, position: &Chess, key: u64) -> bool {
        let reversible = position.halfmoves() as usize;
        reversible >= 100
            || position.is_insufficient_material()
            || self.path.iter().rev().take(reversible).any(|&earlier| earlier == key)
    }
}

fn play(position: &Chess, m: Move) -> Chess {
    let mut child = position.clone();
    child.play_unchecked(m);
    child
}

/// Each move is picked when it is wanted, since most nodes are cut off after their first.
fn captures_first(mut moves: MoveList, key: u64) -> impl Iterator<Item = Move> {
    let gain = |m: Move| m.capture().map_or(0, eval::value) + m.promotion().map_or(0, eval::value);
    let mut ranks: Vec<_> = moves.iter().map(|&m| (Reverse(gain(m)), shuffle(m, key))).collect();
    std::iter::from_fn(move || {
        let (first, _) = ranks.iter().enumerate().min_by_key(|&(_, &rank)| rank)?;
        ranks.swap_remove(first);
        Some(moves.swap_remove(first))
    })
}

/// An arbitrary rank, different for each move of a position, so that the engine's choice never
/// depends on the order in which shakmaty lists moves.
fn shuffle(m: Move, key: u64) -> u64 {
    let from = m.from().map_or(0, |square| square as u64);
    let code = from << 9 | (m.to() as u64) << 3 | m.promotion().map_or(0, |role| role as u64);
    (key ^ code).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}
