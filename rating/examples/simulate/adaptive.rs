//! What choosing the games gains, and whether it misleads.

use chessbench_rating::{Options, Placement, check_anchors, fit, informative_pairings_where};

use crate::world::{DECISIVE, Sample, Style, World, covers, half_width};

const ANCHORS: [(usize, f64); 2] = [(0, 1300.0), (1, 3626.0)];
/// The pairs played between two decisions, as on four cores.
const BATCH: usize = 4;
const PAIRS_PER_LINK: usize = 1000;

/// An invented board of the usual shape: nobody anywhere near the upper anchor.
pub const INVENTED: [f64; 8] = [2100.0, 1650.0, 1500.0, 1400.0, 1050.0, 500.0, 400.0, 200.0];

/// The ladder's steps from the lower anchor to the upper. Four more lie below.
const STEPS: i32 = 9;
/// How many of them the shipped ladder climbs: to about 2850.
const SHIPPED_STEPS: i32 = 6;

/// A board after its round robin, and a ladder from about 270 up.
struct SimulatedField {
    world: World,
    /// The anchors and the entries, but not the rungs.
    entrants: Vec<usize>,
}

impl SimulatedField {
    /// `top` is the upper anchor's true strength, whatever its pin says. The ladder climbs `steps`.
    fn new(entries: &[f64], top: f64, steps: i32, style: Style, seed: u64) -> SimulatedField {
        let mut world = World::new(&[&[1300.0, top], entries].concat(), style, seed);
        world.round_robin(26);
        let entrants = (0..world.truth.len()).collect();
        let rung = |step: i32| match step {
            0 => 0,
            STEPS => 1,
            _ => world.join(1300.0 + (top - 1300.0) * f64::from(step) / f64::from(STEPS)),
        };
        let ladder: Vec<_> = (-4..=steps).map(rung).collect();
        ladder.windows(2).for_each(|link| world.play(link[0], link[1], PAIRS_PER_LINK));
        SimulatedField { world, entrants }
    }

    /// One pair against every entrant, then more until `enough`. Returns the games played.
    fn place(
        &mut self,
        newcomer: usize,
        adaptive: bool,
        enough: impl Fn(&Placement, usize) -> bool,
    ) -> usize {
        let everyone: Vec<_> = (0..newcomer).collect();
        let (mut opponents, mut pairs, mut games) = (self.entrants.clone(), 1, 0);
        loop {
            opponents.iter().for_each(|&opponent| self.world.play(newcomer, opponent, pairs));
            games += 2 * pairs * opponents.len();
            let results = &self.world.results;
            let placement = Placement::new(results, &fit(results, &ANCHORS), newcomer, |_| false);
            if enough(&placement, games) {
                return games;
            }
            if adaptive {
                (opponents, pairs) =
                    (Vec::from_iter(placement.next_opponent(&everyone, |_| 0.0, |_| 1.0)), BATCH);
            } else {
                // Whole rounds, growing by 2% so that a hopeless case still ends soon.
                pairs = 1 + games / (100 * opponents.len());
            }
        }
    }
}

#[derive(Default)]
pub struct Placements {
    pub games: Sample,
    pub error: Sample,
    /// Of the board's interval, which includes the ladder's error.
    pub covered: Sample,
    pub half_width: Sample,
}

/// Places a newcomer of strength `elo` until it reaches `precision`.
pub fn placements(
    entries: &[f64],
    elo: f64,
    style: Style,
    adaptive: bool,
    precision: f64,
    trials: u64,
) -> Placements {
    let mut outcome = Placements::default();
    for trial in 0..trials {
        let mut board =
            SimulatedField::new(entries, 3626.0, SHIPPED_STEPS, style, trial << 16 | elo as u64);
        let newcomer = board.world.join(elo);
        let games =
            board.place(newcomer, adaptive, |p, _| p.precision().is_some_and(|p| p <= precision));
        let rating = fit(&board.world.results, &ANCHORS).rating(newcomer);
        outcome.games.add(games as f64);
        outcome.error.add_known(rating.elo.map(|estimate| estimate - elo));
        outcome.covered.add(covers(rating, elo));
        outcome.half_width.add_known(half_width(rating));
    }
    outcome
}

#[derive(Default)]
pub struct Drift {
    /// The adaptive rating less the least-played one.
    pub drift: Sample,
    /// Of the adaptive rating, then of the least-played one.
    pub half_widths: [Sample; 2],
    /// The adaptive rating less the truth, with both pins and with only the lower one.
    pub errors: [Sample; 2],
    pub warned: Sample,
}

