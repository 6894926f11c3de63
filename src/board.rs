//! Printing a board.

use std::io::{self, Write};

use report::{Layout, Leaderboard};

use crate::output;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Table,
    Json,
    Csv,
    #[value(alias = "md")]
    Markdown,
}

pub fn print(board: &Leaderboard, layout: Layout, format: Format) -> io::Result<()> {
    match format {
        Format::Json => output::json(board),
        Format::Csv => {
            let heading = (board.standings.games == 0).then(|| board.heading());
            heading.into_iter().chain(board.notes()).for_each(output::note);
            io::stdout().write_all(&board.sheet(layout, true).csv()?)
        }
        _ => output::say(board.text(layout, format == Format::Markdown)),
    }
}
