//! The rounds that each pairing of a pool has begun. It all follows from the stored games.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use records::{BySide, EngineName, GameSpec, Opening, Pool, Termination, TimeControl};
use store::{Filter, GameId, GameSummary, Store};

use crate::{Error, schedule::control_costs};

/// An engine's place in [`Rounds::names`].
type EngineId = usize;
/// Two ids, the lower first.
type Pair = (EngineId, EngineId);

/// A game that the schedule wants played.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScheduledGame {
    /// The engines' names.
    pub engines: BySide<EngineName>,
    /// Which meeting of theirs it is.
    pub round: u32,
    pub control: TimeControl,
    /// Its opening, if that was settled by an earlier game of the round. It holds whatever the seed
    /// is now.
    pub opening: Option<Opening>,
}

#[derive(Clone, Debug, Default)]
struct PairingTally {
    games: u64,
    last_round: u32,
    /// The rounds begun at each of the schedule's controls.
    rounds: Vec<u64>,
}

/// The rounds of one pool, which every schedule begins its rounds through.
///
/// A round is two games with one opening and control, and colours swapped. A round that is begun is
/// finished before any other begins, and a pairing begins a round at the control that it has played least.
#[derive(Default)]
pub struct Rounds {
    controls: Vec<TimeControl>,
    /// The rounds begun at each control, by everyone.
    rounds: Vec<u64>,
    names: Vec<EngineName>,
    ids: HashMap<String, EngineId>,
    tallies: HashMap<Pair, PairingTally>,
    /// The second games of the stored rounds that lack one.
    unfinished: BTreeMap<(Pair, u32), ScheduledGame>,
    /// Games to play before any new round.
    due: VecDeque<ScheduledGame>,
    /// The field's pairings by rounds begun, and then in an order that spreads games over engines.
    queue: BTreeSet<(u64, usize, Pair)>,
}

impl Rounds {
    /// The rounds of a pool as it stands, with no field yet. There must be at least one control.
    pub fn load(store: &Store, pool: &Pool, controls: &[TimeControl]) -> Result<Rounds, Error> {
        let mut schedule = Rounds::new(controls);
        let mut lone_games = HashMap::new();
        let filter = Filter::of_pool(pool).and_unscored();
        store.for_each_game(&filter, |game| {
            if game.termination != Termination::Void {
                schedule.remember(game, &mut lone_games);
            }
            Ok::<_, Error>(())
        })?;
        for (key, id) in lone_games {
            let GameSpec { engines, round, control, opening, .. } =
                store.game_without_log(id)?.spec;
            let engines = BySide::from_fn(|side| engines[!side].name.clone());
            let second = ScheduledGame { engines, round, control, opening: Some(opening) };
            schedule.unfinished.insert(key, second);
        }
        Ok(schedule)
    }

    fn new(controls: &[TimeControl]) -> Rounds {
        Rounds { controls: controls.to_vec(), rounds: vec![0; controls.len()], ..Rounds::default() }
    }

    /// Takes account of a stored game. `lone_games` holds those whose partner is yet to be seen.
    fn remember(&mut self, game: GameSummary, lone_games: &mut HashMap<(Pair, u32), GameId>) {
        let pair = self.pair(&game.white, &game.black);
        let tally = self.tally(pair);
        tally.games += 1;
        tally.last_round = tally.last_round.max(game.round);
        if let Some(control) =
            self.controls.iter().position(|&control| control == game.time_control)
            && lone_games.remove(&(pair, game.round)).is_none()
        {
            self.count_round(pair, control);
            lone_games.insert((pair, game.round), game.id);
        }
    }

    /// Says who plays from now on: each engine's name, and whether it meets all the others.
    pub fn set_field(&mut self, field: &[(&str, bool)]) {
        self.queue.clear();
        let mut pairs = BTreeSet::new();
        for (i, (one, one_leads)) in field.iter().enumerate() {
            for (j, (other, other_leads)) in field[..i].iter().enumerate() {
                if *one_leads || *other_leads {
                    let pair = self.pair(other, one);
                    let rounds = self.tally(pair).rounds.iter().sum();
                    // No engine is in two pairings with the same remainder, so this order
                    // spreads consecutive games over different engines.
                    self.queue.insert((rounds, (i + j) % field.len(), pair));
                    pairs.insert(pair);
                }
            }
        }
        for game in std::mem::take(&mut self.due) {
            let pair = self.pair(&game.engines.white, &game.engines.black);
            self.unfinished.insert((pair, game.round), game);
        }
        let due = self.unfinished.extract_if(.., |(pair, _), _| pairs.contains(pair));
        self.due = due.map(|(_, game)| game).collect();
    }

