//! What a host and its caller say to each other. They take strict turns, a message each.
//!
//! A message is its length, in four bytes, and then its postcard encoding.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// No message is longer. A write of the program's is cut to [`MAX_WRITE_BYTES`].
pub const MAX_MESSAGE_BYTES: usize = 1 << 20;
pub const MAX_WRITE_BYTES: usize = 64 << 10;

/// Run until something happens.
#[derive(Serialize, Deserialize)]
pub struct Request {
    /// More for its standard input.
    pub input: Vec<u8>,
    /// The virtual time at which to stop in any case.
    pub until: Duration,
    /// Whether to stop once no thread can run, in place of skipping ahead.
    pub until_idle: bool,
}

/// The virtual time, and what happened then.
pub type Reply = (Duration, Event);

/// Why a program has stopped running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Event {
    /// It wrote to its standard output.
    Stdout(Vec<u8>),
    /// It wrote to its standard error.
    Stderr(Vec<u8>),
    /// It closed its standard input.
    ClosedInput,
    /// It closed its standard output.
    ClosedOutput,
    /// It has had its time, or has nothing to do.
    Paused,
    /// It is over.
    Died(Death),
}

/// How a program ended.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Death {
    /// Such as `exit status 1`, `signal 6 (SIGABRT)`, or a trap with its place.
    pub how: String,
    /// The memory that it had, or wanted at its start.
    pub memory_bytes: u64,
}

pub fn frame(message: &impl Serialize) -> Vec<u8> {
    let body = postcard::to_stdvec(message).expect("a message is plain data");
    [&(body.len() as u32).to_le_bytes(), &body[..]].concat()
}

pub fn body_length(head: [u8; 4]) -> std::io::Result<usize> {
    let length = u32::from_le_bytes(head) as usize;
    match length <= MAX_MESSAGE_BYTES {
        true => Ok(length),
        false => Err(std::io::Error::other("a message is too long")),
    }
}
