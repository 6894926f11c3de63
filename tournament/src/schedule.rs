//! Which game comes next. This is plain data: it follows from the games already played.

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use records::{BySide, GameSpec, Opening, Termination, TimeControl};
use store::{Filter, GameId, GameSummary, Store};

use crate::{Error, Goal};

/// An engine's place in [`Schedule::names`].
type Seat = usize;
/// Two seats, the lower first.
type Pair = (Seat, Seat);

/// A game that the schedule wants played.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Slot {
    /// The engines' names.
    pub engines: BySide<String>,
    /// Which meeting of theirs it is.
    pub round: u32,
    /// Its control.
    pub control: TimeControl,
    /// Its opening, if that was settled by an earlier game of the round. It holds whatever the seed
    /// is now.
    pub opening: Option<Opening>,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    games: u64,
    last_round: u32,
    /// The rounds begun at each of the schedule's controls.
    rounds: Vec<u64>,
}

/// The least-played schedule of one pool.
///
/// A round is two games with one opening and control, and colours swapped. A round that is begun is
/// finished first; otherwise the pairing with the fewest rounds begins one, at the control that it
/// has played least.
#[derive(Clone, Debug)]
pub struct Schedule {
    controls: Vec<TimeControl>,
    /// The rounds begun at each control, by everyone.
    rounds: Vec<u64>,
    names: Vec<String>,
    seats: HashMap<String, Seat>,
    tallies: HashMap<Pair, Tally>,
    /// The second games of the stored rounds that lack one.
    unfinished: BTreeMap<(Pair, u32), Slot>,
    /// Games to play before any new round.
    due: VecDeque<Slot>,
    /// The field's pairings by rounds begun, and then in an order that spreads games over engines.
    queue: BTreeSet<(u64, usize, Pair)>,
}

