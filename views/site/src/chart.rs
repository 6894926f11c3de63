//! The arithmetic of charts. Places are percentages, so that a chart fits any width.

use serde::Serialize;

/// A linear axis whose ends are round numbers.
pub(crate) struct Axis {
    low: f64,
    high: f64,
    step: f64,
}

#[derive(Serialize)]
pub(crate) struct Tick {
    at: f64,
    label: String,
}

impl Axis {
    /// The axis of about `steps` steps that holds all the values.
    pub fn over(values: impl IntoIterator<Item = f64>, steps: u32) -> Axis {
        let ends = values.into_iter().map(|v| (v, v)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
        let (low, high) = ends.unwrap_or_default();
        let rough =
            if high > low { (high - low) / f64::from(steps) } else { (low.abs() / 20.0).max(1.0) };
        let power = 10f64.powf(rough.log10().floor());
        let step = [1.0, 2.0, 5.0].map(|m| m * power).into_iter().find(|&step| step >= rough);
        let step = step.unwrap_or(10.0 * power);
        let low = (low / step).floor() * step;
        Axis { low, high: ((high / step).ceil() * step).max(low + step), step }
    }

    /// Where a value lies, from 0 to 100.
    pub fn at(&self, value: f64) -> f64 {
        (((value - self.low) / (self.high - self.low)).clamp(0.0, 1.0) * 1e4).round() / 100.0
    }

    /// The label of its high end.
    pub fn top(&self) -> String {
        self.ticks().pop().map(|tick| tick.label).unwrap_or_default()
    }

    pub fn ticks(&self) -> Vec<Tick> {
        let decimals = (-self.step.log10().floor()).max(0.0) as usize;
        let steps = 0..=((self.high - self.low) / self.step).round() as u32;
        let values = steps.map(|step| self.low + f64::from(step) * self.step);
        values
            .map(|value| Tick { at: self.at(value), label: format!("{value:.decimals$}") })
            .collect()
    }
}

/// Whether each `(cost, rating)` is on the Pareto front: nothing else is as cheap and as strong,
/// and better in one.
pub(crate) fn pareto_front(points: &[(f64, f64)]) -> Vec<bool> {
    let beats = |a: &(f64, f64), b: &(f64, f64)| a.0 <= b.0 && a.1 >= b.1 && a != b;
    points.iter().map(|point| !points.iter().any(|other| beats(other, point))).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn an_axis_holds_its_values_between_a_few_distinct_ticks(values in vec(-5000.0..5000.0f64, 0..5), scale in -4..2i32) {
            let values: Vec<_> = values.iter().map(|value| value * 10f64.powi(scale)).collect();
            let axis = Axis::over(values.clone(), 5);
            let ticks = axis.ticks();
            prop_assert!(values.iter().all(|value| (axis.low..=axis.high).contains(value)));
            prop_assert!(ticks.len() <= 8 && ticks.windows(2).all(|two| two[0].label != two[1].label));
            prop_assert_eq!((ticks[0].at, ticks.last().unwrap().at), (0.0, 100.0));
        }
    }

    #[test]
    fn the_front_leaves_out_whatever_is_dearer_and_no_stronger() {
        let points = [(1.0, 1500.0), (2.0, 1500.0), (2.0, 2000.0), (9.0, 1900.0), (0.0, 900.0)];
        assert_eq!(pareto_front(&points), [true, false, true, false, true]);
    }
}
