//! How much each side of a game could search, by what its record shows.

use crate::{BySide, GameRecord, MoveRecord, Program, Side, TimeControl};

/// Games are decided in about this many moves of each side.
const DECIDING_MOVES: usize = 40;
/// Waiting is weighed against at least this share of a move's time. An engine that answers at once
/// loses nothing by waiting a moment for its core.
const LEAST_USE: f64 = 0.1;

/// What the scale needs to know of a game, besides who played it and how it ended.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Thinking {
    /// The speed of the game's core, if that is known and the game's time was real.
    pub speed: Option<u64>,
    /// The microseconds of the core that a side could use for a move, unless it played at fixed nodes.
    pub time_us: BySide<Option<u64>>,
    /// The mean of the node counts that a side reported in its first moves.
    pub nodes: BySide<Option<u64>>,
}

impl GameRecord {
    pub fn thinking(&self) -> Thinking {
        let speed = Some(self.machine.speed).filter(|&speed| speed > 0 && self.spec.wasm.is_none());
        let time_us = BySide::from_fn(|side| self.time_us(side).map(|us| us.round() as u64));
        let nodes = BySide::from_fn(|side| {
            let counts = self.moves_of(side).take(DECIDING_MOVES).filter_map(|played| played.nodes);
            mean(counts.map(|nodes| nodes as f64)).map(|nodes| nodes as u64)
        });
        Thinking { speed, time_us, nodes }
    }

    /// The share of its core that `side` got while it thought, unless it played at fixed nodes. Each move
    /// weighs as much as it was charged, so that one long pause does not speak for the whole game.
    pub fn core_share(&self, side: Side) -> Option<f64> {
        let least = LEAST_USE * self.nominal_us(side)?;
        let (mut shares, mut weights) = (0.0, 0.0);
        for played in self.moves_of(side) {
            let used = played.charged_us as f64 + least;
            shares += used * used / (used + played.excused_us as f64);
            weights += used;
        }
        Some(if weights > 0.0 { shares / weights } else { 1.0 })
    }

    fn time_us(&self, side: Side) -> Option<f64> {
        let (nominal, share) = (self.nominal_us(side)?, self.core_share(side)?);
        // Excused time stays on a clock, and so about half of the loss is made good by later moves.
        let is_on_clock = matches!(self.spec.control_of(side), TimeControl::Clock { .. });
        let left = nominal * if is_on_clock { share.sqrt() } else { share };
        // An engine that watches its CPU time takes the whole of it, however long it must wait.
        let charged = mean(self.moves_of(side).map(|played| played.charged_us as f64));
        Some(left.max(charged.unwrap_or(0.0)).min(nominal))
    }

    /// The reference engine turns its time into a fixed number of nodes, and so has none.
    fn nominal_us(&self, side: Side) -> Option<f64> {
        let is_timed = !matches!(self.spec.engines[side].program, Program::Reference(_));
        self.spec.control_of(side).ms_per_move().filter(|_| is_timed).map(|ms| 1000.0 * ms)
    }

    pub(crate) fn moves_of(&self, side: Side) -> impl Iterator<Item = &MoveRecord> {
        self.moves.iter().filter(move |played| played.side == side)
    }
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0.0), |(sum, count), value| (sum + value, count + 1.0));
    (count > 0.0).then(|| sum / count)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Engine, GameSpec, Limits, Pool, Termination};

    /// White's milliseconds a move at 100 ms, if its moves were charged and excused these.
    fn time_ms(moves: &[(u64, u64)]) -> u64 {
        let engines = BySide::from_fn(|_| Engine::new("e", Program::Absent, "e"));
        let spec =
            GameSpec::new(Pool::STANDARD, engines, TimeControl::MoveTime(100), Limits::default());
        let played = |&(charged, excused): &(u64, u64)| MoveRecord {
            charged_us: 1000 * charged,
            excused_us: 1000 * excused,
            ..MoveRecord::new(Side::White, "e2e4")
        };
        let moves = moves.iter().map(played).collect();
        let game = GameRecord { moves, ..GameRecord::new(spec, None, Termination::Void) };
        game.thinking().time_us.white.unwrap() / 1000
    }

    #[test]
    fn an_engine_has_the_time_that_the_machine_left_it_whether_or_not_it_uses_it() {
        assert_eq!(time_ms(&[]), 100);
        assert_eq!(time_ms(&[(100, 0); 30]), 100);
        assert_eq!(time_ms(&[(1, 0); 30]), 100);
        assert_eq!(time_ms(&[(130, 0); 30]), 100);
        assert_eq!(time_ms(&[(50, 50); 30]), 54);
        assert_eq!(time_ms(&[(25, 25); 30]), 58);
    }

    #[test]
    fn waiting_costs_nothing_to_an_engine_that_watches_its_cpu_time() {
        assert_eq!(time_ms(&[(100, 300); 30]), 100);
    }

    #[test]
    fn one_long_pause_costs_one_move() {
        assert_eq!(time_ms(&[&[(100, 0); 49][..], &[(20, 1900)]].concat()), 99);
    }
}