impl Schedule {
    /// The schedule of a pool as it stands, with no field yet. There must be at least one control.
    pub fn load(store: &Store, pool: &str, controls: &[TimeControl]) -> Result<Schedule, Error> {
        let mut schedule = Schedule::new(controls);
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
            schedule
                .unfinished
                .insert(key, Slot { engines, round, control, opening: Some(opening) });
        }
        Ok(schedule)
    }

    fn new(controls: &[TimeControl]) -> Schedule {
        Schedule {
            controls: controls.to_vec(),
            rounds: vec![0; controls.len()],
            names: Vec::new(),
            seats: HashMap::new(),
            tallies: HashMap::new(),
            unfinished: BTreeMap::new(),
            due: VecDeque::new(),
            queue: BTreeSet::new(),
        }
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
                    // No engine is in two pairings with the same remainder.
                    self.queue.insert((rounds, (i + j) % field.len(), pair));
                    pairs.insert(pair);
                }
            }
        }
        for slot in std::mem::take(&mut self.due) {
            let pair = self.pair(&slot.engines.white, &slot.engines.black);
            self.unfinished.insert((pair, slot.round), slot);
        }
        let due = self.unfinished.extract_if(.., |(pair, _), _| pairs.contains(pair));
        self.due = due.map(|(_, slot)| slot).collect();
    }

    /// The next game, unless the field has no pairing.
    pub fn next_game(&mut self) -> Option<Slot> {
        self.next_due().or_else(|| {
            let (rounds, order, pair) = self.queue.pop_first()?;
            self.queue.insert((rounds + 1, order, pair));
            Some(self.begin_round(pair, &self.rounds.clone()))
        })
    }

    /// The next game of a round that is begun.
    pub(crate) fn next_due(&mut self) -> Option<Slot> {
        self.due.pop_front()
    }

    /// The other game of the round of `slot`, if that is the next that is due.
    pub(crate) fn partner_of(&mut self, slot: &Slot) -> Option<Slot> {
        self.due.pop_front_if(|next| {
            let (one, other) = (&slot.engines, &next.engines);
            next.round == slot.round && one.white == other.black && one.black == other.white
        })
    }

    /// Begins a round out of turn, and keeps the controls even over all of `leader`'s rounds.
    pub(crate) fn begin(&mut self, leader: &str, opponent: &str) -> Slot {
        let (seat, pair) = (self.seat(leader), self.pair(leader, opponent));
        let own = || self.tallies.iter().filter(|((a, b), _)| *a == seat || *b == seat);
        let total = |control: usize| own().map(|(_, tally)| tally.rounds[control]).sum();
        self.begin_round(pair, &(0..self.controls.len()).map(total).collect::<Vec<_>>())
    }

    /// How many rounds two engines have begun at the schedule's controls.
    pub(crate) fn rounds_between(&self, one: &str, other: &str) -> u64 {
        let seats = self.seats.get(one).zip(self.seats.get(other));
        let tally = seats.and_then(|(&a, &b)| self.tallies.get(&(a.min(b), a.max(b))));
        tally.map_or(0, |tally| tally.rounds.iter().sum())
    }

    /// Among the controls that the pairing has played least, the one lowest in `overall` is taken.
    fn begin_round(&mut self, pair: Pair, overall: &[u64]) -> Slot {
        let played = &self.tally(pair).rounds;
        let control = (0..played.len()).min_by_key(|&c| (played[c], overall[c]));
        let control = control.expect("there is a control");
        self.count_round(pair, control);
        let tally = self.tally(pair);
        tally.last_round += 1;
        let (round, control) = (tally.last_round, self.controls[control]);
        let slot = |white: Seat, black: Seat| {
            let engines =
                BySide { white: self.names[white].clone(), black: self.names[black].clone() };
            Slot { engines, round, control, opening: None }
        };
        let (first, second) = (slot(pair.0, pair.1), slot(pair.1, pair.0));
        self.due.push_back(second);
        first
    }

    /// Puts back a game that was void.
    pub(crate) fn retry(&mut self, slot: Slot) {
        self.due.push_front(slot);
    }

    pub(crate) fn has_pairings(&self) -> bool {
        !self.queue.is_empty()
    }

    /// How many games it takes to meet a goal, before any is played. `whole_pool` says whether
    /// games outside the field count towards a total.
    pub(crate) fn games_to(&self, goal: Goal, whole_pool: bool) -> u64 {
        let rounds = || self.queue.iter().map(|&(rounds, ..)| rounds);
        let until_rounds = |target: u64| {
            self.due.len() as u64
                + rounds().map(|rounds| 2 * target.saturating_sub(rounds)).sum::<u64>()
        };
        let rotation = self.controls.len() as u64;
        match goal {
            Goal::More(games) => games,
            Goal::Total(games) => games.saturating_sub(match whole_pool {
                true => self.tallies.values().map(|tally| tally.games).sum(),
                false => self.queue.iter().map(|(.., pair)| self.tallies[pair].games).sum(),
            }),
            Goal::Level => {
                let level = rounds().max().unwrap_or(0).next_multiple_of(rotation);
                Some(until_rounds(level))
                    .filter(|&games| games > 0)
                    .unwrap_or(until_rounds(level + rotation))
            }
        }
    }

    fn count_round(&mut self, pair: Pair, control: usize) {
        self.tally(pair).rounds[control] += 1;
        self.rounds[control] += 1;
    }

    fn tally(&mut self, pair: Pair) -> &mut Tally {
        let controls = self.controls.len();
        self.tallies
            .entry(pair)
            .or_insert_with(|| Tally { rounds: vec![0; controls], ..Tally::default() })
    }

    fn pair(&mut self, one: &str, other: &str) -> Pair {
        let (one, other) = (self.seat(one), self.seat(other));
        (one.min(other), one.max(other))
    }

    fn seat(&mut self, name: &str) -> Seat {
        self.seats.get(name).copied().unwrap_or_else(|| {
            self.seats.insert(name.to_owned(), self.names.len());
            self.names.push(name.to_owned());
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

    fn schedule(field: &[(&str, bool)]) -> Schedule {
        let mut schedule = Schedule::new(&brief::TIME_CONTROLS);
        schedule.set_field(field);
        schedule
    }

    fn take(schedule: &mut Schedule, games: u64) -> Vec<Slot> {
        (0..games).map(|_| schedule.next_game().unwrap()).collect()
    }

    fn plays(slot: &Slot, name: &str) -> bool {
        slot.engines.white == name || slot.engines.black == name
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn ordered_pairings_and_their_controls_stay_within_one_game(engines in 2..8usize, games in 1..400u64) {
            let slots = take(&mut schedule(&everyone(engines)), games);
            let spread = |counts: &[usize]| counts.iter().max().unwrap() - counts.iter().min().unwrap();
            let mut totals = Vec::new();
            for white in &NAMES[..engines] {
                for black in NAMES[..engines].iter().filter(|&black| black != white) {
                    let theirs = || slots.iter().filter(|s| s.engines.white == *white && s.engines.black == *black);
                    let by_control = brief::TIME_CONTROLS.map(|c| theirs().filter(|s| s.control == c).count());
                    prop_assert!(spread(&by_control) <= 1);
                    totals.push(theirs().count());
                }
            }
            prop_assert!(spread(&totals) <= 1);
            for round in slots.chunks_exact(2) {
                prop_assert_eq!(&round[0].engines.white, &round[1].engines.black);
                prop_assert_eq!((round[0].round, round[0].control), (round[1].round, round[1].control));
            }
        }
    }

    #[test]
    fn a_newcomer_catches_up_before_the_others_meet_again() {
        let mut schedule = schedule(&everyone(3));
        assert_eq!(schedule.games_to(Goal::Level, true), 24);
        take(&mut schedule, 48);
        schedule.set_field(&everyone(4));
        assert_eq!(schedule.games_to(Goal::Level, true), 48);
        assert!(take(&mut schedule, 48).iter().all(|slot| plays(slot, "d")));
        assert_eq!(schedule.games_to(Goal::Level, true), 48);
    }

    #[test]
    fn a_gauntlet_plays_only_its_leader() {
        let slots = take(&mut schedule(&[("a", false), ("b", true), ("c", false)]), 12);
        assert!(slots.iter().all(|slot| plays(slot, "b")));
        assert_eq!(slots.iter().filter(|slot| plays(slot, "c")).count(), 6);
    }

    #[test]
    fn a_retired_engine_leaves_even_a_round_that_is_begun() {
        let mut schedule = schedule(&everyone(3));
        let gone = take(&mut schedule, 1)[0].engines.white.clone();
        let rest: Vec<_> = everyone(3).into_iter().filter(|(name, _)| *name != gone).collect();
        schedule.set_field(&rest);
        assert!(take(&mut schedule, 4).iter().all(|slot| !plays(slot, &gone)));
    }
}
