//! Which names, ids and entries are taken in a home.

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
    /// The runs as their manifests have them, without any that are withdrawn or imported.
    pub runs: Vec<RunRecord>,
    engines: Vec<EngineRecord>,
    /// Every id that the home has given out.
    ids: Vec<String>,
}

impl<'a> Roster<'a> {
    pub fn read(store: &'a Store) -> Result<Roster<'a>, Error> {
        let mut runs = manifests(store)?;
        runs.retain(|run| run.standing.is_live());
        Ok(Roster { store, runs, engines: store.engines()?, ids: store.run_ids()? })
    }

    /// The run that holds the one entry of `entrant`, leaving aside the run with the id `except`.
    ///
    /// An entry that was made under another brief holds it only if it is withdrawn, its engine is on the board, or
    /// another process may be about to put it there.
    pub fn entry(&self, entrant: &str, except: Option<&str>) -> Option<&RunRecord> {
        let holds_its_place = |run: &&RunRecord| {
            !has_other_brief(run)
                || run.status == Status::Running
                || run.withdrawal.is_some()
                || self.engines.iter().any(|known| known.run.as_ref() == Some(&run.id))
        };
        self.runs.iter().filter(|run| is_entry_of(entrant, except, run)).find(holds_its_place)
    }

    /// The name of the entrant that `spec` is. A name has one model with one set of parameters. A new name
    /// makes a new entrant of them, as a new checkpoint behind the same address needs.
    pub fn entrant(&self, spec: &ModelSpec) -> Result<EngineName, Error> {
        let model = spec.identity();
        let holders = || self.runs.iter().filter(|run| !is_blank(run));
        let holder = |name: &str| holders().find(|run| run.entrant == name);
        let mut names: Vec<&EngineName> = Vec::new();
        for run in holders().filter(|run| run.model == model) {
            if !names.contains(&&run.entrant)
                && spec.name.as_ref().is_none_or(|it| *it == run.entrant)
            {
                names.push(&run.entrant);
            }
        }
        match names[..] {
            [] => {}
            [name] => return Ok(name.clone()),
            _ => {
                let names = names.iter().map(ToString::to_string).collect();
                return Err(Error::SeveralNames { model: model.name, names });
            }
        }
        let mut name = spec.label();
        if spec.name.is_none() && holder(&name).is_some() {
            name = with_fingerprint(&name, &model);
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

/// `name` with a short hash of `model`, for when another model or other parameters have that name.
pub fn with_fingerprint(name: &str, model: &Model) -> EngineName {
    format!("{name}-{:.6}", Digest::of(store::to_json(model))).into()
}

/// Whether the manifest of `run` calls it the entry of `entrant`, and its id is not `except`.
pub(crate) fn is_entry_of(entrant: &str, except: Option<&str>, run: &RunRecord) -> bool {
    run.standing == CountsAs::Entry && run.entrant == entrant && Some(run.id.as_str()) != except
}

/// Whether the run stopped before its first turn. Such a run says nothing about its model, so a
/// later one may take its name and its place. A mistyped address thus costs a model nothing.
pub(crate) fn is_blank(run: &RunRecord) -> bool {
    run.is_stopped() && run.spent.turns == 0
}
