//! Fits whose right answer is known by hand or from a published board.

use chessbench_rating::{
    Fit, Options, RankRange, Results, Unrated, check_anchors, expected_score, fit, fit_with,
};

/// Unpaired games as (player, opponent, wins, draws, losses).
fn field(players: usize, matches: &[(usize, usize, u64, u64, u64)]) -> Results {
    let mut results = Results::new(players);
    for &(a, b, wins, draws, losses) in matches {
        for (half_points, count) in [(2, wins), (1, draws), (0, losses)] {
            results.add_game(a, b, half_points, count);
        }
    }
    results
}

const CENTRED: Options = Options { white_advantage: false, centre: Some(1500.0) };

fn elo_of(score: f64) -> f64 {
    400.0 * (score / (1.0 - score)).log10()
}

fn width(fit: &Fit, player: usize) -> f64 {
    fit.rating(player).high.unwrap() - fit.rating(player).low.unwrap()
}

#[track_caller]
fn assert_near(actual: Option<f64>, expected: f64, within: f64) {
    assert!(actual.is_some_and(|a| (a - expected).abs() <= within), "{actual:?} is not {expected}");
}

#[test]
fn a_match_gives_the_elo_of_its_score() {
    for (wins, expected) in [(55, 34.9), (60, 70.4), (1, -798.3)] {
        let fit = fit(&field(2, &[(1, 0, wins, 0, 100 - wins)]), &[(0, 0.0)]);
        assert_near(fit.rating(1).elo, expected, 0.05);
        assert_near(fit.rating(1).elo, elo_of(wins as f64 / 100.0), 1e-9);
    }
}

#[test]
fn anchors_hold_exactly_against_the_games() {
    let fit = fit(&field(3, &[(0, 1, 9, 0, 1), (2, 0, 3, 0, 3)]), &[(0, 1300.1), (1, 3626.3)]);
    for (player, pin) in [(0, Some(1300.1)), (1, Some(3626.3))] {
        let rating = fit.rating(player);
        assert_eq!((rating.elo, rating.low, rating.high, rating.anchored), (pin, pin, pin, true));
    }
    assert_eq!(fit.probability_stronger(1, 0), Some(1.0));
}

/// The chance of fewer than `wins` in `games`, plus half that of exactly as many.
fn mid_p(games: u64, wins: u64, elo: f64) -> f64 {
    let (mut log_exactly, mut fewer) = (games as f64 * expected_score(-elo).ln(), 0.0);
    for k in 0..wins {
        fewer += log_exactly.exp();
        log_exactly += ((games - k) as f64 / (k + 1) as f64 * 10f64.powf(elo / 400.0)).ln();
    }
    fewer + log_exactly.exp() / 2.0
}

#[test]
fn interval_ends_track_the_exact_binomial_tails() {
    for games in [4, 12, 40, 100] {
        for wins in 0..=games {
            let rating = fit(&field(2, &[(1, 0, wins, 0, games - wins)]), &[(0, 0.0)]).rating(1);
            let above = rating.high.map(|high| mid_p(games, wins, high));
            let below = rating.low.map(|low| 1.0 - mid_p(games, wins, low));
            assert_eq!((above.is_some(), below.is_some()), (wins < games, wins > 0));
            for tail in above.into_iter().chain(below) {
                assert!((0.02..0.037).contains(&tail), "{wins} of {games}: {tail}");
            }
        }
    }
}

#[test]
fn sweeps_give_bounds_and_disturb_nobody() {
    let alone = fit(&field(2, &[(1, 0, 30, 10, 20)]), &[(0, 1300.0)]);
    let games = [(1, 0, 30, 10, 20), (2, 0, 12, 0, 0), (3, 0, 0, 0, 12), (4, 1, 50, 0, 0)];
    let fit = fit(&field(5, &games), &[(0, 1300.0)]);
    assert_near(fit.rating(1).elo, alone.rating(1).elo.unwrap(), 1e-9);
    assert_near(fit.rating(1).low, alone.rating(1).low.unwrap(), 1e-6);
    let margin = elo_of(0.05f64.powf(1.0 / 12.0));
    let (top, bottom) = (fit.rating(2), fit.rating(3));
    assert_eq!([top.elo, top.high, bottom.elo, bottom.low], [None; 4]);
    assert_near(top.low, 1300.0 + margin, 0.5);
    assert_near(bottom.high, 1300.0 - margin, 0.5);
}

