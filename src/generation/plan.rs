//! One entry per model: which runs a command keeps, resumes and starts.

use anyhow::bail;
use records::{
    Digest,
    run::{Model, RunRecord, Standing, Status},
};
use store::Store;

use super::{
    Request,
    names::{check, default_name},
    same_name,
};
use crate::context::Usage;

/// Which runs of each model a command asks for.
#[derive(Clone, Debug)]
pub enum Want {
    /// Its unfinished run, or else a new one.
    OneMore,
    /// Its entry and its first samples, so many in all and at least one, whether they exist yet or not.
    InAll(usize),
    /// Its run with this id, whether it exists yet or not.
    Named(String),
    /// The run with this id, which exists.
    Resume(String),
    /// A new run in the place of the one with this id, which a fault has stopped.
    Redo(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Action {
    /// It is over, or another process is driving it.
    Keep,
    Resume,
    Start,
}

pub(super) struct Step<'a> {
    pub action: Action,
    pub run: RunRecord,
    pub request: &'a Request,
}

/// What a command will do. Making one changes nothing.
pub(super) struct Plan<'a> {
    pub steps: Vec<Step<'a>>,
    /// The runs that give up their place.
    pub withdrawn: Vec<RunRecord>,
    /// What the user might not expect.
    pub notes: Vec<String>,
    /// The home's runs as they will be, without any that are withdrawn or imported.
    runs: Vec<RunRecord>,
    engines: Vec<String>,
    /// Every id that the home has given out.
    ids: Vec<String>,
    store: &'a Store,
}