/// Rates a newcomer of 2000 over 600 games by each schedule, on one board whose upper anchor is
/// really `shortfall` weaker than its pin. The ladder joins both anchors, so that the pins pull hardest.
pub fn drift(entries: &[f64], shortfall: f64, trials: u64) -> Drift {
    const TRUTH: f64 = 2000.0;
    let mut outcome = Drift::default();
    for seed in 0..trials {
        let [adaptive, even] = [true, false].map(|adaptive| {
            let mut board = SimulatedField::new(entries, 3626.0 - shortfall, STEPS, DECISIVE, seed);
            let newcomer = board.world.join(TRUTH);
            board.place(newcomer, adaptive, |_, games| games >= 600);
            board.world.results
        });
        let newcomer = adaptive.players() - 1;
        let ratings = [&adaptive, &even].map(|results| fit(results, &ANCHORS).rating(newcomer));
        outcome.drift.add_known(ratings[0].elo.zip(ratings[1].elo).map(|(a, b)| a - b));
        let elos = [ratings[0].elo, fit(&adaptive, &ANCHORS[..1]).elo(newcomer)];
        for index in 0..2 {
            outcome.half_widths[index].add_known(half_width(ratings[index]));
            outcome.errors[index].add_known(elos[index].map(|elo| elo - TRUTH));
        }
        let checks = check_anchors(&adaptive, &ANCHORS, Options::default());
        outcome.warned.add(checks.iter().any(|check| check.disagrees()));
    }
    outcome
}

/// Rates twelve new players, 200 Elo apart, in `rounds` rounds of 91 pairs. Returns whether each
/// interval covered, and its half width.
pub fn whole_board(informative: bool, rounds: usize, trials: u64) -> (Sample, Sample) {
    let entries = (0..12).map(|step| 900.0 + 200.0 * f64::from(step));
    let truth: Vec<_> = [1300.0, 3626.0].into_iter().chain(entries).collect();
    let everyone: Vec<_> = (0..truth.len()).collect();
    let (mut covered, mut half_widths) = (Sample::default(), Sample::default());
    for seed in 0..trials {
        let mut world = World::new(&truth, DECISIVE, seed);
        if informative {
            for _ in 0..7 * rounds {
                let plan =
                    informative_pairings_where(&world.results, &ANCHORS, &everyone, 13, |_, _| {
                        true
                    });
                plan.into_iter().for_each(|(a, b)| world.play(a, b, 1));
            }
        } else {
            world.round_robin(rounds);
        }
        let fit = fit(&world.results, &ANCHORS);
        for (player, &elo) in truth.iter().enumerate().skip(2) {
            covered.add(covers(fit.rating(player), elo));
            half_widths.add_known(half_width(fit.rating(player)));
        }
    }
    (covered, half_widths)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_newcomer_anywhere_is_placed_in_few_games() {
        for elo in [600.0, 2500.0, 2900.0] {
            let run = placements(&INVENTED, elo, DECISIVE, true, 60.0, 1);
            // A quarter of the 650 games that ±30 may take, and the first round.
            assert!(run.games.max() <= 650.0 / 4.0 + 30.0, "{elo}: {}", run.games.max());
            assert!(run.error.mean().abs() < 100.0, "{elo}: {}", run.error.mean());
        }
    }

    #[test]
    fn disagreeing_pins_are_noticed() {
        let run = drift(&INVENTED, 300.0, 1);
        assert_eq!(run.warned.percent(), 100.0);
        assert!(run.errors[0].mean() > run.errors[1].mean() + 30.0);
    }

    #[test]
    fn informative_pairings_beat_the_round_robin() {
        let [chosen, even] =
            [true, false].map(|informative| whole_board(informative, 4, 2).1.mean());
        assert!(chosen < 0.8 * even, "{chosen} {even}");
    }

    #[test]
    fn a_player_that_always_loses_does_not_take_all_the_games() {
        let mut world = World::new(&[1300.0, 3626.0, 1400.0, 1500.0, -9000.0], DECISIVE, 1);
        let mut hopeless = 0;
        for _ in 0..50 {
            for (a, b) in
                informative_pairings_where(&world.results, &ANCHORS, &[0, 1, 2, 3, 4], 6, |_, _| {
                    true
                })
            {
                world.play(a, b, 1);
                hopeless += usize::from(a.max(b) == 4);
            }
        }
        assert!((1..120).contains(&hopeless), "{hopeless} of 300 pairs");
    }
}