#[test]
fn a_group_that_sweeps_gets_bounds_through_its_own_games() {
    let games = [(1, 0, 20, 0, 0), (2, 1, 7500, 0, 2500), (3, 2, 20, 0, 0)];
    let fit = fit(&field(4, &games), &[(0, 1300.0)]);
    let lows = [1, 2, 3].map(|player| fit.rating(player).low.unwrap());
    assert!((1..4).all(|player| fit.rating(player).elo.is_none()));
    assert_near(Some(lows[1] - lows[0]), elo_of(0.75), 1.0);
    assert!(lows[2] > lows[1] + 300.0, "{lows:?}");
    assert!(fit.probability_stronger(2, 1).unwrap() > 0.999);
}

#[test]
fn a_newcomer_between_the_anchors_gets_the_bounds_of_its_two_sweeps() {
    let results = field(3, &[(2, 0, 12, 0, 0), (2, 1, 0, 0, 12)]);
    let rating = fit(&results, &[(0, 1300.0), (1, 3626.0)]).rating(2);
    let margin = elo_of(0.05f64.powf(1.0 / 12.0));
    assert_near(rating.elo, 2463.0, 1e-6);
    assert_near(rating.low, 1300.0 + margin, 15.0);
    assert_near(rating.high, 3626.0 - margin, 15.0);
}

#[test]
fn the_unrated_get_their_reason() {
    let results = field(6, &[(1, 0, 5, 0, 0), (1, 2, 5, 0, 0), (3, 4, 2, 1, 2)]);
    let anchored = fit(&results, &[(0, 1300.0)]);
    let reasons = [2, 3, 5].map(|player| anchored.rating(player).unrated.unwrap());
    assert_eq!(reasons, [Unrated::Unbounded, Unrated::NoPathToAnchor, Unrated::NoGames]);
    assert_eq!(anchored.probability_stronger(2, 0), None);
    assert_eq!(anchored.rank_ranges_among(|_| true)[2..], [None; 4]);
    for useless in [&[][..], &[(9, 1300.0)], &[(0, f64::NAN)], &[(0, 1e300)]] {
        assert_eq!(fit(&results, useless).rating(0).unrated, Some(Unrated::NoPathToAnchor));
    }
    assert_eq!(fit_with(&results, &[], CENTRED).rating(0).unrated, Some(Unrated::NoPathToField));
    assert!(fit(&Results::new(0), &[]).rank_ranges_among(|_| true).is_empty());
}

#[test]
fn draws_and_pairs_narrow_an_interval_but_never_close_it() {
    let width_of = |results: &Results| width(&fit(results, &[(0, 0.0)]), 1);
    let decisive = width_of(&field(2, &[(1, 0, 500, 0, 500)]));
    assert_near(Some(decisive), 43.1, 0.2);
    assert_near(
        Some(width_of(&field(2, &[(1, 0, 200, 600, 200)])) / decisive),
        0.4f64.sqrt(),
        0.01,
    );

    let mut white_always_wins = Results::new(2);
    white_always_wins.add_pair(1, 0, 2, 0, 100);
    let paired = width_of(&white_always_wins);
    assert!(
        paired > 10.0 && paired < width_of(&field(2, &[(1, 0, 100, 0, 100)])) / 4.0,
        "{paired}"
    );
    assert!(width_of(&field(2, &[(1, 0, 0, 4, 0)])) > 500.0);
}

