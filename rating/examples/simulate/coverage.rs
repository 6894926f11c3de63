//! How often intervals hold the truth, and how often a sequential test is wrong.

use chessbench_rating::{Hypothesis, Options, Pentanomial, Sprt, fit, fit_with};

use crate::world::{Sample, Style, World, covers, half_width};

/// A field and its anchors.
#[derive(Clone, Copy)]
pub enum Field {
    /// Eight players within 300 Elo of one anchor.
    Close,
    /// The same without an anchor, centred on their true average.
    Centred,
    /// Six players anywhere from 400 to 3200, and both anchors: most pairings are sweeps.
    Lopsided,
    /// One player anywhere between the two anchors.
    Gap,
}

#[derive(Default)]
pub struct Coverage {
    pub covered: Sample,
    pub half_width: Sample,
}

/// Round robins of `pairs` pairs a pairing, with strengths drawn anew for each.
pub fn round_robins(field: Field, style: Style, pairs: usize, trials: u64) -> Coverage {
    let (pins, players, low, high): (&[f64], _, _, _) = match field {
        Field::Close => (&[1300.0], 8, 1000.0, 1600.0),
        Field::Centred => (&[], 8, 1000.0, 1600.0),
        Field::Lopsided => (&[1300.0, 3626.0], 6, 400.0, 3200.0),
        Field::Gap => (&[1300.0, 3626.0], 1, 1300.0, 3626.0),
    };
    let anchors: Vec<_> = pins.iter().copied().enumerate().collect();
    let mut coverage = Coverage::default();
    for seed in 0..trials {
        let mut world = World::new(pins, style, seed);
        for _ in 0..players {
            let elo = world.uniform(low, high);
            world.join(elo);
        }
        world.round_robin(pairs);
        let fit = match field {
            Field::Centred => {
                let centre = Some(world.truth.iter().sum::<f64>() / players as f64);
                fit_with(&world.results, &[], Options { centre, ..Options::default() })
            }
            _ => fit(&world.results, &anchors),
        };
        for player in pins.len()..world.truth.len() {
            coverage.covered.add(covers(fit.rating(player), world.truth[player]));
            coverage.half_width.add_known(half_width(fit.rating(player)));
        }
    }
    coverage
}

/// Matches of `pairs` pairs, between players up to 300 Elo apart.
pub fn matches(style: Style, pairs: usize, trials: u64) -> Coverage {
    let mut coverage = Coverage::default();
    for seed in 0..trials {
        let mut world = World::new(&[0.0], style, seed);
        let lead = world.uniform(0.0, 300.0);
        world.join(lead);
        let mut tally = Pentanomial::default();
        for _ in 0..pairs {
            let (white, black) = world.pair(1, 0);
            tally.add_pair(white, black);
        }
        coverage.covered.add(covers(tally.difference(), lead));
        coverage.half_width.add_known(half_width(tally.difference()));
    }
    coverage
}

/// Tests of 0 against `elo1` at 5% error rates, half of them under each hypothesis. Returns
/// whether each was wrong, and its games.
pub fn sequential_tests(style: Style, elo1: f64, trials: u64) -> (Sample, Sample) {
    let test = Sprt::new(0.0, elo1, 0.05, 0.05).expect("the settings are valid");
    let (mut wrong, mut games) = (Sample::default(), Sample::default());
    for seed in 0..trials {
        let (right, lead) = [(Hypothesis::H0, 0.0), (Hypothesis::H1, elo1)][seed as usize % 2];
        let mut world = World::new(&[lead, 0.0], style, seed);
        let mut tally = Pentanomial::default();
        while test.verdict(&tally).is_none() {
            let (white, black) = world.pair(0, 1);
            tally.add_pair(white, black);
        }
        wrong.add(test.verdict(&tally) != Some(right));
        games.add(2.0 * tally.pairs() as f64);
    }
    (wrong, games)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::world::{BIASED, DECISIVE, DRAWISH};

    #[test]
    fn intervals_cover_and_narrow_with_draws_and_biased_pairs() {
        let styles = [DECISIVE, DRAWISH, Style { paired: false, ..BIASED }, BIASED];
        let runs = styles.map(|style| round_robins(Field::Close, style, 20, 40));
        for run in &runs {
            assert!((91.0..=99.0).contains(&run.covered.percent()), "{}", run.covered.percent());
        }
        let [decisive, drawish, unpaired, paired] = runs.map(|run| run.half_width.mean());
        assert!(drawish < 0.7 * decisive, "{drawish} {decisive}");
        assert!(paired < 0.95 * unpaired, "{paired} {unpaired}");
    }

    #[test]
    fn intervals_cover_when_most_pairings_are_sweeps() {
        for field in [Field::Lopsided, Field::Gap] {
            let covered = round_robins(field, DECISIVE, 6, 60).covered.percent();
            assert!(covered >= 91.0, "{covered}");
        }
    }

    #[test]
    fn matches_keep_their_error_rates() {
        assert!(matches(BIASED, 30, 100).covered.percent() >= 91.0);
        assert!(sequential_tests(BIASED, 80.0, 100).0.percent() <= 9.0);
    }
}
