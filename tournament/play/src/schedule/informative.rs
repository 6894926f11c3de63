//! The schedule that narrows the whole board's intervals most.

use std::collections::HashMap;

use standings::PlayerId;

use super::{chooser::Chooser, rated_field::RatedField};
use crate::{Rounds, ScheduledGame};

pub(super) struct Informative {
    field: RatedField,
    /// How many pairings are chosen from one fit, which is enough to fill every core.
    batch: usize,
    /// The rest of the present batch, the next one last.
    pairings: Vec<(PlayerId, PlayerId)>,
}

impl Informative {
    pub fn new(field: RatedField, jobs: usize) -> Informative {
        Informative { field, batch: jobs.div_ceil(2), pairings: Vec::new() }
    }
}

impl Chooser for Informative {
    fn begin_round(&mut self, rounds: &mut Rounds) -> Option<ScheduledGame> {
        let RatedField { table, pins, members, .. } = &self.field;
        let by_id: HashMap<_, _> = members.iter().map(|member| (member.id, member)).collect();
        // An engine may have been retired since the batch was chosen.
        self.pairings.retain(|(a, b)| by_id.contains_key(a) && by_id.contains_key(b));
        if self.pairings.is_empty() {
            let may_meet = |a, b| {
                let (a, b) = (by_id[&a], by_id[&b]);
                (a.leads || b.leads) && !(a.has_fixed_nodes && b.has_fixed_nodes)
            };
            let ids: Vec<_> = members.iter().map(|member| member.id).collect();
            let (results, batch) = (table.results(), self.batch);
            self.pairings =
                rating::informative_pairings_where(&results, pins, &ids, batch, may_meet);
            self.pairings.reverse();
        }
        let (one, other) = self.pairings.pop()?;
        let (engine, opponent) = if self.field.is_rung(one) { (other, one) } else { (one, other) };
        let (name, control) = (table.name(engine), rounds.least_played_control(table.name(engine)));
        let ratings =
            |id| table.rung_ratings(id, engine, control).filter(|_| self.field.is_rung(id));
        let Some([wanted, _]) = ratings(opponent) else {
            return Some(rounds.begin(name, table.name(opponent)));
        };
        // A rung was chosen for its rating, and at this control another may count as nearer to that.
        let misses =
            members.iter().filter_map(|it| Some((it.id, (ratings(it.id)?[1] - wanted).abs())));
        let (rung, _) = misses.min_by(|a, b| a.1.total_cmp(&b.1))?;
        Some(rounds.begin_at(name, table.name(rung), control))
    }

    fn rated_field(&mut self) -> Option<&mut RatedField> {
        Some(&mut self.field)
    }
}
