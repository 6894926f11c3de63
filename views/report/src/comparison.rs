//! Two models compared over all their runs.

use std::fmt;

use rating::RankTest;
use records::EngineName;
use serde::Serialize;
use standings::Estimate;

use crate::{
    board::{Entrant, Leaderboard, NoModel},
    text::count,
};

/// Ratings that are nearer than this differ only by the fit's rounding.
const SAME_ELO: f64 = 0.01;
const SIGNIFICANT: f64 = 0.05;
/// The fewest runs of each model with which the rank test can reach that.
const FEWEST_RUNS: usize = 4;

/// How model `a` stands against model `b`. It displays as a few sentences.
#[derive(Serialize)]
pub struct Comparison<'a> {
    a: &'a Entrant,
    b: &'a Entrant,
    /// How many of their engines have no rating, and are left out.
    unrated: usize,
    /// The lead of `a` in mean rating, and the ends of its 95% interval.
    elo: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    /// How often a run of `a` beats one of `b`, with no engine as the worst result.
    superiority: Option<f64>,
    p_value: Option<f64>,
    /// The lowest p that so many runs can give, and whether that is too high to show anything.
    least_p_value: Option<f64>,
    too_few_runs: bool,
    /// About how many runs of each would show a difference, unless one is shown already.
    runs_needed: Option<usize>,
    #[serde(skip)]
    board: &'a Leaderboard,
}

#[derive(Debug, thiserror::Error)]
pub enum ComparisonError {
    #[error("both names are the model `{0}`")]
    SameModel(EngineName),
    #[error(transparent)]
    NoModel(#[from] NoModel),
}

impl<'a> Comparison<'a> {
    /// Compares two models of a board, each named as an entrant or as `provider/model`.
    pub fn new(
        board: &'a Leaderboard,
        a: &str,
        b: &str,
    ) -> Result<Comparison<'a>, ComparisonError> {
        let (a, b) = (board.model(a)?, board.model(b)?);
        if a.name == b.name {
            return Err(ComparisonError::SameModel(a.name.clone()));
        }
        let [ranks_a, ranks_b] = ranks(&[a, b].map(|model| estimates(board, model)));
        let (low, high) = a.summary().lead_interval(&b.summary()).unzip();
        let test = RankTest::of(&ranks_a, &ranks_b);
        let least_p_value = test.map(|_| RankTest::least_p_value(ranks_a.len(), ranks_b.len()));
        let too_few_runs = least_p_value.is_some_and(|least| least > SIGNIFICANT);
        let for_lead = a.summary().runs_to_show_lead(&b.summary());
        let runs_needed = match test.filter(|test| test.p_value > SIGNIFICANT) {
            Some(_) if too_few_runs => Some(for_lead.unwrap_or(0).max(FEWEST_RUNS)),
            Some(_) => for_lead.map(|runs| runs.max(ranks_a.len().min(ranks_b.len()) + 1)),
            None => None,
        };
        Ok(Comparison {
            least_p_value,
            too_few_runs,
            runs_needed,
            a,
            b,
            unrated: a.runs.len() + b.runs.len() - ranks_a.len() - ranks_b.len(),
            elo: a.mean.zip(b.mean).map(|(a, b)| a - b),
            low,
            high,
            superiority: test.map(|test| test.superiority),
            p_value: test.map(|test| test.p_value),
            board,
        })
    }
}

impl fmt::Display for Comparison<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Comparison { a, b, .. } = self;
        let has = |model: &Entrant| {
            let replay = if model.replay { " (a replay, not a model's result)" } else { "" };
            format!("{}{replay} has {}.", model.name, model.in_words())
        };
        write!(f, "{}\n{}", has(a), has(b))?;
        if let Some(lead) = self.elo {
            let interval = match self.low.zip(self.high) {
                Some((low, high)) if lead < 0.0 => format!("95%: {:+.0} to {:+.0}", -high, -low),
                Some((low, high)) => format!("95%: {low:+.0} to {high:+.0}"),
                None => "an interval needs two of each".to_owned(),
            };
            let (leader, lead) = (if lead < 0.0 { &b.name } else { &a.name }, lead.abs());
            write!(f, "\nOver rated engines, {leader} leads by {lead:.0} ({interval}).")?;
        }
        if let Some((superiority, p_value)) = self.superiority.zip(self.p_value) {
            write!(
                f,
                "\nA run of {} beats one of {} {:.0}% of the time (p = {p_value:.3}: {}).{}",
                a.name,
                b.name,
                100.0 * superiority,
                if p_value <= SIGNIFICANT {
                    "unlikely to be chance"
                } else {
                    "this could be chance"
                },
                if a.no_engine + b.no_engine > 0 {
                    " A run that left no engine ranks last."
                } else {
                    ""
                }
            )?;
        }
        if let Some(least) = self.least_p_value.filter(|_| self.too_few_runs) {
            write!(
                f,
                "\nThese are too few runs to show anything: their p cannot be below {least:.3}. \
                 A p below {SIGNIFICANT} takes at least {FEWEST_RUNS} runs of each."
            )?;
        }
        if let Some(runs) = self.runs_needed.filter(|&runs| runs > FEWEST_RUNS) {
            write!(f, "\nA lead of this size would take about {runs} runs of each to show.")?;
        }
        if self.board.standings.games == 0 {
            write!(f, "\n{}", self.board.heading())?;
        } else if self.unrated > 0 {
            let engines = count(self.unrated as u64, "unrated engine");
            write!(f, "\nLeft out: {engines}; `chessbench bench --samples N` places them.")?;
        }
        Ok(())
    }
}

/// What the board says of each run's engine, if it has one that counts.
fn estimates(board: &Leaderboard, model: &Entrant) -> Vec<Option<Estimate>> {
    let runs = board.runs().iter().filter(|run| model.runs.iter().any(|it| it.run == run.id));
    runs.map(|run| board.estimate_of(run)).collect()
}

/// For each model, a number for each run that is higher the better its engine is. A run without an
/// engine gets the lowest. An engine with only a bound is first or last if that bound lies past all
/// that is known of the others. Otherwise it is left out, as an unrated one is.
fn ranks(models: &[Vec<Option<Estimate>>; 2]) -> [Vec<f64>; 2] {
    let all = || models.iter().flatten().flatten();
    let is_first = |low| all().filter_map(|it| it.elo.or(it.high)).all(|other| low > other);
    let is_last = |high| all().filter_map(|it| it.elo.or(it.low)).all(|other| high < other);
    let rank = |run: &Option<Estimate>| match *run {
        None => Some(f64::NEG_INFINITY),
        Some(Estimate { elo: Some(elo), .. }) => Some((elo / SAME_ELO).round()),
        Some(Estimate { low: Some(low), .. }) => is_first(low).then_some(f64::MAX),
        Some(Estimate { high, .. }) => high.is_some_and(is_last).then_some(f64::MIN),
    };
    models.each_ref().map(|runs| runs.iter().filter_map(rank).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_bound_counts_only_where_it_lies_past_the_other_engines() {
        let rated = Some(Estimate { elo: Some(2000.0), ..Estimate::default() });
        let above = |low| Some(Estimate { low: Some(low), ..Estimate::default() });
        let below = |high| Some(Estimate { high: Some(high), ..Estimate::default() });
        let against_rated = |run| {
            let [own, other] = ranks(&[vec![run], vec![rated]]);
            own.first().map(|own| *own > other[0])
        };
        let runs = [above(2100.0), above(1900.0), below(3400.0), below(1900.0), None];
        assert_eq!(runs.map(against_rated), [Some(true), None, None, Some(false), Some(false)]);
    }
}
