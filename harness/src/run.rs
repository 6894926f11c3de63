//! Driving a run.

use std::{
    fs::{self, File, TryLockError},
    thread,
    time::Duration,
};

use brief::Edition;
use llm::{Budget, Client, Ending, Journal, Price, Progress, Task, ToolSchema};
use records::{
    EngineName, StopFlag,
    run::{Invocation, RunRecord, Status},
};

use crate::{
    Error, Folder, Make,
    builds::Builds,
    disk,
    error::At,
    folder, manifest,
    tools::Toolbox,
    trials::{Sparring, Trials, core_time_used},
    workspace::Workspace,
};

/// The sole right to drive a run. It ends when it is dropped, or when its process dies in any way.
///
/// [`drive`](Self::drive) it, register the engine if it is over, then [`close`](Self::close) it. A
/// run that is not closed reads as interrupted, so no crash leaves one finished without its engine.
#[derive(Debug)]
pub struct Run {
    folder: Folder,
    record: RunRecord,
    _lock: Lock,
}

impl Run {
    /// Creates a run. A replay is given the bytes of its recording to keep.
    pub fn create(
        folder: Folder,
        record: RunRecord,
        recording: Option<&[u8]>,
    ) -> Result<Run, Error> {
        fs::create_dir_all(folder.path()).at(folder.path())?;
        let run = Run { _lock: Lock::take(&folder)?, folder, record };
        if let Some(recording) = recording {
            disk::replace(&run.folder.recording_path(), recording, None)?;
        }
        run.save()?;
        Ok(run)
    }

    /// Opens a run that no other process is driving.
    pub fn open(folder: Folder) -> Result<Run, Error> {
        let lock = Lock::take(&folder)?;
        let path = folder.manifest_path();
        let missing = || Error::Damaged { path: path.clone(), cause: "it is missing".into() };
        Ok(Run { record: manifest::load(&path)?.ok_or_else(missing)?, folder, _lock: lock })
    }

    pub fn folder(&self) -> &Folder {
        &self.folder
    }

    /// Its record, as of the last [`drive`](Self::drive).
    pub fn record(&self) -> &RunRecord {
        &self.record
    }

    /// Records that it is being started or resumed, with its key's variable and its limit on cost.
    pub fn begin(
        &mut self,
        invocation: Invocation,
        api_key_env: Option<String>,
        max_cost_usd: Option<f64>,
    ) -> Result<(), Error> {
        let record = &mut self.record;
        record.invocations.push(invocation);
        (record.status, record.detail) = (Status::Running, None);
        (record.api_key_env, record.max_cost_usd) = (api_key_env, max_cost_usd);
        self.save()
    }

    /// Gives the model its turns, from wherever the run stands, until it ends or `stop` is set.
    /// This blocks, so runs that go side by side need a thread each. `shared_limit` is asked before each
    /// request, as [`llm::Tools::may_go_on`] is.
    pub fn drive(
        &mut self,
        client: &Client,
        make: impl Make,
        sparring: &dyn Sparring,
        shared_limit: &dyn Fn(llm::Spent) -> Result<(), String>,
        progress: impl FnMut(Progress<'_>),
        stop: &StopFlag,
    ) -> Result<(), Error> {
        let mut journal = Journal::open(self.folder.transcript_path())?;
        let edition = Edition::named(self.record.model.edition);
        let left = edition.core_time.saturating_sub(core_time_used(journal.transcript()));
        let mut tools = Toolbox {
            trials: Trials { sparring, left },
            offered: edition.tools,
            shared_limit,
            workspace: Workspace::open(self.folder.path())?,
            builds: Builds::new(self.folder.clone(), journal.transcript(), make),
        };
        let task = task(edition, &self.record);
        let turns = llm::run(client, &task, &mut tools, &mut journal, progress);
        let outcome = llm::block_on(llm::unless_stopped(stop, turns));
        // The signal that set `stop` may have killed a build too, which then looks like our fault.
        let outcome = outcome.filter(|it| !(it.ending == Ending::OurFault && stop.is_set()));
        (self.record.status, self.record.detail) =
            outcome.map_or((Status::Interrupted, None), |it| (status(it.ending), it.detail));
        folder::update(&mut self.record, journal.transcript());
        if self.record.status.is_over() {
            tools.builds.remove_failed(None)?;
        }
        Ok(())
    }

    /// Stores how the run stands, with the name of its engine, or with the fault of ours that
    /// stopped it. If even that cannot be stored, the run will read as interrupted.
    pub fn close(mut self, engine: Result<Option<EngineName>, String>) -> RunRecord {
        match engine {
            Ok(engine) => self.record.engine = engine,
            Err(fault) => self.blame_us(fault),
        }
        if let Err(error) = self.save()
            && self.record.status != Status::OurFault
        {
            self.blame_us(error.to_string());
        }
        self.record
    }

    /// Gives a cost to the turns that were taken without a price.
    pub fn apply_price(mut self, price: &Price) -> Result<(), Error> {
        let mut journal = Journal::open(self.folder.transcript_path())?;
        journal.apply_price(price)?;
        self.record.spent.cost_usd = journal.transcript().totals().cost_usd;
        self.save()
    }

    /// Changes its manifest, such as what it counts as. The rest of its folder stays.
    pub fn amend(mut self, change: impl FnOnce(&mut RunRecord)) -> Result<(), Error> {
        change(&mut self.record);
        self.save()
    }

    fn blame_us(&mut self, fault: String) {
        (self.record.status, self.record.detail) = (Status::OurFault, Some(fault));
        if let Ok(transcript) = self.folder.transcript() {
            folder::update(&mut self.record, &transcript);
        }
    }

    fn save(&self) -> Result<(), Error> {
        manifest::save(&self.folder.manifest_path(), &self.record)
    }
}

fn task(edition: &Edition, record: &RunRecord) -> Task {
    let tools = edition.describe_tools(record.model.backend).map(|tool| ToolSchema {
        name: tool.name.to_owned(),
        description: tool.description.to_owned(),
        parameters: tool.parameters,
    });
    let budget = Budget { max_turns: Some(record.max_turns), max_cost_usd: record.max_cost_usd };
    Task::new(edition.system_prompt, edition.user_message, tools.collect(), budget)
}

fn status(ending: Ending) -> Status {
    match ending {
        Ending::Finished => Status::Finished,
        Ending::OutOfTurns => Status::OutOfTurns,
        Ending::ContextFull => Status::ContextFull,
        Ending::Refused => Status::Refused,
        Ending::CostLimit => Status::CostLimit,
        Ending::VendorFault => Status::VendorFault,
        Ending::OurFault => Status::OurFault,
    }
}

#[derive(Debug)]
struct Lock(File);

impl Lock {
    fn take(folder: &Folder) -> Result<Lock, Error> {
        let path = folder.lock_path();
        let file = File::options().create(true).append(true).open(&path).at(&path)?;
        // A reader holds the lock for an instant, to see whether the run is being driven.
        for _ in 0..25 {
            match file.try_lock() {
                Ok(()) => return Ok(Lock(file)),
                Err(TryLockError::WouldBlock) => thread::sleep(Duration::from_millis(20)),
                Err(TryLockError::Error(cause)) => return Err(cause).at(&path),
            }
        }
        Err(Error::Busy(folder.path().to_owned()))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}