    /// The next game of a round robin: one of a round that is begun, or else the first of a new round
    /// for the pairing that has had fewest. It is `None` if the field has no pairing.
    pub fn next_least_played(&mut self) -> Option<ScheduledGame> {
        self.next_due().or_else(|| {
            let (rounds, order, pair) = self.queue.pop_first()?;
            self.queue.insert((rounds + 1, order, pair));
            Some(self.begin_in_rotation(pair, &self.rounds.clone()))
        })
    }

    /// The next game of a round that is begun.
    pub(crate) fn next_due(&mut self) -> Option<ScheduledGame> {
        self.due.pop_front()
    }

    /// The other game of the round of `game`, if that is the next that is due.
    pub(crate) fn partner_of(&mut self, game: &ScheduledGame) -> Option<ScheduledGame> {
        self.due.pop_front_if(|next| {
            let (one, other) = (&game.engines, &next.engines);
            next.round == game.round && one.white == other.black && one.black == other.white
        })
    }

    /// Begins a round of a chosen pairing, and keeps the controls even over all of `leader`'s rounds.
    pub(crate) fn begin(&mut self, leader: &str, opponent: &str) -> ScheduledGame {
        let pair = self.pair(leader, opponent);
        self.begin_in_rotation(pair, &self.rounds_of(leader))
    }

    /// The control at which an engine has begun fewest rounds.
    pub(crate) fn least_played_control(&self, name: &str) -> TimeControl {
        let controls = self.controls.iter().zip(self.rounds_of(name));
        *controls.min_by_key(|&(_, rounds)| rounds).expect("there is a control").0
    }

    /// The control that is furthest behind its share of an engine's rounds against `opponents`. The quick
    /// controls have the larger shares.
    pub(crate) fn most_useful_control(&self, name: &str, opponents: &[&str]) -> TimeControl {
        let tallies: Vec<_> =
            opponents.iter().filter_map(|other| self.tally_between(name, other)).collect();
        let total = |control: usize| tallies.iter().map(|tally| tally.rounds[control]).sum();
        let rounds: Vec<_> = (0..self.controls.len()).map(total).collect();
        self.controls[rating::next_control(&control_costs(&self.controls), &rounds)]
    }

    pub(crate) fn controls(&self) -> &[TimeControl] {
        &self.controls
    }

    pub(crate) fn has_played_every_control(&self, name: &str) -> bool {
        !self.rounds_of(name).contains(&0)
    }

    /// Begins a round at one of the schedule's controls, whichever the pairing has played before.
    pub(crate) fn begin_at(
        &mut self,
        one: &str,
        other: &str,
        control: TimeControl,
    ) -> ScheduledGame {
        let control = self.controls.iter().position(|&known| known == control);
        let pair = self.pair(one, other);
        self.begin_round(pair, control.expect("the control is the schedule's"))
    }

    /// The rounds that an engine has begun at each control.
    fn rounds_of(&self, name: &str) -> Vec<u64> {
        let id = self.ids.get(name);
        let own = || self.tallies.iter().filter(|((a, b), _)| Some(a) == id || Some(b) == id);
        let total = |control: usize| own().map(|(_, tally)| tally.rounds[control]).sum();
        (0..self.controls.len()).map(total).collect()
    }

    /// How many rounds two engines have begun at the schedule's controls.
    pub(crate) fn rounds_between(&self, one: &str, other: &str) -> u64 {
        self.tally_between(one, other).map_or(0, |tally| tally.rounds.iter().sum())
    }

    fn tally_between(&self, one: &str, other: &str) -> Option<&PairingTally> {
        let (&a, &b) = self.ids.get(one).zip(self.ids.get(other))?;
        self.tallies.get(&(a.min(b), a.max(b)))
    }

    /// Among the controls that the pairing has played least, the one lowest in `overall` is taken.
    fn begin_in_rotation(&mut self, pair: Pair, overall: &[u64]) -> ScheduledGame {
        let played = &self.tally(pair).rounds;
        let control = (0..played.len()).min_by_key(|&c| (played[c], overall[c]));
        self.begin_round(pair, control.expect("there is a control"))
    }

    fn begin_round(&mut self, pair: Pair, control: usize) -> ScheduledGame {
        self.count_round(pair, control);
        let tally = self.tally(pair);
        tally.last_round += 1;
        let (round, control) = (tally.last_round, self.controls[control]);
        let game = |white: EngineId, black: EngineId| {
            let engines =
                BySide { white: self.names[white].clone(), black: self.names[black].clone() };
            ScheduledGame { engines, round, control, opening: None }
        };
        let (first, second) = (game(pair.0, pair.1), game(pair.1, pair.0));
        self.due.push_back(second);
        first
    }

    /// Puts back a game that was void.
    pub(crate) fn retry(&mut self, game: ScheduledGame) {
        self.due.push_front(game);
    }

    pub(crate) fn has_pairings(&self) -> bool {
        !self.queue.is_empty()
    }

