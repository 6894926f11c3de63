//! Checking puzzles with an engine.

use sandbox::Jail;
use serde::Serialize;
use store::Store;

use crate::{
    Error, Set,
    only_move::{CONFIRMED, only_move},
    puzzle::board,
};

/// What a second search makes of some sets.
#[derive(Serialize)]
pub struct Confirmation {
    pub puzzles: usize,
    /// In how many puzzles each of the solver's moves is the only good one.
    pub confirmed: usize,
    pub engine: String,
    pub depth: u32,
    #[serde(rename = "doubts")]
    pub unconfirmed: Vec<Unconfirmed>,
}

#[derive(Serialize)]
pub struct Unconfirmed {
    pub puzzle: String,
    /// The first of the solver's turns at which its move is not the only good one.
    pub turn: usize,
}

/// Searches every position of `sets`, or of the two that ship if none is given. `progress` is told
/// how many puzzles are done, and of how many.
pub fn confirm(
    store: &Store,
    sets: Vec<Set>,
    depth: u32,
    progress: impl Fn(usize, usize),
) -> Result<Confirmation, Error> {
    let sets = if sets.is_empty() { vec![Set::mined_train(), Set::mined_test()] } else { sets };
    let all: Vec<_> = sets.into_iter().flat_map(|set| set.puzzles).collect();
    let (mut analyst, mut unconfirmed) = (engines::analyst(store, &Jail::new()?)?, Vec::new());
    for (done, puzzle) in all.iter().enumerate() {
        progress(done, all.len());
        for position in puzzle.positions() {
            let found = only_move(&mut analyst, &board(&position.fen), depth, CONFIRMED)?;
            if found.is_none_or(|best| best.uci != position.reference) {
                unconfirmed.push(Unconfirmed { puzzle: position.puzzle, turn: position.turn });
                break;
            }
        }
    }
    let (puzzles, engine) = (all.len(), analyst.name().unwrap_or("Stockfish").to_owned());
    Ok(Confirmation { puzzles, confirmed: puzzles - unconfirmed.len(), engine, depth, unconfirmed })
}
