//! How long one player thought in its games, and what its games at each control weigh.

use std::collections::BTreeMap;

use rating::Effort;
use records::TimeControl;

use crate::scale::standard_effort;

/// Games are grouped by their control if they were against a rung. All others are in the group `None`.
///
/// A placement plays the rungs more often at the quick controls, so those groups are weighted to count
/// equally. Other games rotate evenly through the controls, and count as they are.
pub(crate) type Group = Option<TimeControl>;

#[derive(Default)]
pub(crate) struct Efforts(BTreeMap<Group, Sums>);

#[derive(Default)]
struct Sums {
    games: u64,
    effort: f64,
    /// What `effort` would have been on an idle standard core.
    standard_effort: f64,
}

impl Efforts {
    pub fn add(&mut self, effort: Effort, control: TimeControl, group: Group) {
        let sums = self.0.entry(group).or_default();
        sums.games += 1;
        sums.effort += effort.0;
        sums.standard_effort += standard_effort(Some(control)).0;
    }

    /// What one game of `group` counts as.
    pub fn weight(&self, group: Group) -> f64 {
        let by_control = self.0.iter().filter(|(group, _)| group.is_some());
        let (groups, games): (Vec<Group>, Vec<_>) =
            by_control.map(|(group, sums)| (group, sums.games)).unzip();
        groups
            .iter()
            .position(|&it| it == group)
            .map_or(1.0, |at| rating::control_weights(&games)[at])
    }

    /// The mean over the games as they are weighted.
    pub fn mean(&self) -> Option<Effort> {
        let sum = |of: fn(&Sums) -> f64| {
            self.0.iter().map(|(&group, sums)| self.weight(group) * of(sums)).sum::<f64>()
        };
        (!self.0.is_empty())
            .then(|| Effort(sum(|sums| sums.effort) / sum(|sums| sums.games as f64)))
    }

    /// The effort of a game at `control`, if the machine stays as it was.
    pub fn expected_at(&self, control: TimeControl) -> Effort {
        let games = self.0.values().map(|sums| sums.games).sum::<u64>().max(1);
        let beyond_standard: f64 =
            self.0.values().map(|sums| sums.effort - sums.standard_effort).sum();
        Effort(standard_effort(Some(control)).0 + beyond_standard / games as f64)
    }
}
