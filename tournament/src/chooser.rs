//! Choosing pairings by what their games would teach.

use std::collections::HashMap;

use rating::Placement;
use records::{BySide, Engine, GameRecord, Program, Role};
use serde::Serialize;
use store::{Filter, Store};

use crate::{
    Error, Estimate, Plan, Schedule,
    crosstable::{Crosstable, Outcome, Seat},
    standings::anchor_pins,
};

/// How the next pairing is chosen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Strategy {
    /// The one that has played least.
    LeastPlayed,
    /// The one that will narrow the board's intervals most.
    Informative,
    /// Each engine of the gauntlet meets all the others once, and then whoever will narrow its own
    /// interval most.
    Placement {
        /// It is placed when both ends of its interval are this near, in Elo.
        precision: f64,
        /// It begins no round once it has played this many games in this tournament.
        max_games: u64,
    },
}

/// Where a newcomer stands against the board as it is, whose own error is left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Placing {
    /// Its name.
    pub name: String,
    /// Its rating.
    #[serde(flatten)]
    pub estimate: Estimate,
    /// The longer side of its interval, once that is finite.
    pub precision: Option<f64>,
    /// Whether it needs no more games.
    pub placed: bool,
    /// About how many more games it will be given.
    #[serde(skip)]
    pub games_left: u64,
}

/// How many games between equals, without draws, give a 95% interval of ± `precision` Elo.
pub fn games_for_precision(precision: f64) -> u64 {
    const ELO_PER_ROOT_GAME: f64 = 1.96 * 800.0 / std::f64::consts::LN_10;
    (ELO_PER_ROOT_GAME / precision).powi(2).ceil() as u64
}

struct Member {
    seat: Seat,
    /// Whether it may meet anyone, and not just those who lead.
    leads: bool,
    is_rung: bool,
    /// Whether the ladder already holds all that its games against another such could say.
    on_ladder: bool,
}

pub(crate) struct Chooser {
    strategy: Strategy,
    jobs: usize,
    with_rungs: bool,
    table: Crosstable,
    pins: Vec<(Seat, f64)>,
    field: Vec<Member>,
    /// The games handed to each newcomer.
    handed: HashMap<Seat, u64>,
    /// What follows from the results so far: the newcomers' places, or the pairings to play.
    placements: Option<Vec<(Seat, Placement)>>,
    pairings: Vec<(Seat, Seat)>,
}

impl Chooser {
    /// `None` for the least-played schedule, which needs no results.
    pub fn load(store: &Store, plan: &Plan) -> Result<Option<Chooser>, Error> {
        if plan.strategy == Strategy::LeastPlayed {
            return Ok(None);
        }
        let mut table = Crosstable::default();
        let filter = Filter::of_pool(&plan.pool);
        let engines = table.load(store, &filter)?;
        Ok(Some(Chooser {
            strategy: plan.strategy,
            jobs: plan.jobs,
            with_rungs: plan.field.engines.is_empty(),
            pins: anchor_pins(&mut table, &engines),
            table,
            field: Vec::new(),
            handed: HashMap::new(),
            placements: None,
            pairings: Vec::new(),
        }))
    }

    /// Takes the field, and adds to it the rungs that the pool's ladder rates.
    pub fn set_field(
        &mut self,
        store: &Store,
        field: &mut Vec<(Engine, bool)>,
    ) -> Result<(), Error> {
        let entrants = field.len();
        for known in store.engines()? {
            if self.with_rungs
                && known.role == Role::Rung
                && !known.retired
                && !field.iter().any(|(engine, _)| engine.name == known.engine.name)
            {
                let seat = self.table.seat(&known.engine.name);
                field.extend(self.table.is_on_ladder(seat).then_some((known.engine, false)));
            }
        }
        let member = |(index, (engine, leads)): (usize, &(Engine, bool))| Member {
            seat: self.table.seat(&engine.name),
            leads: *leads,
            is_rung: index >= entrants,
            on_ladder: engine.nodes.is_some() || matches!(engine.program, Program::Reference(_)),
        };
        self.field = field.iter().enumerate().map(member).collect();
        (self.placements, self.pairings) = (None, Vec::new());
        Ok(())
    }

