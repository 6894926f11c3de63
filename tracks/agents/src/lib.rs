//! The agent track: teams of language models, with memory, research and scripting, play chess.
//!
//! There is one kind of agent. A [`Team`] says which there are, and what tools each holds. An agent
//! answers a request in a conversation of its own, on the tool loop of `llm`, and sees nothing of
//! another but the requests and results that pass between them. [`play()`] plays a series; every move,
//! conversation, insight and script goes to the [`Archive`] as it comes, and a series that was
//! stopped goes on from there.

mod agent;
mod analysis;
mod archive;
mod config;
mod context;
mod error;
mod game;
mod memory;
mod moves;
mod opponent;
mod options;
mod play;
mod player;
mod prompts;
mod publish;
mod research;
mod results;
mod resume;
mod scripts;
mod search_server;
mod series;
mod team;
mod tool_specs;
mod web;

pub use archive::{Archive, check_home};
pub use config::{Caps, Config, Lineup, Memory, Opponent};
pub use error::Error;
pub use options::{OpponentOptions, SeriesOptions, TeamOptions, ToolOptions};
pub use play::play;
pub use results::{Details, Results, pgn};
pub use search_server::SearchServer;
pub use series::{Game, Page, Request, Script, Series};
pub use team::Team;
