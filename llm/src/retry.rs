//! How often a failed request is made again, and how long a reply may take.

use std::time::Duration;

/// The retries and timeouts of a [`Client`](crate::Client). Each field's comment gives its default.
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    /// How many times a failed request is made again: 8. A server that has never been reached
    /// gets at most 2, since its address is probably wrong.
    pub retries: usize,
    /// The first wait, which doubles with each retry and gets up to as much again at random: 1 s.
    pub first_wait: Duration,
    /// Where the doubling stops: 60 s.
    pub longest_wait: Duration,
    /// A server that asks for a longer wait than this is given up on: 15 minutes.
    pub longest_server_delay: Duration,
    /// How long a stream may go without a byte: 15 minutes.
    pub idle: Duration,
    /// How long one reply may take, since keep-alives can go on for ever: 2 hours.
    pub longest_reply: Duration,
    /// How many bytes one reply's stream may hold: 256 MiB.
    pub largest_reply: usize,
    /// Whether waits between attempts are really slept. Tests turn it off.
    pub sleeps: bool,
}

impl Default for RetryPolicy {
    fn default() -> RetryPolicy {
        RetryPolicy {
            retries: 8,
            first_wait: Duration::from_secs(1),
            longest_wait: Duration::from_secs(60),
            longest_server_delay: Duration::from_mins(15),
            idle: Duration::from_mins(15),
            longest_reply: Duration::from_hours(2),
            largest_reply: 256 << 20,
            sleeps: true,
        }
    }
}
