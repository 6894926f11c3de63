//! The original ChessBench's `competition.sqlite3`. Its verdicts stand, even where ours would differ.

use std::{collections::HashMap, path::Path, time::Duration};

use jiff::Timestamp;
use records::{
    BySide, Fault, GameRecord, GameResult, LogLine, MoveRecord, PositionForm, Side, Stream,
    Termination, TimeControl,
};
use referee::Board;
use rusqlite::{Connection, OpenFlags, Row};
use serde_json::Value;

use crate::{
    Error,
    foreign::{ForeignGame, Visit},
};

const TABLES: [&str; 5] = ["engines", "games", "moves", "uci_events", "game_errors"];
/// The columns that are kept in a game's notes.
const NOTES: [&str; 6] =
    ["status", "reason", "result_source", "migration_note", "opening_skip_reason", "config_json"];

/// A few words of each reason that the original gives, and what we call it. The first match counts.
const REASONS: [(&str, Termination); 13] = [
    ("illegal move", Termination::IllegalMove),
    ("invalid move syntax", Termination::MalformedMove),
    ("null bestmove", Termination::NoMove),
    ("flagged", Termination::Timeout),
    ("timed out", Termination::Timeout),
    ("engine exited", Termination::Crash),
    ("broken pipe", Termination::Crash),
    ("checkmate", Termination::Checkmate),
    ("stalemate", Termination::Stalemate),
    ("insufficient_material", Termination::InsufficientMaterial),
    ("repetition", Termination::Repetition),
    ("_moves", Termination::FiftyMoves),
    ("max plies", Termination::MaxPlies),
];

pub(crate) struct Competition {
    db: Connection,
    /// Each engine's name by its id. As on the original's board, ids with one name are one engine.
    names: HashMap<String, String>,
    /// Each game's errors: whose, and what. The table has no index, so it is read once.
    errors: HashMap<String, Vec<(Option<String>, String)>>,
}

impl Competition {
    pub fn open(path: &Path) -> Result<Competition, Error> {
        let db = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)?;
        db.busy_timeout(Duration::from_secs(60))?;
        // One transaction, so that both readings see the same games while the original plays on.
        db.execute_batch("BEGIN")?;
        for table in TABLES {
            if !db.table_exists(None, table)? {
                return Err(Error::Invalid(format!(
                    "it has no table `{table}`, so the original ChessBench did not write it. \
                     To move a run between homes, use `chessbench run bundle`"
                )));
            }
        }
        let names = (db.prepare("SELECT engine_id, name FROM engines")?)
            .query_map([], |row| row.try_into())?
            .collect::<Result<_, _>>()?;
        let mut errors = HashMap::<_, Vec<_>>::new();
        let sql = "SELECT game_id, engine_id, message FROM game_errors ORDER BY id";
        for error in db.prepare(sql)?.query_map([], |row| row.try_into())? {
            let (game, engine, message) = error?;
            errors.entry(game).or_default().push((engine, message));
        }
        Ok(Competition { db, names, errors })
    }

    pub fn for_each_game(&self, visit: Visit) -> Result<(), Error> {
        let mut select = self.db.prepare("SELECT * FROM games ORDER BY rowid")?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            visit(self.game(row)?)?;
        }
        Ok(())
    }

    fn game(&self, row: &Row) -> Result<ForeignGame, Error> {
        // Older databases lack some columns.
        let text = |column| row.get::<_, String>(column).unwrap_or_default();
        let json = |column| serde_json::from_str::<Value>(&text(column)).unwrap_or_default();
        let id = text("game_id");
        let ids = BySide { white: text("white_engine_id"), black: text("black_engine_id") };
        let side_of = |engine: &str| Side::BOTH.into_iter().find(|&side| ids[side] == engine);
        let errors = self.errors.get(&id).map_or(&[][..], Vec::as_slice);
        let blamed = errors.iter().rev().find_map(|(engine, _)| engine.clone());
        let blamed = side_of(&blamed.unwrap_or_else(|| text("forfeiting_engine_id")));
        let reason = text("reason");
        let result = result(&text("status"), &text("result"), &reason, blamed);

        let names =
            BySide::from_fn(|side| self.names.get(&ids[side]).unwrap_or(&ids[side]).clone());
        // A game that is under way is imported anew once it has ended.
        let key = if result.is_some() { id.clone() } else { format!("{id}/unfinished") };
        let mut foreign = ForeignGame::new(key, names, result);
        let notes = NOTES.iter().map(|&column| (column.to_owned(), text(column)));
        foreign.origin.notes.extend(notes.filter(|(_, note)| !note.is_empty()));

        let game = &mut foreign.game;
        game.started =
            text("started_at").parse().or(text("scheduled_at").parse()).unwrap_or_default();
        game.duration_ms = micros_since(game.started, &text("finished_at")) / 1000;
        game.spec.control = control(&json("time_control_json"));
        game.spec.limits.max_plies = number(&json("config_json")["max_plies"]).unwrap_or(0);
        game.spec.opening.moves =
            text("opening_moves").split_whitespace().map(Into::into).collect();
        for side in Side::BOTH {
            game.spec.engines[side].position_form = PositionForm::BareFen;
        }
        self.read_moves(&id, game, &side_of)?;
        self.read_log(&id, game, &side_of)?;

        game.termination = termination(game, &reason, blamed.is_some());
        let fen = Board::after(game).map(|board| board.fen()).unwrap_or_default();
        let (cause, loser) = (game.termination, game.forfeited_by());
        let fault = |side, detail| Fault { side, cause, detail, text: None, fen: fen.clone() };
        if loser.is_some() || (result.is_none() && !reason.is_empty()) {
            game.faults.push(fault(loser, reason.clone()));
        }
        let others = errors.iter().filter(|(_, message)| !reason.contains(message));
        game.faults.extend(
            others.map(|(engine, it)| fault(engine.as_deref().and_then(side_of), it.clone())),
        );
        Ok(foreign)
    }

    fn read_moves(&self, id: &str, game: &mut GameRecord, side_of: SideOf) -> Result<(), Error> {
        let sql = "SELECT engine_id, move_uci, elapsed_ms, clock_ms FROM moves \
                   WHERE game_id = ? ORDER BY ply";
        for row in self.db.prepare_cached(sql)?.query_map([id], |row| row.try_into())? {
            let (engine, uci, elapsed, clock): (String, String, Option<u32>, Option<u32>) = row?;
            let micros = |ms: u32| u64::from(ms) * 1000;
            let mut played =
                MoveRecord::new(side_of(&engine).ok_or_else(|| stranger(id, &engine))?, uci);
            (played.charged_us, played.clock_us) = (elapsed.map_or(0, micros), clock.map(micros));
            game.moves.push(played);
        }
        Ok(())
    }

    fn read_log(&self, id: &str, game: &mut GameRecord, side_of: SideOf) -> Result<(), Error> {
        let sql = "SELECT engine_id, direction, CAST(line AS BLOB), created_at FROM uci_events \
                   WHERE game_id = ? ORDER BY id";
        let (start, mut asked) = (game.spec.opening.moves.len() as u32, 0u32);
        for row in self.db.prepare_cached(sql)?.query_map([id], |row| row.try_into())? {
            let (engine, direction, line, at): (String, String, Vec<u8>, String) = row?;
            let side = side_of(&engine).ok_or_else(|| stranger(id, &engine))?;
            let stream = if direction == "in" { Stream::Stdin } else { Stream::Stdout };
            asked += u32::from(stream == Stream::Stdin && line.starts_with(b"position "));
            if let Some(name) = line.strip_prefix(b"id name ") {
                game.id_names[side] = Some(String::from_utf8_lossy(name).into_owned());
            }
            let (at_us, ply) = (micros_since(game.started, &at), start + asked.saturating_sub(1));
            game.log.push(LogLine { at_us, ply, side, stream, text: line });
        }
        Ok(())
    }
}

