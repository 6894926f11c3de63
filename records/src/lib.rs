//! The shared vocabulary of chessbench, as plain serialisable types.
//!
//! A [`GameSpec`] says what to play and a [`GameRecord`] says what happened. Neither knows the
//! database, a process or the rules of chess, so they mean the same on every machine.
//!
//! ```
//! use chessbench_records::TimeControl;
//!
//! let control: TimeControl = "clock:60000+500".parse()?;
//! assert_eq!(control, TimeControl::Clock { initial_ms: 60_000, increment_ms: 500 });
//! # Ok::<(), chessbench_records::ParseControlError>(())
//! ```

mod backend;
mod control;
mod digest;
mod engine;
mod game;
mod log;
mod origin;
pub mod run;
mod side;
mod termination;

pub use backend::{Backend, WasmRules};
pub use control::{ParseControlError, TimeControl};
pub use digest::{Digest, ParseDigestError};
pub use engine::{Check, CheckReport, Engine, EngineRecord, PositionForm, Program, Role};
pub use game::{
    Fault, GameRecord, GameResult, GameSpec, Limits, Machine, MoveRecord, Opening, Score,
};
pub use log::{LogLine, Stream};
pub use origin::Origin;
pub use side::{BySide, Side};
pub use termination::Termination;
