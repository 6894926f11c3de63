//! The one figure that a model card quotes, over all of a model's runs.

mod provenance;

use entries::Runs;
use rating::RunAverage;
use records::{
    EngineName,
    run::{RunRecord, Tokens},
};
use serde::Serialize;
use standings::Estimate;

use self::provenance::Provenance;
use crate::{
    Entrant, Leaderboard, count, figures, in_words, labelled, markdown, sheet::markdown_sentence,
};

/// The precision in Elo for which a card counts the runs that are needed, unless another is asked for.
pub const DEFAULT_PRECISION: f64 = 100.0;

/// `card --json`. It names no private server, so it can be published as it is.
#[derive(Serialize)]
pub struct Card {
    /// The entrant's name.
    pub model: EngineName,
    /// How many runs the figure is over.
    runs: usize,
    /// How many of them count as 0: they left no engine, were withdrawn, or never scored a point.
    no_engine: usize,
    withdrawn: usize,
    /// The runs that are not in the figure: those that are not over, and those whose engine has no games.
    unfinished: usize,
    unrated: usize,
    mean: Option<f64>,
    low: Option<f64>,
    high: Option<f64>,
    /// What all its runs that are over have cost and used, if that is known of each.
    cost_usd: Option<f64>,
    tokens: Option<Tokens>,
    edition: String,
    replay: bool,
    precision: f64,
    /// How many more runs would reach that precision. It is null if more games are needed first.
    more_runs: Option<usize>,
    pub sentence: String,
    results: Vec<RunResult>,
    provenance: Provenance,
}

#[derive(Serialize)]
struct RunResult {
    run: String,
    /// What it counts as, unless it is left out.
    counts_as: Option<f64>,
    #[serde(flatten)]
    estimate: Estimate,
    /// Why it counts as something other than a rating, if it does.
    remark: Option<&'static str>,
}

impl Card {
    /// The card of one of the models of `board`, which was read from `home`.
    pub fn new(
        home: Runs,
        board: &Leaderboard,
        model: &Entrant,
        precision: f64,
    ) -> Result<Card, harness::Error> {
        let is_counted = |run: &&RunRecord| model.runs.iter().any(|counted| counted.run == run.id);
        let runs: Vec<_> = board.runs().iter().filter(is_counted).collect();
        let results: Vec<_> = runs.iter().map(|run| RunResult::new(board, run)).collect();
        let has_scored = |result: &&RunResult| result.estimate.low.is_some();
        let ratings: Vec<_> =
            results.iter().filter(has_scored).filter_map(|it| it.counts_as).collect();
        let counted = results.iter().filter(|result| result.counts_as.is_some()).count();
        let (no_engine, error) = (counted - ratings.len(), shared_error(&results));
        let average = RunAverage::of(&ratings, no_engine, error, brief::STOCKFISH.elo);
        let is_unfinished = |run: &&RunRecord| {
            run.entrant == model.name && run.standing.is_live() && !run.status.is_over()
        };
        let mut card = Card {
            model: model.name.clone(),
            runs: counted,
            no_engine,
            withdrawn: runs.iter().filter(|run| run.withdrawal.is_some()).count(),
            unfinished: board.runs().iter().filter(is_unfinished).count(),
            unrated: results.len() - counted,
            mean: average.map(|it| it.mean),
            low: average.map(|it| it.low),
            high: average.map(|it| it.high),
            cost_usd: runs.iter().map(|run| run.spent.cost_usd).sum(),
            tokens: runs.iter().map(|run| run.spent.tokens).sum(),
            edition: if runs[0].brief_version == 0 {
                "original".to_owned()
            } else {
                model.edition.to_string()
            },
            replay: model.replay,
            precision,
            more_runs: average
                .filter(|_| !results.iter().any(RunResult::is_lower_bound))
                .and_then(|it| it.more_runs_for(precision)),
            sentence: String::new(),
            results,
            provenance: Provenance::new(home.store, board, &runs)?,
        };
        card.sentence = card.in_a_sentence();
        Ok(card)
    }

