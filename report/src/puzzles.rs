//! The puzzle track's tables.

use puzzles::{Fingerprint, Optimizer, Row, Run, Share};
use rating::Summary;
use serde::Serialize;
use strum::VariantNames;

use crate::{Cell, Sheet, figures::dollars, in_words};

/// A lead over the baseline is starred below this p-value.
const SIGNIFICANT: f64 = 0.05;

/// Every run on one test set, as the paper tabulates them.
#[derive(Serialize)]
#[non_exhaustive]
pub struct PuzzleTable {
    /// The test set.
    pub test: Fingerprint,
    /// How many of its positions were asked.
    pub positions: usize,
    /// The baseline, and each optimizer that has a run.
    pub methods: Vec<&'static str>,
    /// One for each model, and more where it ran an optimizer with several settings.
    pub rows: Vec<PuzzleRow>,
    /// Prompts that were compiled for one model and tried on another.
    pub transfers: Vec<Transfer>,
}

/// One model's results.
#[derive(Serialize)]
#[non_exhaustive]
pub struct PuzzleRow {
    /// The model.
    pub model: String,
    /// One for each of the table's methods.
    pub cells: Vec<Outcome>,
}

/// Runs that differ only in their seed.
#[derive(Clone, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// Their names.
    pub runs: Vec<String>,
    /// Their seeds.
    pub seeds: Vec<u64>,
    /// Their mean puzzle accuracy, as a fraction.
    pub mean: Option<f64>,
    /// Its sample standard deviation.
    pub spread: Option<f64>,
    /// That of Welch's one-sided test against the baseline, where that is defined.
    pub p_value: Option<f64>,
    /// What their test cost on average.
    pub cost_usd: Option<f64>,
    /// All that in a few characters.
    pub text: String,
}

/// One cell of the table of transfers.
#[derive(Serialize)]
#[non_exhaustive]
pub struct Transfer {
    /// The run or the file that the prompt is from.
    pub source: String,
    /// The model that it was tried on.
    pub target: String,
    /// How it did.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// The runs in groups that agree in `key`, in order of their first appearance.
fn groups<'a, K: PartialEq>(
    runs: impl IntoIterator<Item = &'a Run>,
    key: impl Fn(&'a Run) -> K,
) -> Vec<Vec<&'a Run>> {
    let mut groups: Vec<Vec<&Run>> = Vec::new();
    for run in runs {
        match groups.iter_mut().find(|group| key(group[0]) == key(run)) {
            Some(group) => group.push(run),
            None => groups.push(vec![run]),
        }
    }
    groups
}

fn summary(runs: &[&Run]) -> Summary {
    Summary::of(&runs.iter().filter_map(|run| run.scores.puzzles.accuracy).collect::<Vec<_>>())
}

impl Outcome {
    fn of(runs: &[&Run], baseline: &[&Run]) -> Outcome {
        let (own, is_unchanged) = (summary(runs), runs.iter().all(|run| run.is_unchanged()));
        let is_tested = !is_unchanged && runs.iter().all(|run| run.config.method() != "baseline");
        let p_value =
            own.is_above(&summary(baseline)).filter(|_| is_tested).map(|test| test.p_value);
        let spread =
            own.spread.map(|spread| format!(" ±{:.2}", 100.0 * spread)).unwrap_or_default();
        let mark = match p_value {
            Some(p) if p < SIGNIFICANT => "*",
            None if is_tested && own.count > 1 && baseline.len() > 1 => "?",
            _ => "",
        };
        let text = match own.mean {
            None => "-".to_owned(),
            Some(_) if is_unchanged => "N.U.".to_owned(),
            Some(mean) => format!("{:.2}{spread}{mark}", 100.0 * mean),
        };
        let costs: Option<f64> =
            runs.iter().map(|run| run.usage[&puzzles::Phase::Evaluation].cost_usd).sum();
        let cost_usd = costs.filter(|_| !runs.is_empty()).map(|sum| sum / runs.len() as f64);
        let (runs, seeds) = runs.iter().map(|run| (run.name.clone(), run.config.seed)).unzip();
        Outcome { runs, seeds, mean: own.mean, spread: own.spread, p_value, cost_usd, text }
    }
}

impl PuzzleTable {
    /// What the marks in its cells mean.
    pub const LEGEND: &str = "Puzzle accuracy in percent: the mean, ± the standard deviation over seeds. \
        * is above the baseline (one-sided Welch, p < 0.05, unadjusted), which needs several seeds of both. ? is where that test is undefined, \
        as neither has any spread. N.U.: no seed changed the prompt. N.A.: the model cannot be sampled. \
        A row of further settings holds each optimizer's next variant; its runs say what differs.";

