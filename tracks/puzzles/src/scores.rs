//! A run's accuracies, their intervals, and its puzzle rating.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use standings::Estimate;

use crate::{AnswerRow, Verdict};

const BAND: u32 = 200;
const Z: f64 = 1.959_964;

/// How a run did. A puzzle counts only if all its positions were asked, and is solved only if all are right.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scores {
    /// The positions that got their reference move.
    pub positions: Share,
    pub puzzles: Share,
    /// The positions, if any mate is accepted.
    pub positions_any_mate: Share,
    /// The puzzles, if any mate is accepted, as Lichess has it.
    pub puzzles_any_mate: Share,
    /// The puzzles by the top of their band of ratings.
    pub by_rating: BTreeMap<u32, Share>,
    pub by_theme: BTreeMap<String, Share>,
    /// The rating of the puzzles that it solves half the time, on the Elo curve.
    pub rating: Option<Estimate>,
    /// How many answers got each verdict.
    pub verdicts: BTreeMap<String, u64>,
    /// How many replies stopped at the cap on tokens.
    pub cut: u64,
}

/// A share of right answers, with its 95% interval. It has no figures if nothing was asked.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Share {
    pub right: u64,
    pub of: u64,
    pub accuracy: Option<f64>,
    pub low: Option<f64>,
    pub high: Option<f64>,
}

impl Share {
    /// From how many were right, of how many, in each puzzle. The interval is Wilson's. A puzzle's
    /// positions tend to go right or wrong together, so the number of independent trials is
    /// estimated from the scatter among puzzles, and is never more than the number of positions.
    fn of(puzzles: &[(u64, u64)]) -> Share {
        let (right, of) =
            puzzles.iter().fold((0, 0), |sum, (right, of)| (sum.0 + right, sum.1 + of));
        if of == 0 {
            return Share { right, of, accuracy: None, low: None, high: None };
        }
        let p = right as f64 / of as f64;
        let scatter: f64 =
            puzzles.iter().map(|&(right, of)| (right as f64 - p * of as f64).powi(2)).sum();
        let n = match right == 0 || right == of {
            true => puzzles.len() as f64,
            false => (p * (1.0 - p) * (of as f64).powi(2) / scatter).min(of as f64),
        };
        let (middle, spread) =
            (p + Z * Z / (2.0 * n), Z * (p * (1.0 - p) / n + Z * Z / (4.0 * n * n)).sqrt());
        let end = |value: f64| value / (1.0 + Z * Z / n);
        let (low, high) = (end(middle - spread).clamp(0.0, p), end(middle + spread).clamp(p, 1.0));
        Share { right, of, accuracy: Some(p), low: Some(low), high: Some(high) }
    }
}

/// The answers to one puzzle.
type Attempt<'a> = &'a [AnswerRow];

fn strict(row: &AnswerRow) -> bool {
    row.judgement.verdict == Verdict::Correct
}

fn lenient(row: &AnswerRow) -> bool {
    strict(row) || row.judgement.verdict == Verdict::OtherMate
}

fn positions(puzzles: &[Attempt], is_right: fn(&AnswerRow) -> bool) -> Share {
    let right = |rows: Attempt| rows.iter().filter(|row| is_right(row)).count() as u64;
    Share::of(&Vec::from_iter(puzzles.iter().map(|rows| (right(rows), rows.len() as u64))))
}

fn solved(puzzles: &[Attempt], is_right: fn(&AnswerRow) -> bool) -> Share {
    Share::of(&Vec::from_iter(puzzles.iter().map(|rows| (rows.iter().all(is_right).into(), 1))))
}

fn solved_in_each<K: Ord>(groups: BTreeMap<K, Vec<Attempt>>) -> BTreeMap<K, Share> {
    groups.into_iter().map(|(key, puzzles)| (key, solved(&puzzles, strict))).collect()
}

