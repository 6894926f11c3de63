//! The running score of a match between two engines.

use std::collections::HashMap;

use rating::{Hypothesis, Pentanomial, Sprt};
use records::Side;
use store::GameSummary;

use crate::Record;

/// A match, seen from its first engine. Give it the games in the order in which they were stored.
#[derive(Clone, Debug)]
pub struct Duel {
    first: String,
    sprt: Option<Sprt>,
    record: Record,
    pairs: Pentanomial,
    /// The first engine's half points in each round that has one game so far.
    lone: HashMap<u32, u8>,
    verdict: Option<Hypothesis>,
}

impl Duel {
    /// A match with no games, for the engine named `first`.
    pub fn new(first: &str, sprt: Option<Sprt>) -> Duel {
        let (record, pairs) = (Record::default(), Pentanomial::default());
        Duel { first: first.to_owned(), sprt, record, pairs, lone: HashMap::new(), verdict: None }
    }

    /// Counts a game of the match.
    pub fn add(&mut self, game: &GameSummary) {
        let Some(result) = game.result else { return };
        let side = if game.white == self.first { Side::White } else { Side::Black };
        self.record.add(result.half_points(side), 1);
        let Some(partner) = self.lone.insert(game.round, result.half_points(side)) else { return };
        self.lone.remove(&game.round);
        self.pairs.add_pair(partner, result.half_points(side));
        self.verdict = self.verdict.or_else(|| self.sprt?.verdict(&self.pairs));
    }

    /// The first engine's results.
    pub fn record(&self) -> Record {
        self.record
    }

    /// The finished pairs.
    pub fn pairs(&self) -> Pentanomial {
        self.pairs
    }

    /// The hypothesis whose bound was crossed first. Games that end later do not undo it.
    pub fn verdict(&self) -> Option<Hypothesis> {
        self.verdict
    }
}
