//! The schedule that rates new engines with as few games as it can.

use std::collections::HashMap;

use standings::PlayerId;

use super::{
    chooser::{Chooser, Placing},
    rated_field::RatedField,
};
use crate::{Rounds, ScheduledGame};

/// How far to go in placing new engines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// An engine is placed when both ends of its interval are this near, in Elo.
    pub precision: f64,
    /// It begins no round once it has played this many games in this tournament.
    pub max_games: u64,
}

impl Placement {
    /// The most games that a newcomer plays in one go, unless the user says.
    pub const DEFAULT_GAMES: u64 = 400;
}

/// How many games between equals, without draws, give a 95% interval of ± `precision` Elo.
pub fn games_for_precision(precision: f64) -> u64 {
    const ELO_PER_ROOT_GAME: f64 = 1.96 * 800.0 / std::f64::consts::LN_10;
    (ELO_PER_ROOT_GAME / precision).powi(2).ceil() as u64
}

pub(super) struct PlacementChooser {
    limits: Placement,
    field: RatedField,
    /// How many games each newcomer has been given.
    given: HashMap<PlayerId, u64>,
    /// The newcomers' ratings, and the version of the field that they were fitted to.
    fits: (Option<u64>, Vec<(PlayerId, rating::Placement)>),
}

impl PlacementChooser {
    pub fn new(field: RatedField, limits: Placement) -> PlacementChooser {
        PlacementChooser { limits, field, given: HashMap::new(), fits: (None, Vec::new()) }
    }

    /// An entrant that the newcomer has not met, or else whoever will narrow its interval most.
    fn opponent(
        &self,
        newcomer: PlayerId,
        fit: &rating::Placement,
        rounds: &Rounds,
    ) -> Option<PlayerId> {
        let table = &self.field.table;
        let others = || self.field.members.iter().filter(|member| member.id != newcomer);
        let met = |&id: &PlayerId| rounds.rounds_between(table.name(newcomer), table.name(id));
        let least_met =
            others().filter(|other| !other.is_rung).map(|other| other.id).min_by_key(met);
        least_met.filter(|id| met(id) == 0).or_else(|| {
            let ids: Vec<_> = others().map(|member| member.id).collect();
            let control = rounds.least_played_control(table.name(newcomer));
            let handicap =
                |id| table.rung_ratings(id, newcomer, control).map_or(0.0, |[own, now]| now - own);
            fit.next_opponent(&ids, handicap).or(least_met).filter(|_| !self.is_placed(fit))
        })
    }

    fn is_placed(&self, fit: &rating::Placement) -> bool {
        fit.precision().is_some_and(|elo| elo <= self.limits.precision) || fit.is_off_the_scale()
    }

    fn refit(&mut self) {
        if self.fits.0 != Some(self.field.version) {
            let results = self.field.table.results();
            let board = rating::fit(&results, &self.field.pins);
            let newcomers = self.field.members.iter().filter(|member| member.leads);
            let fits = newcomers.map(|new| {
                (
                    new.id,
                    rating::Placement::new(&results, &board, new.id, |id| self.field.is_rung(id)),
                )
            });
            self.fits = (Some(self.field.version), fits.collect());
        }
    }

    fn given_to(&self, id: PlayerId) -> u64 {
        self.given.get(&id).copied().unwrap_or(0)
    }
}

impl Chooser for PlacementChooser {
    fn begin_round(&mut self, rounds: &mut Rounds) -> Option<ScheduledGame> {
        self.refit();
        let pairings = self.fits.1.iter().filter_map(|(id, fit)| {
            let opponent = self.opponent(*id, fit, rounds)?;
            (self.given_to(*id) < self.limits.max_games).then_some((*id, opponent))
        });
        let (newcomer, opponent) = pairings.min_by_key(|&(id, _)| self.given_to(id))?;
        *self.given.entry(newcomer).or_default() += 2;
        let [name, other] = [newcomer, opponent].map(|id| self.field.table.name(id));
        Some(match self.field.is_rung(opponent) {
            // A rung is a match for the newcomer only at the control that it was chosen for.
            true => rounds.begin_at(name, other, rounds.least_played_control(name)),
            false => rounds.begin(name, other),
        })
    }

    fn rated_field(&mut self) -> Option<&mut RatedField> {
        Some(&mut self.field)
    }

    fn placings(&mut self) -> Option<Vec<Placing>> {
        self.refit();
        let placing = |(id, fit): &(PlayerId, rating::Placement)| {
            let worth = fit.precision().map_or(0, games_for_precision);
            let needed = games_for_precision(self.limits.precision).saturating_sub(worth);
            let allowed = self.limits.max_games.saturating_sub(self.given_to(*id));
            Placing {
                name: self.field.table.name(*id).to_owned(),
                estimate: fit.rating().into(),
                games_left: if self.is_placed(fit) { 0 } else { needed.min(allowed) },
            }
        };
        Some(self.fits.1.iter().map(placing).collect())
    }
}
