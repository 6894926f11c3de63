//! Clock arithmetic.

use std::time::Duration;

use records::{BySide, Limits, Side, TimeControl};

/// A side that owes time is still given this share of a per-move time: one fifth.
const SHORTEST_SHARE: u32 = 5;

/// Both players' clocks.
///
/// Under a per-move time, the grace forgives a slip and is no income. Overruns add up, less any time
/// that later moves leave unused. What a side owes beyond the grace comes off the time that it is
/// given for its next move, and its flag falls if it owes more than twice the grace.
#[derive(Clone, Debug)]
pub(crate) struct Clocks {
    controls: BySide<TimeControl>,
    limits: Limits,
    /// How long each side's next move may take.
    allowed: BySide<Duration>,
    owed: BySide<Duration>,
}

/// A move took longer than was allowed.
#[derive(Debug, PartialEq, Eq)]
pub(crate) struct FlagFell;

pub(crate) fn millis(ms: u32) -> Duration {
    Duration::from_millis(ms.into())
}

impl Clocks {
    pub fn new(controls: BySide<TimeControl>, limits: Limits) -> Clocks {
        let allowed = BySide::from_fn(|side| match controls[side] {
            TimeControl::MoveTime(ms) => millis(ms) + millis(limits.grace_ms),
            TimeControl::Clock { initial_ms, .. } => millis(initial_ms),
            _ => millis(limits.watchdog_ms),
        });
        Clocks { controls, limits, allowed, owed: BySide::default() }
    }

    /// What `side` is told for its next move.
    pub fn control(&self, side: Side) -> TimeControl {
        let TimeControl::MoveTime(ms) = self.controls[side] else { return self.controls[side] };
        let given = millis(ms).saturating_sub(self.due(side)).as_millis() as u32;
        TimeControl::MoveTime(given.max(ms.div_ceil(SHORTEST_SHARE)))
    }

    pub fn allowed(&self) -> BySide<Duration> {
        self.allowed
    }

    /// Charges the move, tests the flag, and only then adds the increment. Returns what the clock
    /// shows, under a control that has one.
    pub fn charge(&mut self, side: Side, spent: Duration) -> Result<Option<Duration>, FlagFell> {
        let left = self.allowed[side].checked_sub(spent).ok_or(FlagFell)?;
        match self.controls[side] {
            TimeControl::Clock { increment_ms, .. } => {
                self.allowed[side] = left + millis(increment_ms);
                return Ok(Some(self.allowed[side]));
            }
            TimeControl::MoveTime(ms) if self.limits.overruns_add_up => {
                self.owed[side] = (self.owed[side] + spent).saturating_sub(millis(ms));
                self.allowed[side] = millis(ms) + millis(self.limits.grace_ms) - self.due(side);
            }
            _ => {}
        }
        Ok(None)
    }

    /// What the side had, in words that follow "it had".
    pub fn allowance(&self, side: Side) -> String {
        let (allowed, grace) = (self.allowed[side].as_millis(), self.limits.grace_ms);
        match (self.controls[side], self.due(side).as_millis()) {
            (TimeControl::MoveTime(ms), 0) => format!("{ms} ms and {grace} ms of grace"),
            (TimeControl::MoveTime(ms), due) => {
                format!("{ms} ms and {grace} ms of grace, less {due} ms for its earlier overruns")
            }
            (TimeControl::Clock { .. }, _) => format!("{allowed} ms on its clock"),
            _ => format!("{allowed} ms, the watchdog's limit"),
        }
    }

    /// What `side` owes beyond the grace. That is never more than the grace itself.
    fn due(&self, side: Side) -> Duration {
        self.owed[side].saturating_sub(millis(self.limits.grace_ms))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    const WHITE: Side = Side::White;

    fn clocks(ms: u32, overruns_add_up: bool) -> Clocks {
        let limits = Limits { grace_ms: 100, overruns_add_up, ..Limits::default() };
        Clocks::new(BySide::from_fn(|_| TimeControl::MoveTime(ms)), limits)
    }

    /// The times that White is given in 100 moves, or until its flag falls, if it takes `taken`.
    fn given(mut clocks: Clocks, taken: impl Fn(usize, u32) -> u32) -> Vec<u32> {
        let one_move = |number| {
            let TimeControl::MoveTime(ms) = clocks.control(WHITE) else { unreachable!() };
            clocks.charge(WHITE, millis(taken(number, ms))).ok().map(|_| ms)
        };
        (0..100).map_while(one_move).collect()
    }

    #[test]
    fn slips_cost_nothing_to_an_engine_that_is_otherwise_in_time() {
        let slips = |number, ms| if number % 20 == 0 { ms + 100 } else { ms - 10 };
        assert_eq!(given(clocks(50, true), slips), [50; 100]);
    }

    #[test]
    fn an_engine_that_always_overruns_is_given_that_much_less() {
        let times = given(clocks(200, true), |_, ms| ms + 90);
        assert_eq!((&times[..4], times[99]), (&[200, 200, 120, 110][..], 110));
        assert_eq!(given(clocks(50, true), |_, ms| ms + 40)[99], 10);
    }

    #[test]
    fn an_engine_that_cannot_pay_back_its_overruns_loses_on_time() {
        assert_eq!(given(clocks(50, true), |_, _| 140).len(), 2);
        assert_eq!(given(clocks(50, false), |_, _| 140), [50; 100]);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn no_game_gains_more_than_twice_the_grace(ms in 1..300u32, extras in vec(0..200u32, 100)) {
            let taken = |number: usize| (ms + extras[number]).saturating_sub(90);
            let moves = given(clocks(ms, true), |number, _| taken(number)).len();
            prop_assert!((0..moves).map(taken).sum::<u32>() <= moves as u32 * ms + 200);
        }
    }
}