    /// One table for each test set that `runs` have.
    pub fn all(runs: &[Run]) -> Vec<PuzzleTable> {
        groups(runs, |run| (run.config.test.content, run.config.positions))
            .iter()
            .map(|runs| PuzzleTable::of(runs))
            .collect()
    }

    fn of(runs: &[&Run]) -> PuzzleTable {
        let has = |method: &&str| runs.iter().any(|run| run.config.method() == *method);
        let methods: Vec<_> = ["baseline"]
            .into_iter()
            .chain(Optimizer::VARIANTS.iter().copied().filter(has))
            .collect();
        let (mut rows, mut transfers) = (Vec::new(), Vec::new());
        for own in groups(runs.iter().copied(), |run| (&run.config.label, &run.config.target)) {
            let variants = |method: &str| {
                groups(own.iter().copied().filter(|run| run.config.method() == method), |run| {
                    let config = &run.config;
                    (
                        &config.optimizer,
                        &config.meta,
                        &config.transfer,
                        config.train.as_ref().map(|it| it.content),
                    )
                })
            };
            let (label, baseline) = (&own[0].config.label, variants("baseline").concat());
            let columns: Vec<_> = methods.iter().map(|method| variants(method)).collect();
            for variant in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
                let cell = |(method, column): (&&str, &Vec<Vec<&Run>>)| match column.get(variant) {
                    None if *method == "simba" && own[0].config.is_choice() => {
                        Outcome { text: "N.A.".into(), ..Outcome::of(&[], &[]) }
                    }
                    None if *method == "baseline" => Outcome::of(&baseline, &[]),
                    runs => Outcome::of(runs.map_or(&[], Vec::as_slice), &baseline),
                };
                let earlier = rows
                    .iter()
                    .filter(|row: &&PuzzleRow| row.model.split(" (").next() == Some(label))
                    .count();
                let model = if earlier == 0 {
                    label.clone()
                } else {
                    format!("{label} (settings {})", earlier + 1)
                };
                rows.push(PuzzleRow {
                    model,
                    cells: methods.iter().zip(&columns).map(cell).collect(),
                });
            }
            for tried in variants("transfer") {
                let source = tried[0].config.transfer.clone().unwrap_or_default();
                transfers.push(Transfer {
                    source,
                    target: label.clone(),
                    outcome: Outcome::of(&tried, &baseline),
                });
            }
        }
        PuzzleTable {
            test: runs[0].config.test.clone(),
            positions: runs[0].config.positions,
            methods,
            rows,
            transfers,
        }
    }

    /// What it is a table of.
    pub fn heading(&self) -> String {
        format!(
            "{} ({:.8}), {}",
            self.test.name,
            self.test.content,
            crate::count(self.positions as u64, "position")
        )
    }

    /// The models against the methods.
    pub fn sheet(&self) -> Sheet {
        let mut sheet = Sheet::default();
        for row in &self.rows {
            let cells = self
                .methods
                .iter()
                .zip(&row.cells)
                .map(|(method, cell)| (*method, Cell::Figure(cell.text.clone())));
            sheet.row([("model", Cell::text(&row.model))].into_iter().chain(cells));
        }
        sheet
    }

    /// The transfers as a grid: the targets, and for each source its outcome on each of them.
    pub fn transfer_grid(&self) -> (Vec<&str>, Vec<(&str, Vec<Outcome>)>) {
        fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
            names
                .map(String::as_str)
                .collect::<std::collections::BTreeSet<_>>()
                .into_iter()
                .collect()
        }
        let targets = distinct(self.transfers.iter().map(|it| &it.target));
        let row = |source| {
            let find = |target: &&str| {
                self.transfers.iter().find(|it| it.source == source && it.target == *target)
            };
            let cell = |target| {
                find(target).map_or_else(|| Outcome::of(&[], &[]), |it| it.outcome.clone())
            };
            (source, targets.iter().map(cell).collect())
        };
        let rows =
            distinct(self.transfers.iter().map(|it| &it.source)).into_iter().map(row).collect();
        (targets, rows)
    }

    /// The sources of prompts against the models that they were tried on.
    pub fn transfer_sheet(&self) -> Sheet {
        let (mut sheet, (targets, rows)) = (Sheet::default(), self.transfer_grid());
        for (source, outcomes) in rows {
            let cells = targets
                .iter()
                .zip(outcomes)
                .map(|(target, outcome)| (*target, Cell::Figure(outcome.text)));
            sheet.row([("prompt from", Cell::text(source))].into_iter().chain(cells));
        }
        sheet
    }
}

