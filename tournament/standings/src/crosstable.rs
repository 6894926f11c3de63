//! Games tallied by pairing, in memory that does not grow with their number.

use std::collections::{BTreeSet, VecDeque};

use engines::{Error, Ladder};
use foldhash::HashMap;
use rating::Results;
use records::{BySide, EngineRecord, GameResult, Pool, Role, Side, Termination, TimeControl};
use serde::Serialize;
use store::{Filter, GameScore, Store};

/// A player's place in a [`Crosstable`], and its number in a fit.
pub type PlayerId = usize;

/// How many games of one pairing wait for their partner. An older one counts as unpaired.
const MAX_WAITING: usize = 64;

/// A player's results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Record {
    pub games: u64,
    /// Its points.
    pub score: f64,
    pub wins: u64,
    pub draws: u64,
    /// The games that it lost, by forfeit too.
    pub losses: u64,
}

impl Record {
    /// Counts so many games, in each of which it scored these half points: 0, 1 or 2.
    pub fn add(&mut self, half_points: u8, games: u64) {
        self.games += games;
        self.score += f64::from(half_points) / 2.0 * games as f64;
        *[&mut self.losses, &mut self.draws, &mut self.wins][usize::from(half_points)] += games;
    }

    pub fn share(&self) -> Option<f64> {
        (self.games > 0).then(|| self.score / self.games as f64)
    }
}

pub struct FinishedGame {
    pub ids: BySide<PlayerId>,
    pub result: GameResult,
    /// Its round, if known. Two games of a round with colours swapped are rated as a pair.
    pub round: Option<u32>,
    pub forfeit: bool,
}

#[derive(Default)]
pub(crate) struct Player {
    pub name: String,
    /// Its id at its source, if it was imported.
    pub imported_as: Option<String>,
    /// The games that it lost by forfeit, whether or not they are rated.
    pub forfeits: u64,
    /// The games that it finished, whether or not they are rated.
    pub finished: u64,
    pub voids: u64,
    /// Whether it is listed for a game without a result. A board lists every engine that could play.
    pub has_unscored: bool,
    pub worst_overrun_ms: u32,
}

/// The games of two players, counted by the half points of the one with the lower id.
#[derive(Default)]
struct Pairing {
    /// Unpaired games as White, then as Black.
    singles: [[u32; 3]; 2],
    /// By the result as White, and then as Black.
    pairs: [[u32; 3]; 3],
    /// The round, colour and half points of the singles that may yet get a partner.
    waiting: VecDeque<(u32, u8, u8)>,
}

/// Every player's results against every other, and the ladder's links between them.
#[derive(Default)]
pub struct Crosstable {
    pub(crate) players: Vec<Player>,
    pub(crate) controls: BTreeSet<TimeControl>,
    /// Whether games lost by forfeit are left out of the ratings and the records.
    without_forfeits: bool,
    ids: HashMap<String, PlayerId>,
    pairings: HashMap<(PlayerId, PlayerId), Pairing>,
    /// Upper rung, lower rung, the upper's half points as White and as Black, and pairs.
    ladder: Vec<(PlayerId, PlayerId, u8, u8, u64)>,
}

impl Crosstable {
    pub(crate) fn new(without_forfeits: bool) -> Crosstable {
        Crosstable { without_forfeits, ..Crosstable::default() }
    }

    /// Adds a home's games, and the ladder's if they are standard games, whether played here or
    /// imported. Returns the home's engines, less those of the other back end if the pool is a board.
    pub fn load(&mut self, store: &Store, filter: &Filter) -> Result<Vec<EngineRecord>, Error> {
        store.for_each_score(filter, |game| {
            let ids = BySide::from_fn(|side| self.id(game.names[side]));
            for side in Side::BOTH {
                let worst = &mut self.players[ids[side]].worst_overrun_ms;
                *worst = game.overrun_ms[side].max(*worst);
            }
            self.controls.insert(game.time_control);
            let GameScore { result, round, forfeit, .. } = game;
            self.add(FinishedGame { ids, result, round: Some(round), forfeit });
        })?;
        let board = filter.pool.as_ref().filter(|pool| pool.is_board()).map(|pool| pool.backend);
        self.add_unscored(store, filter, board.is_some())?;
        // Read after the games, so that every engine that played is among them.
        let mut engines = store.engines()?;
        if let Some(backend) = board {
            engines.retain(|known| known.plays_on(backend));
        }
        engines.retain(|known| {
            known.role != Role::Guest || self.ids.contains_key(&*known.engine.name)
        });
        for known in &engines {
            let id = self.id(&known.engine.name);
            self.players[id].imported_as = known.origin.as_ref().map(|origin| origin.id.clone());
        }
        let has_played =
            |rung: &EngineRecord| self.players[self.ids[&*rung.engine.name]].finished > 0;
        let rungs_play = engines.iter().filter(|known| known.role == Role::Rung).any(has_played);
        let is_imported_standard = filter.pool.as_ref().is_some_and(Pool::is_imported_standard);
        if board.is_some() || is_imported_standard && rungs_play {
            self.add_ladder(&Ladder::load(store)?, &engines, filter.control);
        }
        Ok(engines)
    }

