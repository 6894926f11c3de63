//! The tools on a folder of the user's, for a model that another harness drives.
//!
//! Some harnesses start a server afresh for each call, so nothing is kept in memory between calls.

use std::{
    fs::{self, File},
    io,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
};

use brief::Edition;
use llm::{ToolCall, ToolResult};

use crate::{
    Error, Folder, Make, builds::Builds, error::At, snapshot::SOURCES, tools::Toolbox,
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
    ) -> Result<ToolResult, Error> {
        let lock = File::open(&self.state).at(&self.state)?;
        lock.lock().at(&self.state)?;
        let (kept, good) = (Folder::new(self.state.join(OWN_FOLDER)), self.last_build_number()?);
        let mut tools = Toolbox {
            offered: edition.tools,
            shared_limit: &|_| Ok(()),
            workspace: Workspace::open_anywhere(&self.path, kept.path())?,
            builds: Builds::after(kept.clone(), good, make)?,
        };
        let result = tools.run(call)?;
        if let Some(number) = tools.builds.good().filter(|&number| Some(number) != good) {
            let (build, link) = (kept.build(number), self.last_build());
            let sources = build.strip_prefix(&self.state).expect("it lies there").join(SOURCES);
            let staged = build.join("link");
            symlink(sources, &staged).and_then(|()| fs::rename(&staged, &link)).at(&link)?;
        }
        Ok(result)
    }

    fn last_build_number(&self) -> Result<Option<u32>, Error> {
        let link = self.last_build();
        match fs::read_link(&link) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            sources => {
                let sources = sources.at(&link)?;
                Ok(sources.iter().nth_back(1).and_then(|name| name.to_str()?.parse().ok()))
            }
        }
    }
}
