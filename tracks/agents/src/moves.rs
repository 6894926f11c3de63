//! Storing each move as it is made, so that a resumed game replays its earlier moves exactly.

use std::{
    fs::{self, File},
    io::{ErrorKind, Write},
    path::PathBuf,
};

use records::LogLine;
use referee::Answer;
use rusqlite::{OptionalExtension, params};

use serde::{Deserialize, Serialize};

use crate::{Error, context::SeriesContext};

/// A move, with the raw lines of its turn if an engine made it.
#[derive(PartialEq, Serialize, Deserialize)]
pub(crate) struct StoredMove {
    #[serde(flatten)]
    pub answer: Answer,
    #[serde(default)]
    pub log: Vec<LogLine>,
}

impl StoredMove {
    fn bare(text: &str) -> StoredMove {
        StoredMove { answer: Answer::new(text), log: Vec::new() }
    }
}

impl SeriesContext<'_> {
    /// The move that was made at `ply`, if the game got that far. A move without a file, such as a
    /// team's or one that version 0.1 stored, took no time.
    pub fn stored_move(&self, game: u32, ply: u32) -> Result<Option<StoredMove>, Error> {
        let sql = "SELECT uci FROM moves WHERE series = ? AND game = ? AND ply = ?";
        let values = params![self.series.id, game, ply];
        let stored = self.archive.db.query_row(sql, values, |row| row.get::<_, String>(0));
        let Some(text) = stored.optional()? else { return Ok(None) };
        let path = self.move_file(game, ply);
        let timed: Option<StoredMove> = match fs::read(&path) {
            Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
            read => read.and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        }
        .map_err(Error::file(path))?;
        Ok(timed.filter(|timed| timed.answer.text == text).or(Some(StoredMove::bare(&text))))
    }

    /// Stores a move. Its time is written first, so that a kill cannot leave a move without it.
    pub fn store_move(&self, game: u32, ply: u32, made: &StoredMove) -> Result<(), Error> {
        if *made != StoredMove::bare(&made.answer.text) {
            let path = self.move_file(game, ply);
            let write = || {
                fs::create_dir_all(path.parent().expect("it lies in the folder of its game"))?;
                let mut file = File::create(&path)?;
                file.write_all(store::to_json(made).as_bytes())?;
                file.sync_data()
            };
            write().map_err(Error::file(&path))?;
        }
        let values = params![self.series.id, game, ply, made.answer.text];
        self.archive.execute("INSERT INTO moves VALUES (?, ?, ?, ?)", values)
    }

    /// The database holds only a move, so an engine's time, score and raw lines for it are in this file.
    fn move_file(&self, game: u32, ply: u32) -> PathBuf {
        self.archive.folder(self.series).join(format!("game{game}/ply{ply}-engine.json"))
    }
}
