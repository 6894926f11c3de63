//! The puzzle track: what a model sees on the board, and how much a better prompt helps.
//!
//! A [`Puzzle`] is expanded into [`Position`]s, each of which is one question. [`evaluate`] has an
//! [`Optimizer`] compile a [`Prompt`] from training puzzles, and then scores it on test puzzles.
//! Every call is stored in the [`Ledger`] as it comes, and a run is a function of its calls, so a run
//! that was stopped is simply made again, at no cost up to where it stopped.
//!
//! ```
//! use chessbench_puzzles::{Set, Verdict};
//!
//! let csv = "PuzzleId,FEN,Moves\nfool,rnbqkbnr/pppp1ppp/8/4p3/8/5P2/PPPPP1PP/RNBQKBNR w KQkq - 0 2,g2g4 d8h4";
//! let position = &Set::read("example", csv.as_bytes())?.positions()[0];
//! assert_eq!(position.judge(r#"{"move": "Qh4#"}"#).verdict, Verdict::Correct);
//! # Ok::<(), chessbench_puzzles::Error>(())
//! ```

mod answer;
mod call;
mod caller;
mod download;
mod draw;
mod error;
mod experiment;
mod ledger;
mod mine;
mod optimizers;
mod prompt;
mod puzzle;
mod regret;
mod rollout;
mod run;
mod scores;
mod set;
mod source;

pub use answer::{Judgement, Verdict};
pub use call::{Phase, Spending};
pub use caller::{Models, Pulse, Terms};
pub use download::{LICHESS, fetch};
pub use draw::{Drawing, Drawn, draw};
pub use error::Error;
pub use experiment::{Experiment, Forecast, evaluate, foresee};
pub use ledger::Ledger;
pub use mine::{Doubt, confirm, mine};
pub use optimizers::{Budget, Optimizer};
pub use prompt::{Demo, Prompt};
pub use puzzle::{Position, Puzzle};
pub use regret::{Regret, add_regret};
pub use rollout::{POOL, RolledOut, Rollouts, roll_out};
pub use run::{Config, Row, Run};
pub use scores::{Scores, Share};
pub use set::{Fingerprint, Set};