    /// Counts the void games. Off a board, it also marks the players of any game without a result.
    fn add_unscored(
        &mut self,
        store: &Store,
        filter: &Filter,
        is_board: bool,
    ) -> Result<(), Error> {
        let both_failed = (!is_board).then_some(Termination::BothFailed);
        for ending in both_failed.into_iter().chain([Termination::Void]) {
            let filter = Filter { termination: Some(ending), ..filter.clone().and_unscored() };
            store.for_each_game(&filter, |game| {
                for name in [game.white, game.black] {
                    let id = self.id(&name);
                    self.players[id].has_unscored |= !is_board;
                    self.players[id].voids += u64::from(ending == Termination::Void);
                }
                Ok::<_, Error>(())
            })?;
        }
        Ok(())
    }

    /// Adds the links between any two of `engines`, but for those of a control other than `only`.
    fn add_ladder(&mut self, ladder: &Ladder, engines: &[EngineRecord], only: Option<TimeControl>) {
        for link in ladder.links() {
            let wanted = link.control.zip(only).is_none_or(|(a, b)| a == b);
            let ends = link.upper.among(engines).zip(link.lower.among(engines));
            let Some((upper, lower)) = ends.filter(|_| wanted) else { continue };
            let (upper, lower) = (self.id(&upper.engine.name), self.id(&lower.engine.name));
            self.ladder.extend(link.kinds().map(|(w, b, pairs)| (upper, lower, w, b, pairs)));
        }
    }

    /// Each of the benchmark's anchors that is among `engines`, with the rating that it is pinned at.
    pub fn anchor_pins(&mut self, engines: &[EngineRecord]) -> Vec<(PlayerId, f64)> {
        let has = |name| engines.iter().any(|e| e.role == Role::Anchor && e.engine.name == name);
        let anchors = brief::ANCHORS.iter().filter(|anchor| has(anchor.name));
        anchors.map(|anchor| (self.id(anchor.name), anchor.elo)).collect()
    }

    pub fn name(&self, id: PlayerId) -> &str {
        &self.players[id].name
    }

    /// The id of the player with this name, who is added if need be.
    pub fn id(&mut self, name: &str) -> PlayerId {
        self.ids.get(name).copied().unwrap_or_else(|| {
            self.ids.insert(name.to_owned(), self.players.len());
            self.players.push(Player { name: name.to_owned(), ..Player::default() });
            self.players.len() - 1
        })
    }

    pub(crate) fn players_with_games(&self) -> impl Iterator<Item = PlayerId> {
        let plays = |&id: &PlayerId| self.players[id].finished > 0 || self.is_on_ladder(id);
        (0..self.players.len()).filter(plays)
    }

    /// The one player with games that has this name: as it is spelt, else in any letter case, else
    /// at the source that it was imported from.
    pub fn find(&self, name: &str) -> Option<PlayerId> {
        let is = |other: &str| other.eq_ignore_ascii_case(name);
        let was = |id: &str| is(id) || id.split_once('/').is_some_and(|(first, _)| is(first));
        let only = |fits: &dyn Fn(&Player) -> bool| {
            let mut ids = self.players_with_games().filter(|&id| fits(&self.players[id]));
            ids.next().filter(|_| ids.next().is_none())
        };
        only(&|player| player.name == name)
            .or_else(|| only(&|player| is(&player.name)))
            .or_else(|| only(&|player| player.imported_as.as_deref().is_some_and(was)))
    }

    /// Counts a game between two different players.
    pub fn add(&mut self, FinishedGame { ids, result, round, forfeit }: FinishedGame) {
        Side::BOTH.into_iter().for_each(|side| self.players[ids[side]].finished += 1);
        if let Some(loser) = result.loser().filter(|_| forfeit) {
            self.players[ids[loser]].forfeits += 1;
            if self.without_forfeits {
                return;
            }
        }
        let side = if ids.white < ids.black { Side::White } else { Side::Black };
        let pairing = self.pairings.entry((ids[side], ids[!side])).or_default();
        pairing.add(round, u8::from(side == Side::Black), result.half_points(side));
    }

