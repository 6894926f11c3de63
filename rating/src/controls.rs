//! Sharing an engine's games among time controls that cost unequally, and weighing them as equals.
//!
//! A rating stands for an even mix of the controls. For a given core time, the mean over them is most
//! precise when each gets games in proportion to one over the root of its cost (Neyman's allocation).

/// No game weighs more than this many of another's, so that a few stray games cannot carry a rating.
const MOST_UNEQUAL: f64 = 8.0;

/// The share of the games that each control should get, given what a game costs at each.
pub fn control_shares(costs: &[f64]) -> Vec<f64> {
    let total: f64 = costs.iter().map(|cost| cost.sqrt().recip()).sum();
    costs.iter().map(|cost| cost.sqrt().recip() / total).collect()
}

/// The place of the control that is furthest behind its share, given the rounds that each has had.
pub fn next_control(costs: &[f64], rounds: &[u64]) -> usize {
    let progress = |at: &usize| (rounds[*at] as f64 + 0.5) * costs[*at].sqrt();
    (0..costs.len()).min_by(|a, b| progress(a).total_cmp(&progress(b))).unwrap_or(0)
}

/// The weight of one game at each control, given the games at each. Every control then counts equally,
/// and the weights add up to the number of unweighted games that would be as precise.
pub fn control_weights(games: &[u64]) -> Vec<f64> {
    let fewest = games.iter().max().map_or(0.0, |&most| most as f64 / MOST_UNEQUAL).max(1.0);
    let weights: Vec<_> = games.iter().map(|&games| (games as f64).max(fewest).recip()).collect();
    let sum = |power| {
        games
            .iter()
            .zip(&weights)
            .map(|(&games, weight)| games as f64 * weight.powi(power))
            .sum::<f64>()
    };
    let scale = sum(1) / sum(2).max(f64::MIN_POSITIVE);
    weights.iter().map(|weight| weight * scale).collect()
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    #[test]
    fn every_control_is_played_early_and_then_by_its_share() {
        let (costs, mut rounds) = ([50.0, 200.0, 500.0, 1500.0], [0; 4]);
        for played in 1..=110 {
            rounds[next_control(&costs, &rounds)] += 1;
            assert!(played < 6 || !rounds.contains(&0));
        }
        assert_eq!(rounds, [55, 28, 17, 10]);
    }

    #[test]
    fn an_even_rotation_is_not_weighted_and_stray_games_are_held_down() {
        assert!(control_weights(&[46; 4]).iter().all(|weight| (weight - 1.0).abs() < 1e-12));
        let weights = control_weights(&[2000, 2]);
        assert!((weights[1] / weights[0] - MOST_UNEQUAL).abs() < 1e-9);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn controls_weigh_the_same_and_no_more_than_their_games(games in vec(25..200u64, 1..5)) {
            let totals: Vec<_> = control_weights(&games).iter().zip(&games).map(|(weight, &games)| weight * games as f64).collect();
            prop_assert!(totals.iter().all(|total| (total - totals[0]).abs() < 1e-9));
            prop_assert!(totals.iter().sum::<f64>() <= games.iter().sum::<u64>() as f64 + 1e-9);
        }
    }
}
