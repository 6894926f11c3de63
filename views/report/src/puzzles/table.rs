//! Runs side by side, as the paper tabulates them.

use std::collections::{BTreeSet, HashMap};

use puzzles::{Fingerprint, Optimizer, Phase, Run};
use rating::Summary;
use serde::Serialize;
use strum::VariantNames;

use super::run::NO_RUNS;
use crate::{Cell, Sheet};

/// A lead over the baseline is starred below this p-value.
const SIGNIFICANT: f64 = 0.05;

/// Every run on one test set, as the paper tabulates them.
#[derive(Serialize)]
pub struct PuzzleTable {
    pub test: Fingerprint,
    /// How many positions of the test set were asked.
    pub positions: usize,
    /// The baseline, and each optimizer that has a run.
    pub methods: Vec<&'static str>,
    /// One for each model, and more where it ran an optimizer with several settings.
    pub rows: Vec<PuzzleRow>,
    /// Prompts that were compiled for one model and tried on another.
    pub transfers: Vec<Transfer>,
}

#[derive(Serialize)]
pub struct PuzzleRow {
    pub model: String,
    /// One for each of the table's methods.
    pub cells: Vec<PuzzleCell>,
}

/// One cell of the table: the runs that differ only in their seed.
#[derive(Clone, Serialize)]
pub struct PuzzleCell {
    pub runs: Vec<String>,
    pub seeds: Vec<u64>,
    /// Their mean puzzle accuracy, as a fraction.
    pub mean: Option<f64>,
    /// Its sample standard deviation.
    pub spread: Option<f64>,
    /// The p-value of Welch's one-sided test against the baseline, where that is defined.
    pub p_value: Option<f64>,
    /// What their test cost on average.
    pub cost_usd: Option<f64>,
    /// How many of their calls the provider failed, each of which was counted as a wrong answer.
    pub errors: u64,
    pub text: String,
}

/// One cell of the table of transfers.
#[derive(Serialize)]
pub struct Transfer {
    /// The run or the file that the prompt is from.
    pub source: String,
    /// The model that it was tried on.
    pub target: String,
    #[serde(flatten)]
    pub outcome: PuzzleCell,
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

/// One model's runs of a method, in groups that differ only in their seed.
fn variants<'a>(own: &[&'a Run], method: &str) -> Vec<Vec<&'a Run>> {
    groups(own.iter().copied().filter(|run| run.config.method() == method), |run| {
        let (config, train) = (&run.config, run.config.train.as_ref().map(|it| it.content));
        (&config.optimizer, &config.meta, &config.transfer, train)
    })
}

impl PuzzleCell {
    fn of(runs: &[&Run], baseline: &[&Run]) -> PuzzleCell {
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
        let errors = runs.iter().flat_map(|run| run.usage.values()).map(|used| used.errors).sum();
        let warning = if errors > 0 { "!" } else { "" };
        let text = match own.mean {
            None => "-".to_owned(),
            Some(_) if is_unchanged => "N.U.".to_owned(),
            Some(mean) => format!("{:.2}{spread}{mark}{warning}", 100.0 * mean),
        };
        let costs: Option<f64> =
            runs.iter().map(|run| run.usage.get(&Phase::Evaluation)?.cost_usd).sum();
        let cost_usd = costs.filter(|_| !runs.is_empty()).map(|sum| sum / runs.len() as f64);
        let (runs, seeds) = runs.iter().map(|run| (run.name.clone(), run.config.seed)).unzip();
        let Summary { mean, spread, .. } = own;
        PuzzleCell { runs, seeds, mean, spread, p_value, cost_usd, errors, text }
    }
}

impl PuzzleTable {
    pub const LEGEND: &str = "Puzzle accuracy in percent: the mean, ± the standard deviation over seeds. \
        * is above the baseline (one-sided Welch, p < 0.05, unadjusted), which needs several seeds of both. ? is where that test is undefined, \
        as neither has any spread. !: failures of the provider were counted as wrong. \
        N.U.: no seed changed the prompt. N.A.: the model cannot be sampled. \
        A row of further settings holds each optimizer's next variant; its runs say what differs.";

    /// One table for each test set that `runs` have.
    pub fn all(runs: &[Run]) -> Vec<PuzzleTable> {
        let by_test = groups(runs, |run| (run.config.test.content, run.config.positions));
        by_test.iter().map(|runs| PuzzleTable::of(runs)).collect()
    }

