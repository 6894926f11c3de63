//! Streaming clients for language models, and the tool loop that drives them.
//!
//! - [`Settings`] name a model and how to ask it. They hold no key, so they can be stored.
//! - A [`Client`] speaks a [`Protocol`], or replays a recording. It retries, counts
//!   tokens and money, and serves any number of [`Client::complete`] calls at once.
//! - [`run`] is the tool loop. It gives a [`Task`] to a model, passes its calls to your [`Tools`]
//!   and writes everything to a [`Journal`]. Calling it again on that journal resumes the run.
//! - A [`Budget`] limits the turns and dollars of a run, or of any other series of requests.
//! - A [`Transcript`] reads a journal.
//!
//! [`block_on`] runs any of the asynchronous calls to its end.
//!
//! A provider is added in `providers.rs`, and a protocol in `wire/`.

mod base_url;
mod budget;
mod cap;
mod capabilities;
mod client;
mod conversation;
mod defect;
mod error;
mod fault;
mod hosts;
mod http;
mod journal;
mod markup;
mod meter;
mod progress;
mod protocol;
mod providers;
mod replay;
mod retry;
mod runtime;
mod secret;
mod settings;
mod sse;
mod task;
mod terms;
mod tool_loop;
mod transcript;
mod truncation;
mod usage;
pub mod web;
mod wire;

pub use base_url::BaseUrl;
pub use budget::{Budget, Exhausted, Spent};
pub use client::{Client, Completion, Earlier};
pub use conversation::{
    Conversation, Flaw, Message, Reply, Stop, ToolCall, ToolResult, ToolSchema,
};
pub use error::{JournalError, SetupError};
pub use fault::{FailedAttempt, Fault, FaultKind};
pub use journal::Journal;
pub use meter::{Meter, PausedTurn};
pub use progress::Progress;
pub use protocol::Protocol;
pub use retry::RetryPolicy;
pub use runtime::{block_on, unless_stopped};
pub use settings::{Effort, Settings};
pub use task::{Task, ToolFault, Tools};
pub use terms::Terms;
pub use tool_loop::{Outcome, run};
pub use transcript::{Ending, Entry, Event, Totals, Transcript};
pub use usage::{Bill, Price, Usage};
