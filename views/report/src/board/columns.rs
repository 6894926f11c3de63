//! The columns of the board.
//!
//! To add one, add a heading and a cell to `table_columns`, and its unrounded figure to `csv_columns`.
//! A figure that comes from games is tallied in `tournament/standings/src/crosstable.rs` and belongs in
//! `standings::Standing`, which also puts it in the JSON; one from a run belongs in `RunFigures` there.
//! The site draws its own table, with bars: add the figure to `row` in `views/site/src/pages/standings.rs`,
//! and its cell to `views/site/templates/standings.html`.

use records::Role;
use standings::{Estimate, Record, Standing};

use super::leaderboard::Leaderboard;
use crate::{Cell, count, figures, in_words, interval};

/// The cells of one row, each with its column's heading.
pub(super) type Row = Vec<(String, Cell)>;

impl Leaderboard {
    /// An engine's row for a terminal or for Markdown.
    pub(super) fn table_columns(&self, line: &Standing) -> Row {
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

    /// An engine's row for a spreadsheet.
    pub(super) fn csv_columns(&self, line: &Standing) -> Row {
        let run = self.run_of(line);
        let mut row = owned([("rank", Cell::figure(line.rank)), ("name", Cell::text(&line.name))]);
        row.extend(estimate("", Some(line.estimate)));
        row.extend(estimate("one_anchor_", line.one_anchor));
        row.extend(owned([
            ("anchored", Cell::text(line.anchored)),
            ("best_rank", Cell::figure(line.rank_range.map(|range| range.0))),
            ("worst_rank", Cell::figure(line.rank_range.map(|range| range.1))),
            ("stronger_than_next", Cell::figure(line.stronger_than_next)),
        ]));
        row.extend(record_columns(line.record));
        row.extend(owned([
            ("forfeits", Cell::figure(Some(line.forfeits))),
            ("forfeit_rate", Cell::figure(line.forfeit_rate)),
            ("turns", Cell::figure(run.map(|run| run.spent.turns))),
            ("cost_usd", Cell::figure(run.and_then(|run| run.spent.cost_usd))),
            ("remarks", Cell::Text(self.remarks(line))),
            ("voids", Cell::figure(Some(line.voids))),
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
        // Any engine needs up to 20 ms to stop and answer, so a smaller overrun is not shown.
        let overrun = Some(line.worst_overrun_ms).filter(|&ms| ms >= 20);
        let overrun = overrun.map(|ms| format!("overran by up to {ms} ms"));
        let retired = line.retired.then(|| "retired".to_owned());
        let voids = (line.voids > 0).then(|| count(line.voids, "void game"));
        let remarks = [origin, replay, line.unrated.clone(), overrun, voids, retired];
        remarks.into_iter().flatten().collect::<Vec<_>>().join("; ")
    }
}

pub(super) fn owned<'a>(cells: impl IntoIterator<Item = (&'a str, Cell)>) -> Row {
    cells.into_iter().map(|(heading, cell)| (heading.to_owned(), cell)).collect()
}

pub(super) fn estimate(prefix: &str, estimate: Option<Estimate>) -> [(String, Cell); 3] {
    let Estimate { elo, low, high } = estimate.unwrap_or_default();
    [("elo", elo), ("low", low), ("high", high)]
        .map(|(name, value)| (format!("{prefix}{name}"), Cell::figure(value)))
}

pub(super) fn record_columns(Record { games, score, wins, draws, losses }: Record) -> Row {
    let whole = |number: u64| Cell::figure(Some(number));
    let mut row = owned([("games", whole(games)), ("score", Cell::figure(Some(score)))]);
    row.extend(owned([("wins", whole(wins)), ("draws", whole(draws)), ("losses", whole(losses))]));
    row
}

pub(super) fn rounded(elo: Option<f64>) -> Cell {
    Cell::figure(elo.map(|elo| format!("{elo:.0}")))
}

fn percent(share: Option<f64>, decimals: usize) -> Cell {
    Cell::figure(share.map(|share| format!("{:.decimals$}%", 100.0 * share)))
}
