//! The columns that hold a game's [`Thinking`].

use records::{BySide, Thinking};
use rusqlite::{Connection, Row};

use crate::{Error, codec};

pub(crate) const COLUMNS: &str = "speed, white_time_us, black_time_us, white_nodes, black_nodes";

/// The values of the columns. An engine may report more nodes than a column holds.
pub(crate) fn values(Thinking { speed, time_us, nodes }: Thinking) -> [Option<i64>; 5] {
    [speed, time_us.white, time_us.black, nodes.white, nodes.black]
        .map(|value| value.map(|value| value.try_into().unwrap_or(i64::MAX)))
}

/// Reads the columns, of which the first has the index `first`.
pub(crate) fn read(row: &Row, first: usize) -> rusqlite::Result<Thinking> {
    let value = |at| row.get::<_, Option<i64>>(first + at).map(|it| it.map(i64::unsigned_abs));
    Ok(Thinking {
        speed: value(0)?,
        time_us: BySide { white: value(1)?, black: value(2)? },
        nodes: BySide { white: value(3)?, black: value(4)? },
    })
}

/// Fills the columns of a database that had the format `before`, if that lacked them. A game whose
/// record is damaged is passed over, so that it cannot keep the rest of the home from opening.
pub(crate) fn fill(db: &Connection, before: usize) -> Result<(), Error> {
    if before != 1 {
        return Ok(());
    }
    let mut update =
        db.prepare(&format!("UPDATE games SET ({COLUMNS}) = (?, ?, ?, ?, ?) WHERE id = ?"))?;
    let mut select = db.prepare("SELECT game, record FROM game_details")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        if let Ok(game) = codec::decode_record(&row.get::<_, Vec<u8>>(1)?) {
            let all = values(game.thinking()).into_iter().chain([row.get(0)?]);
            update.execute(rusqlite::params_from_iter(all))?;
        }
    }
    Ok(())
}
