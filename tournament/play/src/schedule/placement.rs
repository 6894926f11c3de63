//! The schedule that rates new engines in as little core time as it can.

use std::collections::HashMap;

use rating::STOCKFISH_NODES_PER_MS;
use records::TimeControl;
use standings::PlayerId;

use super::{
    chooser::{Chooser, Placing},
    rated_field::{Member, RatedField},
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

/// What a move costs at each control. Those that are no measure of time all cost the same.
pub(crate) fn control_costs(controls: &[TimeControl]) -> Vec<f64> {
    let times: Option<_> = controls.iter().map(|control| control.ms_per_move()).collect();
    times.unwrap_or_else(|| vec![1.0; controls.len()])
}

/// How many games against rungs a placement needs at each of `controls`, if none is drawn.
pub fn games_by_control(controls: &[TimeControl], precision: f64) -> Vec<f64> {
    let shares = rating::control_shares(&control_costs(controls));
    // Unequal shares need more games than an even rotation, although they take less time.
    let excess = shares.iter().map(|share| share.recip()).sum::<f64>() / shares.len().pow(2) as f64;
    shares.iter().map(|share| share * excess * games_for_precision(precision) as f64).collect()
}

/// About how many more games narrow an interval to ± `wanted` Elo, when `played` games gave ± `reached`.
fn games_needed(controls: &[TimeControl], wanted: f64, reached: Option<f64>, played: u64) -> u64 {
    let without_draws = |precision| games_by_control(controls, precision).iter().sum::<f64>();
    let Some(reached) = reached else { return without_draws(wanted) as u64 };
    // An engine that often draws narrows its interval sooner, and its own pace shows by how much.
    let at_own_pace = played as f64 * ((reached / wanted).powi(2) - 1.0);
    at_own_pace.min(without_draws(wanted) - without_draws(reached)) as u64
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

    /// Whom the newcomer meets next, and the control if that is a rung.
    fn next_round(
        &self,
        newcomer: PlayerId,
        fit: &rating::Placement,
        rounds: &Rounds,
    ) -> Option<(PlayerId, Option<TimeControl>)> {
        let (table, name) = (&self.field.table, self.field.table.name(newcomer));
        let members = self.field.members.iter().filter(|it| it.id != newcomer);
        let (ids, others): (Vec<_>, HashMap<_, _>) = members.map(|it| (it.id, (it.id, it))).unzip();
        let (rungs, entrants): (Vec<_>, Vec<_>) =
            ids.iter().copied().partition(|id| others[id].is_rung);
        let met = |&id: &PlayerId| rounds.rounds_between(name, table.name(id));
        let least_met = entrants.into_iter().min_by_key(met);
        // Without a ladder, only games with the entrants can link the newcomer to the anchors.
        if let Some(stranger) = least_met.filter(|id| rungs.is_empty() && met(id) == 0) {
            return Some((stranger, None));
        }
        if self.is_placed(fit) && rounds.has_played_every_control(name) {
            return None;
        }
        let control = rounds
            .most_useful_control(name, &rungs.iter().map(|&id| table.name(id)).collect::<Vec<_>>());
        let handicap =
            |id| table.rung_ratings(id, newcomer, control).map_or(0.0, |[own, now]| now - own);
        let rotation = rotation_cost(rounds.controls());
        let opponent = fit
            .next_opponent(&ids, handicap, |id| game_cost(others[&id], control, rotation))
            .or(least_met)?;
        Some((opponent, others[&opponent].is_rung.then_some(control)))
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

/// How many times as long it takes to learn as much by rotating evenly through `controls`.
fn rotation_cost(controls: &[TimeControl]) -> f64 {
    let costs = control_costs(controls);
    let root_mean = costs.iter().map(|cost| cost.sqrt()).sum::<f64>() / costs.len() as f64;
    costs.iter().sum::<f64>() / costs.len() as f64 / root_mean.powi(2)
}

/// What a game against `opponent` costs, as a multiple of the newcomer's own thinking at `control`. Games
/// against anyone but a rung rotate evenly through the controls, and cost `rotation` times as much.
fn game_cost(opponent: &Member, control: TimeControl, rotation: f64) -> f64 {
    let Some(own_ms) = control.ms_per_move() else { return 1.0 };
    let its_ms = match opponent.nodes {
        Some(nodes) => f64::from(nodes) / STOCKFISH_NODES_PER_MS,
        None => own_ms,
    };
    (1.0 + its_ms / own_ms) * if opponent.is_rung { 1.0 } else { rotation }
}

impl Chooser for PlacementChooser {
    fn begin_round(&mut self, rounds: &mut Rounds) -> Option<ScheduledGame> {
        self.refit();
        let pairings = self.fits.1.iter().filter_map(|(id, fit)| {
            let round = self.next_round(*id, fit, rounds)?;
            (self.given_to(*id) < self.limits.max_games).then_some((*id, round))
        });
        let (newcomer, (opponent, control)) = pairings.min_by_key(|&(id, _)| self.given_to(id))?;
        *self.given.entry(newcomer).or_default() += 2;
        let [name, other] = [newcomer, opponent].map(|id| self.field.table.name(id));
        Some(match control {
            Some(control) => rounds.begin_at(name, other, control),
            None => rounds.begin(name, other),
        })
    }

    fn rated_field(&mut self) -> Option<&mut RatedField> {
        Some(&mut self.field)
    }

    fn placings(&mut self, rounds: &Rounds) -> Option<Vec<Placing>> {
        self.refit();
        let placing = |(id, fit): &(PlayerId, rating::Placement)| {
            let played = self.field.table.finished_games(*id);
            let needed =
                games_needed(rounds.controls(), self.limits.precision, fit.precision(), played);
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_games_needed_follow_the_engines_own_pace_unless_that_is_slower_than_without_draws() {
        let needed =
            |reached, played| games_needed(&brief::TIME_CONTROLS[..1], 50.0, reached, played);
        assert_eq!(needed(None, 4), 186);
        assert_eq!(needed(Some(100.0), 30), 90);
        assert_eq!(needed(Some(100.0), 1000), 186 - 47);
        assert_eq!(needed(Some(40.0), 200), 0);
    }
}
