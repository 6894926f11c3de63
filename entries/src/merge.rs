//! Taking in another home's runs, so that each entrant still has one entry: its earliest.
//!
//! A run's folder is prepared in [`STAGING`], and appears in the home by one rename. Every step can be
//! repeated, so a merge that is killed is completed by the next.

use std::{
    fs,
    path::{Path, PathBuf},
};

use harness::{Folder, Run};
use records::{
    EngineName, EngineRecord, Role,
    run::{CountsAs, RunRecord, Status},
};
use store::Store;

use crate::{
    error::Error,
    register::role_and_name,
    roster::{is_blank, with_fingerprint},
    runs::{folder, manifests},
};

/// The folder of the home in which runs are prepared.
const STAGING: &str = ".merging";

/// Something about a merged run that the user should know.
#[derive(Clone, Debug)]
pub enum RunMergeNote {
    /// The run is not over, and so stays where it is.
    Unfinished(String),
    /// Another run has its id here.
    IdTaken { there: String, here: String },
    /// Another model or engine has its entrant's name here.
    EntrantTaken { there: EngineName, here: EngineName },
    /// The `run` was an entry, and is a sample now, because `entry` began earlier.
    Sample { run: String, entry: String },
    /// The `run` had stopped here, and `by` takes its place.
    Replaced { run: String, by: String },
    /// The run is in both homes, and is withdrawn only in the other.
    WithdrawnThere(String),
}

/// Takes runs into a home, one by one. The caller holds the home's lock of runs.
pub struct RunMerger<'a> {
    store: &'a Store,
    runs: Vec<RunRecord>,
    pub notes: Vec<RunMergeNote>,
    /// The ids of the runs that were new.
    pub added: Vec<String>,
}

