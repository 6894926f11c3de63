//! One entry for each model: which runs a command keeps, resumes, withdraws and starts.

use brief::Edition;
use models::ModelSpec;
use records::{
    Digest, EngineName,
    run::{CountsAs, Model, RunRecord, Status},
};

use crate::{
    error::Error,
    limits::BatchLimits,
    roster::{Roster, is_blank, is_entry_of},
    runs::folder,
    setting::difference,
};

/// Which runs of each model a command asks for.
#[derive(Clone, Debug)]
pub enum RunSelection {
    /// Its stopped run, or else a new one.
    OneMore,
    /// Its entry and its first samples: this many in all, and at least one. Any that it lacks are
    /// started.
    Total(usize),
    /// Its run with this id, which is started if it does not exist.
    WithId(String),
    /// The existing run with this id.
    Resume(String),
    /// A new run in the place of the one with this id, which a fault has stopped.
    Redo(String),
}

/// Something about a plan that the user may not expect.
#[derive(Clone, Debug)]
pub enum Notice {
    /// The `run` is withdrawn after so many `turns`, and a new one takes its place.
    Withdrawn { run: String, turns: u32 },
    /// The `run` begins a new entrant, although its model has run as `other`. That differs only in its
    /// name if it `is_alike`, and else in its server or parameters. The user may have meant to resume that
    /// entrant's `stopped` run.
    NewEntrant { run: String, other: EngineName, is_alike: bool, stopped: Option<String> },
    /// The `run` is a sample, because the model's `entry` was made under another brief.
    EntryHasOtherBrief { run: String, entry: String },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// Leave the run alone, since it is over or another process is driving it.
    Keep,
    Resume,
    Start,
}

/// A run that a command keeps, resumes or starts.
pub struct PlannedRun<'a> {
    pub(crate) action: Action,
    pub(crate) run: RunRecord,
    pub(crate) spec: &'a ModelSpec,
    /// The id of its model's entry, if it is a sample.
    pub(crate) sample_of: Option<String>,
}

impl PlannedRun<'_> {
    /// Whether its model will be asked anything.
    pub(crate) fn is_driven(&self) -> bool {
        self.action != Action::Keep
    }

    /// The limit on cost that is asked for now, or else the one that the run had.
    pub(crate) fn cost_limit(&self) -> Option<f64> {
        self.spec.max_cost.map_or(self.run.max_cost_usd, models::CostLimit::dollars)
    }

    /// Fails if the run is to be driven and could not begin, for example without its key.
    pub(crate) fn check(&self, limits: BatchLimits) -> Result<(), models::Error> {
        if self.is_driven() {
            self.spec.check_tools()?;
            let total = limits.max_total_cost.filter(|_| !self.run.is_replay());
            self.spec.client(self.cost_limit().or(total))?;
        }
        Ok(())
    }
}

/// What a command will do to the runs of a home. Making a plan changes nothing.
pub(crate) struct RunPlan<'home, 'a> {
    /// The home as it will be once the plan so far is carried out.
    roster: Roster<'home>,
    pub runs: Vec<PlannedRun<'a>>,
    /// The existing runs that will count as something else, by id.
    pub reclassified: Vec<(String, CountsAs)>,
    pub notices: Vec<Notice>,
}

impl<'home, 'a> RunPlan<'home, 'a> {
    pub fn new(roster: Roster<'home>) -> Self {
        RunPlan { roster, runs: Vec::new(), reclassified: Vec::new(), notices: Vec::new() }
    }

