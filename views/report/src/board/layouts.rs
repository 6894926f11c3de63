//! The tables that a board can be shown as.

use records::Role;
use standings::Standing;

use super::{
    columns::{Row, estimate, owned, record_columns, rounded},
    entrants::Entrant,
    leaderboard::Leaderboard,
};
use crate::{Cell, Sheet, figures, in_words};

/// What a board's table shows.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// Each engine's rating and record.
    Ratings,
    /// Its rating at each control.
    Controls,
    /// Its score against each other engine.
    Crosstable,
    /// Each model's mean and spread.
    Samples,
}

impl Leaderboard {
    /// The board as a table. `raw` gives each figure a column of its own, unrounded, as a spreadsheet wants it.
    pub fn sheet(&self, layout: Layout, raw: bool) -> Sheet {
        self.sheet_of(&self.lines(), layout, raw)
    }

    fn sheet_of(&self, lines: &[&Standing], layout: Layout, raw: bool) -> Sheet {
        let rows: Vec<Row> = match layout {
            Layout::Ratings if raw => lines.iter().map(|line| self.csv_columns(line)).collect(),
            Layout::Ratings => lines.iter().map(|line| self.table_columns(line)).collect(),
            Layout::Controls => lines.iter().map(|line| self.by_control(line, raw)).collect(),
            Layout::Crosstable => crosstable(lines, raw),
            Layout::Samples => self.samples(raw),
        };
        let mut sheet = Sheet::default();
        rows.into_iter().for_each(|row| sheet.row(row));
        sheet
    }

    /// The heading, the table and the notes together, for a terminal or as Markdown.
    pub fn text(&self, layout: Layout, as_markdown: bool) -> String {
        let mut parts = vec![self.heading()];
        let is_worth_a_row = |line: &Standing| line.run.is_some() || line.forfeit_rate.is_some();
        if self.standings.games > 0 || self.standings.engines.iter().any(is_worth_a_row) {
            let table = |lines: &[&Standing]| {
                let sheet = self.sheet_of(lines, layout, false);
                if as_markdown { sheet.markdown() } else { sheet.table() }
            };
            match self.ranked_and_unranked() {
                (ranked, apart) if layout == Layout::Ratings && !apart.is_empty() => {
                    parts.extend((!ranked.is_empty()).then(|| table(&ranked)));
                    parts.extend([Leaderboard::UNRANKED.to_owned(), table(&apart)]);
                }
                _ => parts.push(table(&self.lines())),
            }
        }
        match as_markdown {
            true => {
                parts.extend(self.notes().iter().map(|note| crate::sheet::markdown_sentence(note)))
            }
            false => parts.push(self.notes().join("\n")),
        }
        parts.retain(|part| !part.is_empty());
        parts.join("\n\n")
    }

    /// The engines to show, each sample under its model's entry. One that has no games here is
    /// shown only if it is waiting for them.
    pub fn lines(&self) -> Vec<&Standing> {
        let is_standard = self.pool.as_ref().is_some_and(|pool| pool.is_board());
        let waits = |line: &Standing| {
            self.always_shown.iter().any(|name| *name == line.name)
                || (is_standard && !line.retired && !matches!(line.role, Some(Role::Imported)))
        };
        let shown = self.standings.engines.iter().filter(|l| l.forfeit_rate.is_some() || waits(l));
        let mut lines: Vec<_> = shown.enumerate().collect();
        let entrant = |line: &Standing| self.run_of(line).map(|run| &run.entrant);
        let is_entry = |line: &Standing| line.role == Some(Role::Entry);
        let entries: Vec<_> = lines.iter().copied().filter(|(_, line)| is_entry(line)).collect();
        lines.sort_by_cached_key(|&(place, line)| {
            let entry = entries.iter().find(|(_, entry)| entrant(entry) == entrant(line));
            (entry.filter(|_| entrant(line).is_some()).map_or(place, |e| e.0), !is_entry(line))
        });
        lines.into_iter().map(|(_, line)| line).collect()
    }

    /// The [`lines`](Self::lines) in two parts: the engines with a rating, and those with at most a
    /// bound. A sample stays under its model's entry.
    pub fn ranked_and_unranked(&self) -> (Vec<&Standing>, Vec<&Standing>) {
        let mut ranked = self.lines();
        let is_unranked =
            |line: &&Standing| line.estimate.elo.is_none() && line.role != Some(Role::Sample);
        let unranked =
            ranked.split_off(ranked.iter().position(is_unranked).unwrap_or(ranked.len()));
        (ranked, unranked)
    }

    fn by_control(&self, line: &Standing, raw: bool) -> Row {
        let controls = self.controls.iter().map(|(control, standings)| {
            let same = standings.engines.iter().find(|other| other.name == line.name);
            (control.to_string(), same.map(|same| same.estimate))
        });
        let mut row = owned([(if raw { "name" } else { "Engine" }, Cell::text(&line.name))]);
        for (heading, rating) in
            [("all".to_owned(), Some(line.estimate))].into_iter().chain(controls)
        {
            match raw {
                true => row.extend(estimate(&format!("{heading} "), rating)),
                false => row.push((heading, Cell::figure(rating.map(in_words)))),
            }
        }
        row
    }

    fn samples(&self, raw: bool) -> Vec<Row> {
        let elo = |elo| if raw { Cell::figure(elo) } else { rounded(elo) };
        let row = |model: &Entrant| {
            let entry = model.runs.iter().find(|run| run.entry);
            let cost = model.runs.iter().map(|run| run.cost_usd).sum::<Option<f64>>();
            let dollars = (!model.replay).then(|| figures::dollars(cost));
            let origin = if model.replay { "a replayed recording" } else { &model.model };
            let row = owned([
                ("Model", Cell::text(&model.name)),
                ("Runs", Cell::figure(Some(model.runs.len()))),
                ("No engine", Cell::figure(Some(model.no_engine))),
                ("Rated", Cell::figure(Some(model.summary().count))),
                ("Entry", elo(entry.and_then(|run| run.elo))),
                ("Mean", elo(model.mean)),
                ("Spread", elo(model.spread)),
                ("Cost", if raw { Cell::figure(cost) } else { Cell::figure(dollars) }),
                ("From", Cell::text(origin)),
            ]);
            let heading = |words: String| match &*words {
                _ if !raw => words,
                "Cost" => "cost_usd".to_owned(),
                _ => words.to_lowercase().replace(' ', "_"),
            };
            row.into_iter().map(|(words, cell)| (heading(words), cell)).collect()
        };
        self.models.iter().map(row).collect()
    }
}

/// Points and games against each opponent. A spreadsheet, which would take `3/4` for a date, gets
/// a row for each pairing.
fn crosstable(lines: &[&Standing], raw: bool) -> Vec<Row> {
    let mut rows = Vec::new();
    for (place, line) in lines.iter().enumerate() {
        if raw {
            rows.extend(line.opponents.iter().map(|(opponent, record)| {
                let names =
                    owned([("name", Cell::text(&line.name)), ("opponent", Cell::text(opponent))]);
                [names, record_columns(*record)].concat()
            }));
            continue;
        }
        let mut row =
            owned([("", Cell::figure(Some(place + 1))), ("Engine", Cell::text(&line.name))]);
        row.extend(lines.iter().zip(1..).map(|(opponent, column): (_, usize)| {
            let record = line.opponents.get(&opponent.name);
            (column.to_string(), Cell::figure(record.map(|r| format!("{}/{}", r.score, r.games))))
        }));
        rows.push(row);
    }
    rows
}
