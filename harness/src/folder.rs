//! Reading a run, even while it is being driven.

use std::{
    collections::BTreeSet,
    fs::{self, File, TryLockError},
    io,
    os::unix::fs::{MetadataExt, OpenOptionsExt, symlink},
    path::{Path, PathBuf},
};

use brief::ToolName;
use cap_std::fs::Dir;
use llm::Transcript;
use records::{
    Digest,
    run::{FrozenBuild, RunRecord, Spent, Status, Tokens},
};

use walkdir::WalkDir;

use crate::{
    disk,
    error::{At, Error},
    manifest, snapshot,
    workspace::Workspace,
};

#[derive(Clone, Debug)]
pub struct Folder(PathBuf);

impl Folder {
    /// The run whose folder is `path`. Nothing is read or created.
    pub fn new(path: impl Into<PathBuf>) -> Folder {
        Folder(path.into())
    }

    pub fn path(&self) -> &Path {
        &self.0
    }

    /// The run as it stands, or `None` if it has no manifest. The status is
    /// [`Running`](Status::Running) exactly when a process is driving it.
    pub fn record(&self) -> Result<Option<RunRecord>, Error> {
        let driven = self.is_driven();
        let Some(mut record) = manifest::load(&self.manifest_path())? else {
            return Ok(None);
        };
        if record.status == Status::Running {
            update(&mut record, &self.transcript()?);
            record.status = if driven { Status::Running } else { Status::Interrupted };
        } else if driven && !record.status.is_over() {
            record.status = Status::Running;
        }
        Ok(Some(record))
    }

    /// All that has happened so far.
    pub fn transcript(&self) -> Result<Transcript, Error> {
        let path = self.transcript_path();
        let exists = path.try_exists().at(&path)?;
        Ok(if exists { Transcript::read(path)? } else { Transcript::default() })
    }

    /// The manifest and the transcript as others may see them: without the address of a private
    /// server, or the words of any server's errors.
    pub fn published(&self, run: &RunRecord) -> Result<(RunRecord, Transcript), Error> {
        let (mut run, transcript) = (run.clone(), self.transcript()?.published());
        let servers = run.invocations.iter_mut().map(|invocation| &mut invocation.server);
        for address in servers.chain([&mut run.model.base_url]).flatten() {
            *address = llm::BaseUrl::published(address).to_owned();
        }
        use records::run::Status::{CostLimit, Finished, OurFault, OutOfTurns};
        if !matches!(run.status, Finished | OutOfTurns | CostLimit | OurFault) {
            run.detail = transcript.ending().and_then(|(_, detail)| detail).map(str::to_owned);
        }
        Ok((run, transcript))
    }

    /// The file that [`transcript`](Self::transcript) reads, which `replay/` can play.
    pub fn transcript_path(&self) -> PathBuf {
        self.0.join("transcript.jsonl")
    }

    /// Where a replay keeps its own copy of its recording.
    pub fn recording_path(&self) -> PathBuf {
        self.0.join("recording.jsonl")
    }

    /// The home of its own in which its builds are rated against the ladder.
    pub fn curve_path(&self) -> PathBuf {
        self.0.join("curve")
    }

    /// The executable of `build`, checked against its hash.
    pub fn binary(&self, build: &FrozenBuild) -> Result<Vec<u8>, Error> {
        read_checked(self.binary_path(build.number), build.binary)
    }

    /// The folder that holds the sources of `build`.
    pub fn sources_path(&self, build: &FrozenBuild) -> PathBuf {
        self.build(build.number).join(snapshot::SOURCES)
    }

    /// The run's sources as path and text, in order of path: those of its last successful build,
    /// checked against their hashes, or the model's files as they are if none succeeded.
    pub fn sources(&self, record: &RunRecord) -> Result<Vec<(String, String)>, Error> {
        let Some(build) = &record.build else { return snapshot::text_files(&self.0) };
        let read = |(path, &digest): (&String, &Digest)| {
            let bytes = read_checked(self.sources_path(build).join(path), digest)?;
            Ok((path.clone(), String::from_utf8_lossy(&bytes).into_owned()))
        };
        build.sources.iter().map(read).collect()
    }

    /// Fills the folder with a run that was made elsewhere: its transcript, its `sources` and, if the
    /// record has a build, that build's executable. The manifest comes last, so the run is whole or
    /// absent.
    pub fn install(
        &self,
        record: &RunRecord,
        transcript: &[u8],
        sources: &[(String, String)],
        binary: &[u8],
    ) -> Result<(), Error> {
        disk::replace(&self.transcript_path(), transcript, None)?;
        self.transcript()?;
        write_sources(&Workspace::open(&self.0)?.path(), sources)?;
        if let Some(build) = &record.build {
            write_sources(&self.sources_path(build), sources)?;
            disk::replace(&self.binary_path(build.number), binary, Some(0o755))?;
        }
        manifest::save(&self.manifest_path(), record)
    }

