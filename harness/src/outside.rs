//! The tools on a folder of the user's, for a model that another harness drives.
//!
//! Some harnesses start a server afresh for each call, so nothing is kept in memory between calls.

use std::{
    fs::{self, File},
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    time::Duration,
};

use brief::Edition;
use llm::{ToolCall, ToolResult};
use records::run::FrozenBuild;
use serde::{Deserialize, Serialize};

use crate::{
    Error, Folder, Make,
    builds::Builds,
    disk,
    error::At,
    snapshot::SOURCES,
    tools::Toolbox,
    trials::{Sparring, Trials},
    workspace::Workspace,
};

/// The part of the state that is ours. The state may be a folder that also holds the user's files.
const OWN_FOLDER: &str = "chessbench-tools";

/// A model's folder that belongs to no run, and the folder that holds what the tools remember of it.
#[derive(Clone, Debug)]
pub struct OutsideFolder {
    path: PathBuf,
    state: PathBuf,
}

impl OutsideFolder {
    /// Creates both folders if need be. In `state`, only `OWN_FOLDER` is ever cleared.
    pub fn open(path: &Path, state: &Path) -> Result<OutsideFolder, Error> {
        let create = |path: &Path| fs::create_dir_all(path).and_then(|()| path.canonicalize());
        let (path, state) = (create(path).at(path)?, create(state).at(state)?);
        if state.starts_with(&path) {
            // This removes it only if it is empty.
            let _ = fs::remove_dir(&state);
            return Err(Error::StateInsideFolder(state));
        }
        Ok(OutsideFolder { path, state })
    }

    /// A link to the sources of the last successful build. It exists once there has been one.
    pub fn last_build(&self) -> PathBuf {
        self.state.join("last-build")
    }

    /// Runs one of the edition's tools, as a run would. Calls from all processes take turns.
    ///
    /// Unlike in a run, a build that was cut short is not undone, since others may have written to the
    /// folder since.
    pub fn call(
        &self,
        edition: &Edition,
        call: &ToolCall,
        make: impl Make,
        sparring: &dyn Sparring,
    ) -> Result<ToolResult, Error> {
        let lock = File::open(&self.state).at(&self.state)?;
        lock.lock().at(&self.state)?;
        let kept = Folder::new(self.state.join(OWN_FOLDER));
        let memory_path = kept.path().join("memory.json");
        let before: Memory = disk::load(&memory_path)?.unwrap_or_default();
        let left = edition.core_time.saturating_sub(before.core_time_used);
        let mut tools = Toolbox {
            offered: edition.tools,
            shared_limit: &|_| Ok(()),
            workspace: Workspace::open_anywhere(&self.path, kept.path())?,
            builds: Builds::after(kept.clone(), before.builds.clone(), make)?,
            trials: Trials { sparring, left },
        };
        let result = tools.run(call)?;
        let builds = tools.builds.good.split_off(tools.builds.good.len().saturating_sub(2));
        let after =
            Memory { builds, core_time_used: before.core_time_used + left - tools.trials.left };
        if after != before {
            disk::save(&memory_path, &after)?;
        }
        if let Some(last) = after.builds.last() {
            self.link_last_build(&kept.build(last.number))?;
        }
        Ok(result)
    }

    fn link_last_build(&self, build: &Path) -> Result<(), Error> {
        let sources = build.strip_prefix(&self.state).expect("it lies there").join(SOURCES);
        let (link, staged) = (self.last_build(), build.join("link"));
        if fs::read_link(&link).is_ok_and(|target| target == sources) {
            return Ok(());
        }
        let _ = fs::remove_file(&staged);
        symlink(sources, &staged).and_then(|()| fs::rename(&staged, &link)).at(&link)
    }
}

/// What a run would find in its transcript.
#[derive(Default, PartialEq, Serialize, Deserialize)]
struct Memory {
    /// The last two successful builds.
    builds: Vec<FrozenBuild>,
    core_time_used: Duration,
}
