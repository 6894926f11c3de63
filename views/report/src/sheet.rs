//! Rows and columns, written for a terminal, a spreadsheet or a Markdown page.

use std::{fmt, io};

use crate::{Table, clean, one_line};

#[derive(Clone)]
pub enum Cell {
    /// Words, which may come from a user, a model or an engine.
    Text(String),
    /// A figure of ours, which a spreadsheet should take as a number. Empty where there is none.
    Figure(String),
}

impl Cell {
    pub fn text(text: impl ToString) -> Cell {
        Cell::Text(text.to_string())
    }

    pub fn figure(figure: Option<impl ToString>) -> Cell {
        Cell::Figure(figure.map(|figure| figure.to_string()).unwrap_or_default())
    }

    /// A spreadsheet would run text that begins like a formula, unless an apostrophe comes first.
    fn for_spreadsheet(&self) -> String {
        match self {
            Cell::Text(text) if text.trim_start().starts_with(['=', '+', '-', '@']) => {
                clean(&format!("'{text}"))
            }
            Cell::Text(text) | Cell::Figure(text) => clean(text),
        }
    }

    fn for_markdown(&self) -> String {
        if let Cell::Text(text) = self { markdown(text) } else { self.to_string() }
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Cell::Figure(figure) if figure.is_empty() => f.write_str("-"),
            Cell::Text(text) | Cell::Figure(text) => f.write_str(text),
        }
    }
}

/// `text` as one line of Markdown that shows just that text.
pub fn markdown(text: &str) -> String {
    let escape = |c: char| "\\`*_[]<>|&~$#".contains(c).then_some('\\').into_iter().chain([c]);
    one_line(text).chars().flat_map(escape).collect()
}

/// A sentence of ours as one line of Markdown, in which what stands between backticks is code. Names may stand
/// in it, so it is all plain text unless that code needs no escaping.
pub(crate) fn markdown_sentence(sentence: &str) -> String {
    let line = one_line(sentence);
    let mut code = line.split('`').skip(1).step_by(2);
    let is_paired = line.matches('`').count().is_multiple_of(2) && !line.contains("``");
    if !is_paired || code.any(|part| markdown(part) != part) {
        return markdown(sentence);
    }
    let write = |(at, part)| if at % 2 == 0 { markdown(part) } else { format!("`{part}`") };
    line.split('`').enumerate().map(write).collect()
}

/// A table whose columns of figures are set flush right.
#[derive(Default)]
pub struct Sheet {
    headings: Vec<String>,
    rows: Vec<Vec<Cell>>,
}

impl Sheet {
    /// Adds a row, each cell with its heading. Every row has the headings of the first.
    pub fn row(&mut self, cells: impl IntoIterator<Item = (impl ToString, Cell)>) {
        let (headings, row) = cells.into_iter().map(|(h, cell)| (h.to_string(), cell)).unzip();
        self.headings = headings;
        self.rows.push(row);
    }

    pub fn table(&self) -> String {
        let heading = |(column, heading): (usize, &String)| {
            format!("{}{heading}", if self.has_figures(column) { ">" } else { "" })
        };
        let headings: Vec<_> = self.headings.iter().enumerate().map(heading).collect();
        let mut table = Table::new(&headings.iter().map(String::as_str).collect::<Vec<_>>());
        for row in &self.rows {
            table.row(&Vec::from_iter(row.iter().map(|cell| cell as _)));
        }
        table.to_string()
    }

    /// The sheet for a page: its `headings`, which of them have `figures`, and its `rows`.
    pub fn grid(&self) -> serde_json::Value {
        let figures: Vec<_> =
            (0..self.headings.len()).map(|column| self.has_figures(column)).collect();
        let rows: Vec<Vec<_>> =
            self.rows.iter().map(|row| row.iter().map(Cell::to_string).collect()).collect();
        serde_json::json!({"headings": self.headings, "figures": figures, "rows": rows})
    }

    pub fn markdown(&self) -> String {
        let line = |cells: Vec<String>| format!("| {} |", cells.join(" | "));
        let rule = |column| if self.has_figures(column) { "---:" } else { "---" }.to_owned();
        let head = [
            self.headings.iter().map(|heading| Cell::text(heading).for_markdown()).collect(),
            (0..self.headings.len()).map(rule).collect(),
        ];
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::for_markdown).collect());
        head.into_iter().chain(rows).map(line).collect::<Vec<_>>().join("\n")
    }

    pub fn csv(&self) -> io::Result<Vec<u8>> {
        let mut csv = CsvWriter::default();
        self.rows
            .iter()
            .try_for_each(|row| csv.row(self.headings.iter().zip(row.iter().cloned())))?;
        csv.finish()
    }

    fn has_figures(&self, column: usize) -> bool {
        self.rows.iter().any(|row| matches!(row[column], Cell::Figure(_)))
    }
}

/// A file for a spreadsheet, written a row at a time.
pub struct CsvWriter {
    csv: csv::Writer<Vec<u8>>,
    has_headings: bool,
}

impl Default for CsvWriter {
    fn default() -> CsvWriter {
        CsvWriter { csv: csv::Writer::from_writer(Vec::new()), has_headings: false }
    }
}

impl CsvWriter {
    /// Adds a row, each cell with its heading. Every row has the headings of the first.
    pub fn row(
        &mut self,
        cells: impl IntoIterator<Item = (impl ToString, Cell)>,
    ) -> io::Result<()> {
        let (headings, cells): (Vec<_>, Vec<_>) = cells.into_iter().unzip();
        if !std::mem::replace(&mut self.has_headings, true) {
            self.csv.write_record(
                headings.into_iter().map(|name| Cell::text(name).for_spreadsheet()),
            )?;
        }
        Ok(self.csv.write_record(cells.iter().map(Cell::for_spreadsheet))?)
    }

    pub fn finish(self) -> io::Result<Vec<u8>> {
        self.csv.into_inner().map_err(|error| error.into_error())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sentence_keeps_its_commands_as_code_and_nothing_else() {
        assert_eq!(markdown_sentence("Run `a --b` for *c*."), r"Run `a --b` for \*c\*.");
        assert_eq!(markdown_sentence("`a` `<b>"), r"\`a\` \`\<b\>");
        assert_eq!(markdown_sentence("`a``b`"), r"\`a\`\`b\`");
        assert_eq!(markdown_sentence("`a|<b>`"), r"\`a\|\<b\>\`");
    }

    #[test]
    fn names_stay_text_and_figures_stay_numbers() {
        let mut sheet = Sheet::default();
        sheet.row([("name", Cell::text("=1|<b>,\x1b")), ("@elo", Cell::figure(Some(-5)))]);
        assert_eq!(sheet.csv().unwrap(), b"name,'@elo\n\"'=1|<b>,\\u{1b}\",-5\n");
        assert_eq!(
            sheet.markdown(),
            "| name | @elo |\n| --- | ---: |\n| =1\\|\\<b\\>,\\\\u{1b} | -5 |"
        );
    }
}
