//! Takes a model through an edition of the brief, running its tools on a folder.
//!
//! `tools.rs` holds what each tool does. A [`Folder`] reads a run,
//! and a [`Run`] is the sole right to drive one. An [`OutsideFolder`] lends the tools to another
//! harness. A run's folder holds:
//!
//! | Path | Holds |
//! | --- | --- |
//! | `manifest.json` | The [`RunRecord`](records::run::RunRecord) |
//! | `transcript.jsonl` | Every reply and result, written as it happens |
//! | `workspace/` | The model's files, and the only part that it or its Makefile can reach |
//! | `builds/N/` | The `engine` of each successful compile, and the `sources/` it was made from |
//! | `curve/` | A home that holds the games of those builds, once they are rated |
//! | `recording.jsonl` | What a replay plays |
//!
//! A call counts once its result is in the transcript, and each tool can be run again after being
//! cut short. So the process may die at any instant, and the run resumes to the same result.

mod builds;
mod disk;
mod error;
mod folder;
mod history;
mod manifest;
mod outside;
mod run;
pub mod similarity;
mod snapshot;
mod tools;
mod trials;
mod workspace;

pub use builds::Make;
pub use error::Error;
pub use folder::{Folder, tokens, write_sources};
pub use history::{BuildStep, build_history};
pub use outside::OutsideFolder;
pub use run::Run;
pub use trials::{Executable, Opponent, Sparring, Trial, TrialReport, core_time_used};
