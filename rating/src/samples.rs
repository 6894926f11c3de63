//! Statistics over the runs of a model, each of which gave an engine or none.

use std::cmp::Ordering;

use statrs::{
    distribution::{ContinuousCDF, StudentsT},
    function::factorial::binomial,
    statistics::Statistics,
};

/// The ratings of a model's engines, summed up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub count: usize,
    pub mean: Option<f64>,
    /// Their sample standard deviation, if there are two or more.
    pub spread: Option<f64>,
}

impl Summary {
    pub fn of(ratings: &[f64]) -> Summary {
        let count = ratings.len();
        let (mean, spread) = (ratings.mean(), ratings.std_dev());
        Summary { count, mean: (count > 0).then_some(mean), spread: (count > 1).then_some(spread) }
    }

    /// Welch's 95% interval of this model's mean less `other`'s. It needs two ratings of each.
    pub fn lead_interval(&self, other: &Summary) -> Option<(f64, f64)> {
        let (lead, error, curve) = self.lead(other)?;
        let margin = curve.inverse_cdf(0.975) * error;
        Some((lead - margin, lead + margin))
    }

    /// Welch's one-sided test that this mean is above `other`'s. It needs two values of each, and
    /// some spread in one.
    pub fn is_above(&self, other: &Summary) -> Option<Welch> {
        let (lead, error, curve) = self.lead(other)?;
        Some(Welch { t: lead / error, freedom: curve.freedom(), p_value: curve.sf(lead / error) })
    }

    /// About how many runs of each model would show a lead as large as this one's over `other`'s, four
    /// times in five. It needs two ratings of each, and a lead.
    pub fn runs_to_show_lead(&self, other: &Summary) -> Option<usize> {
        // The sum of the normal quantiles for a test at 5% and for a power of 80%.
        const Z: f64 = 2.8;
        let variance = self.spread?.powi(2) + other.spread?.powi(2);
        let lead = Some(self.mean? - other.mean?).filter(|lead| lead.abs() >= 1.0)?;
        Some((variance * (Z / lead).powi(2)).ceil() as usize + 1)
    }

    /// The difference of the means, its standard error, and the distribution of their ratio.
    fn lead(&self, other: &Summary) -> Option<(f64, f64, StudentsT)> {
        let variance = |s: &Summary| Some(s.spread?.powi(2) / s.count as f64);
        let (ours, theirs, lead) = (variance(self)?, variance(other)?, self.mean? - other.mean?);
        let freedom = (ours + theirs).powi(2)
            / (ours.powi(2) / (self.count - 1) as f64 + theirs.powi(2) / (other.count - 1) as f64);
        let error = Some((ours + theirs).sqrt()).filter(|&error| error > 1e-12)?;
        Some((lead, error, StudentsT::new(0.0, 1.0, freedom).ok()?))
    }
}

/// The outcome of [`Summary::is_above`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Welch {
    pub t: f64,
    /// Its degrees of freedom.
    pub freedom: f64,
    /// The chance of so large a lead, were the means equal.
    pub p_value: f64,
}

/// Mann and Whitney's test of two sets of runs. It needs only their order, so it can count runs
/// that have no rating.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankTest {
    /// How often a run of the first set is better than one of the second, a tie counting half.
    pub superiority: f64,
    /// The exact two-sided chance of so uneven an order, were the sets alike.
    pub p_value: f64,
}

impl RankTest {
    /// The lowest p that sets of these sizes can give, which is when one lies wholly above the other.
    pub fn least_p_value(first: usize, second: usize) -> f64 {
        let orders = binomial((first + second) as u64, first as u64);
        (2.0 / orders).min(1.0)
    }

    /// Tests `first` against `second`, where higher is better. `None` if either is empty.
    pub fn of(first: &[f64], second: &[f64]) -> Option<RankTest> {
        if first.is_empty() || second.is_empty() {
            return None;
        }
        let all = [first, second].concat();
        // Twice the number of runs below, ties and the run itself counting half.
        let rank = |run: &f64| -> usize {
            let below = |other: &f64| match other.total_cmp(run) {
                Ordering::Less => 2,
                Ordering::Equal => 1,
                Ordering::Greater => 0,
            };
            all.iter().map(below).sum()
        };
        let ranks: Vec<usize> = all.iter().map(rank).collect();
        let (m, n) = (first.len(), second.len());
        let (seen, even) = (ranks[..m].iter().sum::<usize>(), m * all.len());

        // The number of ways to pick so many runs with each sum of ranks.
        let mut ways = vec![vec![0.0; 2 * even + 1]; m + 1];
        ways[0][0] = 1.0;
        for &rank in &ranks {
            for picked in (0..m).rev() {
                let [fewer, more] = ways.get_disjoint_mut([picked, picked + 1]).ok()?;
                more[rank..].iter_mut().zip(fewer).for_each(|(more, fewer)| *more += *fewer);
            }
        }
        let sums = ways[m].iter().enumerate();
        let uneven = sums.filter(|(sum, _)| sum.abs_diff(even) >= seen.abs_diff(even));
        let p_value = uneven.map(|(_, ways)| ways).sum::<f64>() / ways[m].iter().sum::<f64>();
        Some(RankTest { superiority: (seen - m * m) as f64 / (2 * m * n) as f64, p_value })
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn three_runs_that_all_beat_three_others_are_one_order_in_ten() {
        let test = RankTest::of(&[4.0, 5.0, 6.0], &[f64::NEG_INFINITY, 2.0, 3.0]).unwrap();
        assert_eq!((test.superiority, test.p_value), (1.0, 0.1));
        assert_eq!(RankTest::least_p_value(3, 3), 0.1);
        assert!(RankTest::least_p_value(4, 4) < 0.05 && RankTest::least_p_value(3, 4) > 0.05);
    }

    #[test]
    fn the_interval_of_a_lead_is_welchs() {
        // Equal spreads of 10 over three runs each give 4 degrees of freedom, and t = 2.776.
        let [a, b] = [[110.0, 120.0, 130.0], [10.0, 20.0, 30.0]].map(|runs| Summary::of(&runs));
        let (low, high) = a.lead_interval(&b).unwrap();
        assert!((low - 77.33).abs() < 0.01 && (high - 122.67).abs() < 0.01, "{low} {high}");
        assert_eq!(a.lead_interval(&Summary::of(&[1.0])), None);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 64, ..Default::default() })]

        #[test]
        fn the_test_agrees_with_counting_every_split(a in vec(0..4u8, 1..5), b in vec(0..4u8, 1..5)) {
            let all: Vec<f64> = a.iter().chain(&b).map(|&run| run.into()).collect();
            let superiority = |split: u32| {
                let side = |first| (0..all.len()).filter(move |i| (split >> i & 1 == 1) == first);
                let duels = side(true).flat_map(|i| side(false).map(move |j| (i, j)));
                let points = duels.map(|(i, j)| (all[i] - all[j]).clamp(-1.0, 1.0) / 2.0 + 0.5);
                points.sum::<f64>() / (a.len() * b.len()) as f64
            };
            let seen = superiority((1 << a.len()) - 1);
            let splits = (0..1u32 << all.len()).filter(|s| s.count_ones() as usize == a.len());
            let uneven = |&s: &u32| (superiority(s) - 0.5).abs() >= (seen - 0.5).abs() - 1e-9;
            let p_value = splits.clone().filter(uneven).count() as f64 / splits.count() as f64;
            let test = RankTest::of(&all[..a.len()], &all[a.len()..]).unwrap();
            prop_assert!((test.superiority - seen).abs() + (test.p_value - p_value).abs() < 1e-9);
        }
    }
}