    /// Copies the run into the new folder `copy`, with `record` as its manifest.
    ///
    /// The run may be someone else's. So only its plain files are taken, and those links that the model
    /// has made in its workspace, which nothing follows out of it.
    pub fn copy_to(&self, copy: &Folder, record: &RunRecord) -> Result<(), Error> {
        for entry in WalkDir::new(&self.0) {
            let entry = entry.map_err(io::Error::from).at(&self.0)?;
            let from = entry.path();
            let relative = from.strip_prefix(&self.0).expect("the walk stays in its folder");
            let (to, kind) = (copy.0.join(relative), entry.file_type());
            if kind.is_dir() || entry.depth() == 0 {
                fs::create_dir_all(&to).at(&to)?;
            } else if kind.is_file() {
                let mode = fs::metadata(from).at(from)?.mode() & 0o755 | 0o600;
                let mut file =
                    File::options().write(true).create_new(true).mode(mode).open(&to).at(&to)?;
                io::copy(&mut File::open(from).at(from)?, &mut file).at(&to)?;
                file.sync_all().at(&to)?;
            } else if kind.is_symlink() && entry.depth() > 1 && relative.starts_with("workspace") {
                symlink(fs::read_link(from).at(from)?, &to).at(&to)?;
            }
        }
        manifest::save(&copy.manifest_path(), record)
    }

    /// Whether a process is driving it.
    pub fn is_driven(&self) -> bool {
        let probe =
            File::open(self.lock_path()).map(|file| (file.try_lock_shared(), file.unlock()));
        matches!(probe, Ok((Err(TryLockError::WouldBlock), _)))
    }

    pub(crate) fn lock_path(&self) -> PathBuf {
        self.0.join(".lock")
    }

    pub fn manifest_path(&self) -> PathBuf {
        self.0.join("manifest.json")
    }

    pub(crate) fn builds(&self) -> PathBuf {
        self.0.join("builds")
    }

    pub(crate) fn build(&self, number: u32) -> PathBuf {
        self.builds().join(number.to_string())
    }

    pub(crate) fn binary_path(&self, number: u32) -> PathBuf {
        self.build(number).join("engine")
    }
}

/// Writes files, given as path and text, into `folder`. A path that leads out of it is an error.
pub fn write_sources(folder: &Path, sources: &[(String, String)]) -> Result<(), Error> {
    fs::create_dir_all(folder).at(folder)?;
    let dir = Dir::open_ambient_dir(folder, cap_std::ambient_authority()).at(folder)?;
    sources.iter().try_for_each(|(path, text)| {
        let parent = Path::new(path).parent().filter(|parent| *parent != "");
        let made = parent.map_or(Ok(()), |parent| dir.create_dir_all(parent));
        made.and_then(|()| dir.write(path, text)).at(Path::new(path))
    })
}

fn read_checked(path: PathBuf, digest: Digest) -> Result<Vec<u8>, Error> {
    let bytes = fs::read(&path).at(&path)?;
    if Digest::of(&bytes) != digest {
        return Err(Error::Damaged { path, cause: "it has changed since it was frozen".into() });
    }
    Ok(bytes)
}

/// The successful builds that the transcript has results for. Only a compile's attachment
/// describes a build, since other tools may attach what they like to their results.
pub(crate) fn good_builds(transcript: &Transcript) -> Vec<FrozenBuild> {
    let compile = ToolName::CompileEngine.as_str();
    let compiles = transcript.results().filter(|(call, _)| call.name == compile);
    compiles
        .filter_map(|(_, result)| serde_json::from_value(result.attachment.clone()?).ok())
        .collect()
}

/// Brings the parts of `record` that follow from the transcript up to date.
pub(crate) fn update(record: &mut RunRecord, transcript: &Transcript) {
    let totals = transcript.totals();
    let reported: BTreeSet<_> = transcript.replies().filter_map(|it| it.model.clone()).collect();
    record.build = good_builds(transcript).pop();
    record.spent = Spent {
        turns: totals.turns,
        tokens: totals.usage.map(tokens),
        seconds: totals.seconds,
        cost_usd: totals.cost_usd,
        failed_requests: totals.failed_attempts,
        reported_models: Vec::from_iter(reported),
        output_cap: totals.max_output_tokens,
    };
}

/// A vendor's counts as a run's record keeps them.
pub fn tokens(usage: llm::Usage) -> Tokens {
    let llm::Usage { input, cached, cache_write, reasoning, output } = usage;
    Tokens {
        input,
        cached,
        cache_write: (cache_write > 0).then_some(cache_write),
        reasoning,
        output,
    }
}
