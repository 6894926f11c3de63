//! How often a failed request is made again, and how long a reply may take.

use std::net::IpAddr;
use std::time::Duration;

use backon::{BackoffBuilder, ExponentialBackoff, ExponentialBuilder};
use reqwest::Url;

use crate::providers::Dialect;
use crate::{Fault, Settings};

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
/// How long a model on the user's own machines may be silent, and may take over a reply.
const OWN_SERVER_TIMEOUT: Duration = Duration::from_hours(24);
/// Where the doubling of a timeout stops.
const LONGEST_TIMEOUT: Duration = Duration::from_hours(4);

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

impl RetryPolicy {
    /// The policy for the server in `settings`. One that the user runs may need hours to read a
    /// prompt or to write a call, and shows nothing meanwhile.
    pub(crate) fn for_server(settings: &Settings) -> RetryPolicy {
        let is_nearby = settings.base_url.as_ref().is_some_and(|base| is_nearby(base.as_url()));
        match settings.dialect() {
            Dialect::Standard if !is_nearby => RetryPolicy::default(),
            Dialect::Standard | Dialect::Ollama => RetryPolicy {
                idle: OWN_SERVER_TIMEOUT,
                longest_reply: OWN_SERVER_TIMEOUT,
                ..RetryPolicy::default()
            },
            _ => RetryPolicy::default(),
        }
    }

    /// Doubles the timeouts after one was reached, since a slow model would only reach it again.
    pub(crate) fn allow_for(&mut self, fault: &Fault) {
        for limit in [&mut self.idle, &mut self.longest_reply] {
            if fault.timed_out && *limit < LONGEST_TIMEOUT {
                *limit *= 2;
            }
        }
    }
}

/// Whether the address is on this machine or on a private network.
fn is_nearby(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    match host.parse() {
        Ok(IpAddr::V4(ip)) => ip.is_loopback() || ip.is_private() || ip.is_unspecified(),
        Ok(IpAddr::V6(ip)) => ip.is_loopback() || ip.is_unique_local(),
        Err(_) => {
            !host.contains('.') || [".local", ".internal"].iter().any(|end| host.ends_with(end))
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
