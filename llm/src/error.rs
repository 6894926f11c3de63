//! What can go wrong on our side of the wire. A vendor's failures are [`Fault`](crate::Fault)s.

use std::io;
use std::path::PathBuf;

/// Why a model cannot be used as named. No request has been sent.
#[derive(Debug, thiserror::Error)]
pub enum SetupError {
    #[error("{0:?} does not name a model; write provider/model, as in deepseek/deepseek-chat")]
    ModelName(String),
    #[error("unknown provider {provider:?}; use one of {known}, or give its server's --base-url")]
    UnknownProvider { provider: String, known: String },
    #[error("unknown protocol {0:?}; use chat-completions, messages, responses or gemini")]
    UnknownProtocol(String),
    #[error("unknown effort {0:?}; use none, minimal, low, medium, high, xhigh or max")]
    UnknownEffort(String),
    #[error("the base URL is not usable ({0}); write it like http://localhost:8080/v1")]
    BaseUrl(String),
    #[error("{variable} is not set; put the key for {provider} in the environment or in .env")]
    MissingKey { provider: String, variable: String },
    #[error("{variable} holds characters that no key has; copy the key again")]
    MalformedKey { variable: String },
    #[error("--api-key-env takes the name of a variable, such as MY_API_KEY, not the key itself")]
    KeyVariable,
    #[error("{0}")]
    Parameter(&'static str),
    #[error("a replay needs --recording FILE")]
    NoRecording,
    #[error("cannot replay: {0}")]
    Recording(JournalError),
    #[error("cannot set up HTTPS ({0}); check that the system's CA certificates are installed")]
    Tls(String),
}

/// Why a transcript or recording cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    #[error("{}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error("{}, line {line}: {reason}", path.display())]
    Corrupt { path: PathBuf, line: usize, reason: String },
    #[error("{} is in format {version}, which needs a newer version of this program", path.display())]
    TooNew { path: PathBuf, version: u64 },
    #[error("{} is being written by another process; wait for it or stop it", path.display())]
    Busy { path: PathBuf },
    #[error("{} holds no turns", path.display())]
    Empty { path: PathBuf },
}
