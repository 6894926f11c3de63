//! Words and tables that are safe to show.

use std::fmt::Display;

use comfy_table::{CellAlignment, presets};
use records::{GameResult, steers_terminal};
use standings::Estimate;

/// `text` with every control character but line feed and tab, and every mark that reorders text,
/// spelt out.
pub fn clean(text: &str) -> String {
    let steers = |c: char| steers_terminal(c) && c != '\n' && c != '\t';
    let mut cleaned = String::with_capacity(text.len());
    for c in text.chars() {
        if steers(c) { cleaned.extend(c.escape_default()) } else { cleaned.push(c) }
    }
    cleaned
}

/// `text` [`clean`]ed, with a space for each line feed and tab.
pub fn one_line(text: &str) -> String {
    clean(text).replace(['\n', '\t'], " ")
}

/// `1 game`, `2 games`.
pub fn count(number: u64, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The first ten `items` of so many in `all`, with a count of the rest.
pub fn first_few(all: u64, items: impl IntoIterator<Item = String>) -> String {
    let mut shown: Vec<_> = items.into_iter().take(10).collect();
    shown.extend(
        all.checked_sub(shown.len() as u64)
            .filter(|&more| more > 0)
            .map(|more| format!("and {more} more")),
    );
    shown.join("; ")
}

/// A game's result as PGN writes it: `*` when it has none.
pub fn result(result: Option<GameResult>) -> String {
    result.map_or("*".to_owned(), |result| result.to_string())
}

/// `2105 (2040 to 2170)`, `above 2410` or `unrated`.
pub fn in_words(estimate: Estimate) -> String {
    match estimate.elo {
        Some(elo) if estimate.low == estimate.high => format!("{elo:.0}"),
        Some(elo) => format!("{elo:.0} ({})", interval(estimate)),
        None => interval(estimate),
    }
}

/// `2040 to 2170`, `above 2410` or `unrated`.
pub fn interval(estimate: Estimate) -> String {
    match (estimate.low, estimate.high) {
        (Some(low), Some(high)) => format!("{low:.0} to {high:.0}"),
        (Some(low), None) => format!("above {low:.0}"),
        (None, Some(high)) => format!("below {high:.0}"),
        (None, None) => "unrated".to_owned(),
    }
}

/// Labels and their texts, a line each.
pub fn labelled(facts: &[(impl AsRef<str>, String)]) -> String {
    let width = facts.iter().map(|(label, _)| label.as_ref().chars().count()).max().unwrap_or(0);
    let line = |(label, text): &(_, String)| {
        format!("{:width$}  {}", AsRef::<str>::as_ref(label), text.replace('\n', " "))
    };
    facts.iter().map(line).collect::<Vec<_>>().join("\n")
}

/// Columns of text for a terminal.
pub struct Table(comfy_table::Table);

impl Table {
    /// A table with these headings. A heading that starts with `>` is set flush right, as is its
    /// column.
    pub fn new(headings: &[&str]) -> Table {
        let mut table = comfy_table::Table::new();
        table.load_style(presets::NOTHING);
        table.set_header(headings.iter().map(|heading| heading.trim_start_matches('>')));
        for (column, heading) in table.column_iter_mut().zip(headings) {
            column.set_padding((0, 2));
            if heading.starts_with('>') {
                column.set_cell_alignment(CellAlignment::Right);
            }
        }
        Table(table)
    }

    /// Adds a row. Each cell stays on one line.
    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.0.add_row(cells.iter().map(|cell| one_line(&cell.to_string())));
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.0.trim_fmt())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escape_sequences_are_spelt_out() {
        assert_eq!(clean("a\x1b[2J\r\u{9b}\u{202e}é\tb\n"), "a\\u{1b}[2J\\r\\u{9b}\\u{202e}é\tb\n");
    }
}
