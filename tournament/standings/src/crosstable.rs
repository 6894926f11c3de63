//! Games tallied by pairing, in memory that does not grow with their number.

use std::collections::BTreeSet;

use engines::{Error, Ladder, Rung};
use foldhash::HashMap;
use rating::Results;
use records::{BySide, EngineName, EngineRecord, GameResult, Role, Side, Termination, TimeControl};
use serde::Serialize;
use store::{Filter, GameScore, Store};

use crate::{
    efforts::{Efforts, Group},
    pairing::{Outcome, Pairing},
    scale::Scale,
};

/// A player's place in a [`Crosstable`], and its number in a fit.
pub type PlayerId = usize;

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

pub(crate) struct FinishedGame {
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
    pub efforts: Efforts,
}

/// Every player's results against every other, and the ladder's links between them.
#[derive(Default)]
pub struct Crosstable {
    pub(crate) players: Vec<Player>,
    pub(crate) controls: BTreeSet<TimeControl>,
    /// The control that the games were chosen by, if they were.
    pub(crate) only_control: Option<TimeControl>,
    /// Whether games lost by forfeit are left out of the ratings and the records.
    without_forfeits: bool,
    ids: HashMap<String, PlayerId>,
    /// The first of each is the timed engine if the games are grouped by control, and else the lower id.
    pairings: HashMap<(PlayerId, PlayerId, Group), Pairing>,
    /// The upper and the lower rung, the upper's half points as White and as Black, and pairs.
    ladder: Vec<(rating::Pairing, u8, u8, u64)>,
    /// Only games under the benchmark's rules are put on the scale.
    pub(crate) scale: Option<Scale>,
}

impl Crosstable {
    pub(crate) fn new(without_forfeits: bool) -> Crosstable {
        Crosstable { without_forfeits, ..Crosstable::default() }
    }

