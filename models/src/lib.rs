//! Turns a model's name, the user's settings and a key into a client, for all three tracks.
//!
//! [`ModelOptions`] come from the caller and from the [`Config`] of a home. A [`ModelSpec`] is one
//! model with all of them applied, and [`ModelSpec::client`] finds its key, if that key may go to
//! its server.

mod client;
mod config;
mod consent;
mod error;
mod keys;
mod names;
mod options;
mod recording;
mod spec;

pub use config::Config;
pub use consent::KEY_SERVERS;
pub use error::Error;

pub use options::{CostLimit, ModelOptions};
pub use recording::BundledRecording;
pub use spec::ModelSpec;
