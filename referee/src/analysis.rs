//! Asking a strong engine what it thinks of a position.

use records::{BySide, Engine, Limits, Score, TimeControl};

use crate::{Board, EnginePlayer, Failure, Launch, Log, Player, Turn, clock::Clocks, uci};

/// An engine, usually Stockfish, kept running for analysis. Each search but a glance starts with an empty
/// hash table, so the same question always gets the same answer.
pub struct Analyst {
    engine: EnginePlayer,
    limits: Limits,
    name: Option<String>,
}

/// A move and what it is worth to the side that plays it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Candidate {
    /// The move in UCI notation.
    pub uci: String,
    pub score: Score,
}

impl Analyst {
    pub fn start(launch: Launch, engine: Engine, limits: Limits) -> Result<Analyst, Failure> {
        let mut engine = EnginePlayer::new(launch, engine, limits).patient();
        let name = engine.start(&mut Log::new())?;
        Ok(Analyst { engine, limits, name })
    }

    /// What the engine calls itself, which usually gives its version.
    pub fn name(&self) -> Option<&str> {
        self.name.as_deref()
    }

    /// The best `count` moves at `depth`, the best first.
    pub fn best_moves(
        &mut self,
        board: &Board,
        depth: u32,
        count: u32,
    ) -> Result<Vec<Candidate>, Failure> {
        Ok(self.search(board, TimeControl::Depth(depth), count, &["ucinewgame"])?.0)
    }

    /// The best move at `depth`, found with what earlier searches have left in the hash table. That is much
    /// quicker for the positions of one game in order.
    pub fn glance(&mut self, board: &Board, depth: u32) -> Result<Option<Candidate>, Failure> {
        Ok(self.search(board, TimeControl::Depth(depth), 1, &[])?.0.pop())
    }

    /// The move that it plays with so many nodes.
    pub fn move_within(&mut self, board: &Board, nodes: u32) -> Result<String, Failure> {
        Ok(self.search(board, TimeControl::Nodes(nodes), 1, &["ucinewgame"])?.1)
    }

    /// Sends `first`, and returns the best `count` moves that it reports and the one that it plays.
    fn search(
        &mut self,
        board: &Board,
        control: TimeControl,
        count: u32,
        first: &[&str],
    ) -> Result<(Vec<Candidate>, String), Failure> {
        let allowed = Clocks::new(BySide::from_fn(|_| control), self.limits).allowed();
        let turn = Turn { board, control, allowed };
        let lines = uci::set_option("MultiPV", &count.to_string());
        let mut best = vec![None; count as usize];
        let answer =
            self.engine.search(turn, &[&[&*lines], first].concat(), &mut Log::new(), |info| {
                let rank = info.multipv.unwrap_or(1).saturating_sub(1) as usize;
                if let (Some(slot), Some(uci), Some(score)) =
                    (best.get_mut(rank), info.first_move, info.score)
                {
                    *slot = Some(Candidate { uci: uci.to_owned(), score });
                }
            })?;
        Ok((best.into_iter().flatten().collect(), answer.text))
    }
}
