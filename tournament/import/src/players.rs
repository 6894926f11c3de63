//! The names of imported engines. Each ends in a colon and the import's label, so that none is ever
//! taken for one of the home's own, or stands in the way of a later one.

use std::collections::HashMap;

use records::{Engine, EngineName, EngineRecord, Origin, Program, Role};
use store::Store;

use crate::{Error, bundle};

pub(crate) struct Players {
    label: String,
    /// The home's name for each id of the source.
    names: HashMap<String, EngineName>,
    pub added: Vec<EngineName>,
}

impl Players {
    pub fn load(store: &Store, label: &str) -> Result<Players, Error> {
        let names = store.engines()?.into_iter().filter_map(|known| {
            let origin = known.origin.filter(|origin| origin.label == label)?;
            Some((origin.id, known.engine.name))
        });
        Ok(Players { label: label.to_owned(), names: names.collect(), added: Vec::new() })
    }

    /// Rungs and the reference engine play alike everywhere, so a bundle's are taken for the home's.
    pub fn share_ladder(&mut self, store: &Store) -> Result<(), Error> {
        for EngineRecord { engine, role, .. } in store.engines()? {
            if role == Role::Rung || matches!(engine.program, Program::Reference(_)) {
                self.names.entry(bundle::id(&engine)).or_insert(engine.name);
            }
        }
        Ok(())
    }

    /// The name of the source's engine `id`, which is registered if it is new.
    pub fn name(&mut self, store: &Store, id: &str) -> Result<EngineName, Error> {
        if let Some(name) = self.names.get(id) {
            return Ok(name.clone());
        }
        let origin = Origin { label: self.label.clone(), id: id.to_owned(), ..Origin::default() };
        let stem = as_name(bundle::without_program(id), 120);
        for stem in stem.numbered() {
            let engine = Engine::new(format!("{stem}:{}", self.label), Program::Absent, "");
            let mut record = EngineRecord::new(engine, Role::Imported);
            record.origin = Some(origin.clone());
            match store.add_engine(&record) {
                Err(store::Error::EngineExists(_)) => continue,
                added => added?,
            }
            self.added.push(record.engine.name.clone());
            self.names.insert(origin.id, record.engine.name);
            break;
        }
        Ok(self.names[id].clone())
    }
}

/// The words of `text`, joined by hyphens, as part of an engine's name.
pub(crate) fn as_name(text: &str, max_bytes: usize) -> EngineName {
    EngineName::from_words(text, "._+@", max_bytes).unwrap_or("unnamed".into())
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn any_text_gives_a_name(name in ".{0,200}", label in ".{0,60}") {
            let name = format!("{}~2000:{}", as_name(&name, 120), as_name(&label, 40));
            prop_assert!(EngineName::check(&name).is_ok(), "{name}");
        }
    }
}
