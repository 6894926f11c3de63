//! Who the rungs are, and which of a home's engines stand for them.

use std::fmt;

use records::{CheckReport, Engine, EngineRecord, Program, Role};
use serde::{Deserialize, Serialize};
use store::{Lock, Store};

use super::Ladder;
use crate::{Error, anchors};

/// One version of an engine at one node count. Written as its name, such as `stockfish-15.1@400`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rung {
    /// The engine and its version.
    pub engine: String,
    /// The nodes of each move. The reference engine at full strength has none: it turns the game's
    /// control into nodes itself.
    pub nodes: Option<u32>,
}

impl fmt::Display for Rung {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.engine)?;
        self.nodes.map_or(Ok(()), |nodes| write!(f, "@{nodes}"))
    }
}

impl Rung {
    /// The registered engine that plays exactly as this rung does.
    pub(crate) fn among<'a>(&self, engines: &'a [EngineRecord]) -> Option<&'a EngineRecord> {
        let name = self.to_string();
        engines.iter().find(|known| match (known.role, known.engine.program) {
            (Role::Anchor, Program::Reference(version)) => name == reference_version(version),
            (role, _) => role == Role::Rung && known.engine.name == name,
        })
    }
}

fn reference_version(version: u32) -> String {
    format!("reference-{version}")
}

/// An engine that rungs are made from.
pub(super) struct Family {
    version: String,
    engine: Engine,
    check: CheckReport,
}

impl Family {
    pub fn reference() -> Family {
        let version = reference_version(reference_engine::STRENGTH_VERSION);
        Family { engine: anchors::reference(&version), version, check: CheckReport::default() }
    }

    /// The home's Stockfish, unless arguments or options may make it play unlike others of its
    /// version.
    pub fn stockfish(engines: &[EngineRecord]) -> Option<Family> {
        let EngineRecord { engine, check, .. } = (engines.iter())
            .find(|known| known.role == Role::Anchor && known.engine.name == brief::STOCKFISH.name)
            .filter(|known| known.engine.options.is_empty() && known.engine.args.is_empty())?;
        let id_name = check.id_name.as_ref()?.to_lowercase();
        let words = id_name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        let version = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        Some(Family { version, engine: engine.clone(), check: check.clone() })
    }

    pub fn rung(&self, nodes: Option<u32>) -> Rung {
        Rung { engine: self.version.clone(), nodes }
    }

    /// The engine of a rung, if the rung is of this family.
    pub fn engine(&self, rung: &Rung) -> Option<Engine> {
        let mut engine = self.engine.clone();
        (engine.name, engine.nodes) = (rung.to_string(), rung.nodes);
        (rung.engine == self.version).then_some(engine)
    }
}

/// Registers each rung that has links and that the home can play. Returns whether the ladder has
/// links for the home's Stockfish.
pub fn register_rungs(store: &Store) -> Result<bool, Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let mut engines = store.engines()?;
    let stockfish = Family::stockfish(&engines);
    let families = [Some(&Family::reference()), stockfish.as_ref()];
    let ladder = Ladder::load(store)?;
    let rungs = || ladder.links.iter().flat_map(|link| [&link.lower, &link.upper]);
    for rung in rungs() {
        let made = families.iter().flatten().find_map(|f| Some((f.engine(rung)?, f.check.clone())));
        if let (Some((engine, check)), None) = (made, rung.among(&engines)) {
            let mut record = EngineRecord::new(engine, Role::Rung);
            record.check = check;
            store.add_engine(&record)?;
            engines.push(record);
        }
    }
    Ok(stockfish.is_some_and(|family| rungs().any(|rung| rung.engine == family.version)))
}
