//! Storing and loading whole games.

use records::{GameRecord, Origin, Pool, Side};
use rusqlite::{OptionalExtension, params};

use crate::{EncodedGame, Error, GameId, GameSummary, Store, codec, derived, error::is_duplicate};

impl Store {
    /// Stores a game in one transaction. A second game for the same pool, colours and round is
    /// refused with [`Error::GameExists`].
    pub fn add_game(&self, game: GameRecord) -> Result<GameSummary, Error> {
        self.game_summary(self.add_games([game])?[0])
    }

    /// Stores several games in one transaction: all of them, or none.
    pub fn add_games(
        &self,
        games: impl IntoIterator<Item = impl Into<EncodedGame>>,
    ) -> Result<Vec<GameId>, Error> {
        let transaction = self.write()?;
        let ids =
            games.into_iter().map(|game| self.insert(game.into())).collect::<Result<_, _>>()?;
        transaction.commit()?;
        Ok(ids)
    }

    /// The game that was imported from this place, if one was.
    pub fn imported_game(&self, origin: &Origin) -> Result<Option<GameId>, Error> {
        let sql = "SELECT game FROM imported_games WHERE label = ? AND id = ?";
        let mut select = self.db.prepare_cached(sql)?;
        let id = select.query_row([&origin.label, &origin.id], |row| row.get(0));
        Ok(id.optional()?.map(GameId))
    }

    fn insert(&self, encoded: EncodedGame) -> Result<GameId, Error> {
        let game = encoded.game();
        let engine = |side| self.engine_id(&game.spec.engines[side].name);
        let overrun_ms = |side| game.worst_overrun(side).as_millis() as i64;
        let [speed, white_us, black_us, white_nodes, black_nodes, fingerprint] =
            derived::values(game);
        let inserted = (self.db)
            .prepare_cached("INSERT INTO games VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)")?
            .insert(params![
                game.spec.pool.to_string(),
                engine(Side::White)?,
                engine(Side::Black)?,
                game.spec.round,
                game.spec.control.to_string(),
                game.result.map(|result| result.to_string()),
                game.termination.to_string(),
                game.forfeited_by().map(engine).transpose()?,
                game.plies(),
                game.duration_ms as i64,
                overrun_ms(Side::White),
                overrun_ms(Side::Black),
                speed,
                white_us,
                black_us,
                white_nodes,
                black_nodes,
                fingerprint,
            ]);
        let id = match inserted {
            Err(error) if is_duplicate(&error) => return Err(Error::GameExists),
            other => other?,
        };
        if let Some(Origin { label, id: there, .. }) = &game.origin {
            let sql = "INSERT INTO imported_games VALUES (?, ?, ?)";
            self.db.prepare_cached(sql)?.execute(params![label, there, id])?;
        }
        let (record, log) = codec::encode(encoded);
        let sql = "INSERT INTO game_details VALUES (?, ?, ?)";
        self.db.prepare_cached(sql)?.execute(params![id, record, log])?;
        Ok(GameId(id))
    }

    pub fn game(&self, id: GameId) -> Result<GameRecord, Error> {
        let log = self.blob("SELECT log FROM game_details WHERE game = ?", id)?;
        Ok(GameRecord { log: codec::decode_log(&log), ..self.game_without_log(id)? })
    }

    /// Loads a game but for its raw log, which is most of its size.
    ///
    /// A stored record never changes. A merge or a restart may since have given the game another pool,
    /// round or names, and those are taken from its row.
    pub fn game_without_log(&self, id: GameId) -> Result<GameRecord, Error> {
        let record = self.blob("SELECT record FROM game_details WHERE game = ?", id)?;
        let (mut game, row) = (codec::decode_record(&record)?, self.game_summary(id)?);
        (game.spec.pool, game.spec.round) = (row.pool, row.round);
        (game.spec.engines.white.name, game.spec.engines.black.name) = (row.white, row.black);
        Ok(game)
    }

    /// Moves every game of `pool` to a new pool of its own, and returns that. It is `None` if there
    /// were no games.
    pub fn set_games_aside(&self, pool: &Pool) -> Result<Option<Pool>, Error> {
        let transaction = self.write()?;
        let mut has_games = self.db.prepare("SELECT 1 FROM games WHERE pool = ?")?;
        let mut number = 1;
        while has_games.exists([pool.before_restart(number).to_string()])? {
            number += 1;
        }
        let (aside, sql) =
            (pool.before_restart(number), "UPDATE games SET pool = ? WHERE pool = ?");
        let moved = transaction.execute(sql, [aside.to_string(), pool.to_string()])?;
        transaction.commit()?;
        Ok((moved > 0).then_some(aside))
    }

    fn blob(&self, sql: &str, id: GameId) -> Result<Vec<u8>, Error> {
        let blob = self.db.prepare_cached(sql)?.query_row([id.0], |row| row.get(0));
        blob.optional()?.ok_or(Error::NoGame(id))
    }
}
