//! Printing a board.

use std::io::{self, Write};

use report::{Board, Layout};
use tournament::Standing;

use crate::output;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

pub fn print(board: &Board, layout: Layout, format: Format) -> io::Result<()> {
    if format == Format::Json {
        return output::json(&board.json()?);
    }
    if format == Format::Csv {
        let heading = (board.standings.games == 0).then(|| board.heading());
        heading.into_iter().chain(board.notes()).for_each(output::note);
        return io::stdout().write_all(&board.sheet(layout, true).csv()?);
    }
    let mut parts = vec![board.heading()];
    let is_worth_a_row = |line: &Standing| line.run.is_some() || line.forfeit_rate.is_some();
    if board.standings.games > 0 || board.standings.engines.iter().any(is_worth_a_row) {
        let sheet = board.sheet(layout, false);
        parts.push(if format == Format::Table { sheet.table() } else { sheet.markdown() });
    }
    let notes = board.notes().into_iter();
    parts.push(match format {
        Format::Table => notes.collect::<Vec<_>>().join("\n"),
        _ => notes.map(|note| report::markdown(&note)).collect::<Vec<_>>().join("\n\n"),
    });
    parts.retain(|part| !part.is_empty());
    output::say(parts.join("\n\n"))
}
