//! Why a model cannot be used as it was asked for.

use std::{io, path::PathBuf};

use llm::SetupError;
use records::NameError;

/// A mistake or a lack that is found before any request is sent.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("cannot use {}: {problem}", path.display())]
    Config { path: PathBuf, problem: String },
    #[error("cannot read {variable} from {}: {problem}", path.display())]
    KeyFile { variable: String, path: PathBuf, problem: String },
    #[error(
        "the key in {variable} is not sent to {server}, because you have not named both yourself"
    )]
    KeyNotAllowed { variable: String, server: String },
    #[error(
        "pair {place} of CHESSBENCH_KEY_SERVERS is not written like MY_KEY=https://host/v1; \
         separate the pairs with spaces"
    )]
    KeyServers { place: usize },
    #[error("cannot replay {}: {cause}", path.display())]
    Recording { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("{cause}; did you mean `{nearest}`?")]
    Misspelt { cause: SetupError, nearest: String },
    #[error("{}; only {} have one built in", SetupError::NoRecording, bundled.join(" and "))]
    NoRecording { bundled: Vec<&'static str> },
    #[error("{}", .0.about("the name"))]
    Name(NameError),
    #[error("the budget of turns must be at least 1")]
    NoTurns,
    #[error("a decision model calls no tools, so it can only answer puzzles")]
    NoTools,
    #[error("a replay can only build an engine; name a real model")]
    Replay,
    #[error("{0} is a replay, which has no price")]
    ReplayHasNoPrice(String),
    #[error("no price is known for {model}, so a limit on cost cannot be kept; {remedy}")]
    NoPrice { model: String, remedy: String },
}

impl Error {
    /// Whether the user asked for something wrong, as opposed to a file or a key being at fault.
    pub fn is_usage(&self) -> bool {
        use SetupError::{MalformedKey, MissingKey, Recording, Tls};
        !matches!(
            self,
            Error::Config { .. }
                | Error::KeyFile { .. }
                | Error::Recording { .. }
                | Error::Setup(MissingKey { .. } | MalformedKey { .. } | Recording(_) | Tls(_))
        )
    }
}
