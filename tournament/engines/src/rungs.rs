//! The engines that play the ladder's rungs.
//!
//! Rungs are made from a family: an engine that is named for its version, such as `stockfish-15.1`.

use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
};

use records::{Engine, EngineRecord, Program, Role};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{Error, Ladder, Rung, anchors, launch::OWN_EXECUTABLE};

/// The lower and the upper rung of a link, each with its engine.
pub type RungPair = [(Rung, Engine); 2];

fn reference_family() -> EngineRecord {
    let version = format!("reference-{}", reference_engine::STRENGTH_VERSION);
    EngineRecord::new(anchors::reference(&version), Role::Rung)
}

/// The name of the upper anchor's family. It has none if it is another engine, or if arguments or options
/// may make it play unlike others of its version.
pub fn stockfish_version(
    EngineRecord { engine, check, role, .. }: &EngineRecord,
) -> Option<String> {
    let is_anchor = *role == Role::Anchor && engine.name == brief::STOCKFISH.name;
    let is_plain = engine.options.is_empty() && engine.args.is_empty();
    check.id_name.as_deref().filter(|_| is_anchor && is_plain).map(family_name)
}

/// The family of an engine that calls itself `id_name`.
pub fn family_name(id_name: &str) -> String {
    let words = id_name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("-").to_lowercase()
}

/// The engine that plays `rung` outside any home, and its file. If the rung is one of Stockfish's, that is
/// the one at `stockfish`.
pub fn homeless_rung(rung: &Rung, stockfish: &Path) -> (Engine, PathBuf) {
    let (engine, file) = match rung.is_of_reference() {
        true => (reference_family().engine, Path::new(OWN_EXECUTABLE)),
        false => (Engine::new("", Program::Absent, brief::STOCKFISH.name), stockfish),
    };
    (Engine { name: rung.to_string().into(), nodes: rung.nodes, ..engine }, file.to_owned())
}

impl Rung {
    /// Whether the built-in reference engine plays it.
    pub fn is_of_reference(&self) -> bool {
        reference_family().engine.name == self.engine
    }
}

fn stockfish_family(known: &EngineRecord) -> Option<EngineRecord> {
    let engine = Engine { name: stockfish_version(known)?.into(), ..known.engine.clone() };
    Some(EngineRecord { check: known.check.clone(), ..EngineRecord::new(engine, Role::Rung) })
}

/// The family of the home's Stockfish, if no links ship for it.
pub fn unshipped_stockfish(store: &Store) -> Result<Option<String>, Error> {
    let version = store.engines()?.iter().find_map(stockfish_version);
    Ok(version.filter(|version| Ladder::shipped().rungs().all(|rung| rung.engine != *version)))
}

fn rung_of(family: &EngineRecord, nodes: Option<u32>) -> (Rung, Engine) {
    let rung = Rung { engine: family.engine.name.to_string(), nodes };
    let engine = Engine { name: rung.to_string().into(), nodes, ..family.engine.clone() };
    (rung, engine)
}

fn ascending(nodes: &[u32]) -> impl Iterator<Item = Option<u32>> + use<> {
    BTreeSet::from_iter(nodes.to_vec()).into_iter().map(Some)
}

/// The neighbours among the rungs at these node counts, from the weakest up: the reference engine's,
/// then the lower anchor itself, and then Stockfish's if the home has it.
pub fn chain_of_rungs(
    store: &Store,
    reference_nodes: &[u32],
    stockfish_nodes: &[u32],
) -> Result<Vec<RungPair>, Error> {
    let reference = reference_family();
    let stockfish = store.engines()?.iter().find_map(stockfish_family);
    let below = ascending(reference_nodes).chain([None]).map(|nodes| rung_of(&reference, nodes));
    let above = (stockfish.iter())
        .flat_map(|family| ascending(stockfish_nodes).map(move |nodes| rung_of(family, nodes)));
    Ok(below.chain(above).collect::<Vec<_>>().array_windows().cloned().collect())
}

/// For each of these node counts, the rungs of the Stockfish at `other` and of the home's own.
pub fn rungs_across_versions(
    store: &Store,
    jail: &Jail,
    other: &Path,
    nodes: &[u32],
) -> Result<Vec<RungPair>, Error> {
    let theirs = stockfish_family(&anchors::frozen_stockfish(store, jail, other)?);
    let ours = store.engines()?.iter().find_map(stockfish_family);
    let families = theirs.zip(ours).filter(|(theirs, ours)| theirs.engine.name != ours.engine.name);
    let (theirs, ours) = families.ok_or_else(|| Error::NoSecondVersion(other.into()))?;
    Ok(ascending(nodes).map(|nodes| [rung_of(&theirs, nodes), rung_of(&ours, nodes)]).collect())
}

/// Registers each rung that has links and that the home can play.
pub fn register_rungs(store: &Store) -> Result<(), Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let mut engines = store.engines()?;
    let families = [Some(reference_family()), engines.iter().find_map(stockfish_family)];
    for rung in Ladder::load(store)?.rungs().filter(|rung| rung.nodes.is_some()) {
        let family = families.iter().flatten().find(|it| it.engine.name == rung.engine);
        if let (Some(family), None) = (family, rung.among(&engines)) {
            let record = EngineRecord { engine: rung_of(family, rung.nodes).1, ..family.clone() };
            store.add_engine(&record)?;
            engines.push(record);
        }
    }
    Ok(())
}
