//! The games of two players, which are rated in pairs where a round has both.

use std::collections::{BTreeMap, VecDeque};

use rating::Results;

/// How many games of one pairing wait for their partner. An older one counts as unpaired.
const MAX_WAITING: usize = 64;
/// Games are tallied together if their handicaps round to the same multiple of this many Elo.
const HANDICAP_STEP: f64 = 10.0;

/// One game, as the pairing's first player saw it.
#[derive(Clone, Copy)]
pub(crate) struct Outcome {
    pub is_black: bool,
    pub half_points: u8,
    pub handicap: f64,
}

/// The games at one handicap, counted by the half points of the first player.
#[derive(Default)]
struct Counts {
    /// Unpaired games as White, then as Black.
    singles: [[u32; 3]; 2],
    /// By the result as White, and then as Black.
    pairs: [[u32; 3]; 3],
}

#[derive(Default)]
pub(crate) struct Pairing {
    /// Most games have no handicap, and are counted here without a further step through memory.
    even: Counts,
    uneven: BTreeMap<i32, Counts>,
    /// The singles that may yet get a partner, with their rounds.
    waiting: VecDeque<(u32, Outcome)>,
}

impl Pairing {
    pub fn add(&mut self, round: Option<u32>, game: Outcome) {
        let Some(round) = round else { return *self.singles_like(game) += 1 };
        let is_partner =
            |(its, other): &(u32, Outcome)| *its == round && other.is_black != game.is_black;
        let partner = self.waiting.iter().rposition(is_partner);
        if let Some((_, other)) = partner.and_then(|at| self.waiting.remove(at)) {
            *self.singles_like(other) -= 1;
            let (white, black) = if game.is_black { (other, game) } else { (game, other) };
            let pairs = &mut self.counts_at((game.handicap + other.handicap) / 2.0).pairs;
            pairs[usize::from(white.half_points)][usize::from(black.half_points)] += 1;
            return;
        }
        *self.singles_like(game) += 1;
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.push_back((round, game));
    }

    /// `terms` names the two players, and gives the games their weight.
    pub fn add_to(&self, results: &mut Results, terms: rating::Pairing) {
        for (handicap, Counts { singles, pairs }) in self.by_handicap() {
            let pairing = terms.with_handicap(handicap);
            for (colour, points, games) in cells(singles) {
                match colour {
                    0 => results.add_game_of(pairing, points, games),
                    _ => results.add_game_of(pairing.reversed(), 2 - points, games),
                }
            }
            cells(pairs).for_each(|(w, b, pairs)| results.add_pair_of(pairing, w, b, pairs));
        }
    }

    /// The first player's half points, with a number of games that gave them. They may come repeatedly.
    pub fn scores(&self) -> impl Iterator<Item = (u8, u64)> {
        self.by_handicap().flat_map(|(_, Counts { singles, pairs })| {
            let paired = cells(pairs).flat_map(|(w, b, pairs)| [(w, pairs), (b, pairs)]);
            cells(singles).map(|(_, points, games)| (points, games)).chain(paired)
        })
    }

    fn singles_like(&mut self, game: Outcome) -> &mut u32 {
        let singles = &mut self.counts_at(game.handicap).singles;
        &mut singles[usize::from(game.is_black)][usize::from(game.half_points)]
    }

    fn counts_at(&mut self, handicap: f64) -> &mut Counts {
        if handicap.abs() < HANDICAP_STEP / 2.0 {
            return &mut self.even;
        }
        let rounded = (handicap / HANDICAP_STEP).round() * HANDICAP_STEP;
        self.uneven.entry(rounded as i32).or_default()
    }

    fn by_handicap(&self) -> impl Iterator<Item = (i32, &Counts)> {
        [(0, &self.even)]
            .into_iter()
            .chain(self.uneven.iter().map(|(&handicap, it)| (handicap, it)))
    }
}

/// The row, column and count of each cell that is not zero.
fn cells(rows: &[[u32; 3]]) -> impl Iterator<Item = (u8, u8, u64)> {
    let all = (0..).zip(rows).flat_map(|(row, counts)| {
        (0..).zip(counts).map(move |(column, &count)| (row, column, u64::from(count)))
    });
    all.filter(|&(.., count)| count > 0)
}
