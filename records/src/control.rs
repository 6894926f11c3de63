use std::{fmt, str::FromStr};

/// How long a player may think. Written as `movetime:50`, `clock:60000+500`, `nodes:1000` or
/// `depth:8`, with times in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum TimeControl {
    /// This many milliseconds for every move.
    MoveTime(u32),
    /// One budget for the game, which grows after each move.
    Clock {
        /// The time on each clock at the start.
        initial_ms: u32,
        /// The time added after each move.
        increment_ms: u32,
    },
    /// This many nodes for every move.
    Nodes(u32),
    /// This many plies of search for every move.
    Depth(u32),
    /// That of an imported game whose source gives none of these. No game is played under it.
    Unknown,
}

impl TimeControl {
    /// The time that it gives an ordinary move, if it gives time. A clock is spread over 60 moves.
    pub fn ms_per_move(self) -> Option<f64> {
        match self {
            TimeControl::MoveTime(ms) => Some(ms.into()),
            TimeControl::Clock { initial_ms, increment_ms } => {
                Some(f64::from(initial_ms) / 60.0 + f64::from(increment_ms))
            }
            TimeControl::Nodes(_) | TimeControl::Depth(_) | TimeControl::Unknown => None,
        }
    }
}

#[derive(Debug, thiserror::Error)]
#[error(
    "`{0}` is not a time control: write movetime:MS, clock:MS+MS, nodes:N or depth:N \
     in whole numbers above 0, such as movetime:50 or clock:60000+500"
)]
pub struct ParseControlError(String);

impl fmt::Display for TimeControl {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            TimeControl::MoveTime(ms) => write!(f, "movetime:{ms}"),
            TimeControl::Clock { initial_ms, increment_ms } => {
                write!(f, "clock:{initial_ms}+{increment_ms}")
            }
            TimeControl::Nodes(nodes) => write!(f, "nodes:{nodes}"),
            TimeControl::Depth(depth) => write!(f, "depth:{depth}"),
            TimeControl::Unknown => f.write_str("unknown"),
        }
    }
}

impl FromStr for TimeControl {
    type Err = ParseControlError;

    fn from_str(text: &str) -> Result<TimeControl, ParseControlError> {
        parse(text).ok_or_else(|| ParseControlError(text.to_owned()))
    }
}

fn parse(text: &str) -> Option<TimeControl> {
    let positive = |number: &str| number.trim().parse().ok().filter(|&n| n > 0);
    let (kind, value) = text.split_once(':').unwrap_or((text, ""));
    match kind.trim().to_ascii_lowercase().as_str() {
        "movetime" => positive(value).map(TimeControl::MoveTime),
        "nodes" => positive(value).map(TimeControl::Nodes),
        "depth" => positive(value).map(TimeControl::Depth),
        "clock" => {
            let (initial, increment) = value.split_once('+').unwrap_or((value, "0"));
            Some(TimeControl::Clock {
                initial_ms: positive(initial)?,
                increment_ms: increment.trim().parse().ok()?,
            })
        }
        "unknown" if value.is_empty() => Some(TimeControl::Unknown),
        _ => None,
    }
}

crate::text::stored_as_text!(TimeControl);

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn controls_survive_being_written(n in 1u32.., increment_ms: u32) {
            let clock = TimeControl::Clock { initial_ms: n, increment_ms };
            for control in [TimeControl::MoveTime(n), TimeControl::Nodes(n), TimeControl::Depth(n), clock] {
                prop_assert_eq!(control.to_string().parse::<TimeControl>().unwrap(), control);
                prop_assert_eq!(control.to_string().to_uppercase().parse::<TimeControl>().unwrap(), control);
            }
        }
    }

    #[test]
    fn near_misses_are_refused_with_the_right_form() {
        for text in ["", "50", "60+0.5", "movetime:0", "movetime:-5", "clock:60+0.5", "time:50"] {
            let error = text.parse::<TimeControl>().unwrap_err();
            assert!(error.to_string().contains("clock:60000+500"), "{text}");
        }
    }
}
