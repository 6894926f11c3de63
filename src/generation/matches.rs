//! How much of a run's source is found in other runs, and in sources that the user points to.

use std::path::PathBuf;

use anyhow::ensure;
use harness::similarity::Fingerprints;
use records::run::RunRecord;
use serde::Serialize;
use store::Store;

use super::folder;
use crate::{config::Config, output};

/// The bodies of source that a run is compared with.
pub struct Library(Vec<Body>);

struct Body {
    name: String,
    /// The run, if this is a run's source.
    run: Option<RunRecord>,
    prints: Fingerprints,
}

/// What a run has in common with one other body of source.
#[derive(Debug, Serialize)]
pub struct Match {
    /// A run's id, or the path that the user gave.
    pub with: String,
    pub kind: Kind,
    /// The fraction of the run's fingerprints that the other has too.
    pub share: f64,
    pub matched: usize,
    pub total: usize,
    pub flagged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A model may well repeat itself, so this is never flagged.
    SameModel,
    /// A replay that began after the run, and may be of the run itself. It is never flagged.
    LaterReplay,
    OtherRun,
    Sources,
}

impl Library {
    /// Reads the sources that the flags and the config point to.
    pub fn read(flags: &[PathBuf], config: &Config) -> anyhow::Result<Library> {
        let read = |path: &PathBuf| {
            let (name, prints) = (path.display().to_string(), Fingerprints::read(path)?);
            ensure!(!prints.is_empty(), "{name} holds no C or C++ code to compare with");
            Ok(Body { name, run: None, prints })
        };
        Ok(Library(flags.iter().chain(&config.compare_with).map(read).collect::<Result<_, _>>()?))
    }

    /// Adds every run of the home that can be read.
    pub fn with_runs(mut self, store: &Store) -> anyhow::Result<Library> {
        for run in super::readable_runs(store)? {
            match folder(store, &run.id).fingerprints(&run) {
                Ok(prints) if prints.is_empty() => {}
                Ok(prints) => self.0.push(Body { name: run.id.clone(), run: Some(run), prints }),
                Err(error) => output::note(format_args!("warning: {error}")),
            }
        }
        Ok(self)
    }

    /// What `run` has in common with each of the others, flagged ones first, then the closest.
    pub fn matches(&self, run: &RunRecord) -> Vec<Match> {
        let is_own = |body: &&Body| body.run.is_some() && body.name == run.id;
        let Some(own) = self.0.iter().find(is_own) else { return Vec::new() };
        let compare = |other: &Body| {
            let overlap = own.prints.overlap(&other.prints);
            let kind = match &other.run {
                None => Kind::Sources,
                Some(other) if other.model.name == run.model.name => Kind::SameModel,
                Some(other) if other.is_replay() && other.started > run.started => {
                    Kind::LaterReplay
                }
                Some(_) => Kind::OtherRun,
            };
            let flagged = overlap.is_suspect() && matches!(kind, Kind::OtherRun | Kind::Sources);
            let (share, matched, total) = (overlap.share(), overlap.matched, overlap.total);
            Match { with: other.name.clone(), kind, share, matched, total, flagged }
        };
        let mut matches: Vec<_> = self.0.iter().filter(|body| !is_own(body)).map(compare).collect();
        matches.sort_by_key(|found| std::cmp::Reverse((found.flagged, found.matched)));
        matches
    }
}
