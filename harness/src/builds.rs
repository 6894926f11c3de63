//! `compile_engine`, and the freezing of what it makes.

use std::{fs, path::Path};

use brief::ToolName;
use llm::{ToolFault, ToolResult, Transcript};
use records::{Digest, run::FrozenBuild};
use sandbox::{Build, Built};

use crate::{
    disk,
    error::{At, Error},
    folder::{Folder, last_good_build},
    snapshot::Snapshot,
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
    /// The number of the last one that succeeded.
    good: Option<u32>,
}

impl<M: Make> Builds<M> {
    /// Carries on after the compiles that `transcript` has results for.
    pub(crate) fn new(folder: Folder, transcript: &Transcript, make: M) -> Builds<M> {
        let calls = transcript.results().map(|(call, _)| call);
        let done = calls
            .filter(|call| call.name == ToolName::CompileEngine.as_str() && call.flaw.is_none());
        let good = last_good_build(transcript).map(|build| build.number);
        Builds { folder, make, done: done.count() as u32, good }
    }

    /// Carries on after the successful compile with the number `good`, and forgets any that came later.
    pub(crate) fn after(folder: Folder, good: Option<u32>, make: M) -> Result<Builds<M>, Error> {
        keep_only(&folder, &[good])?;
        Ok(Builds { folder, make, done: good.unwrap_or(0), good })
    }

    /// The number of the last compile that succeeded.
    pub(crate) fn good(&self) -> Option<u32> {
        self.good
    }

    /// Builds the workspace. A success is frozen on disk before its result is returned, and the
    /// result carries it into the transcript.
    pub(crate) fn compile(&mut self, workspace: &Workspace) -> Result<ToolResult, Error> {
        let number = self.done + 1;
        keep_only(&self.folder, &[Some(number), self.good])?;
        let sources = Snapshot::take_or_restore(workspace, &self.folder.build(number))?.sources;
        let build = (self.make)(&workspace.path()).map_err(Error::Make)?;
        let output = build.output.trim_end();
        let result = match build.executables.first() {
            Some(engine) if build.succeeded => {
                disk::replace(&self.folder.binary_path(number), &engine.bytes, Some(0o755))?;
                self.good = Some(number);
                let (path, binary) = (name(engine), Digest::of(&engine.bytes));
                let frozen = FrozenBuild { number, path, binary, sources };
                ToolResult::ok(report(output, &success(&build.executables)))
                    .with_attachment(serde_json::to_value(frozen).expect("records are plain data"))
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
        format!("{verdict}{}", if self.good.is_some() { fallback } else { "" })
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

/// Removes the folder of each build that is not among `numbers`.
pub(crate) fn keep_only(folder: &Folder, numbers: &[Option<u32>]) -> Result<(), Error> {
    let builds = folder.builds();
    let kept: Vec<_> = numbers.iter().flatten().map(|&number| folder.build(number)).collect();
    fs::create_dir_all(&builds).at(&builds)?;
    for entry in fs::read_dir(&builds).at(&builds)? {
        let path = entry.at(&builds)?.path();
        if path.is_dir() && !kept.contains(&path) {
            disk::remove_folder(&path)?;
        }
    }
    Ok(())
}