type SideOf<'a> = &'a dyn Fn(&str) -> Option<Side>;

fn stranger(game: &str, engine: &str) -> Error {
    Error::Invalid(format!("game {game}: it has a row of `{engine}`, which does not play in it"))
}

/// As on the original's board, a game that failed through an engine counts against that engine.
fn result(status: &str, result: &str, reason: &str, blamed: Option<Side>) -> Option<GameResult> {
    let by_engine = ["timed out", "engine exited", "broken pipe", "engine error"];
    match status {
        "finished" => result.parse().ok(),
        "failed" if by_engine.iter().any(|words| reason.to_lowercase().contains(words)) => {
            blamed.map(|side| GameResult::win_for(!side))
        }
        _ => None,
    }
}

fn termination(game: &GameRecord, reason: &str, is_forfeit: bool) -> Termination {
    let reason = reason.to_lowercase();
    let named = REASONS.iter().find(|(words, _)| reason.contains(words)).map(|known| known.1);
    let was_asked =
        game.log.is_empty() || game.log.iter().any(|line| line.text.starts_with(b"go "));
    match named {
        _ if game.result.is_none() => Termination::Void,
        Some(Termination::Timeout) if !was_asked => Termination::HandshakeTimeout,
        Some(Termination::Crash) if !was_asked => Termination::FailedToStart,
        Some(named) => named,
        None if is_forfeit => Termination::Forfeit,
        None => Termination::Adjudicated,
    }
}

fn control(json: &Value) -> TimeControl {
    let increment_ms = json["increment_ms"].as_u64().unwrap_or(0) as u32;
    match number(&json["init_ms"]) {
        Some(initial_ms) => TimeControl::Clock { initial_ms, increment_ms },
        None => number(&json["movetime_ms"]).map_or(TimeControl::Unknown, TimeControl::MoveTime),
    }
}

fn number(json: &Value) -> Option<u32> {
    json.as_u64()?.try_into().ok().filter(|&number| number > 0)
}

fn micros_since(start: Timestamp, later: &str) -> u64 {
    let later = later.parse::<Timestamp>().unwrap_or(start);
    later.duration_since(start).as_micros().try_into().unwrap_or(0)
}