#[test]
fn superiority_passes_97_5_percent_where_the_interval_leaves_the_opponent() {
    for (wins, draws, losses) in
        [(4, 0, 0), (5, 0, 0), (9, 2, 3), (9, 2, 2), (60, 9, 41), (61, 9, 40)]
    {
        let fit = fit(&field(2, &[(1, 0, wins, draws, losses)]), &[(0, 0.0)]);
        let chance = fit.probability_stronger(1, 0).unwrap();
        assert_eq!(chance > 0.975, fit.rating(1).low.unwrap() > 0.0, "{wins}-{losses}: {chance}");
        assert_near(fit.probability_stronger(0, 1), 1.0 - chance, 1e-9);
    }
}

#[test]
fn ranks_overlap_only_where_the_games_leave_doubt() {
    let games = [(1, 0, 80, 0, 20), (2, 1, 51, 0, 49), (2, 0, 80, 0, 20), (3, 2, 40, 0, 0)];
    let ranges = fit(&field(4, &games), &[(0, 1300.0)]).rank_ranges_among(|_| true);
    assert_eq!(
        ranges,
        [(4, 4), (2, 3), (2, 3), (1, 1)].map(|(best, worst)| Some(RankRange { best, worst }))
    );

    // Neither is placed to within 800 Elo, yet their own games order them.
    let games =
        [(2, 0, 9, 0, 0), (3, 0, 9, 0, 0), (1, 2, 9, 0, 0), (1, 3, 9, 0, 0), (2, 3, 9, 0, 0)];
    let ranges = fit(&field(4, &games), &[(0, 1300.0), (1, 3626.0)]).rank_ranges_among(|_| true);
    assert_eq!(ranges, [4, 1, 2, 3].map(|rank| Some(RankRange { best: rank, worst: rank })));
}

#[test]
fn a_centred_field_averages_the_centre() {
    let results = field(3, &[(0, 1, 55, 0, 45), (2, 0, 9, 0, 0)]);
    let centred = fit_with(&results, &[], CENTRED);
    assert_near(centred.rating(0).elo, 1517.43, 0.01);
    assert_near(centred.rating(1).elo, 1482.57, 0.01);
    assert_near(Some(2.0 * width(&centred, 0)), width(&fit(&results, &[(1, 0.0)]), 0), 1.0);
    assert!(centred.rating(2).elo.is_none() && centred.rating(2).low.unwrap() > 1600.0);
}

#[test]
fn a_fitted_white_advantage_is_taken_out_of_the_ratings() {
    let options = Options { white_advantage: true, ..Options::default() };
    let mut results = Results::new(2);
    for (white, games, lead) in [(1, 90_000.0, 150.0), (0, 10_000.0, -50.0)] {
        results.add_game(white, 1 - white, 2, (games * expected_score(lead)).round() as u64);
        results.add_game(white, 1 - white, 0, (games * expected_score(-lead)).round() as u64);
    }
    let with = fit_with(&results, &[(0, 0.0)], options);
    assert_near(with.white_advantage(), 50.0, 0.1);
    assert_near(with.rating(1).elo, 100.0, 0.1);
    assert_eq!(fit(&results, &[(0, 0.0)]).white_advantage(), None);
}

#[test]
fn the_anchor_check_finds_pins_that_the_games_contradict() {
    let results = field(3, &[(2, 0, 300, 0, 100), (1, 2, 300, 0, 100)]);
    let check = |top| check_anchors(&results, &[(0, 1300.0), (1, top)], Options::default());
    assert_near(check(3626.0)[1].freed.elo, 1300.0 + 2.0 * elo_of(0.75), 1e-6);
    assert!(check(3626.0).iter().all(|anchor| anchor.disagrees()));
    assert!(!check(1700.0).iter().any(|anchor| anchor.disagrees()));
    assert!(check_anchors(&results, &[(0, 1300.0)], Options::default()).is_empty());
}

