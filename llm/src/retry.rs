//! How often a failed request is made again, and how long a reply may take.

use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};

use crate::Fault;

/// The first wait, which doubles with each retry and gets up to as much again at random.
const FIRST_WAIT: Duration = Duration::from_secs(1);
/// Where the doubling stops.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
/// A server that asks for a longer wait than this is given up on.
const LONGEST_SERVER_DELAY: Duration = Duration::from_mins(15);
/// How many times a server that has never answered is tried again. Its address is probably wrong.
const MOST_RETRIES_UNREACHED: u32 = 2;
/// For this many retries, the wait that a server asks for is used however short it is.
const TRUSTED_DELAYS: u32 = 4;

/// The retries and timeouts of a [`Client`](crate::Client).
#[derive(Clone, Copy, Debug)]
pub struct RetryPolicy {
    /// How many times a failed request is made again.
    pub retries: usize,
    /// How long a stream may go without a byte.
    pub idle: Duration,
    /// How long one reply may take, since keep-alives can go on for ever.
    pub longest_reply: Duration,
    /// How many bytes one reply's stream may hold.
    pub largest_reply: usize,
    /// Whether waits between attempts are really slept. Tests turn it off.
    pub sleeps: bool,
}

impl Default for RetryPolicy {
    fn default() -> RetryPolicy {
        RetryPolicy {
            retries: 8,
            idle: Duration::from_mins(15),
            longest_reply: Duration::from_hours(2),
            largest_reply: 256 << 20,
            sleeps: true,
        }
    }
}

/// The retries of one turn.
pub(crate) struct Retries {
    backoff: ExponentialBackoff,
    pub made: u32,
}

impl Retries {
    pub fn new(policy: &RetryPolicy) -> Retries {
        let waits =
            ExponentialBuilder::new().with_min_delay(FIRST_WAIT).with_max_delay(LONGEST_WAIT);
        Retries { backoff: waits.with_max_times(policy.retries).with_jitter().build(), made: 0 }
    }

    /// The wait before another attempt, or `None` to give up. `reached` says whether the server has
    /// ever answered.
    pub fn next_wait(&mut self, fault: &Fault, reached: bool) -> Option<Duration> {
        self.made += 1;
        let hopeless = !fault.retry
            || fault.delay.is_some_and(|delay| delay > LONGEST_SERVER_DELAY)
            || !reached && self.made > MOST_RETRIES_UNREACHED;
        let ours = self.backoff.next().filter(|_| !hopeless)?;
        // A server that keeps asking for no wait at all must not use up every retry in a second.
        let least = if self.made > TRUSTED_DELAYS { ours } else { Duration::ZERO };
        Some(fault.delay.unwrap_or(ours).max(least))
    }
}
