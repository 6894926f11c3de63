//! The tables that a board can be shown as.

use records::Role;
use tournament::{Estimate, Standing};

use super::Board;
use crate::{Cell, Sheet, figures, in_words, interval};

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

type Row = Vec<(String, Cell)>;

impl Board {
    /// The board as a table. `raw` gives each figure a column of its own, unrounded, as a spreadsheet wants it.
    pub fn sheet(&self, layout: Layout, raw: bool) -> Sheet {
        let lines = self.lines();
        let rows: Vec<Row> = match layout {
            Layout::Ratings if raw => lines.iter().map(|line| self.figures(line)).collect(),
            Layout::Ratings => lines.iter().map(|line| self.rating(line)).collect(),
            Layout::Controls => lines.iter().map(|line| self.by_control(line, raw)).collect(),
            Layout::Crosstable => crosstable(&lines, raw),
            Layout::Samples => self.samples(raw),
        };
        let mut sheet = Sheet::default();
        rows.into_iter().for_each(|row| sheet.row(row));
        sheet
    }

    /// The engines to show, each sample under its model's entry. One that has no games here is
    /// shown only if it is waiting for them.
    pub fn lines(&self) -> Vec<&Standing> {
        let is_standard = self.pool.as_deref().and_then(brief::board_of).is_some();
        let waits = |line: &Standing| {
            self.asked_for.contains(&line.name)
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

    fn rating(&self, line: &Standing) -> Row {
        let (record, run) = (line.record, self.run_of(line));
        let ranks = line.rank_range.filter(|(best, worst)| best != worst);
        let ranks = ranks.map(|(best, worst)| format!("{best}-{worst}"));
        let margins = if line.anchored { "pinned".to_owned() } else { interval(line.estimate) };
        let forfeits = line.forfeit_rate.filter(|&rate| rate > 0.0);
        let forfeits = forfeits.map(|rate| format!("{} ({:.0}%)", line.forfeits, 100.0 * rate));
        let mut row = vec![
            ("#", Cell::figure(line.rank)),
            ("Engine", Cell::text(&line.name)),
            ("Elo", rounded(line.estimate.elo)),
            ("95% interval", Cell::Figure(margins)),
        ];
        if self.pins_disagree() {
            row.push(("One anchor", Cell::figure(line.one_anchor.map(in_words))));
        }
        row.extend([
            ("Ranks", Cell::figure(ranks.or(line.rank.map(|rank| rank.to_string())))),
            ("Over next", percent(line.stronger_than_next, 0)),
            ("Games", Cell::figure(Some(record.games))),
            ("Score", percent(record.share(), 1)),
            ("W-D-L", Cell::Figure(format!("{}-{}-{}", record.wins, record.draws, record.losses))),
            ("Forfeits", Cell::Figure(forfeits.unwrap_or("0".to_owned()))),
        ]);
        if self.runs.iter().any(|run| !run.is_replay()) {
            row.push(("Turns", Cell::figure(run.map(|run| run.spent.turns))));
            row.push(("Cost", Cell::figure(run.map(figures::cost))));
        }
        row.push(("", Cell::Text(self.remarks(line))));
        owned(row)
    }

    fn figures(&self, line: &Standing) -> Row {
        let (record, run) = (line.record, self.run_of(line));
        let mut row = owned([("rank", Cell::figure(line.rank)), ("name", Cell::text(&line.name))]);
        row.extend(estimate("", Some(line.estimate)));
        row.extend(estimate("one_anchor_", line.one_anchor));
        row.extend(owned([
            ("anchored", Cell::text(line.anchored)),
            ("best_rank", Cell::figure(line.rank_range.map(|range| range.0))),
            ("worst_rank", Cell::figure(line.rank_range.map(|range| range.1))),
            ("stronger_than_next", Cell::figure(line.stronger_than_next)),
            ("games", Cell::figure(Some(record.games))),
            ("score", Cell::figure(Some(record.score))),
            ("wins", Cell::figure(Some(record.wins))),
            ("draws", Cell::figure(Some(record.draws))),
            ("losses", Cell::figure(Some(record.losses))),
            ("forfeits", Cell::figure(Some(line.forfeits))),
            ("forfeit_rate", Cell::figure(line.forfeit_rate)),
            ("turns", Cell::figure(run.map(|run| run.spent.turns))),
            ("cost_usd", Cell::figure(run.and_then(|run| run.spent.cost_usd))),
            ("remarks", Cell::Text(self.remarks(line))),
        ]));
        row
    }

    /// What else a reader should know of an engine.
    pub fn remarks(&self, line: &Standing) -> String {
        let origin = match line.role {
            _ if line.stand_in => Some("our calibrated stand-in".to_owned()),
            Some(Role::Anchor) => line.version.as_ref().map(|version| format!("{version:.40}")),
            Some(Role::Sample) => Some("not the model's entry".to_owned()),
            Some(Role::Rung) => Some("rung, rated by the ladder's games too".to_owned()),
            _ => None,
        };
        let replay = self.run_of(line).filter(|run| run.is_replay());
        let replay = replay.map(|_| "a replayed recording, not a model's result".to_owned());
        // Less than this is the time that it takes any engine to stop and answer.
        let overrun = Some(line.worst_overrun_ms).filter(|&ms| ms >= 20);
        let overrun = overrun.map(|ms| format!("overran by up to {ms} ms"));
        let retired = line.retired.then(|| "retired".to_owned());
        let remarks = [origin, replay, line.unrated.clone(), overrun, retired];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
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
        let row = |model: &super::Model| {
            let entry = model.runs.iter().find(|run| run.entry);
            let cost = model.runs.iter().map(|run| run.cost_usd).sum::<Option<f64>>();
            let dollars = (!model.replay).then(|| figures::dollars(cost));
            let row = owned([
                ("Model", Cell::text(&model.name)),
                ("Runs", Cell::figure(Some(model.runs.len()))),
                ("No engine", Cell::figure(Some(model.no_engine))),
                ("Rated", Cell::figure(Some(model.summary().count))),
                ("Entry", elo(entry.and_then(|run| run.elo))),
                ("Mean", elo(model.mean)),
                ("Spread", elo(model.spread)),
                ("Cost", if raw { Cell::figure(cost) } else { Cell::figure(dollars) }),
                (
                    "From",
                    Cell::text(if model.replay { "a replayed recording" } else { &model.model }),
                ),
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
                owned([
                    ("name", Cell::text(&line.name)),
                    ("opponent", Cell::text(opponent)),
                    ("games", Cell::figure(Some(record.games))),
                    ("score", Cell::figure(Some(record.score))),
                    ("wins", Cell::figure(Some(record.wins))),
                    ("draws", Cell::figure(Some(record.draws))),
                    ("losses", Cell::figure(Some(record.losses))),
                ])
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

fn owned<'a>(cells: impl IntoIterator<Item = (&'a str, Cell)>) -> Row {
    cells.into_iter().map(|(heading, cell)| (heading.to_owned(), cell)).collect()
}

fn estimate(prefix: &str, estimate: Option<Estimate>) -> [(String, Cell); 3] {
    let Estimate { elo, low, high } =
        estimate.unwrap_or(Estimate { elo: None, low: None, high: None });
    [("elo", elo), ("low", low), ("high", high)]
        .map(|(name, value)| (format!("{prefix}{name}"), Cell::figure(value)))
}

fn rounded(elo: Option<f64>) -> Cell {
    Cell::figure(elo.map(|elo| format!("{elo:.0}")))
}

fn percent(share: Option<f64>, decimals: usize) -> Cell {
    Cell::figure(share.map(|share| format!("{:.decimals$}%", 100.0 * share)))
}
