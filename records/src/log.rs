use serde::{Deserialize, Serialize};

use crate::Side;

/// Where a line of the raw log came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Stream {
    /// Sent to the engine.
    Stdin,
    /// The engine's answer.
    Stdout,
    /// The engine's diagnostics, which are never protocol.
    Stderr,
    /// A remark by the referee, such as where the log was cut.
    Note,
}

impl Stream {
    /// The character that stands for the stream in a written log.
    pub fn mark(self) -> char {
        match self {
            Stream::Stdin => '>',
            Stream::Stdout => '<',
            Stream::Stderr => '!',
            Stream::Note => '#',
        }
    }
}

/// One raw line between the referee and an engine.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLine {
    /// Microseconds since the game began, which in a wasm game are virtual.
    pub at_us: u64,
    /// How many plies had been played, the opening's included.
    pub ply: u32,
    pub side: Side,
    pub stream: Stream,
    /// The exact bytes, less the line feed. They need not be UTF-8.
    pub text: Vec<u8>,
}
