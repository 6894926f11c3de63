//! Why runs cannot be read, planned or begun.

use std::path::PathBuf;

use records::{EngineName, NameError};

use crate::setting::Setting;

/// An error of this crate. A run that goes wrong once it has begun says so in its record instead.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Model(#[from] models::Error),
    #[error(transparent)]
    Run(#[from] harness::Error),
    #[error(transparent)]
    Store(#[from] store::Error),
    #[error(transparent)]
    Sandbox(#[from] sandbox::Error),
    #[error(transparent)]
    Engine(#[from] engines::Error),
    #[error(transparent)]
    Play(#[from] play::Error),
    #[error(transparent)]
    Standings(#[from] standings::Error),
    #[error("g++ does not give its version")]
    NoCompiler,

    #[error("there is no run `{name}`; {}", store::suggest(nearest, "run"))]
    NoRun { name: String, nearest: Option<String> },
    #[error("cannot read run `{run}`; mend it, or move its folder elsewhere: {cause}")]
    Unreadable { run: String, cause: harness::Error },
    #[error(
        "the database does not list the runs in {}; restore it from a backup, or take them back \
         with `chessbench run recover`", .0.join(", ")
    )]
    Unlisted(Vec<String>),
    #[error("cannot recover `{folder}`: {reason}. Move its folder out of the home")]
    Unrecoverable { folder: String, reason: String },
    #[error("{} holds no C or C++ code to compare with", .0.display())]
    NoCode(PathBuf),

    #[error("run `{0}` was imported, or withdrawn when a later run took its place")]
    NotResumable(String),
    #[error("another process is driving run `{0}`; wait for it, or stop it")]
    Busy(String),
    #[error(
        "only a run that a fault of ours or the vendor's cut short can be redone, and `{run}` is \
         not one"
    )]
    NotRedoable { run: String, is_over: bool },
    #[error("run `{run}` was started with another {setting}, and keeps its own")]
    SettingChanged { run: String, setting: Setting },
    #[error("run `{run}` exists, and was started with another {setting}")]
    IdTaken { run: String, setting: Setting },
    #[error("{}", .0.about("a run's id"))]
    BadId(NameError),
    #[error("{model} with these parameters is entered under several names: {}", names.join(", "))]
    SeveralNames { model: String, names: Vec<String> },
    #[error("the name `{name}` belongs to {model} with the parameters of run `{run}`")]
    NameOfEntrant { name: EngineName, model: String, run: String },
    #[error("an engine is named `{0}`")]
    NameOfEngine(EngineName),
    #[error("the reason is published, and must have from 1 to {0} characters")]
    BadReason(usize),
    #[error("run `{0}` is not over or has been replaced, so it is on no board")]
    NoResult(String),
    #[error("run `{0}` has not been taken off the board")]
    NotWithdrawn(String),
    #[error("these models have different back ends")]
    MixedBackends,
    #[error("the sparring edition is only for native engines")]
    SparringOnWasm,
    #[error("run `{0}` has no successful build to rate")]
    NoBuild(String),
    #[error("cannot make a temporary folder: {0}")]
    Temporary(std::io::Error),
}
