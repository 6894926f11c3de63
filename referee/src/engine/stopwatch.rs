//! Telling an engine's own time from time that the machine took from it.
//!
//! A turn is cut into ticks. In each, the CPU time of the engine and of the referee reading it is
//! charged, so nothing that an engine does can buy it more computation. The rest of the tick is excused
//! as far as the kernel shows that the engine wanted to run, and charged if it slept. Time in which the
//! referee itself was stopped is never charged.

use std::{collections::HashMap, time::Duration};

use sandbox::ThreadState;

use crate::Spent;

/// How often the referee looks at a thinking engine. It bounds the error at each change between
/// running and sleeping.
pub(super) const TICK: Duration = Duration::from_millis(10);

/// A tick that lacks less than this was spent running, and the kernel need not be asked.
const NEGLIGIBLE: Duration = Duration::from_micros(300);

/// A move may be excused this long, plus [`EXCUSED_PER_CHARGED`] times what it was charged. Past
/// that the engine has had under a fifth of a core for seconds, and the game is no fair test.
const EXCUSED_FLOOR: Duration = Duration::from_secs(2);
const EXCUSED_PER_CHARGED: u32 = 4;

/// Clocks that only go forward, read together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub wall: Duration,
    /// The CPU time of all the engine's threads and of the referee's thread.
    pub cpu: Duration,
    /// How long the referee's thread has run, or waited for a core.
    pub referee_awake: Duration,
}

impl Reading {
    /// How long the referee was stopped since `earlier`, as by Ctrl-Z, if it meant to sleep for a tick
    /// at most. An engine can make the referee wait for the core, but cannot stop it.
    pub fn stopped_since(&self, earlier: Reading) -> Duration {
        let awake = self.referee_awake.saturating_sub(earlier.referee_awake);
        self.wall.saturating_sub(earlier.wall).saturating_sub(awake + 2 * TICK)
    }
}

/// Times one turn.
#[derive(Debug)]
pub(super) struct Stopwatch {
    last: Reading,
    was_runnable: bool,
    /// The engine's threads as they were last seen in this turn.
    threads: Option<Vec<ThreadState>>,
    spent: Spent,
}

impl Stopwatch {
    /// Starts as the engine is woken, with what it owes from its last turn.
    pub fn start(now: Reading, owed: Duration) -> Stopwatch {
        let spent = Spent { charged: owed, excused: Duration::ZERO };
        Stopwatch { last: now, was_runnable: true, threads: None, spent }
    }

    pub fn spent(&self) -> Spent {
        self.spent
    }

    /// When, by the wall clock, the next tick should end.
    pub fn next_tick(&self) -> Duration {
        self.last.wall + TICK
    }

    /// Whether the engine has been running all through this tick.
    pub fn ran_until(&self, now: Reading) -> bool {
        self.missing(now) < NEGLIGIBLE
    }

    /// Ends a tick. `threads` may be left out if the engine ran throughout, or has just answered.
    pub fn tick(&mut self, now: Reading, threads: Option<Vec<ThreadState>>) {
        let (length, missing) = (now.wall.saturating_sub(self.last.wall), self.missing(now));
        let runnable = threads.as_ref().is_none_or(|all| all.iter().any(|thread| thread.runnable));
        let waited = match (&self.threads, &threads) {
            _ if !(self.was_runnable && runnable) => Duration::ZERO,
            (Some(before), Some(after)) => longest_wait(before, after),
            _ => Duration::MAX,
        };
        // When the referee itself is late, the answer may have lain in the pipe all along.
        let late = length.saturating_sub(TICK + NEGLIGIBLE);
        // While it is stopped it cannot pause the engine either, whose threads may run on after the answer.
        let excused = missing.min(waited.max(late)).max(now.stopped_since(self.last));
        self.spent.charged += length - excused;
        self.spent.excused += excused;
        (self.last, self.was_runnable) = (now, runnable);
        self.threads = threads.or(self.threads.take());
    }

    /// Whether the machine took too much for the game to count.
    pub fn is_overloaded(&self) -> bool {
        self.spent.excused > EXCUSED_FLOOR + self.spent.charged * EXCUSED_PER_CHARGED
    }

    /// The part of this tick in which neither the engine nor the referee ran.
    fn missing(&self, now: Reading) -> Duration {
        let length = now.wall.saturating_sub(self.last.wall);
        length.saturating_sub(now.cpu.saturating_sub(self.last.cpu))
    }
}