    /// How many games are stored: in the whole pool, or only between the field's pairings.
    pub(crate) fn stored_games(&self, whole_pool: bool) -> u64 {
        match whole_pool {
            true => self.tallies.values().map(|tally| tally.games).sum(),
            false => self.queue.iter().map(|(.., pair)| self.tallies[pair].games).sum(),
        }
    }

    /// How many games finish the rounds that are begun, and give every pairing one at every control.
    pub(crate) fn games_in_rotation(&self) -> u64 {
        (self.due.len() + 2 * self.queue.len() * self.controls.len()) as u64
    }

    /// How many games bring every pairing level with the most played, at the end of a rotation of the
    /// controls.
    pub(crate) fn games_until_level(&self) -> u64 {
        let rounds = || self.queue.iter().map(|&(rounds, ..)| rounds);
        let level = rounds().max().unwrap_or(0).next_multiple_of(self.controls.len() as u64);
        self.due.len() as u64 + rounds().map(|rounds| 2 * (level - rounds)).sum::<u64>()
    }

    fn count_round(&mut self, pair: Pair, control: usize) {
        self.tally(pair).rounds[control] += 1;
        self.rounds[control] += 1;
    }

    fn tally(&mut self, pair: Pair) -> &mut PairingTally {
        let unplayed =
            || PairingTally { rounds: vec![0; self.controls.len()], ..Default::default() };
        self.tallies.entry(pair).or_insert_with(unplayed)
    }

    fn pair(&mut self, one: &str, other: &str) -> Pair {
        let (one, other) = (self.id(one), self.id(other));
        (one.min(other), one.max(other))
    }

    fn id(&mut self, name: &str) -> EngineId {
        self.ids.get(name).copied().unwrap_or_else(|| {
            self.ids.insert(name.to_owned(), self.names.len());
            self.names.push(name.into());
            self.names.len() - 1
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    const NAMES: [&str; 7] = ["a", "b", "c", "d", "e", "f", "g"];

    fn everyone(engines: usize) -> Vec<(&'static str, bool)> {
        NAMES[..engines].iter().map(|&name| (name, true)).collect()
    }

    fn schedule(field: &[(&str, bool)]) -> Rounds {
        let mut schedule = Rounds::new(&brief::TIME_CONTROLS);
        schedule.set_field(field);
        schedule
    }

    fn take(schedule: &mut Rounds, games: u64) -> Vec<ScheduledGame> {
        (0..games).map(|_| schedule.next_least_played().unwrap()).collect()
    }

    fn plays(game: &ScheduledGame, name: &str) -> bool {
        game.engines.white == name || game.engines.black == name
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn ordered_pairings_and_their_controls_stay_within_one_game(engines in 2..8usize, games in 1..400u64) {
            let games = take(&mut schedule(&everyone(engines)), games);
            let spread = |counts: &[usize]| counts.iter().max().unwrap() - counts.iter().min().unwrap();
            let mut totals = Vec::new();
            for white in &NAMES[..engines] {
                for black in NAMES[..engines].iter().filter(|&black| black != white) {
                    let theirs = || games.iter().filter(|s| s.engines.white == *white && s.engines.black == *black);
                    let by_control = brief::TIME_CONTROLS.map(|c| theirs().filter(|s| s.control == c).count());
                    prop_assert!(spread(&by_control) <= 1);
                    totals.push(theirs().count());
                }
            }
            prop_assert!(spread(&totals) <= 1);
            for round in games.chunks_exact(2) {
                prop_assert_eq!(&round[0].engines.white, &round[1].engines.black);
                prop_assert_eq!((round[0].round, round[0].control), (round[1].round, round[1].control));
            }
        }
    }

    #[test]
    fn a_newcomer_catches_up_before_the_others_meet_again() {
        let mut schedule = schedule(&everyone(3));
        assert_eq!((schedule.games_until_level(), schedule.games_in_rotation()), (0, 24));
        take(&mut schedule, 48);
        schedule.set_field(&everyone(4));
        assert_eq!(schedule.games_until_level(), 48);
        assert!(take(&mut schedule, 48).iter().all(|game| plays(game, "d")));
        assert_eq!((schedule.games_until_level(), schedule.games_in_rotation()), (0, 48));
    }

    #[test]
    fn a_gauntlet_plays_only_its_leader() {
        let games = take(&mut schedule(&[("a", false), ("b", true), ("c", false)]), 12);
        assert!(games.iter().all(|game| plays(game, "b")));
        assert_eq!(games.iter().filter(|game| plays(game, "c")).count(), 6);
    }

    #[test]
    fn a_retired_engine_leaves_even_a_round_that_is_begun() {
        let mut schedule = schedule(&everyone(3));
        let gone = take(&mut schedule, 1)[0].engines.white.clone();
        let rest: Vec<_> = everyone(3).into_iter().filter(|(name, _)| gone != *name).collect();
        schedule.set_field(&rest);
        assert!(take(&mut schedule, 4).iter().all(|game| !plays(game, &gone)));
    }
}
