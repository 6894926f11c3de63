//! Pentanomial statistics and the sequential test.

use chessbench_rating::{Hypothesis, Pentanomial, Sprt, SprtError, Unrated, expected_score};
use proptest::{prelude::*, test_runner::RngSeed};

/// The verdict on a match whose pairs all end in `cell`, and how many it took.
fn one_sided(test: Sprt, cell: usize) -> (Hypothesis, u64) {
    let mut pairs = Pentanomial::default();
    while pairs.pairs() < 10_000 {
        pairs.0[cell] += 1;
        if let Some(verdict) = test.verdict(&pairs) {
            return (verdict, pairs.pairs());
        }
    }
    panic!("the test never ended");
}

#[test]
fn a_long_match_agrees_with_the_normal_approximation() {
    // Mean 0.525 and variance 0.055625 a pair, over 10,000 pairs.
    let pairs = Pentanomial([500, 2000, 4000, 3000, 500]);
    let (rating, error) = (pairs.difference(), (0.055625f64 / 10_000.0).sqrt());
    for (end, z) in [(rating.low, -1.96), (rating.elo, 0.0), (rating.high, 1.96)] {
        assert!((expected_score(end.unwrap()) - (0.525 + z * error)).abs() < 2e-5, "{rating:?}");
    }
    let (s0, s1) = (expected_score(15.0), expected_score(18.0));
    let normal = (s1 - s0) * (2.0 * 0.525 - s0 - s1) / (2.0 * error * error);
    let llr = Sprt::new(15.0, 18.0, 0.05, 0.05).unwrap().llr(&pairs);
    assert!((llr - normal).abs() < 0.01, "{llr} {normal}");
}

#[test]
fn identical_pairs_keep_an_interval() {
    let split = Pentanomial([0, 0, 100, 0, 0]);
    let high = split.difference().high.unwrap();
    // Had 3 pairs in 100 been won outright, seeing none would have a chance of 5%.
    assert!((expected_score(high) - (1.0 - 0.05f64.powf(0.01) / 2.0)).abs() < 1e-9);
    assert_eq!(split.likelihood_of_superiority(), 0.5);

    let sweep = Pentanomial([0, 0, 0, 0, 10]).difference();
    assert_eq!((sweep.elo, sweep.high), (None, None));
    assert!((expected_score(sweep.low.unwrap()).powi(10) - 0.05).abs() < 1e-9);
    assert_eq!(Pentanomial::default().difference().unrated, Some(Unrated::NoGames));
}

#[test]
fn one_sided_matches_end() {
    let test = |elo0, elo1| Sprt::new(elo0, elo1, 0.05, 0.05).unwrap();
    assert_eq!(one_sided(test(-1500.0, -500.0), 0), (Hypothesis::H0, 54));
    assert_eq!(one_sided(test(0.0, 50.0), 4), (Hypothesis::H1, 23));
    assert_eq!(one_sided(test(0.0, 50.0), 2), (Hypothesis::H0, 20));
}

#[test]
fn senseless_settings_are_refused() {
    for (elo0, elo1) in [(5.0, 5.0), (5.0, 0.0), (f64::NAN, 5.0), (0.0, f64::INFINITY)] {
        assert!(matches!(Sprt::new(elo0, elo1, 0.05, 0.05), Err(SprtError::Hypotheses(..))));
    }
    for (alpha, beta) in [(0.0, 0.05), (0.5, 0.5), (5.0, 5.0), (0.05, f64::NAN)] {
        assert!(matches!(Sprt::new(0.0, 5.0, alpha, beta), Err(SprtError::ErrorRates(..))));
    }
    let (lower, upper) = Sprt::new(0.0, 5.0, 0.05, 0.1).unwrap().bounds();
    assert!((lower + 2.2513).abs() < 1e-4 && (upper - 2.8904).abs() < 1e-4);
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn any_match_looks_the_same_from_the_other_side(
        mut cells in prop::array::uniform5(prop_oneof![Just(0u64), 0..4u64, 0..100_000u64]),
        elo in 1.0..2000.0f64,
    ) {
        let ours = Pentanomial(cells);
        cells.reverse();
        let theirs = Pentanomial(cells);
        let (a, b) = (ours.difference(), theirs.difference());
        for (a, b) in [(a.elo, b.elo), (a.low, b.high), (a.high, b.low)] {
            prop_assert_eq!(a.is_some(), b.is_some());
            prop_assert!((a.unwrap_or(0.0) + b.unwrap_or(0.0)).abs() < 1e-4);
        }
        if let Some(elo) = a.elo {
            prop_assert!(a.low.unwrap() < elo && elo < a.high.unwrap());
        }
        let chance = ours.likelihood_of_superiority();
        prop_assert!((chance + theirs.likelihood_of_superiority() - 1.0).abs() < 1e-6);
        prop_assert_eq!(chance > 0.975, a.low.is_some_and(|low| low > 0.0));
        let test = Sprt::new(-elo, elo, 0.05, 0.05).unwrap();
        prop_assert!((test.llr(&ours) + test.llr(&theirs)).abs() < 1e-4);
    }
}

#[test]
fn welchs_one_sided_test_gives_the_puzzle_papers_figures() {
    use chessbench_rating::Summary;
    let three = |mean: f64, spread: f64| Summary::of(&[mean - spread, mean, mean + spread]);
    for (ours, theirs, expected) in [
        (three(33.87, 1.03), three(26.30, 0.62), "10.906 3.281 0.00054"),
        (three(9.12, 0.31), three(8.47, 0.37), "2.332 3.881 0.04103"),
        (three(7.87, 0.47), three(7.27, 0.10), "2.163 2.181 0.07621"),
        (three(12.28, 1.22), three(11.63, 0.0), "0.923 2.000 0.22676"),
    ] {
        let test = ours.is_above(&theirs).unwrap();
        assert_eq!(format!("{:.3} {:.3} {:.5}", test.t, test.freedom, test.p_value), expected);
    }
    assert_eq!(three(0.3, 0.0).is_above(&three(0.1, 0.0)), None);
}
