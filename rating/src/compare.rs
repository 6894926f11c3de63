//! Players against each other: who is stronger, and what rank each could hold.

use std::collections::BTreeSet;

use crate::{
    fit::{Fit, Rating},
    logistic::{Evidence, Z95},
    spread::Contrast,
};

/// The places that a player could hold among those with a rating or a bound. The first is 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct RankRange {
    /// One more than the number of players that are clearly stronger.
    pub best: usize,
    /// The last place, less the number of players that are clearly weaker.
    pub worst: usize,
}

impl Fit {
    /// The probability that `a` is stronger than `b`: the likelihood of superiority, from the test
    /// that they are equal. `None` if no chain of results leads from either down to the other.
    pub fn probability_stronger(&self, a: usize, b: usize) -> Option<f64> {
        let leads = match (self.graph.reaches(a, b), self.graph.reaches(b, a)) {
            (false, false) => return None,
            (true, true) if self.best.x[a] == self.best.x[b] => return Some(0.5),
            (true, true) => self.best.x[a] > self.best.x[b],
            (leads, _) => leads,
        };
        let evidence =
            if leads { self.against_equality(a, b) } else { self.against_equality(b, a) };
        Some(evidence.confidence(leads))
    }

    /// Each player's range of ranks, or `None` for the unrated and for those not `listed`. A player
    /// is clearly stronger than another when the 95% interval of their difference lies above zero.
    pub fn rank_ranges_among(&self, listed: impl Fn(usize) -> bool) -> Vec<Option<RankRange>> {
        let has_rank = |p| listed(p) && self.rating(p).unrated.is_none();
        let ranked: Vec<_> = (0..self.players()).filter(|&p| has_rank(p)).collect();
        let routs = self.routs();
        let mut ranges = vec![RankRange { best: 1, worst: ranked.len() }; self.players()];
        for &a in &ranked {
            for &b in ranked.iter().filter(|&&b| self.clearly_stronger(a, b, &routs)) {
                ranges[a].worst -= 1;
                ranges[b].best += 1;
            }
        }
        let known = |(p, range)| has_rank(p).then_some(range);
        ranges.into_iter().enumerate().map(known).collect()
    }

    /// The exact test is too slow for every two players of a large field. So wide differences are
    /// judged from the two intervals, which errs towards doubt, and tested only where the players'
    /// own games say more than their intervals do.
    fn clearly_stronger(&self, a: usize, b: usize, routs: &BTreeSet<(usize, usize)>) -> bool {
        if !self.graph.reaches(a, b) {
            return false;
        }
        if self.graph.same_group(a, b) {
            let lead = self.best.x[a] - self.best.x[b];
            if lead <= 0.0 {
                return false;
            }
            let margin = Z95 * self.spread.standard_error(&Contrast::between(a, b));
            if margin < 0.5 {
                return lead > margin;
            }
        }
        apart(self.rating(a), self.rating(b))
            || routs.contains(&(a, b)) && self.against_equality(a, b).rejects()
    }

    /// The (winner, loser) of each pairing that was won by two standard errors.
    fn routs(&self) -> BTreeSet<(usize, usize)> {
        let terms = self.model.terms.iter().chain(&self.sweeps);
        let routs = terms.filter(|t| (t.won - t.lost).abs() >= Z95 * (t.won + t.lost).sqrt());
        routs.map(|t| if t.won > t.lost { (t.a, t.b) } else { (t.b, t.a) }).collect()
    }

    /// The evidence that `above`, which leads in the fit, is not merely the equal of `below`.
    fn against_equality(&self, above: usize, below: usize) -> Evidence {
        let contrast = Contrast::between(above, below);
        if !self.graph.same_group(above, below) {
            return self.bridge(&contrast, above, below).against(0.0);
        }
        if !self.model.free[above] && !self.model.free[below] {
            return Evidence::normal(f64::INFINITY);
        }
        let local = self.spread.local(&contrast);
        if local.is_normal() {
            return Evidence::normal((contrast.of(&self.best.x) / local.standard_error).powi(2));
        }
        let lead = contrast.of(&self.best.x);
        match self.cubic(lead, &local) {
            Some(cubic) => cubic.against(lead),
            None => self.profile(&contrast, local).against(0.0),
        }
    }
}

/// Whether `a` is above `b` by more than their facing margins, taken as independent errors.
fn apart(a: Rating, b: Rating) -> bool {
    let (Some(low), Some(high)) = (a.low, b.high) else { return false };
    match (a.elo, b.elo) {
        (Some(a), Some(b)) => a - b > (a - low).hypot(high - b),
        _ => low > high,
    }
}
