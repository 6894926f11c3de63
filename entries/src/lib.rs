//! Gives each model one entry, and owns every rule about which run that is.
//!
//! An entrant is a model with its parameters and its name. Its first standard run is its entry, and later ones
//! are samples. The run's manifest is the truth about that. The role of its engine is derived from
//! the manifest when the engine is registered, in `register.rs`.
//!
//! | To | Use |
//! | --- | --- |
//! | Read and find runs | [`Runs`] |
//! | Keep, resume, redo or start runs | [`Batch::claim`], then [`ClaimedRuns::drive`] |
//! | Estimate what that would take | [`Batch::dry_run`], then [`Forecast::new`] |
//! | Rate each build of a run | [`rate_builds`], then [`curve()`] |
//! | Look for copied code | [`Corpus`] |
//! | Take a run off the board | [`Runs::withdraw`] |
//! | Take in another home's runs | [`RunMerger`] |
//! | List runs again after the database was lost | [`recover()`] |

mod batch;
mod curve;
mod drive;
mod error;
mod forecast;
mod limits;
mod merge;
mod plan;
mod recover;
mod register;
mod roster;
mod runs;
mod setting;
mod similarity;
mod withdraw;

pub use batch::Batch;
pub use curve::{CurvePoint, curve, rate_builds};
pub use drive::{ClaimedRuns, RunEvent, RunOutcome};
pub use error::Error;
pub use forecast::{Forecast, RunForecast};
pub use limits::BatchLimits;
pub use merge::{RunMergeNote, RunMerger, role_of_merged};
pub use plan::{Notice, PlannedRun, RunSelection};
pub use recover::recover;
pub use roster::with_fingerprint;
pub use runs::{Runs, check_listed, folder};
pub use setting::Setting;
pub use similarity::{Corpus, Match, MatchKind};
