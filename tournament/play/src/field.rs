//! The engines that take part in a tournament.

use records::{Backend, Engine, EngineName, Role};
use store::Store;

use crate::Error;

/// Who plays whom.
#[derive(Clone, Debug, Default)]
pub struct Field {
    /// The engines. If there are none: every entry, anchor and added engine that is not retired.
    pub engines: Vec<EngineName>,
    /// If there are any, only pairings with one of these are played.
    pub gauntlet: Vec<EngineName>,
}

impl Field {
    /// Each engine, and whether all its pairings are played.
    pub(crate) fn members(
        &self,
        store: &Store,
        backend: Backend,
    ) -> Result<Vec<(Engine, bool)>, Error> {
        let spell = |names: &[EngineName]| -> Result<Vec<EngineName>, Error> {
            let spelt = names.iter().map(|name| match store.engine(name)? {
                record if record.retired => Err(Error::Retired(record.engine.name)),
                record if record.role == Role::Guest => Err(Error::Guest(record.engine.name)),
                record if !record.plays_on(backend) => Err(Error::OtherBackend {
                    backend: record.engine.program.backend(),
                    engine: record.engine.name,
                }),
                record => Ok(record.engine.name),
            });
            spelt.collect()
        };
        let (named, gauntlet) = (spell(&self.engines)?, spell(&self.gauntlet)?);
        let members = store.engines()?.into_iter().filter_map(|record| {
            let name = &record.engine.name;
            let by_default = named.is_empty()
                && !record.retired
                && record.plays_on(backend)
                && !matches!(record.role, Role::Sample | Role::Rung | Role::Imported);
            let leads = gauntlet.contains(name);
            (by_default || leads || named.contains(name))
                .then_some((record.engine, leads || gauntlet.is_empty()))
        });
        Ok(members.collect())
    }

    pub(crate) fn is_everyone(&self) -> bool {
        self.engines.is_empty() && self.gauntlet.is_empty()
    }
}