/// Games between every two players, about equally many, that give each its `points`.
fn games_with_totals(elos: &[f64], points: &[f64], games: &[f64]) -> Results {
    let players = elos.len();
    let pairings: Vec<_> = (0..players).flat_map(|b| (0..b).map(move |a| (a, b))).collect();
    let mut counts = vec![0u64; pairings.len()];
    let mut missing = games.to_vec();
    // Deal the games out evenly, to the two that lack most.
    loop {
        let open = (0..pairings.len())
            .filter(|&i| missing[pairings[i].0].min(missing[pairings[i].1]) > 0.0);
        let need = |i: usize| (missing[pairings[i].0] + missing[pairings[i].1]) as i64;
        let Some(index) = open.min_by_key(|&i| (counts[i], -need(i))) else { break };
        counts[index] += 1;
        missing[pairings[index].0] -= 1.0;
        missing[pairings[index].1] -= 1.0;
    }
    // Start from the expected half points, then pass them from those with too many to those with
    // too few. The fit depends only on the totals, however they are shared out.
    let expected = |(&(a, b), &count): (&(usize, usize), &u64)| {
        (2.0 * count as f64 * expected_score(elos[a] - elos[b])).round() as u64
    };
    let mut halves: Vec<u64> = pairings.iter().zip(&counts).map(expected).collect();
    let mut surplus: Vec<f64> = points.iter().map(|points| -2.0 * points).collect();
    for (index, &(a, b)) in pairings.iter().enumerate() {
        surplus[a] += halves[index] as f64;
        surplus[b] += (2 * counts[index] - halves[index]) as f64;
    }
    for index in (0..pairings.len()).cycle().take(1000 * pairings.len()) {
        let (a, b) = pairings[index];
        let step = (surplus[b] - surplus[a]).clamp(-1.0, 1.0);
        let moved = halves[index].saturating_add_signed(step as i64).min(2 * counts[index]);
        surplus[a] += moved as f64 - halves[index] as f64;
        surplus[b] -= moved as f64 - halves[index] as f64;
        halves[index] = moved;
    }
    assert!(missing.iter().chain(&surplus).all(|off| off.abs() <= 2.0), "{missing:?} {surplus:?}");
    let matches = pairings.iter().zip(counts).zip(halves);
    let matches = matches.map(|((&(a, b), n), h)| (a, b, h / 2, h % 2, n - h / 2 - h % 2));
    field(players, &matches.collect::<Vec<_>>())
}

#[test]
#[ignore = "needs CHESSBENCH_EXTRA_DATA"]
fn extra_data_the_published_board_refits_from_its_totals() {
    let folder =
        std::env::var_os("CHESSBENCH_EXTRA_DATA").expect("CHESSBENCH_EXTRA_DATA is not set");
    let text = std::fs::read_to_string(std::path::Path::new(&folder).join("published-board.csv"));
    let text = text.unwrap();
    let rows: Vec<Vec<_>> = text.lines().skip(1).map(|line| line.split(',').collect()).collect();
    let column = |index: usize| rows.iter().map(move |row| row[index].parse::<f64>().unwrap());
    let elos: Vec<_> = column(1).collect();
    let points: Vec<_> = column(3).zip(column(4)).map(|(wins, draws)| wins + draws / 2.0).collect();
    let results = games_with_totals(&elos, &points, &column(2).collect::<Vec<_>>());
    let player = |name| rows.iter().position(|row| row[0] == name).unwrap();
    let anchors = [(player("megalodon"), 1300.0), (player("stockfish"), 3626.0)];

    let fit = fit(&results, &anchors);
    assert_eq!(elos.len(), 14);
    for (player, &published) in elos.iter().enumerate() {
        assert_near(fit.rating(player).elo, published, 35.0);
    }
    let stockfish = check_anchors(&results, &anchors, Options::default())[player("stockfish")];
    assert!(stockfish.disagrees());
    assert_near(stockfish.freed.elo, 2110.0, 35.0);
}
