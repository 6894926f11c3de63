//! Telling an engine's own time from time that the machine took from it.
//!
//! A turn is cut into ticks. In each, the CPU time of the engine and of the referee reading it is
//! always charged, so nothing that an engine does can buy it more computation. The rest of the tick
//! is excused if the engine wanted to run throughout, and charged if it slept.

use std::time::Duration;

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

/// Two clocks that only go forward, read together.
#[derive(Clone, Copy, Debug)]
pub(super) struct Reading {
    pub wall: Duration,
    /// The CPU time of all the engine's threads and of the referee's thread.
    pub cpu: Duration,
}

/// Times one turn.
#[derive(Debug)]
pub(super) struct Stopwatch {
    last: Reading,
    was_runnable: bool,
    spent: Spent,
}

impl Stopwatch {
    /// Starts as the engine is woken, with what it owes from its last turn.
    pub fn start(now: Reading, owed: Duration) -> Stopwatch {
        let spent = Spent { charged: owed, excused: Duration::ZERO };
        Stopwatch { last: now, was_runnable: true, spent }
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

    /// Ends a tick. An engine that has just answered counts as runnable.
    pub fn tick(&mut self, now: Reading, runnable: bool) {
        let (length, missing) = (now.wall.saturating_sub(self.last.wall), self.missing(now));
        let excused = if self.was_runnable && runnable {
            missing
        } else {
            // When the referee itself is late, the answer may have lain in the pipe all along.
            missing.min(length.saturating_sub(TICK + NEGLIGIBLE))
        };
        self.spent.charged += length - excused;
        self.spent.excused += excused;
        (self.last, self.was_runnable) = (now, runnable);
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

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    /// Runs ticks of (wall ms, CPU ms, runnable at the end).
    fn timed(ticks: &[(u64, u64, bool)]) -> Stopwatch {
        let mut now = Reading { wall: Duration::ZERO, cpu: Duration::ZERO };
        let mut stopwatch = Stopwatch::start(now, Duration::ZERO);
        for &(wall, cpu, runnable) in ticks {
            now.wall += Duration::from_millis(wall);
            now.cpu += Duration::from_millis(cpu);
            stopwatch.tick(now, runnable);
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
