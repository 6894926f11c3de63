//! The engines that play the ladder's rungs.

use std::{collections::BTreeSet, fmt};

use records::{CheckReport, Engine, EngineRecord, Role};
use store::{Lock, Store};

use crate::{Error, Ladder, Rung, anchors, ladder::reference_version};

/// An engine that rungs are made from.
struct Family {
    version: String,
    engine: Engine,
    check: CheckReport,
}

impl Family {
    fn reference() -> Family {
        let version = reference_version(reference_engine::STRENGTH_VERSION);
        Family { engine: anchors::reference(&version), version, check: CheckReport::default() }
    }

    /// The home's Stockfish, unless arguments or options may make it play unlike others of its
    /// version.
    fn stockfish(engines: &[EngineRecord]) -> Option<Family> {
        let EngineRecord { engine, check, .. } = (engines.iter())
            .find(|known| known.role == Role::Anchor && known.engine.name == brief::STOCKFISH.name)
            .filter(|known| known.engine.options.is_empty() && known.engine.args.is_empty())?;
        let id_name = check.id_name.as_ref()?.to_lowercase();
        let words = id_name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
        let version = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
        Some(Family { version, engine: engine.clone(), check: check.clone() })
    }

    /// The engine of a rung, if the rung is of this family.
    fn engine(&self, rung: &Rung) -> Option<Engine> {
        let engine = Engine { name: rung.to_string(), nodes: rung.nodes, ..self.engine.clone() };
        (rung.engine == self.version).then_some(engine)
    }
}

/// The rungs at these node counts and their engines, from the weakest up: the reference engine's,
/// then the lower anchor itself, and then Stockfish's if the home has it.
pub fn rung_chain(
    store: &Store,
    reference_nodes: &[u32],
    stockfish_nodes: &[u32],
) -> Result<Vec<(Rung, Engine)>, Error> {
    let (reference, stockfish) = (Family::reference(), Family::stockfish(&store.engines()?));
    let ascending = |nodes: &[u32]| BTreeSet::from_iter(nodes.to_vec()).into_iter().map(Some);
    let below = ascending(reference_nodes).chain([None]).map(|nodes| (&reference, nodes));
    let above = (stockfish.iter())
        .flat_map(|family| ascending(stockfish_nodes).map(move |nodes| (family, nodes)));
    let with_engine = |(family, nodes): (&Family, _)| {
        let rung = Rung { engine: family.version.clone(), nodes };
        let engine = family.engine(&rung).expect("the rung is of this family");
        (rung, engine)
    };
    Ok(below.chain(above).map(with_engine).collect())
}

/// The warning that the ladder has no links for the home's Stockfish, which calls itself this.
#[derive(Debug)]
pub struct NoLadder(Option<String>);

impl fmt::Display for NoLadder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "warning: there is no ladder for {:.40}, so intervals between the anchors stay wide. \
             `chessbench ladder play` makes one.",
            self.0.as_deref().unwrap_or("this Stockfish")
        )
    }
}

/// Registers each rung that has links and that the home can play. Returns a warning if the home has a
/// Stockfish for which the ladder has no links.
pub fn register_rungs(store: &Store) -> Result<Option<NoLadder>, Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let mut engines = store.engines()?;
    let stockfish = Family::stockfish(&engines);
    let families = [Some(&Family::reference()), stockfish.as_ref()];
    let ladder = Ladder::load(store)?;
    let rungs = || ladder.links().iter().flat_map(|link| [&link.lower, &link.upper]);
    for rung in rungs() {
        let made = families.iter().flatten().find_map(|f| Some((f.engine(rung)?, f.check.clone())));
        if let (Some((engine, check)), None) = (made, rung.among(&engines)) {
            let record = EngineRecord { check, ..EngineRecord::new(engine, Role::Rung) };
            store.add_engine(&record)?;
            engines.push(record);
        }
    }
    let is_linked =
        stockfish.is_some_and(|family| rungs().any(|rung| rung.engine == family.version));
    let unlinked = store.engine(brief::STOCKFISH.name).ok().filter(|_| !is_linked);
    Ok(unlinked.map(|known| NoLadder(known.check.id_name)))
}
