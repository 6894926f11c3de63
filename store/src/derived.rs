//! The columns of a game that format 2 added, which all follow from its record.

use records::{BySide, Digest, GameRecord, GameSpec, Side, Thinking};
use rusqlite::{Connection, Row};

use crate::{Error, codec, to_json};

/// The columns that hold a game's [`Thinking`].
pub(crate) const THINKING: &str = "speed, white_time_us, black_time_us, white_nodes, black_nodes";

/// The values of those columns, and then the fingerprint. An engine may report more nodes than a column
/// holds.
pub(crate) fn values(game: &GameRecord) -> [Option<i64>; 6] {
    let Thinking { speed, time_us, nodes } = game.thinking();
    let [speed, white_us, black_us, white_nodes, black_nodes] =
        [speed, time_us.white, time_us.black, nodes.white, nodes.black]
            .map(|value| value.map(|value| value.try_into().unwrap_or(i64::MAX)));
    [speed, white_us, black_us, white_nodes, black_nodes, Some(fingerprint(game))]
}

/// Reads the columns of [`THINKING`], of which the first has the index `first`.
pub(crate) fn thinking(row: &Row, first: usize) -> rusqlite::Result<Thinking> {
    let value = |at| row.get::<_, Option<i64>>(first + at).map(|it| it.map(i64::unsigned_abs));
    Ok(Thinking {
        speed: value(0)?,
        time_us: BySide { white: value(1)?, black: value(2)? },
        nodes: BySide { white: value(3)?, black: value(4)? },
    })
}

/// What tells a game from every other, in any home. A game that no real clock touched goes the same way
/// whenever it is played, so two homes that have both played it hold one game.
fn fingerprint(game: &GameRecord) -> i64 {
    let GameSpec { pool, round, engines, opening, control, wasm, .. } = &game.spec;
    let repeats = wasm.is_some() || Side::BOTH.iter().all(|&side| game.core_share(side).is_none());
    let when = (!repeats || game.result.is_none()).then_some((game.started, game.duration_ms));
    let moves: Vec<_> = game.moves.iter().map(|played| &played.uci).collect();
    let names = [&engines.white.name, &engines.black.name];
    let origin = game.origin.as_ref().map(|origin| [&origin.label, &origin.id]);
    let start = (&opening.fen, &opening.moves);
    number_of(to_json(&(pool, round, names, start, control, when, moves, game.result, origin)))
}

fn number_of(bytes: impl AsRef<[u8]>) -> i64 {
    i64::from_le_bytes(*Digest::of(bytes).bytes().first_chunk().expect("a digest has 32 bytes"))
}

/// Fills the columns of a database that had the format `before`, if that lacked them. A game whose
/// record is damaged gets only a fingerprint, so that it cannot keep the rest of the home from opening.
pub(crate) fn fill(db: &Connection, before: usize) -> Result<(), Error> {
    if before != 1 {
        return Ok(());
    }
    let sql =
        format!("UPDATE games SET ({THINKING}, fingerprint) = (?, ?, ?, ?, ?, ?) WHERE id = ?");
    let mut update = db.prepare(&sql)?;
    let mut select = db.prepare("SELECT game, record FROM game_details")?;
    let mut rows = select.query([])?;
    while let Some(row) = rows.next()? {
        let record: Vec<u8> = row.get(1)?;
        let columns = match codec::decode_record(&record) {
            Ok(game) => values(&game),
            Err(_) => [None, None, None, None, None, Some(number_of(record))],
        };
        update.execute(rusqlite::params_from_iter(columns.into_iter().chain([row.get(0)?])))?;
    }
    Ok(())
}