impl<'a> Plan<'a> {
    pub fn new(store: &'a Store, requests: &'a [Request], want: &Want) -> anyhow::Result<Plan<'a>> {
        let mut runs = super::runs(store)?;
        runs.retain(|run| run.standing.is_live());
        let anchors = brief::ANCHORS.iter().map(|anchor| anchor.name.to_owned());
        let engines = store.engines()?.into_iter().map(|record| record.engine.name);
        let (engines, ids) = (engines.chain(anchors).collect(), store.run_ids()?);
        let (steps, withdrawn, notes) = Default::default();
        let mut plan = Plan { steps, withdrawn, notes, runs, engines, ids, store };
        for request in requests {
            plan.add(request, want)?;
        }
        Ok(plan)
    }

    fn add(&mut self, request: &'a Request, want: &Want) -> anyhow::Result<()> {
        let model = request.model();
        let like = |run: &RunRecord| run.model == model && request.conflict_with(run).is_none();
        let mut alike: Vec<_> = (0..self.runs.len()).filter(|&at| like(&self.runs[at])).collect();
        // An entry that was redone may have started after its samples.
        alike.sort_by_key(|&at| self.runs[at].standing != Standing::Entry);
        let mut alike = alike.into_iter();
        let (existing, wanted, id): (Vec<usize>, _, _) = match want {
            Want::OneMore => {
                (alike.find(|&at| is_stopped(&self.runs[at])).into_iter().collect(), 1, None)
            }
            Want::InAll(count) => {
                // No sample stands in for an entry that was withdrawn, so one run is left to start.
                let vacant = request.max_turns == brief::TURNS && !self.has_entry(&model);
                (alike.take(count - usize::from(vacant)).collect(), *count, None)
            }
            Want::Named(id) => (self.named(request, id)?.into_iter().collect(), 1, Some(id)),
            Want::Resume(id) => (vec![self.resumable(id)?], 1, None),
            Want::Redo(id) => return self.redo(request, id),
        };
        for &at in &existing {
            self.take_up(request, at);
        }
        for _ in existing.len()..wanted {
            let entrant = self.entrant(request, &model)?;
            self.make_way(&model, &entrant);
            let run = self.new_run(request, model.clone(), entrant, id.map(String::as_str));
            self.start(request, run);
        }
        Ok(())
    }

    /// Only a fault earns a second try. Any other would make the entry the best of several.
    fn redo(&mut self, request: &'a Request, id: &str) -> anyhow::Result<()> {
        let old = self.runs.remove(self.resumable(id)?);
        // A fault in registering the engine comes after the model has had its say.
        let ended = super::folder(self.store, id).transcript().is_ok_and(|transcript| {
            transcript.ending().is_some_and(|(ending, _)| !ending.is_resumable())
        });
        if ended || !matches!(old.status, Status::VendorFault | Status::OurFault) {
            let next = match old.status.is_over() {
                true => "`chessbench generate MODEL` adds a sample".to_owned(),
                false => format!("carry on with: chessbench generate --resume '{id}'"),
            };
            bail!(
                "only a run that a fault of ours or the vendor's cut short can be redone, and \
                 `{id}` is not one; {next}"
            );
        }
        let mut run = self.new_run(request, old.model.clone(), old.entrant.clone(), None);
        (run.standing, run.max_cost_usd) = (old.standing, old.max_cost_usd);
        self.start(request, run);
        self.withdrawn.push(old);
        Ok(())
    }

    /// As in the original ChessBench, each model has run ids of its own.
    fn named(&self, request: &Request, id: &str) -> anyhow::Result<Option<usize>> {
        check("--run-id", id)?;
        let model = request.model();
        let has_id = |run: &RunRecord| run.id == id || run.id == format!("{}-{id}", run.entrant);
        let found = self.runs.iter().position(|run| run.model == model && has_id(run));
        match found.map(|at| (&self.runs[at], request.conflict_with(&self.runs[at]))) {
            Some((run, Some(_))) if is_blank(run) => Ok(None),
            Some((run, Some(what))) => bail!(Usage(format!(
                "run `{}` exists, and was started with another {what}; choose another --run-id",
                run.id
            ))),
            Some((run, None)) => self.resumable(&run.id).map(Some),
            None => Ok(None),
        }
    }

    fn resumable(&self, id: &str) -> anyhow::Result<usize> {
        match self.runs.iter().position(|run| run.id == id) {
            None => bail!("run `{id}` was imported, or withdrawn when a later run took its place"),
            Some(at) if self.runs[at].status == Status::Running => {
                bail!("another process is driving run `{id}`; wait for it, or stop it")
            }
            Some(at) => Ok(at),
        }
    }

    fn take_up(&mut self, request: &'a Request, at: usize) {
        let run = self.runs[at].clone();
        let action = if is_stopped(&run) { Action::Resume } else { Action::Keep };
        if action == Action::Resume {
            self.runs[at].status = Status::Running;
        }
        if self.steps.iter().all(|step| step.run.id != run.id) {
            self.steps.push(Step { action, run, request });
        }
    }

    fn make_way(&mut self, model: &Model, entrant: &str) {
        let in_the_way = |run: &mut RunRecord| {
            is_blank(run) && (run.model == *model || same_name(&run.entrant, entrant))
        };
        self.withdrawn.extend(self.runs.extract_if(.., in_the_way));
    }

    fn has_entry(&self, model: &Model) -> bool {
        self.runs.iter().any(|run| run.model == *model && run.standing == Standing::Entry)
    }

    fn new_run(
        &self,
        request: &Request,
        model: Model,
        entrant: String,
        id: Option<&str>,
    ) -> RunRecord {
        let standing = match request.max_turns {
            brief::TURNS if self.has_entry(&model) => Standing::Sample,
            brief::TURNS => Standing::Entry,
            _ => Standing::NonStandard,
        };
        let edition = (brief::VERSION, brief::hash(request.backend));
        let mut run =
            RunRecord::new(model, standing, request.max_turns, edition, jiff::Timestamp::now());
        (run.id, run.entrant) = (self.free_id(&entrant, id), entrant);
        run.recording = request.recording_digest();
        run
    }

    fn start(&mut self, request: &'a Request, run: RunRecord) {
        if self.runs.iter().all(|other| other.entrant != run.entrant) {
            let mut others = self.runs.iter().filter(|other| {
                other.model.name == run.model.name && other.model.backend == run.model.backend
            });
            self.notes.extend(others.next_back().map(|other| another_entrant(&run, other)));
        }
        self.runs.push(run.clone());
        self.steps.push(Step { action: Action::Start, run, request });
    }

    /// One model with one set of parameters has one name, and a name has one such model.
    fn entrant(&self, request: &Request, model: &Model) -> anyhow::Result<String> {
        let holders = || self.runs.iter().filter(|run| !is_blank(run));
        let holder = |name: &str| holders().find(|run| same_name(&run.entrant, name));
        let name = match (holders().find(|run| run.model == *model), &request.name) {
            (Some(own), Some(name)) if !same_name(name, &own.entrant) => bail!(Usage(format!(
                "{} with these parameters is already entered as `{}`; leave out --name",
                model.name, own.entrant
            ))),
            (Some(own), _) => return Ok(own.entrant.clone()),
            (None, Some(name)) => check("--name", name).map(|()| name.clone())?,
            (None, None) => match default_name(model) {
                name if holder(&name).is_none() => name,
                name => format!("{name}-{:.6}", Digest::of(serde_json::to_vec(model)?)),
            },
        };
        if let Some(run) = holder(&name) {
            bail!(Usage(format!(
                "the name `{name}` belongs to {} with the parameters of run `{}`; \
                 choose another with --name",
                run.model.name, run.id
            )));
        }
        if self.engines.iter().any(|engine| same_name(engine, &name)) {
            bail!(Usage(format!("an engine is named `{name}`; choose another name with --name")));
        }
        Ok(name)
    }

    fn free_id(&self, entrant: &str, asked: Option<&str>) -> String {
        let asked = asked.into_iter().flat_map(|id| [id.to_owned(), format!("{entrant}-{id}")]);
        let first = 1 + self.runs.iter().filter(|run| run.entrant == entrant).count();
        let numbered = (first..).map(|number| format!("{entrant}-run{number}"));
        let free = |id: &String| {
            let mut taken = self.ids.iter().chain(self.runs.iter().map(|run| &run.id));
            !taken.any(|taken| same_name(taken, id)) && !self.store.run_dir(id).exists()
        };
        asked.chain(numbered).find(free).expect("the numbers do not run out")
    }
}

/// A changed port or default makes a new entrant, which a user who means to resume must hear of.
fn another_entrant(run: &RunRecord, other: &RunRecord) -> String {
    let mut note = format!(
        "{}: a new entrant, since `{}` has another server or other parameters",
        run.id, other.entrant
    );
    if is_stopped(other) {
        note += &format!(". To carry on its stopped run instead, use --resume '{}'", other.id);
    }
    note
}

/// Whether the run waits to be resumed.
fn is_stopped(run: &RunRecord) -> bool {
    !run.status.is_over() && run.status != Status::Running
}

/// A run that stopped before its first turn has shown nothing, so a mistyped flag or address does
/// not cost a model its name or its entry.
fn is_blank(run: &RunRecord) -> bool {
    is_stopped(run) && run.spent.turns == 0
}
