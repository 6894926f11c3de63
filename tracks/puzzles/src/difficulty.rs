//! Grading a puzzle on the benchmark's scale, by which rungs of the ladder solve it.

use engines::Ladder;
use rating::Results;
use referee::{Analyst, Failure, Launch};
use sandbox::Jail;
use store::Store;

use crate::{Error, Puzzle, puzzle::board};

/// Once so many rungs in a row have solved a puzzle, all above them are taken to.
const SOLVED_IN_A_ROW: usize = 4;

/// No puzzle is rated lower, as on Lichess.
const EASIEST: f64 = 400.0;

pub(crate) struct Grader {
    /// The reference engine, and then Stockfish.
    engines: [Analyst; 2],
    /// Each rung's engine, nodes and rating, the weakest first.
    rungs: Vec<(usize, u32, f64)>,
}

impl Grader {
    pub fn start(store: &Store, jail: &Jail) -> Result<Grader, Error> {
        let stockfish = engines::analyst(store, jail)?;
        let rated = standings::playable_rungs(
            &Ladder::shipped(),
            stockfish.name().unwrap_or_default(),
            None,
        );
        let (weakest, _) = rated
            .iter()
            .find(|(rung, _)| rung.is_of_reference())
            .expect("the reference engine's rungs ship");
        let (engine, executable) = engines::homeless_rung(weakest, "".as_ref());
        let reference = Analyst::start(Launch::new(jail, executable), engine, brief::LIMITS)?;
        let rungs = rated.iter().filter_map(|(rung, elo)| {
            Some((usize::from(!rung.is_of_reference()), rung.nodes?, *elo))
        });
        Ok(Grader { engines: [reference, stockfish], rungs: rungs.collect() })
    }

    pub fn reference_engine(&mut self) -> &mut Analyst {
        &mut self.engines[0]
    }

    /// The rating of a player who would solve it half the time. Each rung's try counts as a game, and two
    /// imagined ones, against the weakest and the strongest rung, keep the rating finite.
    pub fn rate(&mut self, puzzle: &Puzzle) -> Result<u32, Failure> {
        let (mut results, mut pins, mut in_a_row) = (Results::new(1), Vec::new(), 0);
        for &(engine, nodes, elo) in &self.rungs {
            let is_solved =
                in_a_row >= SOLVED_IN_A_ROW || solves(&mut self.engines[engine], nodes, puzzle)?;
            in_a_row = if is_solved { in_a_row + 1 } else { 0 };
            let rung = results.add_player();
            results.add_game(rung, 0, 2 * u8::from(is_solved), 1);
            pins.push((rung, elo));
        }
        results.add_game(pins[0].0, 0, 0, 1);
        results.add_game(pins[pins.len() - 1].0, 0, 2, 1);
        Ok(rating::fit(&results, &pins).elo(0).unwrap_or_default().round().max(EASIEST) as u32)
    }
}

fn solves(engine: &mut Analyst, nodes: u32, puzzle: &Puzzle) -> Result<bool, Failure> {
    for position in puzzle.positions() {
        if engine.move_within(&board(&position.fen), nodes)? != position.reference {
            return Ok(false);
        }
    }
    Ok(true)
}