    pub fn add(&mut self, spec: &'a ModelSpec, selection: &RunSelection) -> Result<(), Error> {
        let (existing, wanted, id) = match selection {
            RunSelection::OneMore => {
                let stopped = self.runs_like(spec)?.find(|&at| self.roster.runs[at].is_stopped());
                (Vec::from_iter(stopped), 1, None)
            }
            RunSelection::Total(count) => {
                // A sample never becomes the entry, so a model that lacks one must start a run.
                let standing = self.standing_of_new_run(spec, &self.roster.entrant(spec)?);
                let kept = count.saturating_sub((standing == CountsAs::Entry).into());
                (self.runs_like(spec)?.take(kept).collect(), *count, None)
            }
            RunSelection::WithId(id) => (Vec::from_iter(self.with_id(spec, id)?), 1, Some(&**id)),
            RunSelection::Resume(id) => (vec![self.roster.available(id)?], 1, None),
            RunSelection::Redo(id) => return self.redo(spec, id),
        };
        for &at in &existing {
            self.keep_or_resume(spec, at);
        }
        for _ in existing.len()..wanted {
            let entrant = self.roster.entrant(spec)?;
            self.withdraw_blank_runs(spec, &entrant);
            self.start(spec, self.new_run(spec, entrant, id));
        }
        Ok(())
    }

    /// Where the runs that were started just as `spec` asks are in the roster, the entry first.
    fn runs_like(&self, spec: &ModelSpec) -> Result<impl Iterator<Item = usize>, Error> {
        let (Roster { runs, .. }, model) = (&self.roster, spec.identity());
        let entrant = self.roster.entrant(spec)?;
        let is_like = |run: &RunRecord| {
            run.entrant == entrant && run.model == model && difference(spec, run).is_none()
        };
        let mut like: Vec<_> = (0..runs.len()).filter(|&at| is_like(&runs[at])).collect();
        // An entry that was redone may have started after its samples.
        like.sort_by_key(|&at| runs[at].standing != CountsAs::Entry);
        Ok(like.into_iter())
    }

    /// The model's run with this id. As in the original ChessBench, each model has ids of its own.
    fn with_id(&self, spec: &ModelSpec, id: &str) -> Result<Option<usize>, Error> {
        EngineName::check_part(id).map_err(Error::BadId)?;
        let model = spec.identity();
        let has_id = |run: &RunRecord| run.id == id || run.id == format!("{}-{id}", run.entrant);
        let is_named = |run: &RunRecord| spec.name.as_ref().is_none_or(|it| *it == run.entrant);
        let is_its = |run: &&RunRecord| run.model == model && is_named(run) && has_id(run);
        let found = self.roster.runs.iter().find(is_its);
        let Some(run) = found else { return Ok(None) };
        match difference(spec, run) {
            None => self.roster.available(&run.id).map(Some),
            Some(_) if is_blank(run) => Ok(None),
            Some(setting) => Err(Error::IdTaken { run: run.id.clone(), setting }),
        }
    }

    /// Only a fault earns a second try. Any other would make the entry the best of several.
    fn redo(&mut self, spec: &'a ModelSpec, id: &str) -> Result<(), Error> {
        let old = self.roster.runs.remove(self.roster.available(id)?);
        // A fault in registering the engine comes after the model's last turn, and cuts nothing short.
        let model_was_done = folder(self.roster.store, id).transcript().is_ok_and(|transcript| {
            transcript.ending().is_some_and(|(ending, _)| !ending.is_resumable())
        });
        if model_was_done || !matches!(old.status, Status::VendorFault | Status::OurFault) {
            return Err(Error::NotRedoable { run: old.id, is_over: old.status.is_over() });
        }
        self.withdraw(&old);
        let RunRecord { entrant, model, standing, max_cost_usd, .. } = old;
        let run = RunRecord { model, standing, max_cost_usd, ..self.new_run(spec, entrant, None) };
        self.start(spec, run);
        Ok(())
    }

    fn keep_or_resume(&mut self, spec: &'a ModelSpec, at: usize) {
        let mut run = self.roster.runs[at].clone();
        if self.runs.iter().any(|planned| planned.run.id == run.id) {
            return;
        }
        let action = if run.is_stopped() { Action::Resume } else { Action::Keep };
        if action == Action::Resume {
            self.settle_entry(&mut run);
            if run.standing != self.roster.runs[at].standing {
                self.reclassified.push((run.id.clone(), run.standing));
            }
            self.roster.runs[at] = RunRecord { status: Status::Running, ..run.clone() };
        }
        self.push(action, run, spec);
    }

