//! Sharing the machine's cores among games, builds and checks.

use std::{collections::HashMap, fs, thread, time::Duration};

use store::{Lock, Store};

use crate::Error;

/// A core on which nothing else of this home runs, until this is dropped.
#[derive(Debug)]
pub struct ReservedCore {
    pub index: usize,
    _lock: Lock,
}

impl ReservedCore {
    /// Waits for one core. A thread that plays games asks again as soon as it lets go, so callers
    /// queue on a second lock, which gives each of them a turn.
    pub fn wait_for(store: &Store, index: usize) -> Result<ReservedCore, Error> {
        let _first_in_line = Lock::wait(store, &format!("queue-{index}"))?;
        Ok(ReservedCore { index, _lock: Lock::wait(store, &format!("core-{index}"))? })
    }
}

/// Takes a core for a build or a check, so that it disturbs no game. If games fill every core, waits
/// for one of them to end.
pub fn reserve_core(store: &Store) -> Result<ReservedCore, Error> {
    let cores = best_cores(1);
    for &index in &cores {
        match Lock::take(store, &format!("core-{index}"), "a build") {
            Err(store::Error::Locked(_)) => {}
            lock => return Ok(ReservedCore { index, _lock: lock? }),
        }
    }
    ReservedCore::wait_for(store, cores[0])
}

/// How many games are played at once unless the user says: one for each physical core.
pub fn default_jobs() -> usize {
    let cores = sandbox::cores();
    cores.iter().filter(|&&core| !is_second_thread(core, &cores)).count()
}

/// Every core that we may use, the best first: whole cores before their second threads, and idle
/// ones before busy ones. The load is only sampled if `wanted` leaves a choice.
pub fn best_cores(wanted: usize) -> Vec<usize> {
    let allowed = sandbox::cores();
    let mut busy = HashMap::new();
    if wanted < allowed.len() {
        let before = busy_ticks();
        thread::sleep(Duration::from_millis(50));
        busy = busy_ticks();
        busy.iter_mut()
            .for_each(|(core, ticks)| *ticks -= before.get(core).map_or(0, |b| *b.min(ticks)));
    }
    let mut cores = allowed.clone();
    cores.sort_by_cached_key(|core| (is_second_thread(*core, &allowed), busy.get(core).copied()));
    cores
}

/// Whether `core` shares its silicon with a lower-numbered one of `allowed`.
fn is_second_thread(core: usize, allowed: &[usize]) -> bool {
    let path = format!("/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list");
    let siblings = fs::read_to_string(path).unwrap_or_default();
    let first = siblings.trim().split([',', '-']).next().and_then(|first| first.parse().ok());
    first.is_some_and(|first: usize| first != core && allowed.contains(&first))
}

/// Each core's user, nice and system time so far.
fn busy_ticks() -> HashMap<usize, u64> {
    let read_core = |line: &str| {
        let (core, times) = line.strip_prefix("cpu")?.split_once(' ')?;
        let ticks = times.split(' ').take(3).filter_map(|ticks| ticks.parse::<u64>().ok());
        Some((core.parse().ok()?, ticks.sum()))
    };
    fs::read_to_string("/proc/stat").unwrap_or_default().lines().filter_map(read_core).collect()
}
