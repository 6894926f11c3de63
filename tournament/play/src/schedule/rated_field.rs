//! A tournament's engines and their results so far, for the schedules that choose by results.

use records::{BySide, Engine, GameRecord, Pool, Program, Role};
use standings::{Crosstable, PlayerId};
use store::{Filter, GameScore, Store};

use crate::Error;

pub(crate) struct RatedField {
    pub table: Crosstable,
    pub pins: Vec<(PlayerId, f64)>,
    pub members: Vec<Member>,
    /// Goes up whenever the members or the results change, so that a fit can be kept until then.
    pub version: u64,
}

pub(crate) struct Member {
    pub id: PlayerId,
    /// Whether it may meet anyone. The others meet only those who lead.
    pub leads: bool,
    pub is_rung: bool,
    /// Games between two such engines would only repeat what the ladder holds.
    pub has_fixed_nodes: bool,
    pub nodes: Option<u32>,
}

impl RatedField {
    pub fn load(store: &Store, pool: &Pool) -> Result<RatedField, Error> {
        let mut table = Crosstable::default();
        let engines = table.load(store, &Filter::of_pool(pool))?;
        Ok(RatedField { pins: table.anchor_pins(&engines), table, members: Vec::new(), version: 0 })
    }

    /// Takes the field. If `with_rungs`, it first adds to it the rungs that the pool's ladder rates.
    pub fn set_field(
        &mut self,
        store: &Store,
        field: &mut Vec<(Engine, bool)>,
        with_rungs: bool,
    ) -> Result<(), Error> {
        let entrants = field.len();
        for known in store.engines()? {
            if with_rungs
                && known.role == Role::Rung
                && !known.retired
                && !field.iter().any(|(engine, _)| engine.name == known.engine.name)
            {
                let id = self.table.id(&known.engine.name);
                field.extend(self.table.is_on_ladder(id).then_some((known.engine, false)));
            }
        }
        let member = |(index, (engine, leads)): (usize, &(Engine, bool))| Member {
            id: self.table.id(&engine.name),
            leads: *leads,
            is_rung: index >= entrants,
            nodes: engine.nodes,
            has_fixed_nodes: engine.nodes.is_some()
                || matches!(engine.program, Program::Reference(_)),
        };
        self.members = field.iter().enumerate().map(member).collect();
        self.version += 1;
        Ok(())
    }

    pub fn is_rung(&self, id: PlayerId) -> bool {
        self.members.iter().any(|member| member.id == id && member.is_rung)
    }

    pub fn record(&mut self, game: &GameRecord) {
        let Some(result) = game.result else { return };
        self.table.add_score(GameScore {
            names: BySide::from_fn(|side| &*game.spec.engines[side].name),
            result,
            forfeit: game.forfeited_by().is_some(),
            time_control: game.spec.control,
            round: game.spec.round,
            overrun_ms: BySide::from_fn(|side| game.worst_overrun(side).as_millis() as u32),
            thinking: game.thinking(),
        });
        self.version += 1;
    }
}
