//! The puzzle track: what a model sees on the board, and how much a better prompt helps.
//!
//! A [`Puzzle`] is expanded into [`Position`]s, each of which is one question. An [`Experiment`] has an
//! [`Optimizer`] compile a [`Prompt`] from training puzzles, and then scores it on test puzzles.
//! Every call is stored in the [`Ledger`] as it comes, and a run is a function of its calls, so a run
//! that was stopped is simply made again, at no cost up to where it stopped.

mod answer;
mod call;
mod caller;
mod config_file;
mod confirm;
mod difficulty;
mod download;
mod draw;
mod error;
mod experiment;
mod forecast;
mod ledger;
mod meter;
mod mine;
mod only_move;
mod optimizers;
mod prompt;
mod puzzle;
mod regret;
mod rollout;
mod run;
mod scores;
mod set;
mod set_files;
mod source;
mod target;

pub use answer::{AnswerRow, Judgement, Verdict};
pub use call::{Phase, Spending};
pub use caller::{CallOptions, Progress};
pub use config_file::{ConfigKeys, read_config};
pub use confirm::{Confirmation, Unconfirmed, confirm};
pub use draw::{DrawOptions, DrawnSets, SourceSummary, draw};
pub use error::Error;
pub use experiment::{Experiment, ExperimentOptions};
pub use forecast::Forecast;
pub use ledger::{Ledger, check_home};
pub use mine::{Mined, mine};
pub use optimizers::Optimizer;
pub use prompt::{Demo, Prompt};
pub use puzzle::{Position, Puzzle};
pub use regret::{Loss, add_regret};
pub use rollout::{RolloutPlan, RolloutResults, roll_out};
pub use run::{Config, Details, Evaluation, Regret, RegretParts, Run, Summary};
pub use scores::{Scores, Share};
pub use set::{Fingerprint, Set};
pub use set_files::{SetFiles, WrittenSet, WrittenSets};
pub use target::TargetOptions;
