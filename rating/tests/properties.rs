//! What must hold for any field, however lopsided.

use chessbench_rating::{
    Options, Pairing, Placement, Results, expected_score, fit, fit_with, informative_pairings_where,
};
use proptest::{prelude::*, test_runner::RngSeed};

const PLAYERS: usize = 7;

/// (White, Black, White's half points, count)
type Games = Vec<(usize, usize, u8, u64)>;

fn games() -> impl Strategy<Value = Games> {
    let count = prop_oneof![3 => 1..4u64, 3 => 1..60u64, 1 => 1..100_000u64];
    let result = prop_oneof![4 => Just(2u8), 1 => 0..3u8];
    prop::collection::vec((0..PLAYERS, 0..PLAYERS, result, count), 0..16)
}

fn anchors() -> impl Strategy<Value = Vec<(usize, f64)>> {
    prop::sample::subsequence(vec![(0, 1300.0), (1, 3626.0), (2, -500.0)], 0..=3)
}

fn tally(games: &Games, number: impl Fn(usize) -> usize) -> Results {
    let mut results = Results::new(PLAYERS);
    for &(white, black, result, count) in games {
        results.add_game(number(white), number(black), result, count);
    }
    results
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

    #[test]
    fn a_handicap_counts_as_that_much_rating(
        games in prop::collection::vec((0..3u8, 0..3u8, 1..50u64), 1..6),
        handicap in -2000..2000i32,
    ) {
        let (mut even, mut uneven) = (Results::new(2), Results::new(2));
        for &(first, second, count) in &games {
            even.add_pair(1, 0, first, second, count);
            uneven.add_pair_of(Pairing::new(1, 0).with_handicap(handicap), first, second, count);
            even.add_game(0, 1, first, count);
            uneven.add_game_of(Pairing::new(0, 1).with_handicap(-handicap), first, count);
        }
        let one = fit(&even, &[(1, 1300.0 + f64::from(handicap))]).rating(0);
        let other = fit(&uneven, &[(1, 1300.0)]).rating(0);
        for (one, other) in [(one.elo, other.elo), (one.low, other.low), (one.high, other.high)] {
            prop_assert_eq!(one.is_some(), other.is_some());
            prop_assert!((one.unwrap_or(0.0) - other.unwrap_or(0.0)).abs() < 1.0, "{one:?} {other:?}");
        }
    }

    #[test]
    fn every_answer_is_finite_and_in_order(
        games in games(),
        anchors in anchors(),
        white_advantage: bool,
        stretch in prop_oneof![3 => Just(1.0), 1 => Just(25.0)],
    ) {
        let anchors: Vec<_> = anchors.iter().map(|&(p, elo)| (p, elo * stretch)).collect();
        let results = tally(&games, |p| p);
        let options = Options { white_advantage, centre: Some(1500.0) };
        let fit = fit_with(&results, &anchors, options);
        for (a, range) in fit.rank_ranges_among(|_| true).into_iter().enumerate() {
            let rating = fit.rating(a);
            let known: Vec<_> = [rating.low, rating.elo, rating.high].into_iter().flatten().collect();
            prop_assert!(known.iter().all(|elo| elo.is_finite()), "{rating:?}");
            prop_assert!(rating.anchored || known.is_sorted_by(|a, b| a < b), "{rating:?}");
            prop_assert_eq!(known.len() == 3, rating.elo.is_some());
            prop_assert_eq!(known.is_empty(), rating.unrated.is_some());
            prop_assert!(range.is_none_or(|range| range.best <= range.worst));
            let chance = fit.probability_stronger(a, (a + 1) % PLAYERS);
            prop_assert!(chance.is_none_or(|chance| (0.0..=1.0).contains(&chance)), "{chance:?}");
        }
        let everyone: Vec<_> = (0..PLAYERS).collect();
        let plan = informative_pairings_where(&results, &anchors, &everyone, 3, |_, _| true);
        prop_assert!(plan.len() == 3 && plan.iter().all(|(a, b)| a != b));
        let opponent = Placement::new(&results, &fit, 6, |_| false).next_opponent(&everyone, |_| 0.0, |_| 1.0);
        prop_assert!(opponent != Some(6) && (opponent.is_some() || anchors.is_empty()));
    }

    #[test]
    fn a_sweep_ends_a_placement_after_as_many_games_whatever_the_handicap(
        handicap in -500..500,
        wins in any::<bool>(),
    ) {
        let rungs = [(0, 0.0), (1, 3000.0)];
        let (rung, half_points) = if wins { (1, 2) } else { (0, 0) };
        let is_given_up_after = |pairs| {
            let mut results = Results::new(3);
            let pairing = Pairing::new(2, rung).with_handicap(handicap);
            results.add_pair_of(pairing, half_points, half_points, pairs);
            Placement::new(&results, &fit(&results, &rungs), 2, |p| p < 2).is_off_the_scale()
        };
        // An engine 400 Elo away sweeps n games with a chance of 1.1^-n, which is under 5% from 32 on.
        prop_assert_eq!((1..100).find(|&pairs| is_given_up_after(pairs)), Some(16));
    }

    #[test]
    fn each_free_player_scores_what_its_rating_expects(games in games(), anchors in anchors()) {
        let fit = fit(&tally(&games, |p| p), &anchors);
        let mut surplus = [0.0; PLAYERS];
        for &(white, black, result, count) in &games {
            if let (Some(w), Some(b)) = (fit.elo(white), fit.elo(black)) {
                let miss = count as f64 * (f64::from(result) / 2.0 - expected_score(w - b));
                surplus[white] += miss;
                surplus[black] -= miss;
            }
        }
        for player in (0..PLAYERS).filter(|&player| !fit.rating(player).anchored) {
            prop_assert!(surplus[player].abs() < 1e-7, "{surplus:?}");
        }
    }

    #[test]
    fn numbering_does_not_matter(games in games(), anchors in anchors()) {
        let flip = |player| PLAYERS - 1 - player;
        let flipped: Vec<_> = anchors.iter().map(|&(player, elo)| (flip(player), elo)).collect();
        let (one, other) = (fit(&tally(&games, |p| p), &anchors), fit(&tally(&games, flip), &flipped));
        for player in 0..PLAYERS {
            let (a, b) = (one.rating(player), other.rating(flip(player)));
            prop_assert_eq!(a.unrated, b.unrated);
            for (x, y) in [(a.elo, b.elo), (a.low, b.low), (a.high, b.high)] {
                prop_assert_eq!(x.is_some(), y.is_some());
                prop_assert!((x.unwrap_or(0.0) - y.unwrap_or(0.0)).abs() < 2.0, "{a:?} {b:?}");
            }
        }
    }
}
