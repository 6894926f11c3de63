//! Games, tallied by pairing.

use std::collections::BTreeMap;

use crate::logistic::ELO;

/// The games of a field of players. Memory grows with the pairings that met, not with the games.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Results {
    players: usize,
    /// The lower-numbered player of each pairing is its first.
    tallies: BTreeMap<Pairing, Tally>,
}

/// Two players, and the terms on which they met.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Pairing {
    pub first: usize,
    pub second: usize,
    /// The Elo that the first had in these games, beyond the difference of their ratings.
    pub handicap: i32,
    /// What each of the games counts as, in thousandths of a game.
    pub weight_per_mille: u32,
}

impl Pairing {
    /// Games that count in full, on even terms.
    pub fn new(first: usize, second: usize) -> Pairing {
        Pairing { first, second, handicap: 0, weight_per_mille: 1000 }
    }

    pub fn with_handicap(self, handicap: i32) -> Pairing {
        Pairing { handicap, ..self }
    }

    pub fn with_weight(self, weight: f64) -> Pairing {
        Pairing { weight_per_mille: ((1000.0 * weight).round() as u32).max(1), ..self }
    }

    pub(crate) fn weight(self) -> f64 {
        f64::from(self.weight_per_mille) / 1000.0
    }

    /// The handicap in log-odds.
    pub(crate) fn head_start(self) -> f64 {
        f64::from(self.handicap) / ELO
    }

    /// The same terms, as the second player sees them.
    pub fn reversed(self) -> Pairing {
        Pairing { first: self.second, second: self.first, handicap: -self.handicap, ..self }
    }
}

/// The games of one pairing, indexed by the half points of its first player.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Tally {
    /// Unpaired games as White, then as Black.
    singles: [[u64; 3]; 2],
    /// Pairs, by the result as White and then the result as Black.
    pairs: [[u64; 3]; 3],
}

impl Results {
    /// No games yet, among players numbered from 0 to `players - 1`.
    pub fn new(players: usize) -> Self {
        Results { players, tallies: BTreeMap::new() }
    }

    pub fn players(&self) -> usize {
        self.players
    }

    /// Adds a player without games, and returns its number.
    pub fn add_player(&mut self) -> usize {
        self.players += 1;
        self.players - 1
    }

    /// Adds `count` unpaired games, in each of which White lost (0), drew (1) or won (2).
    /// A game against oneself says nothing, and is dropped.
    ///
    /// # Panics
    ///
    /// If a player is not in the field, or the half points exceed 2.
    pub fn add_game(&mut self, white: usize, black: usize, white_half_points: u8, count: u64) {
        let pairing = Pairing::new(white, black);
        self.add_game_of(pairing, white_half_points, count);
    }

    /// The same for a pairing that may have a handicap. Its first player had White.
    pub fn add_game_of(&mut self, pairing: Pairing, white_half_points: u8, count: u64) {
        let result = checked(white_half_points);
        let (colour, result) =
            if pairing.first < pairing.second { (0, result) } else { (1, 2 - result) };
        self.add(pairing, count, |tally| &mut tally.singles[colour][result]);
    }

    /// Adds `count` pairs of games, each from one opening with colours swapped. The ratings are
    /// those of the same games unpaired; the intervals allow for what the two have in common.
    ///
    /// # Panics
    ///
    /// As [`Results::add_game`].
    pub fn add_pair(
        &mut self,
        a: usize,
        b: usize,
        a_half_points_as_white: u8,
        a_half_points_as_black: u8,
        count: u64,
    ) {
        let pairing = Pairing::new(a, b);
        self.add_pair_of(pairing, a_half_points_as_white, a_half_points_as_black, count);
    }

    /// The same for a pairing that may have a handicap. The half points are its first player's.
    pub fn add_pair_of(&mut self, pairing: Pairing, as_white: u8, as_black: u8, count: u64) {
        let (white, black) = (checked(as_white), checked(as_black));
        let (white, black) =
            if pairing.first < pairing.second { (white, black) } else { (2 - black, 2 - white) };
        self.add(pairing, count, |tally| &mut tally.pairs[white][black]);
    }

    fn add(&mut self, pairing: Pairing, count: u64, cell: impl Fn(&mut Tally) -> &mut u64) {
        let Pairing { first: a, second: b, .. } = pairing;
        assert!(a.max(b) < self.players, "no player {} in a field of {}", a.max(b), self.players);
        if a != b && count > 0 {
            let cell = cell(self.tallies.entry(pairing.min(pairing.reversed())).or_default());
            *cell = cell.saturating_add(count);
        }
    }

    pub(crate) fn tallies(&self) -> impl Iterator<Item = (Pairing, &Tally)> {
        self.tallies.iter().map(|(&pairing, tally)| (pairing, tally))
    }

    /// The games of one player only.
    pub(crate) fn of_player(&self, player: usize) -> Results {
        let own = self.tallies().filter(|(it, _)| it.first == player || it.second == player);
        let tallies = own.map(|(pairing, tally)| (pairing, tally.clone())).collect();
        Results { players: self.players, tallies }
    }
}

fn checked(half_points: u8) -> usize {
    assert!(half_points <= 2, "a game is worth 0, 1 or 2 half points, not {half_points}");
    half_points.into()
}

impl Tally {
    /// Each kind of game as (first player's colour, its points, count). Colour 0 is White.
    fn games(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        let paired = self.pair_kinds().flat_map(|(w, b, count)| [(0, w, count), (1, b, count)]);
        self.single_kinds().chain(paired)
    }

    fn single_kinds(&self) -> impl Iterator<Item = (usize, f64, f64)> {
        cells(&self.singles).map(|(colour, result, count)| (colour, result as f64 / 2.0, count))
    }

    fn pair_kinds(&self) -> impl Iterator<Item = (f64, f64, f64)> {
        cells(&self.pairs).map(|(w, b, count)| (w as f64 / 2.0, b as f64 / 2.0, count))
    }

    /// The points of the first player and of the second, for each colour of the first.
    pub fn points_by_colour(&self) -> [(f64, f64); 2] {
        let mut points = [(0.0, 0.0); 2];
        for (colour, score, count) in self.games() {
            points[colour].0 += count * score;
            points[colour].1 += count * (1.0 - score);
        }
        points
    }

    /// The points of the first player and of the second.
    pub fn points(&self) -> (f64, f64) {
        let [white, black] = self.points_by_colour();
        (white.0 + black.0, white.1 + black.1)
    }

    /// The sum of squared misses of the `expected` score by colour, a pair being one observation;
    /// then that sum had the same points come from unpaired games without draws.
    pub fn scatter(&self, expected: [f64; 2]) -> (f64, f64) {
        let singles = self.single_kinds().map(|(c, score, n)| n * (score - expected[c]).powi(2));
        let pairs =
            self.pair_kinds().map(|(w, b, n)| n * (w + b - expected[0] - expected[1]).powi(2));
        let plain = self.games().map(|(c, score, n)| {
            n * (score * (1.0 - expected[c]).powi(2) + (1.0 - score) * expected[c].powi(2))
        });
        (singles.chain(pairs).sum(), plain.sum())
    }
}

fn cells(rows: &[[u64; 3]]) -> impl Iterator<Item = (usize, usize, f64)> {
    let all = rows.iter().enumerate().flat_map(|(row, counts)| {
        counts.iter().enumerate().map(move |(column, &count)| (row, column, count as f64))
    });
    all.filter(|&(_, _, count)| count > 0.0)
}
