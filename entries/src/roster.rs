//! Which names, ids and entries are taken in a home.

use brief::Edition;
use models::ModelSpec;
use records::{
    Digest, EngineName, EngineRecord,
    run::{CountsAs, Model, RunRecord, Status},
};
use store::Store;

use crate::{error::Error, runs::manifests, setting::has_other_brief};

/// A copy of a home's runs and engines, which a plan changes as it goes.
pub(crate) struct Roster<'a> {
    pub store: &'a Store,
    pub edition: &'a Edition,
    /// The runs as their manifests have them, without any that are withdrawn or imported.
    pub runs: Vec<RunRecord>,
    engines: Vec<EngineRecord>,
    /// Every id that the home has given out.
    ids: Vec<String>,
}

impl<'a> Roster<'a> {
    pub fn read(store: &'a Store, edition: &'a Edition) -> Result<Roster<'a>, Error> {
        let mut runs = manifests(store)?;
        runs.retain(|run| run.standing.is_live());
        Ok(Roster { store, edition, runs, engines: store.engines()?, ids: store.run_ids()? })
    }

    /// The run that holds the one entry of `model`, leaving aside the run with the id `except`.
    ///
    /// An entry that was made under another brief holds it only if its engine is on the board, or
    /// another process may be about to put it there.
    pub fn entry(&self, model: &Model, except: Option<&str>) -> Option<&RunRecord> {
        let holds_its_place = |run: &&RunRecord| {
            !has_other_brief(self.edition, run)
                || run.status == Status::Running
                || self.engines.iter().any(|known| known.run.as_ref() == Some(&run.id))
        };
        self.runs.iter().filter(|run| is_entry_of(model, except, run)).find(holds_its_place)
    }

    /// The name of the entrant that `spec` is. An entrant has one name, and a name has one entrant.
    pub fn entrant(&self, spec: &ModelSpec) -> Result<EngineName, Error> {
        let model = spec.identity();
        let holders = || self.runs.iter().filter(|run| !is_blank(run));
        let holder = |name: &str| holders().find(|run| run.entrant == name);
        if let Some(RunRecord { entrant, .. }) = holders().find(|run| run.model == model) {
            return match &spec.name {
                Some(name) if name != entrant => {
                    Err(Error::AlreadyNamed { model: model.name, entrant: entrant.clone() })
                }
                _ => Ok(entrant.clone()),
            };
        }
        let mut name = spec.label();
        if spec.name.is_none() && holder(&name).is_some() {
            let parameters = serde_json::to_vec(&model).expect("records are plain data");
            name = format!("{name}-{:.6}", Digest::of(parameters)).into();
        }
        if let Some(run) = holder(&name) {
            let (model, run) = (run.model.name.clone(), run.id.clone());
            return Err(Error::NameOfEntrant { name, model, run });
        }
        let is_named = |known: &EngineRecord| known.engine.name == name;
        if engines::anchor_named(&name).is_some() || self.engines.iter().any(is_named) {
            return Err(Error::NameOfEngine(name));
        }
        Ok(name)
    }

    /// An id for a new run: the one that was `asked` for, else that with the entrant's name in
    /// front, else the entrant's name and the next number.
    pub fn free_id(&self, entrant: &str, asked: Option<&str>) -> String {
        let asked = asked.into_iter().flat_map(|id| [id.to_owned(), format!("{entrant}-{id}")]);
        let first = 1 + self.runs.iter().filter(|run| run.entrant == entrant).count();
        let numbered = (first..).map(|number| format!("{entrant}-run{number}"));
        let is_free = |id: &String| {
            let mut taken = self.ids.iter().chain(self.runs.iter().map(|run| &run.id));
            !taken.any(|taken| taken.eq_ignore_ascii_case(id)) && !self.store.run_dir(id).exists()
        };
        asked.chain(numbered).find(is_free).expect("the numbers do not run out")
    }

    /// Where the run `id` is in `runs`, unless it is not there or another process is driving it.
    pub fn available(&self, id: &str) -> Result<usize, Error> {
        match self.runs.iter().position(|run| run.id == id) {
            None => Err(Error::NotResumable(id.to_owned())),
            Some(at) if self.runs[at].status == Status::Running => Err(Error::Busy(id.to_owned())),
            Some(at) => Ok(at),
        }
    }
}

/// Whether the manifest of `run` calls it the entry of `model`, and its id is not `except`.
pub(crate) fn is_entry_of(model: &Model, except: Option<&str>, run: &RunRecord) -> bool {
    run.standing == CountsAs::Entry && run.model == *model && Some(run.id.as_str()) != except
}

/// Whether the run stopped before its first turn. Such a run says nothing about its model, so a
/// later one may take its name and its place. A mistyped address thus costs a model nothing.
pub(crate) fn is_blank(run: &RunRecord) -> bool {
    run.is_stopped() && run.spent.turns == 0
}