    fn in_a_sentence(&self) -> String {
        let replay = if self.replay { " (a replayed recording, not a model's result)" } else { "" };
        let subject = format!("{}{replay}", self.model);
        let (Some(mean), Some(low), Some(high)) = (self.mean, self.low, self.high) else {
            return format!(
                "{subject} has no figure yet, since none of its engines has been rated."
            );
        };
        let remarks = [
            (self.no_engine - self.withdrawn, "without a working engine counted as 0"),
            (
                self.results.iter().filter(|it| it.is_lower_bound()).count(),
                "known only by a lower bound",
            ),
            (self.withdrawn, "withdrawn and counted as 0"),
            (self.unrated + self.unfinished, "more not yet finished or rated"),
        ];
        let remarks = remarks.iter().filter(|(runs, _)| *runs > 0);
        format!(
            "{subject} scores {mean:.0} Elo on chessbench (95% interval {low:.0} to {high:.0}; mean of {}{}; \
             {} edition, {}).",
            count(self.runs as u64, "run"),
            remarks.map(|(runs, what)| format!(", {runs} {what}")).collect::<String>(),
            self.edition,
            self.provenance.scale_in_words(),
        )
    }

    /// All that stands under the sentence, as labels and their texts.
    pub fn facts(&self) -> Vec<(&'static str, String)> {
        let tokens = self.tokens.map_or("unknown".to_owned(), |it| {
            let Tokens { input, cached, output, reasoning, .. } = it;
            format!("{input} in ({cached} cached), {output} out ({reasoning} reasoning)")
        });
        let mut facts = Vec::new();
        for RunResult { run, estimate, remark, .. } in &self.results {
            let rating = estimate.low.or(estimate.high).map(|_| in_words(*estimate));
            let parts: Vec<_> = rating.into_iter().chain(remark.map(str::to_owned)).collect();
            facts.push(("run", format!("{run}: {}", parts.join(", "))));
        }
        facts.extend(self.mean.map(|_| ("precision", self.next_step())));
        if !self.replay {
            facts.extend([("cost", figures::dollars(self.cost_usd)), ("tokens", tokens)]);
        }
        facts.extend(self.provenance.facts());
        facts
    }

    fn next_step(&self) -> String {
        let precision = self.precision;
        match self.more_runs {
            Some(0) => format!("the interval is within ±{precision}"),
            Some(runs) => {
                format!("about {} would reach ±{precision}", count(runs as u64, "more run"))
            }
            None => format!(
                "to reach ±{precision}, the engines first need more games; repeat `bench` with a smaller --precision"
            ),
        }
    }

    pub fn text(&self) -> String {
        format!("{}\n\n{}", self.sentence, labelled(&self.facts()))
    }

    pub fn markdown(&self) -> String {
        let row =
            |(label, text): (&str, String)| format!("\n| {label} | {} |", markdown_sentence(&text));
        let rows: String = self.facts().into_iter().map(row).collect();
        format!(
            "{}\n\n| chessbench | {} |\n| --- | --- |{rows}",
            markdown_sentence(&self.sentence),
            markdown(&self.model)
        )
    }
}

impl RunResult {
    fn is_lower_bound(&self) -> bool {
        self.estimate.elo.is_none() && self.estimate.low.is_some()
    }

    fn new(board: &Leaderboard, run: &RunRecord) -> RunResult {
        let estimate = board.estimate_of(run).unwrap_or_default();
        let (counts_as, remark) = match (estimate.elo, estimate.low, estimate.high) {
            _ if run.withdrawal.is_some() => (Some(0.0), Some("withdrawn, counted as 0")),
            _ if run.engine.is_none() => (Some(0.0), Some("no engine, counted as 0")),
            (Some(elo), ..) if elo < 0.0 => (Some(0.0), Some("counted as 0")),
            (Some(elo), ..) => (Some(elo), None),
            (_, Some(low), _) => {
                (Some(low.max(0.0)), Some("has won every game, counted at its bound"))
            }
            (.., Some(_)) => (Some(0.0), Some("has lost every game, counted as 0")),
            _ => (None, Some("not rated yet, left out")),
        };
        RunResult { run: run.id.clone(), counts_as, estimate, remark }
    }
}

/// The engines' mean standard error. Part of it is each engine's own and shrinks with more runs, so to
/// take all of it as shared errs on the wide side.
fn shared_error(results: &[RunResult]) -> f64 {
    let widths = results.iter().filter_map(|it| Some(it.estimate.high? - it.estimate.low?));
    rating::Summary::of(&widths.collect::<Vec<_>>()).mean.unwrap_or(0.0) / (2.0 * rating::Z95)
}