    fn of(runs: &[&Run]) -> PuzzleTable {
        let has = |method: &&str| runs.iter().any(|run| run.config.method() == *method);
        let mut methods = vec!["baseline"];
        methods.extend(Optimizer::VARIANTS.iter().copied().filter(has));
        let (test, positions) = (runs[0].config.test.clone(), runs[0].config.positions);
        let mut table =
            PuzzleTable { test, positions, methods, rows: Vec::new(), transfers: Vec::new() };
        let mut uses = HashMap::new();
        for own in groups(runs.iter().copied(), |run| (&run.config.label, &run.config.target)) {
            let label = &own[0].config.label;
            table.add_model(&own, || {
                match *uses.entry(label).and_modify(|n| *n += 1).or_insert(1) {
                    1 => label.clone(),
                    number => format!("{label} (settings {number})"),
                }
            });
        }
        table
    }

    /// Adds the rows and the transfers of one model. `new_name` gives a name that no row has yet.
    fn add_model(&mut self, own: &[&Run], mut new_name: impl FnMut() -> String) {
        let (name, baseline) = (new_name(), variants(own, "baseline").concat());
        let columns: Vec<_> = self.methods.iter().map(|method| variants(own, method)).collect();
        for variant in 0..columns.iter().map(Vec::len).max().unwrap_or(0) {
            let cell = |(method, column): (&&str, &Vec<Vec<&Run>>)| match column.get(variant) {
                None if *method == "simba" && own[0].config.is_choice() => {
                    PuzzleCell { text: "N.A.".into(), ..PuzzleCell::of(&[], &[]) }
                }
                None if *method == "baseline" => PuzzleCell::of(&baseline, &[]),
                runs => PuzzleCell::of(runs.map_or(&[], Vec::as_slice), &baseline),
            };
            let model = if variant == 0 { name.clone() } else { new_name() };
            let cells = self.methods.iter().zip(&columns).map(cell).collect();
            self.rows.push(PuzzleRow { model, cells });
        }
        for tried in variants(own, "transfer") {
            let source = tried[0].config.transfer.clone().unwrap_or_default();
            let outcome = PuzzleCell::of(&tried, &baseline);
            self.transfers.push(Transfer { source, target: name.clone(), outcome });
        }
    }

    /// Whether `run` was tested on its positions.
    pub fn holds(&self, run: &Run) -> bool {
        (run.config.test.content, run.config.positions) == (self.test.content, self.positions)
    }

    pub fn heading(&self) -> String {
        let positions = crate::count(self.positions as u64, "position");
        format!("{} ({:.8}), {positions}", self.test.name, self.test.content)
    }

    /// The transfers as a grid: the targets, and for each source its outcome on each of them.
    pub fn transfer_grid(&self) -> (Vec<&str>, Vec<(&str, Vec<PuzzleCell>)>) {
        fn distinct<'a>(names: impl Iterator<Item = &'a String>) -> Vec<&'a str> {
            names.map(String::as_str).collect::<BTreeSet<_>>().into_iter().collect()
        }
        let targets = distinct(self.transfers.iter().map(|it| &it.target));
        let row = |source| {
            let find = |target: &&str| {
                self.transfers.iter().find(|it| it.source == source && it.target == *target)
            };
            let cell = |target| {
                find(target).map_or_else(|| PuzzleCell::of(&[], &[]), |it| it.outcome.clone())
            };
            (source, targets.iter().map(cell).collect())
        };
        let rows =
            distinct(self.transfers.iter().map(|it| &it.source)).into_iter().map(row).collect();
        (targets, rows)
    }
}

/// Cells under their `columns`, each row after its name, which stands under `corner`.
fn sheet<'a>(
    corner: &str,
    columns: &[&str],
    rows: impl Iterator<Item = (&'a str, &'a Vec<PuzzleCell>)>,
) -> Sheet {
    let mut sheet = Sheet::default();
    for (name, cells) in rows {
        let figures = cells.iter().map(|cell| Cell::Figure(cell.text.clone()));
        sheet.row([(&corner, Cell::text(name))].into_iter().chain(columns.iter().zip(figures)));
    }
    sheet
}

/// The tables with their headings and their legend, as Markdown or for a terminal.
pub fn tables(tables: &[PuzzleTable], as_markdown: bool) -> String {
    let words = |text: &str| if as_markdown { crate::markdown(text) } else { text.to_owned() };
    let write = |sheet: Sheet| if as_markdown { sheet.markdown() } else { sheet.table() };
    let mut parts = Vec::new();
    for table in tables {
        parts.push(words(&table.heading()));
        if !table.rows.is_empty() {
            let rows = table.rows.iter().map(|row| (&*row.model, &row.cells));
            parts.push(write(sheet("model", &table.methods, rows)));
        }
        if !table.transfers.is_empty() {
            let (targets, sources) = table.transfer_grid();
            let rows = sources.iter().map(|(source, cells)| (*source, cells));
            parts.push(write(sheet("prompt from", &targets, rows)));
        }
    }
    parts.push(words(if tables.is_empty() { NO_RUNS } else { PuzzleTable::LEGEND }));
    parts.join("\n\n")
}
