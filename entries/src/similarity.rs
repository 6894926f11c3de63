//! How much of a run's source is found in other runs, and in sources that the user points to.

use std::{
    cmp::Reverse,
    path::{Path, PathBuf},
};

use harness::similarity::Fingerprints;
use models::Config;
use records::run::RunRecord;
use serde::Serialize;

use crate::{
    error::Error,
    runs::{Runs, folder},
};

/// The code that a run is compared with.
#[derive(Default)]
pub struct Corpus(Vec<CodeBase>);

struct CodeBase {
    name: String,
    /// The run, if this is a run's source.
    run: Option<RunRecord>,
    prints: Fingerprints,
}

/// What a run has in common with one other code base.
#[derive(Debug, Serialize)]
pub struct Match {
    /// A run's id, or the path that the user gave.
    pub with: String,
    pub kind: MatchKind,
    /// The fraction of the run's fingerprints that the other has too.
    pub share: f64,
    /// The fingerprints that both have.
    pub matched: usize,
    /// The run's fingerprints.
    pub total: usize,
    /// Whether they have more in common than independent engines do.
    pub flagged: bool,
}

/// What a run was compared with.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MatchKind {
    /// Another run of its model. A model may well repeat itself, so this is never flagged.
    SameModel,
    /// A replay that began after the run, and may be of the run itself. It is never flagged.
    LaterReplay,
    OtherRun,
    /// Sources that the user pointed to.
    Sources,
}

impl Corpus {
    /// Reads the sources at `paths`, and those that the config points to. `warn` is told of each file that
    /// is skipped.
    pub fn read(
        paths: &[PathBuf],
        config: &Config,
        warn: impl Fn(&String),
    ) -> Result<Corpus, Error> {
        let skip = |file: &Path, why: &str| {
            warn(&format!("{} is not compared, since {why}", file.display()))
        };
        let read = |path: &PathBuf| match Fingerprints::read(path, skip)? {
            prints if prints.is_empty() => Err(Error::NoCode(path.clone())),
            prints => Ok(CodeBase { name: path.display().to_string(), run: None, prints }),
        };
        Ok(Corpus(paths.iter().chain(&config.compare_with).map(read).collect::<Result<_, _>>()?))
    }

    /// Adds every run of the home that can be read.
    pub fn with_runs(mut self, runs: Runs) -> Result<Corpus, store::Error> {
        for run in runs.all()? {
            match folder(runs.store, &run.id).sources(&run).map(Fingerprints::of_files) {
                Ok(prints) if prints.is_empty() => {}
                Ok(prints) => {
                    self.0.push(CodeBase { name: run.id.clone(), run: Some(run), prints })
                }
                Err(error) => (runs.warn)(&error),
            }
        }
        Ok(self)
    }

    /// What `run` has in common with each of the others, flagged ones first, then the closest.
    pub fn matches(&self, run: &RunRecord) -> Vec<Match> {
        let is_own = |code: &&CodeBase| code.run.is_some() && code.name == run.id;
        let Some(own) = self.0.iter().find(is_own) else { return Vec::new() };
        let compare = |other: &CodeBase| {
            let overlap = own.prints.overlap(&other.prints);
            let kind = match &other.run {
                None => MatchKind::Sources,
                Some(other) if other.model.name == run.model.name => MatchKind::SameModel,
                Some(other) if other.is_replay() && other.started > run.started => {
                    MatchKind::LaterReplay
                }
                Some(_) => MatchKind::OtherRun,
            };
            let flagged =
                overlap.is_suspect() && matches!(kind, MatchKind::OtherRun | MatchKind::Sources);
            let (share, matched, total) = (overlap.share(), overlap.matched, overlap.total);
            Match { with: other.name.clone(), kind, share, matched, total, flagged }
        };
        let mut matches: Vec<_> = self.0.iter().filter(|code| !is_own(code)).map(compare).collect();
        matches.sort_by_key(|found| Reverse((found.flagged, found.matched)));
        matches
    }
}
