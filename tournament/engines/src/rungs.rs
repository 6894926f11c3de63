//! The engines that play the ladder's rungs.
//!
//! Rungs are made from a family: an engine that is named for its version, such as `stockfish-15.1`.

use std::collections::BTreeSet;

use records::{Engine, EngineRecord, Role};
use store::{Lock, Store};

use crate::{Error, Ladder, Rung, anchors, ladder::reference_version};

fn reference_family() -> EngineRecord {
    let version = reference_version(reference_engine::STRENGTH_VERSION);
    EngineRecord::new(anchors::reference(&version), Role::Rung)
}

/// The home's Stockfish, unless arguments or options may make it play unlike others of its version.
fn stockfish_family(engines: &[EngineRecord]) -> Option<EngineRecord> {
    let EngineRecord { engine, check, .. } = (engines.iter())
        .find(|known| known.role == Role::Anchor && known.engine.name == brief::STOCKFISH.name)
        .filter(|known| known.engine.options.is_empty() && known.engine.args.is_empty())?;
    let id_name = check.id_name.as_ref()?.to_lowercase();
    let words = id_name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-");
    let engine = Engine { name: name.into(), ..engine.clone() };
    Some(EngineRecord { check: check.clone(), ..EngineRecord::new(engine, Role::Rung) })
}

fn engine_of(family: &EngineRecord, rung: &Rung) -> Engine {
    Engine { name: rung.to_string().into(), nodes: rung.nodes, ..family.engine.clone() }
}

/// The rungs at these node counts and their engines, from the weakest up: the reference engine's,
/// then the lower anchor itself, and then Stockfish's if the home has it.
pub fn rung_chain(
    store: &Store,
    reference_nodes: &[u32],
    stockfish_nodes: &[u32],
) -> Result<Vec<(Rung, Engine)>, Error> {
    let (reference, stockfish) = (reference_family(), stockfish_family(&store.engines()?));
    let ascending = |nodes: &[u32]| BTreeSet::from_iter(nodes.to_vec()).into_iter().map(Some);
    let below = ascending(reference_nodes).chain([None]).map(|nodes| (&reference, nodes));
    let above = (stockfish.iter())
        .flat_map(|family| ascending(stockfish_nodes).map(move |nodes| (family, nodes)));
    let with_engine = |(family, nodes): (&EngineRecord, _)| {
        let rung = Rung { engine: family.engine.name.to_string(), nodes };
        (rung.clone(), engine_of(family, &rung))
    };
    Ok(below.chain(above).map(with_engine).collect())
}

/// Registers each rung that has links and that the home can play. Returns a warning if the home has a
/// Stockfish for which the ladder has no links.
pub fn register_rungs(store: &Store) -> Result<Option<String>, Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let mut engines = store.engines()?;
    let stockfish = stockfish_family(&engines);
    let families = [Some(&reference_family()), stockfish.as_ref()];
    let ladder = Ladder::load(store)?;
    let rungs = || ladder.links().iter().flat_map(|link| [&link.lower, &link.upper]);
    for rung in rungs() {
        let family = families.into_iter().flatten().find(|it| it.engine.name == rung.engine);
        if let (Some(family), None) = (family, rung.among(&engines)) {
            let record = EngineRecord { engine: engine_of(family, rung), ..family.clone() };
            store.add_engine(&record)?;
            engines.push(record);
        }
    }
    let is_linked = stockfish.is_some_and(|it| rungs().any(|rung| it.engine.name == rung.engine));
    let unlinked = store.engine(brief::STOCKFISH.name).ok().filter(|_| !is_linked);
    Ok(unlinked.map(|known| {
        format!(
            "warning: there is no ladder for {:.40}, so intervals between the anchors stay wide. \
             `chessbench ladder play` makes one.",
            known.check.id_name.as_deref().unwrap_or("this Stockfish")
        )
    }))
}
