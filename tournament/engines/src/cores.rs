//! Sharing the machine's cores among games, builds and checks.

use std::{
    collections::HashMap,
    fs,
    path::{self, Path, PathBuf},
    thread,
    time::Duration,
};

use rustix::thread::{CpuSet, sched_setaffinity};
use store::{Lock, Store};

use crate::Error;

/// The group of a home's locks that stand for cores.
const CORES: &str = "cores";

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
        let _first_in_line = queue_for(store.home(), index)?;
        Ok(ReservedCore { index, _lock: Lock::wait(store, &format!("{CORES}/{index}"))? })
    }

    /// Keeps the calling thread on this core from now on.
    pub fn pin_this_thread(&self) -> Result<(), Error> {
        let mut only = CpuSet::new();
        only.set(self.index);
        sched_setaffinity(None, &only)
            .map_err(|errno| Error::NotPinned { core: self.index, cause: errno.into() })
    }
}

/// Takes a core of `home` for a build or a check, so that it disturbs no game. If every core is taken,
/// waits for the first that is let go.
pub fn reserve_core(home: impl AsRef<Path>) -> Result<ReservedCore, Error> {
    let (home, cores) = (home.as_ref(), best_cores(1));
    let (mut queues, mut places_in_line) = (sandbox::cores().into_iter(), Vec::new());
    loop {
        for &index in &cores {
            match Lock::take(home, &format!("{CORES}/{index}"), "a build") {
                Err(store::Error::Locked(_)) => {}
                lock => return Ok(ReservedCore { index, _lock: lock? }),
            }
        }
        // Everyone joins the queues in the same order, so no two wait for each other.
        match queues.next() {
            Some(index) => places_in_line.push(queue_for(home, index)?),
            None => thread::sleep(Duration::from_millis(10)),
        }
    }
}

/// Whether [`reserve_core`] would have to wait.
pub fn is_every_core_taken(home: impl AsRef<Path>) -> bool {
    let take = |index| Lock::take(&home, &format!("{CORES}/{index}"), "a build");
    sandbox::cores().into_iter().all(|index| matches!(take(index), Err(store::Error::Locked(_))))
}

fn queue_for(home: &Path, core: usize) -> Result<Lock, Error> {
    Ok(Lock::wait(home, &format!("{CORES}/queue-{core}"))?)
}

/// The folder in which commands that have no home reserve their cores. It is named for this boot of
/// this machine, since many machines may share one user's cache.
pub fn homeless_cores() -> Result<PathBuf, Error> {
    const BOOT: &str = "/proc/sys/kernel/random/boot_id";
    let boot =
        fs::read_to_string(BOOT).map_err(|cause| Error::Read { path: BOOT.into(), cause })?;
    let path = sandbox::cache_folder()?.join("boots").join(boot.trim());
    path::absolute(&path).map_err(|cause| Error::Read { path, cause })
}

/// Has a home reserve its cores where `other` does, which is a home or [`homeless_cores`].
pub fn share_cores(store: &Store, other: &Path) -> Result<(), Error> {
    Ok(Lock::share(store, other, CORES)?)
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