impl<'a> RunMerger<'a> {
    /// First finishes, or clears away, whatever an earlier merge left half done.
    pub fn new(store: &'a Store) -> Result<RunMerger<'a>, Error> {
        let staging = store.home().join(STAGING);
        for id in store.run_ids()?.iter().filter(|id| staging.join(id).exists()) {
            move_in(&staging.join(id), &store.run_dir(id))?;
        }
        clear(&staging)?;
        let merger =
            RunMerger { store, runs: manifests(store)?, notes: Vec::new(), added: Vec::new() };
        merger.runs.iter().try_for_each(|run| merger.follow_demotion(run))?;
        Ok(RunMerger { runs: manifests(store)?, ..merger })
    }

    /// Every run of `other` that can be merged, the earliest first.
    pub fn results_of(&mut self, other: &Store) -> Result<Vec<RunRecord>, Error> {
        let mut runs = manifests(other)?;
        let unfinished = runs.extract_if(.., |run| run.standing.is_live() && !run.status.is_over());
        self.notes.extend(unfinished.map(|run| RunMergeNote::Unfinished(run.id)));
        runs.sort_by_key(|run| run.started);
        Ok(runs)
    }

    /// Copies `theirs` from the home `other`, unless it is here. Returns it as this home has it. Its
    /// engine is named there, and is for the caller to register.
    pub fn take(&mut self, other: &Store, theirs: &RunRecord) -> Result<RunRecord, Error> {
        if let Some(twin) = self.runs.iter().find(|ours| is_same_result(ours, theirs)) {
            if theirs.withdrawal.is_some() && twin.withdrawal.is_none() {
                self.notes.push(RunMergeNote::WithdrawnThere(twin.id.clone()));
            }
            return Ok(twin.clone());
        }
        let mut run = RunRecord { entrant: self.entrant_for(theirs)?, ..theirs.clone() };
        run.id = self.id_for(theirs, &run.entrant)?;
        if run.standing.is_live() {
            self.settle_entry(&mut run)?;
        }
        if let Some(name) = &theirs.engine {
            let name = if run.standing.is_live() { role_and_name(&run).1 } else { name.clone() };
            run.engine = Some(self.free_engine_name(&name)?);
        }

        let staged = self.store.home().join(STAGING).join(&run.id);
        folder(other, &theirs.id).copy_to(&Folder::new(&staged), &run)?;
        self.store.list_run(&run.id)?;
        move_in(&staged, &self.store.run_dir(&run.id))?;
        clear(&self.store.home().join(STAGING))?;
        self.added.push(run.id.clone());
        self.runs.push(run.clone());
        Ok(run)
    }

    /// Entrants of two homes are one if they have the same model and parameters, and the same name but
    /// for what a home adds to keep names apart.
    fn entrant_for(&mut self, theirs: &RunRecord) -> Result<EngineName, Error> {
        if !theirs.standing.is_live() {
            return Ok(theirs.entrant.clone());
        }
        let holders = || self.runs.iter().filter(|run| run.standing.is_live());
        let stem = |run: &RunRecord| {
            let (name, mark) = (run.entrant.without_number(), with_fingerprint("", &run.model));
            EngineName::from(name.strip_suffix(&*mark).unwrap_or(name))
        };
        let alike = || holders().filter(|run| run.model == theirs.model);
        let same = alike().find(|run| run.entrant == theirs.entrant);
        if let Some(run) = same.or_else(|| alike().find(|run| stem(run) == stem(theirs))) {
            return Ok(run.entrant.clone());
        }
        let engines = self.store.engines()?;
        let is_free = |name: &EngineName| {
            holders().all(|run| run.entrant != *name)
                && engines.iter().all(|it| it.engine.name != *name)
        };
        let here = theirs.entrant.numbered().find(is_free).expect("the numbers do not run out");
        if here != theirs.entrant {
            let (there, here) = (theirs.entrant.clone(), here.clone());
            self.notes.push(RunMergeNote::EntrantTaken { there, here });
        }
        Ok(here)
    }

    fn id_for(&mut self, theirs: &RunRecord, entrant: &str) -> Result<String, Error> {
        let ids = self.store.run_ids()?;
        let numbered = (1..).map(|number| format!("{entrant}-run{number}"));
        let mut wishes = [theirs.id.clone()].into_iter().chain(numbered);
        let here = wishes.find(|id| {
            self.store.is_free_for_run(id)
                && !ids.iter().any(|taken| taken.eq_ignore_ascii_case(id))
        });
        let here = here.expect("the numbers do not run out");
        EngineName::check(&here).map_err(Error::BadId)?;
        if here != theirs.id {
            self.notes.push(RunMergeNote::IdTaken { there: theirs.id.clone(), here: here.clone() });
        }
        Ok(here)
    }

    fn free_engine_name(&self, name: &EngineName) -> Result<EngineName, Error> {
        let engines = self.store.engines()?;
        let is_free = |name: &EngineName| engines.iter().all(|known| known.engine.name != *name);
        Ok(name.numbered().find(is_free).expect("the numbers do not run out"))
    }

    /// Makes room for `run`, or makes it a sample. The home never has two entries of one entrant.
    fn settle_entry(&mut self, run: &mut RunRecord) -> Result<(), Error> {
        for at in 0..self.runs.len() {
            let ours = &self.runs[at];
            let is_kin = ours.standing.is_live() && ours.entrant == run.entrant;
            let are_rivals = is_kin && [ours.standing, run.standing] == [CountsAs::Entry; 2];
            // A copy of the home may have finished a run that is stopped here.
            let is_behind = is_kin && !ours.status.is_over() && ours.started == run.started;
            let (id, theirs) = (ours.id.clone(), run.id.clone());
            if is_behind || are_rivals && is_blank(ours) {
                self.reclassify(at, CountsAs::Withdrawn)?;
                self.notes.push(RunMergeNote::Replaced { run: id, by: theirs });
            } else if are_rivals && ours.started <= run.started {
                run.standing = CountsAs::Sample;
                self.notes.push(RunMergeNote::Sample { run: theirs, entry: id });
            } else if are_rivals {
                self.reclassify(at, CountsAs::Sample)?;
                self.notes.push(RunMergeNote::Sample { run: id, entry: theirs });
            }
        }
        Ok(())
    }

    fn reclassify(&mut self, at: usize, standing: CountsAs) -> Result<(), Error> {
        let run = &mut self.runs[at];
        if run.status == Status::Running {
            return Err(Error::Busy(run.id.clone()));
        }
        run.standing = standing;
        Run::open(folder(self.store, &run.id))?.amend(|run| run.standing = standing)?;
        self.follow_demotion(&self.runs[at])?;
        self.runs = manifests(self.store)?;
        Ok(())
    }

    /// Gives the engine of a run that has become a sample the name and the role of one.
    fn follow_demotion(&self, run: &RunRecord) -> Result<(), Error> {
        if run.standing != CountsAs::Sample || run.engine.is_none() {
            return Ok(());
        }
        let engines = self.store.engines()?;
        let known = engines.into_iter().find(|known| known.run.as_ref() == Some(&run.id));
        let Some(known) = known.filter(|known| known.role == Role::Entry) else { return Ok(()) };
        let (role, name) = role_and_name(run);
        let (old, name) = (known.engine.name.clone(), self.free_engine_name(&name)?);
        Run::open(folder(self.store, &run.id))?.amend(|run| run.engine = Some(name.clone()))?;
        let engine = records::Engine { name, ..known.engine };
        Ok(self.store.rewrite_engine(&old, &EngineRecord { engine, role, ..known })?)
    }
}

/// The role of the engine of a run that has been merged, which had the role `there`.
pub fn role_of_merged(run: &RunRecord, there: Role) -> Role {
    if run.standing.is_live() { role_and_name(run).0 } else { there }
}

/// Whether two homes hold one result. A run that both resumed after it was copied gives two.
fn is_same_result(ours: &RunRecord, theirs: &RunRecord) -> bool {
    let last_began = |run: &RunRecord| run.invocations.last().map(|invocation| invocation.at);
    match [ours, theirs].map(|run| run.standing == CountsAs::Imported) {
        [true, true] => ours.id == theirs.id && ours.started == theirs.started,
        [false, false] => {
            let is_as_far = ours.status.is_over() || !theirs.status.is_over();
            (ours.started, &ours.model, last_began(ours))
                == (theirs.started, &theirs.model, last_began(theirs))
                && is_as_far
        }
        _ => false,
    }
}

fn move_in(staged: &Path, place: &Path) -> Result<(), Error> {
    fs::rename(staged, place).map_err(failed(place))
}

fn clear(staging: &Path) -> Result<(), Error> {
    if staging.exists() { fs::remove_dir_all(staging).map_err(failed(staging)) } else { Ok(()) }
}

fn failed(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    let path = PathBuf::from(path);
    |cause| store::Error::Io { path, cause }.into()
}