    fn start(&mut self, spec: &'a ModelSpec, mut run: RunRecord) {
        self.settle_entry(&mut run);
        let (runs, model) = (&self.roster.runs, &run.model);
        let board = |model: &Model| (model.backend, model.edition);
        let namesake = runs
            .iter()
            .rfind(|other| other.model.name == model.name && board(&other.model) == board(model));
        if let Some(other) = namesake.filter(|_| runs.iter().all(|it| it.entrant != run.entrant)) {
            let stopped = other.is_stopped().then(|| other.id.clone());
            let is_alike = other.model == *model;
            let (run, other) = (run.id.clone(), other.entrant.clone());
            self.notices.push(Notice::NewEntrant { run, other, is_alike, stopped });
        }
        self.roster.runs.push(run.clone());
        self.push(Action::Start, run, spec);
    }

    fn push(&mut self, action: Action, run: RunRecord, spec: &'a ModelSpec) {
        let entry =
            self.roster.entry(&run.entrant, None).filter(|_| run.standing == CountsAs::Sample);
        let sample_of = entry.map(|entry| entry.id.clone());
        self.runs.push(PlannedRun { action, run, spec, sample_of });
    }

    /// Leaves the entrant of `run`, which is about to be driven, with at most one entry.
    ///
    /// If another run holds the entry, this one is a sample. Otherwise any entry that was made under
    /// another brief is stored as non-standard, so that it cannot come back with that brief.
    fn settle_entry(&mut self, run: &mut RunRecord) {
        let (entrant, own_id) = (&run.entrant, Some(run.id.as_str()));
        match (run.standing, self.roster.entry(entrant, own_id)) {
            (CountsAs::Entry | CountsAs::Sample, Some(entry)) => {
                run.standing = CountsAs::Sample;
                if entry.brief_hash != run.brief_hash {
                    let (run, entry) = (run.id.clone(), entry.id.clone());
                    self.notices.push(Notice::EntryHasOtherBrief { run, entry });
                }
            }
            (CountsAs::Entry, None) => {
                for old in self.roster.runs.iter_mut().filter(|it| is_entry_of(entrant, own_id, it))
                {
                    old.standing = CountsAs::NonStandard;
                    self.reclassified.push((old.id.clone(), old.standing));
                }
            }
            _ => {}
        }
    }

    fn withdraw_blank_runs(&mut self, spec: &ModelSpec, entrant: &str) {
        let model = spec.identity();
        let is_in_the_way =
            |run: &mut RunRecord| is_blank(run) && (run.model == model || run.entrant == entrant);
        let blank: Vec<_> = self.roster.runs.extract_if(.., is_in_the_way).collect();
        blank.iter().for_each(|run| self.withdraw(run));
    }

    fn withdraw(&mut self, run: &RunRecord) {
        self.reclassified.push((run.id.clone(), CountsAs::Withdrawn));
        self.notices.push(Notice::Withdrawn { run: run.id.clone(), turns: run.spent.turns });
    }

    fn standing_of_new_run(&self, spec: &ModelSpec, entrant: &str) -> CountsAs {
        if spec.max_turns.is_some_and(|turns| turns != Edition::named(spec.edition).turns) {
            CountsAs::NonStandard
        } else if self.roster.entry(entrant, None).is_some() {
            CountsAs::Sample
        } else {
            CountsAs::Entry
        }
    }

    fn new_run(&self, spec: &ModelSpec, entrant: EngineName, id: Option<&str>) -> RunRecord {
        let (edition, standing) =
            (Edition::named(spec.edition), self.standing_of_new_run(spec, &entrant));
        let max_turns = spec.max_turns.unwrap_or(edition.turns);
        let brief = (edition.version, edition.hash(spec.backend));
        RunRecord {
            id: self.roster.free_id(&entrant, id),
            entrant,
            recording: spec.recording.as_ref().map(Digest::of),
            ..RunRecord::new(spec.identity(), standing, max_turns, brief, jiff::Timestamp::now())
        }
    }
}
