//! Stockfish as both the opponent and the judge of a short game.

use records::{Engine, GameResult, Program, Score, Side, Termination};
use referee::{Answer, EnginePlayer, Failure, Launch, Log, Player, Turn};

/// The nodes of each of its searches.
const NODES: u32 = 8000;
/// A game is over once one side leads by these centipawns, and no lead counts for more.
const DECISIVE: i32 = 400;

/// It moves first, and ends the game in place of a move once it has seen enough.
pub struct Judge {
    player: EnginePlayer,
    /// How many moves its opponent is to make.
    pub moves: usize,
    /// Its advantage in centipawns, at each of its turns in this game.
    advantages: Vec<i32>,
}

impl Judge {
    pub fn new(launch: Launch) -> Judge {
        let player = EnginePlayer::new(launch, Judge::engine(), brief::LIMITS).reused().patient();
        Judge { player, moves: 0, advantages: Vec::new() }
    }

    pub fn engine() -> Engine {
        let name = brief::STOCKFISH.name;
        Engine { nodes: Some(NODES), ..Engine::new(name, Program::Absent, name) }
    }

    /// The centipawns that it gained in the last game, which it played as `side`. `by_the_rules` is the
    /// result, unless it ended the game itself. Only its first and its last opinion count, so the errors
    /// of those between them cancel.
    pub fn gain(&self, side: Side, by_the_rules: Option<GameResult>) -> i32 {
        let of_result = |result: GameResult| (i32::from(result.half_points(side)) - 1) * DECISIVE;
        let last = by_the_rules.map(of_result).or(self.advantages.last().copied());
        last.zip(self.advantages.first()).map_or(0, |(last, first)| last - first)
    }
}

impl Player for Judge {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        self.advantages.clear();
        self.player.start(log).map_err(Failure::void)
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        let answer = self.player.think(turn, log).map_err(Failure::void)?;
        let advantage =
            match answer.score.ok_or_else(|| Failure::void("Stockfish gave no score"))? {
                Score::Cp(cp) => cp.clamp(-DECISIVE, DECISIVE),
                Score::Mate(moves) => moves.signum() * DECISIVE,
            };
        self.advantages.push(advantage);
        let opponents_moves = self.advantages.len() - 1;
        match opponents_moves >= self.moves || (opponents_moves > 0 && advantage.abs() == DECISIVE)
        {
            true => Err(Failure::new(Termination::Resignation, "the judge has seen enough")),
            false => Ok(answer),
        }
    }

    fn finish(&mut self, log: &mut Log) {
        self.player.finish(log);
    }
}
