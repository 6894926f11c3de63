//! The agent track: teams of language models, with memory, research and scripting, play chess.
//!
//! There is one kind of agent. A [`Team`] says which there are, and what tools each holds. An agent
//! answers a request in a conversation of its own, on the tool loop of `llm`, and sees nothing of
//! another but the requests and results that pass between them. [`play`] plays a series; every move,
//! conversation, insight and script goes to the [`Archive`] as it comes, and a series that was
//! stopped goes on from there.
//!
//! ```
//! use chessbench_agents::Team;
//!
//! let team: Team = "full".parse()?;
//! assert!(team.researches() && team.scripts());
//! # Ok::<(), strum::ParseError>(())
//! ```

mod analysis;
mod archive;
mod config;
mod desk;
mod error;
mod forms;
mod hall;
mod memory;
mod research;
mod results;
mod scripts;
mod seat;
mod series;
mod table;
mod team;
mod web;

pub use archive::{Archive, Request, Script, Series};
pub use config::{Caps, Config, Lineup, Memory, Opponent};
pub use error::Error;
pub use research::Library;
pub use results::{Game, Results};
pub use series::{Models, POOL, Sitting, play, weakest_stockfish};
pub use team::Team;