    /// Adds a home's games, and the ladder's if they are standard games, whether played here or
    /// imported. Returns the home's engines, less those of the other back end if the pool is a board.
    pub fn load(&mut self, store: &Store, filter: &Filter) -> Result<Vec<EngineRecord>, Error> {
        self.only_control = filter.control;
        let ladder = match filter.pool.as_ref().filter(|pool| pool.is_on_scale()) {
            Some(pool) => {
                let ladder = Ladder::load(store)?;
                self.scale = Some(Scale::new(&ladder, &store.engines()?, pool.backend));
                ladder
            }
            None => Ladder::default(),
        };
        store.for_each_score(filter, |game| self.add_score(game))?;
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
            |known: &EngineRecord| self.players[self.ids[&*known.engine.name]].finished > 0;
        let plays = |role| engines.iter().filter(|known| known.role == role).any(has_played);
        let (rungs_play, anchors_play) = (plays(Role::Rung), plays(Role::Anchor));
        if board.is_some() || rungs_play {
            self.add_ladder(&ladder, &engines);
        } else if !anchors_play {
            // Another program's games have anchors of their own, which thought on the same clock.
            self.scale = None;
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

    /// Adds the links between any two of `engines`. Other versions of Stockfish may be linked through the
    /// one that the scale is built on, so its rungs join the fit as soon as the home has any rung.
    fn add_ladder(&mut self, ladder: &Ladder, engines: &[EngineRecord]) {
        let has_rungs = engines.iter().any(|known| known.role == Role::Rung);
        let name = |rung: &Rung| match rung.among(engines) {
            Some(known) => Some(known.engine.name.to_string()),
            None => (has_rungs && rung.is_of_scale()).then(|| rung.to_string()),
        };
        for link in ladder.links() {
            let Some((upper, lower)) = name(&link.upper).zip(name(&link.lower)) else { continue };
            let handicap = self.scale.as_ref().map_or(0.0, |scale| scale.link_handicap(link));
            let (first, second) = (self.id(&upper), self.id(&lower));
            let pairing =
                rating::Pairing::new(first, second).with_handicap(handicap.round() as i32);
            self.ladder.extend(link.kinds().map(|(w, b, pairs)| (pairing, w, b, pairs)));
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

    /// The one player with games that has this name: as it is spelt, else in any letter case or normal form, else
    /// at the source that it was imported from.
    pub fn find(&self, name: &str) -> Option<PlayerId> {
        let typed = EngineName::from(name);
        let is = |other: &str| typed == other;
        let was = |id: &str| is(id) || id.split_once('/').is_some_and(|(first, _)| is(first));
        let only = |fits: &dyn Fn(&Player) -> bool| {
            let mut ids = self.players_with_games().filter(|&id| fits(&self.players[id]));
            ids.next().filter(|_| ids.next().is_none())
        };
        only(&|player| player.name == name)
            .or_else(|| only(&|player| is(&player.name)))
            .or_else(|| only(&|player| player.imported_as.as_deref().is_some_and(was)))
    }

    /// Counts a game of a home, on the scale if its pool is.
    pub fn add_score(&mut self, game: GameScore) {
        let GameScore { names, result, round, forfeit, time_control, overrun_ms, thinking } = game;
        let ids = BySide::from_fn(|side| self.id(names[side]));
        let efforts = self.scale.as_ref().map(|scale| scale.efforts(names, &thinking));
        let effort = |side| efforts?[side];
        let meets_rung = |&side: &Side| {
            effort(side).is_some()
                && self.scale.as_ref().is_some_and(|scale| scale.is_rung(names[!side]))
        };
        let against_rung = Side::BOTH.into_iter().find(meets_rung).map(|side| (side, time_control));
        for side in Side::BOTH {
            let player = &mut self.players[ids[side]];
            player.worst_overrun_ms = overrun_ms[side].max(player.worst_overrun_ms);
            if let Some(effort) = effort(side) {
                player.efforts.add(effort, time_control, against_rung.map(|(_, control)| control));
            }
        }
        self.controls.insert(time_control);
        let handicap =
            self.scale.as_ref().map_or(0.0, |scale| scale.handicap(names, time_control, &thinking));
        self.add_on_scale(
            FinishedGame { ids, result, round: Some(round), forfeit },
            handicap,
            against_rung,
        );
    }

    /// How many games the player has finished, whether or not they are rated.
    pub fn finished_games(&self, id: PlayerId) -> u64 {
        self.players[id].finished
    }

    /// A rung's rating by the ladder alone, and what it would count as in a game with `engine` at
    /// `control`, on the machine that the engine has played on so far. It is `None` for anyone else.
    pub fn rung_ratings(
        &self,
        rung: PlayerId,
        engine: PlayerId,
        control: TimeControl,
    ) -> Option<[f64; 2]> {
        let (scale, effort) =
            (self.scale.as_ref()?, self.players[engine].efforts.expected_at(control));
        let counts_as = |effort| scale.rung_counts_as(self.name(rung), effort);
        Some([counts_as(None)?, counts_as(Some(effort))?])
    }

    /// Counts a game on even terms between two different players.
    pub(crate) fn add(&mut self, game: FinishedGame) {
        self.add_on_scale(game, 0.0, None);
    }

    /// `handicap` is White's. `against_rung` gives the side and the control of a timed engine that met a rung.
    fn add_on_scale(
        &mut self,
        game: FinishedGame,
        handicap: f64,
        against_rung: Option<(Side, TimeControl)>,
    ) {
        let FinishedGame { ids, result, round, forfeit } = game;
        Side::BOTH.into_iter().for_each(|side| self.players[ids[side]].finished += 1);
        if let Some(loser) = result.loser().filter(|_| forfeit) {
            self.players[ids[loser]].forfeits += 1;
            if self.without_forfeits {
                return;
            }
        }
        let (side, group) = against_rung.unzip();
        let side = side.unwrap_or(if ids.white < ids.black { Side::White } else { Side::Black });
        let pairing = self.pairings.entry((ids[side], ids[!side], group)).or_default();
        let is_black = side == Side::Black;
        let handicap = if is_black { -handicap } else { handicap };
        pairing.add(round, Outcome { is_black, half_points: result.half_points(side), handicap });
    }

    /// Everything that is rated: the games and the ladder.
    pub fn results(&self) -> Results {
        let mut results = Results::new(self.players.len());
        for (&(a, b, group), pairing) in &self.pairings {
            let weight = self.players[a].efforts.weight(group);
            pairing.add_to(&mut results, rating::Pairing::new(a, b).with_weight(weight));
        }
        self.ladder.iter().for_each(|&(link, w, b, pairs)| results.add_pair_of(link, w, b, pairs));
        results
    }

    /// Visits each result of each pairing from both sides: player, opponent, half points, games.
    pub fn for_each_result(&self, mut visit: impl FnMut(PlayerId, PlayerId, u8, u64)) {
        for (&(a, b, _), pairing) in &self.pairings {
            for (points, games) in pairing.scores() {
                visit(a, b, points, games);
                visit(b, a, 2 - points, games);
            }
        }
    }

    /// Whether any link of the ladder ends at this player.
    pub fn is_on_ladder(&self, id: PlayerId) -> bool {
        self.ladder.iter().any(|(link, ..)| link.first == id || link.second == id)
    }

    /// The ladder's games that are rated.
    pub fn ladder_games(&self) -> u64 {
        self.ladder.iter().map(|&(.., pairs)| 2 * pairs).sum()
    }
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