    /// Everything that is rated: the games and the ladder.
    pub fn results(&self) -> Results {
        let mut results = Results::new(self.players.len());
        for (&(a, b), pairing) in &self.pairings {
            for (colour, points, games) in cells(&pairing.singles) {
                let (white, black, points) =
                    if colour == 0 { (a, b, points) } else { (b, a, 2 - points) };
                results.add_game(white, black, points, games);
            }
            cells(&pairing.pairs).for_each(|(w, k, pairs)| results.add_pair(a, b, w, k, pairs));
        }
        self.ladder.iter().for_each(|&(a, b, w, k, pairs)| results.add_pair(a, b, w, k, pairs));
        results
    }

    /// Visits each result of each pairing from both sides: player, opponent, half points, games.
    pub fn for_each_result(&self, mut visit: impl FnMut(PlayerId, PlayerId, u8, u64)) {
        for (&(a, b), pairing) in &self.pairings {
            let singles = cells(&pairing.singles).map(|(_, points, games)| (points, games));
            let paired = cells(&pairing.pairs).flat_map(|(w, k, pairs)| [(w, pairs), (k, pairs)]);
            for (points, games) in singles.chain(paired) {
                visit(a, b, points, games);
                visit(b, a, 2 - points, games);
            }
        }
    }

    /// Whether any link of the ladder ends at this player.
    pub fn is_on_ladder(&self, id: PlayerId) -> bool {
        self.ladder.iter().any(|&(upper, lower, ..)| upper == id || lower == id)
    }

    /// The ladder's games that are rated.
    pub fn ladder_games(&self) -> u64 {
        self.ladder.iter().map(|&(.., pairs)| 2 * pairs).sum()
    }
}

impl Pairing {
    fn add(&mut self, round: Option<u32>, colour: u8, points: u8) {
        let is_partner = |&(r, c, _): &(u32, u8, u8)| Some(r) == round && c != colour;
        let partner = self.waiting.iter().rposition(is_partner);
        if let Some((_, other_colour, other)) = partner.and_then(|at| self.waiting.remove(at)) {
            self.singles[usize::from(other_colour)][usize::from(other)] -= 1;
            let (white, black) = if colour == 0 { (points, other) } else { (other, points) };
            self.pairs[usize::from(white)][usize::from(black)] += 1;
            return;
        }
        self.singles[usize::from(colour)][usize::from(points)] += 1;
        if self.waiting.len() == MAX_WAITING {
            self.waiting.pop_front();
        }
        self.waiting.extend(round.map(|round| (round, colour, points)));
    }
}

/// The row, column and count of each cell that is not zero.
fn cells(rows: &[[u32; 3]]) -> impl Iterator<Item = (u8, u8, u64)> {
    let all = (0..).zip(rows).flat_map(|(row, counts)| {
        (0..).zip(counts).map(move |(column, &count)| (row, column, u64::from(count)))
    });
    all.filter(|&(.., count)| count > 0)
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const RESULTS: [GameResult; 3] =
        [GameResult::BlackWins, GameResult::Draw, GameResult::WhiteWins];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn rounds_become_pairs_in_whatever_order_their_games_end(
            rounds in vec((0..3usize, 1..3usize, 0..3u8, prop::option::of(0..3u8)), 0..40),
            order in Just((0..80).collect::<Vec<usize>>()).prop_shuffle(),
        ) {
            let (mut expected, mut games) = (Results::new(3), Vec::new());
            for (round, &(a, step, first, second)) in (0..).zip(&rounds) {
                let b = (a + step) % 3;
                games.push((a, b, first, round));
                games.extend(second.map(|second| (b, a, second, round)));
                match second {
                    Some(second) => expected.add_pair(a, b, first, 2 - second, 1),
                    None => expected.add_game(a, b, first, 1),
                }
            }
            let mut table = Crosstable::default();
            prop_assert_eq!(["a", "b", "c"].map(|name| table.id(name)), [0, 1, 2]);
            for &(white, black, points, round) in order.iter().filter_map(|&at| games.get(at)) {
                let (ids, result) = (BySide { white, black }, RESULTS[usize::from(points)]);
                table.add(FinishedGame { ids, result, round: Some(round), forfeit: false });
            }
            prop_assert_eq!(table.results(), expected);
        }
    }
}
