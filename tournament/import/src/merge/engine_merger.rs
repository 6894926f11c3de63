//! Which of this home's engines each engine of another home is, and registering those that are new.

use std::{collections::HashMap, fs};

use records::{Engine, EngineName, EngineRecord, Role, run::RunRecord};
use sandbox::Jail;
use store::Store;

use crate::{Error, error::unreadable};

/// Something about a merged engine that the user should know.
#[derive(Clone, Debug)]
pub enum EngineMergeNote {
    /// Another engine has its name here.
    NameTaken { there: EngineName, here: EngineName },
    /// It keeps its games, but is retired, because it might forfeit here through no fault of its own.
    Retired { engine: EngineName, why: String },
}

/// How an engine of this home is found again. The engine of a run is renamed if the run becomes a sample.
enum Known {
    ByName(EngineName),
    ByRun(String),
}

pub(super) struct EngineMerger<'a> {
    store: &'a Store,
    other: &'a Store,
    jail: &'a Jail,
    /// By the other home's names.
    taken: HashMap<EngineName, Known>,
    pub added: Vec<EngineName>,
    pub notes: Vec<EngineMergeNote>,
}

impl<'a> EngineMerger<'a> {
    pub fn new(store: &'a Store, other: &'a Store, jail: &'a Jail) -> EngineMerger<'a> {
        EngineMerger {
            store,
            other,
            jail,
            taken: HashMap::new(),
            added: Vec::new(),
            notes: Vec::new(),
        }
    }

    /// Takes the engine that a run built. `run` is that run as this home has it.
    pub fn take_built(&mut self, theirs: &EngineRecord, run: &RunRecord) -> Result<(), Error> {
        let ours = self.store.engines()?;
        let is_its = |known: &EngineRecord| known.run.as_ref() == Some(&run.id);
        if !ours.iter().any(is_its) {
            if let Some(known) = ours.iter().find(|known| has_same_origin(known, theirs)) {
                self.taken
                    .insert(theirs.engine.name.clone(), Known::ByName(known.engine.name.clone()));
                return Ok(());
            }
            let name = run.engine.clone().unwrap_or_else(|| theirs.engine.name.clone());
            let record = EngineRecord {
                role: entries::role_of_merged(run, theirs.role),
                run: Some(run.id.clone()),
                ..theirs.clone()
            };
            self.add(record, &name, &ours)?;
        }
        self.taken.insert(theirs.engine.name.clone(), Known::ByRun(run.id.clone()));
        Ok(())
    }

    /// Takes an engine that has no run.
    pub fn take(&mut self, theirs: &EngineRecord) -> Result<(), Error> {
        let there = &theirs.engine.name;
        let ours = self.store.engines()?;
        // No two engines there may become one here, or an engine would have played itself.
        let is_unclaimed = |known: &&EngineRecord| {
            let claims =
                |it: &Known| matches!(it, Known::ByName(name) if *name == known.engine.name);
            !self.taken.values().any(claims)
        };
        let here = match ours.iter().filter(is_unclaimed).find(|known| is_same(known, theirs)) {
            Some(known) => known.engine.name.clone(),
            None => {
                let is_taken = ours.iter().any(|known| known.engine.name == *there);
                // A second anchor is rated like any engine, and so is one whose run has lost its folder.
                let is_displaced = is_taken && theirs.role == Role::Anchor;
                let role = match theirs.role {
                    Role::Entry | Role::Sample => Role::Sample,
                    _ if is_displaced => Role::Added,
                    role => role,
                };
                // Its rungs are of another Stockfish than this home's, whose own are enough to play.
                let retired = theirs.retired || is_displaced || role == Role::Rung;
                let record = EngineRecord { role, retired, run: None, ..theirs.clone() };
                let here = self.add(record, there, &ours)?;
                if is_taken {
                    let (there, here) = (there.clone(), here.clone());
                    self.notes.push(EngineMergeNote::NameTaken { there, here });
                }
                here
            }
        };
        self.taken.insert(there.clone(), Known::ByName(here));
        Ok(())
    }

    /// This home's name for each engine that has been taken.
    pub fn names(&self) -> Result<HashMap<EngineName, EngineName>, Error> {
        let ours = self.store.engines()?;
        let here = |known: &Known| match known {
            Known::ByName(name) => Some(name.clone()),
            Known::ByRun(id) => {
                ours.iter().find(|it| it.run.as_ref() == Some(id)).map(|it| it.engine.name.clone())
            }
        };
        Ok(self
            .taken
            .iter()
            .filter_map(|(there, known)| Some((there.clone(), here(known)?)))
            .collect())
    }

    /// Registers `record` under `name`, or under the first free name that is numbered after it.
    fn add(
        &mut self,
        mut record: EngineRecord,
        name: &EngineName,
        ours: &[EngineRecord],
    ) -> Result<EngineName, Error> {
        let is_free = |name: &EngineName| ours.iter().all(|known| known.engine.name != *name);
        let name = name.numbered().find(is_free).expect("the numbers do not run out");
        record.engine.name = name.clone();
        if let Some(why) = self.copy_and_check(&record)?.filter(|_| !record.retired) {
            record.retired = true;
            self.notes.push(EngineMergeNote::Retired { engine: name.clone(), why });
        }
        self.store.add_engine(&record)?;
        self.added.push(name.clone());
        Ok(name)
    }

    /// Copies an engine's program. Returns why the engine should not play here, if it should not.
    fn copy_and_check(&self, record: &EngineRecord) -> Result<Option<String>, Error> {
        let Some(digest) = record.engine.program.digest() else { return Ok(None) };
        if self.store.frozen(digest).is_err() {
            let Ok(path) = self.other.frozen(digest) else {
                return Ok(Some(
                    "its executable is missing or changed in the other home".to_owned(),
                ));
            };
            self.store.freeze(&fs::read(&path).map_err(unreadable(&path))?)?;
        }
        // The other home's word is not enough to let its engine read this machine's files.
        if let Some(path) = record.engine.readable.first() {
            return Ok(Some(format!("it reads {} on the other machine", path.display())));
        }
        if record.retired || !record.engine.program.backend().is_native() {
            return Ok(None);
        }
        let here = engines::with_check(self.store, self.jail, record.clone())?.check;
        let passed_there =
            |name: &str| record.check.checks.iter().any(|check| check.name == name && check.passed);
        let failure = here.failures().find(|check| passed_there(&check.name));
        Ok(failure.map(|check| {
            format!("it fails `{}` only on this machine: {}", check.name, check.detail)
        }))
    }
}

fn has_same_origin(ours: &EngineRecord, theirs: &EngineRecord) -> bool {
    let origins = ours.origin.as_ref().zip(theirs.origin.as_ref());
    origins.is_some_and(|(ours, theirs)| (&ours.label, &ours.id) == (&theirs.label, &theirs.id))
}

/// Whether two homes' engines are one player.
fn is_same(ours: &EngineRecord, theirs: &EngineRecord) -> bool {
    let (one, other) = (&ours.engine, &theirs.engine);
    let plays = |it: &Engine| (it.program, it.args.clone(), it.options.clone(), it.nodes);
    let versions = [ours, theirs].map(engines::stockfish_version);
    match (ours.role, theirs.role) {
        _ if theirs.origin.is_some() => has_same_origin(ours, theirs),
        (Role::Rung, Role::Rung) => one.name == other.name,
        // The scale allows for the speed of a build.
        _ if versions[0].is_some() && versions[0] == versions[1] => true,
        _ => {
            let stems = [one, other].map(|it| EngineName::from(it.name.without_number()));
            stems[0] == stems[1] && plays(one) == plays(other)
        }
    }
}