    pub fn record(&mut self, game: &GameRecord) {
        let Some(result) = game.result else { return };
        let seats = BySide::from_fn(|side| self.table.seat(&game.spec.engines[side].name));
        self.table.add(Outcome { seats, result, round: Some(game.spec.round), forfeit: false });
        self.placements = None;
    }

    /// The engines of the next round, unless no more are wanted.
    pub fn choose(&mut self, schedule: &Schedule) -> Option<(String, String)> {
        let (leader, opponent) = match self.strategy {
            Strategy::Placement { max_games, .. } => self.next_placing(schedule, max_games)?,
            _ => self.next_informative()?,
        };
        Some((self.name(leader).to_owned(), self.name(opponent).to_owned()))
    }

    /// Where the newcomers stand, if this is a placement.
    pub fn placings(&mut self) -> Option<Vec<Placing>> {
        let Strategy::Placement { precision: target, max_games } = self.strategy else {
            return None;
        };
        self.refit();
        let placing = |(seat, placement): &(Seat, Placement)| {
            let (precision, placed) = (placement.precision(), self.is_placed(placement));
            let worth = precision.map_or(0, games_for_precision);
            let needed = games_for_precision(target).saturating_sub(worth);
            let allowed = max_games.saturating_sub(self.handed_to(*seat));
            Placing {
                name: self.name(*seat).to_owned(),
                estimate: placement.rating().into(),
                precision,
                placed,
                games_left: if placed { 0 } else { needed.min(allowed) },
            }
        };
        Some(self.placements.iter().flatten().map(placing).collect())
    }

    fn next_informative(&mut self) -> Option<(Seat, Seat)> {
        if self.pairings.is_empty() {
            let members: HashMap<_, _> = self.field.iter().map(|m| (m.seat, m)).collect();
            let may_meet = |a, b| {
                let (a, b) = (members[&a], members[&b]);
                (a.leads || b.leads) && !(a.on_ladder && b.on_ladder)
            };
            let seats: Vec<_> = self.field.iter().map(|member| member.seat).collect();
            let (results, rounds) = (self.table.results(), self.jobs.div_ceil(2));
            self.pairings =
                rating::informative_pairings_where(&results, &self.pins, &seats, rounds, may_meet);
            self.pairings.reverse();
        }
        self.pairings.pop()
    }

    fn next_placing(&mut self, schedule: &Schedule, max_games: u64) -> Option<(Seat, Seat)> {
        self.refit();
        let wishes = self.placements.iter().flatten().filter_map(|(seat, placement)| {
            let opponent = self.opponent(*seat, placement, schedule)?;
            (self.handed_to(*seat) < max_games).then_some((*seat, opponent))
        });
        let (newcomer, opponent) = wishes.min_by_key(|&(seat, _)| self.handed_to(seat))?;
        *self.handed.entry(newcomer).or_default() += 2;
        Some((newcomer, opponent))
    }

    fn opponent(&self, newcomer: Seat, placement: &Placement, schedule: &Schedule) -> Option<Seat> {
        let others = || self.field.iter().filter(|member| member.seat != newcomer);
        let rounds = |&seat: &Seat| schedule.rounds_between(self.name(newcomer), self.name(seat));
        let least_met = others().filter(|m| !m.is_rung).map(|m| m.seat).min_by_key(rounds);
        least_met.filter(|seat| rounds(seat) == 0).or_else(|| {
            let seats: Vec<_> = others().map(|member| member.seat).collect();
            placement.next_opponent(&seats).or(least_met).filter(|_| !self.is_placed(placement))
        })
    }

    fn is_placed(&self, placement: &Placement) -> bool {
        let Strategy::Placement { precision: target, .. } = self.strategy else { return false };
        placement.precision().is_some_and(|precision| precision <= target)
            || placement.is_off_the_scale()
    }

    fn refit(&mut self) {
        if self.placements.is_none() {
            let results = self.table.results();
            let board = rating::fit(&results, &self.pins);
            let newcomers = self.field.iter().filter(|member| member.leads);
            let place = |m: &Member| (m.seat, Placement::new(&results, &board, m.seat));
            self.placements = Some(newcomers.map(place).collect());
        }
    }

    fn handed_to(&self, seat: Seat) -> u64 {
        self.handed.get(&seat).copied().unwrap_or(0)
    }

    fn name(&self, seat: Seat) -> &str {
        &self.table.players[seat].name
    }
}
