//! Choosing a board, and printing it.

use std::io::{self, Write};

use records::Pool;
use report::{Layout, Leaderboard};
use store::Store;

use crate::{flags::BackendFlag, output};

// A doc comment here would become the help of each command that has these flags.
#[derive(clap::Args)]
pub struct ModelsPool {
    /// Take the ratings from this pool [default: the board of --backend, or for imported runs that are
    /// not rated there, their import's]
    #[arg(long, value_name = "POOL")]
    pool: Option<Pool>,
    #[command(flatten)]
    backend: BackendFlag,
}

impl ModelsPool {
    /// The board on which the models with these `names` are rated, whatever their editions.
    pub fn board(&self, store: &Store, names: &[&str]) -> anyhow::Result<Leaderboard> {
        let of = |pool: &Pool| Leaderboard::of_pool(store, None, pool, None, &Default::default());
        let board = of(self.pool.as_ref().unwrap_or(&Pool::board(self.backend.backend)))?;
        match board.import_pool_of(names).filter(|_| self.pool.is_none()) {
            Some(pool) => Ok(of(&pool)?),
            None => Ok(board),
        }
    }
}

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