/// Such as `31.7% (28.0 to 35.7), 177 of 559`.
fn share(share: Share) -> String {
    match [share.accuracy, share.low, share.high].map(|it| it.map(|it| 100.0 * it)) {
        [Some(accuracy), Some(low), Some(high)] => {
            format!("{accuracy:.1}% ({low:.1} to {high:.1}), {} of {}", share.right, share.of)
        }
        _ => "none was asked whole".to_owned(),
    }
}

/// A run's figures, as labels and their texts.
pub fn puzzle_facts(run: &Run) -> Vec<(String, String)> {
    let (scores, config) = (&run.scores, &run.config);
    let verdicts: Vec<_> = scores
        .verdicts
        .iter()
        .map(|(verdict, count)| format!("{count} {}", verdict.replace('_', " ")))
        .collect();
    let regret = run.regret.as_ref().map(|it| {
        let (mean, median) = (it.mean_cp, it.median_cp);
        let of = (it.min_length > 1)
            .then(|| format!(" of puzzles with {} moves or more", it.min_length));
        let of = of.unwrap_or_default();
        format!(
            "mean {mean:.0} cp, median {median:.0}, over {} positions{of}, by {} at depth {}",
            it.positions, it.engine, it.depth
        )
    });
    let facts = [
        ("model", Some(config.target.name.clone())),
        (
            "method",
            Some(format!(
                "{}, seed {}{}",
                config.method(),
                config.seed,
                if run.is_unchanged() { "; the prompt is unchanged" } else { "" }
            )),
        ),
        ("meta-model", config.meta.as_ref().map(|meta| meta.name.clone())),
        ("prompt from", config.transfer.clone()),
        (
            "test set",
            Some(format!(
                "{} ({:.8}), sha256 {}",
                config.test.name, config.test.content, config.test.sha256
            )),
        ),
        ("positions", Some(share(scores.positions))),
        ("puzzles", Some(share(scores.puzzles))),
        ("with any mate", Some(share(scores.puzzles_any_mate))),
        ("puzzle rating", scores.rating.map(in_words)),
        ("answers", Some(verdicts.join(", "))),
        (
            "cut off",
            (scores.cut > 0)
                .then(|| format!("{} at the cap on tokens; see --max-output-tokens", scores.cut)),
        ),
        ("regret", regret),
    ];
    let usage = run.usage.iter().filter(|(_, used)| used.calls > 0).map(|(phase, used)| {
        let tokens = used.tokens.map_or("tokens unknown".to_owned(), |it| {
            format!("{} tokens in and {} out", it.input, it.output)
        });
        (
            phase.to_string().replace('_', " "),
            format!(
                "{}, {tokens}, cost {}",
                crate::count(used.calls, "call"),
                dollars(used.cost_usd)
            ),
        )
    });
    facts
        .into_iter()
        .filter_map(|(label, text)| Some((label.to_owned(), text?)))
        .chain(usage)
        .collect()
}

/// A run's puzzle accuracy for each band of ratings, and then for each theme.
pub fn puzzle_breakdown(run: &Run) -> Vec<(String, String)> {
    let bands = run
        .scores
        .by_rating
        .iter()
        .map(|(top, it)| (format!("rated {} to {top}", top.saturating_sub(199)), it));
    let themes = run.scores.by_theme.iter().map(|(theme, it)| (theme.clone(), it));
    bands.chain(themes).map(|(label, it)| (label, share(*it))).collect()
}

/// One row for each position of a run.
pub fn position_sheet(rows: &[Row]) -> Sheet {
    let mut sheet = Sheet::default();
    for row in rows {
        let position = &row.position;
        sheet.row([
            ("puzzle", Cell::text(&position.puzzle)),
            ("turn", Cell::figure(Some(position.turn))),
            ("length", Cell::figure(Some(position.length))),
            ("rating", Cell::figure(row.rating)),
            ("fen", Cell::text(&position.fen)),
            ("reference", Cell::text(&position.reference)),
            ("move", Cell::text(row.judgement.played.as_deref().unwrap_or(""))),
            ("verdict", Cell::text(row.judgement.verdict)),
            ("input_tokens", Cell::figure(row.tokens.map(|it| it.input))),
            ("output_tokens", Cell::figure(row.tokens.map(|it| it.output))),
            ("cost_usd", Cell::figure(row.cost_usd)),
            ("seconds", Cell::figure(Some(row.seconds))),
            ("regret_cp", Cell::figure(row.regret_cp)),
            ("reply", Cell::text(&row.reply)),
        ]);
    }
    sheet
}
