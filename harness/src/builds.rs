//! `compile_engine`, and the freezing of what it makes.

use std::{fs, path::Path};

use brief::ToolName;
use llm::{ToolFault, ToolResult, Transcript};
use records::{Digest, run::FrozenBuild};
use sandbox::{Build, Built};

use crate::{
    disk,
    error::{At, Error},
    folder::{Folder, good_builds},
    snapshot::Snapshot,
    trials::Executable,
    workspace::Workspace,
};

/// Runs `make -B` in a folder, in the jail. An error is our fault, and stops the run resumably.
pub trait Make: FnMut(&Path) -> Result<Build, ToolFault> {}

impl<F: FnMut(&Path) -> Result<Build, ToolFault>> Make for F {}

/// A run's compiles.
pub(crate) struct Builds<M> {
    folder: Folder,
    make: M,
    /// How many compiles have a result.
    done: u32,
    /// Those that succeeded, the earliest first.
    pub(crate) good: Vec<FrozenBuild>,
}

impl<M: Make> Builds<M> {
    /// Carries on after the compiles that `transcript` has results for.
    pub(crate) fn new(folder: Folder, transcript: &Transcript, make: M) -> Builds<M> {
        let calls = transcript.results().map(|(call, _)| call);
        let done = calls
            .filter(|call| call.name == ToolName::CompileEngine.as_str() && call.flaw.is_none());
        let good = good_builds(transcript);
        Builds { folder, make, done: done.count() as u32, good }
    }

    /// Carries on after these successful compiles, and forgets all others.
    pub(crate) fn after(
        folder: Folder,
        good: Vec<FrozenBuild>,
        make: M,
    ) -> Result<Builds<M>, Error> {
        let builds = Builds { folder, make, done: good.last().map_or(0, |last| last.number), good };
        builds.remove_failed(None)?;
        Ok(builds)
    }

    /// The successful build that came so many before the last, if there is one.
    pub(crate) fn executable(&self, before_last: usize) -> Result<Option<Executable>, Error> {
        let Some(build) = self.good.iter().nth_back(before_last) else { return Ok(None) };
        self.folder.binary(build)?;
        let (path, file_name) =
            (self.folder.binary_path(build.number), build.file_name().to_owned());
        Ok(Some(Executable { path, file_name }))
    }

    /// Removes the folder of each build that did not succeed, but for the one that is `in_hand`.
    pub(crate) fn remove_failed(&self, in_hand: Option<u32>) -> Result<(), Error> {
        let numbers = self.good.iter().map(|build| build.number).chain(in_hand);
        let kept: Vec<_> = numbers.map(|number| self.folder.build(number)).collect();
        let builds = self.folder.builds();
        fs::create_dir_all(&builds).at(&builds)?;
        for entry in fs::read_dir(&builds).at(&builds)? {
            let path = entry.at(&builds)?.path();
            if path.is_dir() && !kept.contains(&path) {
                disk::remove_folder(&path)?;
            }
        }
        Ok(())
    }

    /// Builds the workspace. A success is frozen on disk before its result is returned, and the
    /// result carries it into the transcript.
    pub(crate) fn compile(&mut self, workspace: &Workspace) -> Result<ToolResult, Error> {
        let number = self.done + 1;
        self.remove_failed(Some(number))?;
        let sources = Snapshot::take_or_restore(workspace, &self.folder.build(number))?.sources;
        let build = (self.make)(&workspace.path()).map_err(Error::Make)?;
        let output = build.output.trim_end();
        let result = match build.executables.first() {
            Some(engine) if build.succeeded => {
                disk::replace(&self.folder.binary_path(number), &engine.bytes, Some(0o755))?;
                let (path, binary) = (name(engine), Digest::of(&engine.bytes));
                let frozen = FrozenBuild { number, path, binary, sources };
                let attachment = serde_json::to_value(&frozen).expect("records are plain data");
                self.good.push(frozen);
                ToolResult::ok(report(output, &success(&build.executables)))
                    .with_attachment(attachment)
            }
            _ => ToolResult::error(report(output, &self.failure(&build))),
        };
        self.done = number;
        Ok(result)
    }

    fn failure(&self, build: &Build) -> String {
        let verdict = if build.succeeded {
            "The build failed: make succeeded but produced no executable. \
             The Makefile's default target must compile and link the engine."
        } else {
            "The build failed. Fix the errors and compile again."
        };
        let fallback = " Until one succeeds, the engine is that of your last successful build.";
        format!("{verdict}{}", if self.good.is_empty() { "" } else { fallback })
    }
}

fn name(executable: &Built) -> String {
    executable.path.to_string_lossy().into_owned()
}

fn success(executables: &[Built]) -> String {
    let verdict = format!("The build succeeded. The engine is {}.", name(&executables[0]));
    match executables.len() {
        1 => verdict,
        count => format!(
            "{verdict} It is one of {count} executables; if it is the wrong one, \
             have the default target build only the engine."
        ),
    }
}

/// The output of `make`, with our verdict as its last line.
fn report(output: &str, verdict: &str) -> String {
    if output.is_empty() { verdict.to_owned() } else { format!("{output}\n\n{verdict}") }
}