impl Scores {
    pub(crate) fn of(rows: &[AnswerRow]) -> Scores {
        let puzzles: Vec<Attempt> = rows.chunk_by(|_, next| next.position.turn > 1).collect();
        let mut whole = puzzles.clone();
        whole.retain(|rows| rows.len() == rows[0].position.length);
        let (mut by_rating, mut by_theme) = (BTreeMap::new(), BTreeMap::new());
        let (mut rated, mut verdicts) = (Vec::new(), BTreeMap::new());
        for &rows in &whole {
            if let Some(rating) = rows[0].rating {
                by_rating.entry(rating.next_multiple_of(BAND)).or_insert_with(Vec::new).push(rows);
                rated.push((rating, rows.iter().all(strict)));
            }
            for theme in &rows[0].themes {
                by_theme.entry(theme.clone()).or_insert_with(Vec::new).push(rows);
            }
        }
        for row in rows {
            *verdicts.entry(row.judgement.verdict.to_string()).or_default() += 1;
        }
        Scores {
            positions: positions(&puzzles, strict),
            puzzles: solved(&whole, strict),
            positions_any_mate: positions(&puzzles, lenient),
            puzzles_any_mate: solved(&whole, lenient),
            by_rating: solved_in_each(by_rating),
            by_theme: solved_in_each(by_theme),
            rating: (!rated.is_empty()).then(|| rating(&rated)),
            verdicts,
            cut: rows.iter().filter(|row| row.cut).count() as u64,
        }
    }
}

/// Each puzzle is a game against an opponent that is pinned at its rating, to the nearest 10.
fn rating(puzzles: &[(u32, bool)]) -> Estimate {
    let (mut results, mut opponents) = (rating::Results::new(1), BTreeMap::new());
    for &(rating, solved) in puzzles {
        let opponent =
            *opponents.entry((rating + 5) / 10 * 10).or_insert_with(|| results.add_player());
        results.add_game(0, opponent, 2 * u8::from(solved), 1);
    }
    let pins: Vec<_> =
        opponents.into_iter().map(|(rating, opponent)| (opponent, f64::from(rating))).collect();
    rating::fit(&results, &pins).rating(0).into()
}

#[cfg(test)]
mod tests {
    use rand::{RngExt, SeedableRng};
    use rand_chacha::ChaCha8Rng;

    use super::*;

    #[test]
    fn independent_trials_get_wilsons_interval() {
        let share = Share::of(&[vec![(1, 1); 81], vec![(0, 1); 182]].concat());
        assert!(
            (share.low.unwrap() - 0.2553).abs() < 1e-4
                && (share.high.unwrap() - 0.3662).abs() < 1e-4
        );
        assert_eq!(Share::of(&[(3, 3); 10]).high, Some(1.0));
    }

    #[test]
    fn intervals_cover_the_truth_when_a_puzzles_positions_go_together() {
        let mut random = ChaCha8Rng::seed_from_u64(1);
        let (mut shares, mut ratings) = (0, 0);
        for _ in 0..400 {
            let puzzle = |_| {
                let (length, skill) = (random.random_range(1..=5), random.random::<f64>().powi(3));
                ((0..length).filter(|_| random.random_bool(skill)).count() as u64, length)
            };
            let share = Share::of(&(0..200).map(puzzle).collect::<Vec<_>>());
            shares += u32::from(share.low < Some(0.25) && Some(0.25) < share.high);
            let attempt = |at: u32| {
                let rated = 400 + 100 * (at % 24);
                (rated, random.random_bool(rating::expected_score(1200.0 - f64::from(rated))))
            };
            let fitted = rating(&(0..240).map(attempt).collect::<Vec<_>>());
            ratings += u32::from(fitted.low < Some(1200.0) && Some(1200.0) < fitted.high);
        }
        assert!(
            (368..=392).contains(&shares) && (368..=392).contains(&ratings),
            "{shares} {ratings}"
        );
    }
}
