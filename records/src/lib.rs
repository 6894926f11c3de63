//! The shared vocabulary of chessbench, as plain serialisable types.
//!
//! A [`GameSpec`] says what to play and a [`GameRecord`] says what happened. Neither knows the
//! database, a process or the rules of chess, so they mean the same on every machine.
//!
//! # Stored forms
//!
//! Homes hold these types as JSON, and every later release must read it. So a name is never changed,
//! and a new field has `#[serde(default, skip_serializing_if = ...)]`: without the first an old record
//! cannot be read, and without the second the hash of a [`run::Model`], which is part of some
//! entrants' names, would change. A flattened type shares its field names with the type around it.

mod backend;
mod control;
mod digest;
mod edition;
mod engine;
mod game;
mod log;
mod name;
mod origin;
mod pool;
pub mod run;
mod side;
mod steering;
mod stop;
mod termination;
mod text;
mod thinking;

pub use backend::{Backend, WasmRules};
pub use control::{ParseControlError, TimeControl};
pub use digest::{Digest, ParseDigestError};
pub use edition::EditionName;
pub use engine::{Check, CheckReport, Engine, EngineRecord, PositionForm, Program, Role};
pub use game::{
    Fault, GameRecord, GameResult, GameSpec, Limits, Machine, MoveRecord, Opening, Score,
};
pub use log::{LogLine, Stream};
pub use name::{EngineName, NameError};
pub use origin::Origin;
pub use pool::{Pool, PoolKind};
pub use side::{BySide, Side};
pub use steering::steers_terminal;
pub use stop::StopFlag;
pub use termination::Termination;
pub use thinking::Thinking;