/// How long the engine may have been kept from its core between two looks. Being awake at both proves
/// nothing, since it can sleep in between. The threads' waits are not added up, because they also wait
/// for each other.
fn longest_wait(before: &[ThreadState], after: &[ThreadState]) -> Duration {
    let before: HashMap<_, _> = before.iter().map(|thread| (thread.id, thread)).collect();
    let wait = |now: &ThreadState| match before.get(&now.id) {
        // It never slept, so it lost all that it lacks to other processes, a disk or a hypervisor.
        Some(then) if then.runnable && now.runnable && then.sleeps == now.sleeps => Duration::MAX,
        Some(then) => now.waited.saturating_sub(then.waited),
        None => now.waited,
    };
    after.iter().map(wait).max().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const START: Reading =
        Reading { wall: Duration::ZERO, cpu: Duration::ZERO, referee_awake: Duration::ZERO };

    fn thread(runnable: bool, sleeps: u64, waited_ms: u64) -> Option<Vec<ThreadState>> {
        Some(vec![ThreadState {
            id: 1,
            runnable,
            sleeps,
            waited: Duration::from_millis(waited_ms),
        }])
    }

    /// Runs ticks of (wall ms, CPU ms, runnable at the end), in which the referee is never stopped.
    fn timed(ticks: &[(u64, u64, bool)]) -> Stopwatch {
        let (mut now, mut stopwatch) = (START, Stopwatch::start(START, Duration::ZERO));
        for &(wall, cpu, runnable) in ticks {
            now.wall += Duration::from_millis(wall);
            now.cpu += Duration::from_millis(cpu);
            now.referee_awake += Duration::from_millis(wall).saturating_sub(TICK);
            stopwatch.tick(now, thread(runnable, 0, 0));
        }
        stopwatch
    }

    fn charged_ms(ticks: &[(u64, u64, bool)]) -> u128 {
        timed(ticks).spent().charged.as_millis()
    }

    #[test]
    fn spinning_and_sleeping_are_charged_and_waiting_for_the_core_is_not() {
        assert_eq!(charged_ms(&[(10, 10, true); 10]), 100);
        assert_eq!(charged_ms(&[(10, 0, false); 10]), 100);
        assert_eq!(charged_ms(&[(10, 3, true); 10]), 30);
    }

    #[test]
    fn an_engine_is_not_charged_for_a_late_referee() {
        assert_eq!(charged_ms(&[(10, 10, true), (10, 0, false), (500, 0, true)]), 30);
    }

    #[test]
    fn a_starved_engine_voids_the_game_and_a_sleeping_one_cannot() {
        assert!(!timed(&[(10, 3, true); 1000]).is_overloaded());
        assert!(timed(&[(10, 1, true); 1000]).is_overloaded());
        assert!(timed(&[(3000, 0, true)]).is_overloaded());
        assert!(!timed(&[(10, 0, false); 1000]).is_overloaded());
    }

    #[test]
    fn an_engine_that_sleeps_between_looks_is_excused_only_its_waits() {
        let mut stopwatch = Stopwatch::start(START, Duration::ZERO);
        for tick in 1..=1001 {
            let now = Reading { wall: TICK * tick, ..START };
            stopwatch.tick(now, thread(true, tick.into(), 2 * u64::from(tick)));
        }
        // The first look has nothing to compare with.
        assert_eq!(stopwatch.spent().excused, TICK + Duration::from_secs(2));
        assert!(!stopwatch.is_overloaded());
    }

    #[test]
    fn what_an_engine_burns_while_the_referee_is_stopped_is_not_charged() {
        let (second, mut stopwatch) =
            (Duration::from_secs(1), Stopwatch::start(START, Duration::ZERO));
        stopwatch.tick(Reading { wall: second, cpu: second, ..START }, None);
        assert_eq!(stopwatch.spent().charged, 2 * TICK);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn all_time_is_accounted_for_and_cpu_time_is_never_excused(
            parts in vec((0..50u64, 0..50u64, any::<bool>()), 0..50),
        ) {
            let ticks: Vec<_> = parts.iter().map(|&(cpu, rest, r)| (cpu + rest, cpu, r)).collect();
            let spent = timed(&ticks).spent();
            let (wall, cpu) = ticks.iter().fold((0, 0), |sum, tick| (sum.0 + tick.0, sum.1 + tick.1));
            prop_assert_eq!(spent.charged + spent.excused, Duration::from_millis(wall));
            prop_assert!(spent.charged >= Duration::from_millis(cpu));
        }
    }
}
