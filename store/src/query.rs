//! Listing and counting games without loading them.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt::Display,
    rc::Rc,
    str::FromStr,
};

use records::{BySide, EngineName, GameResult, Pool, Termination, Thinking, TimeControl};
use rusqlite::{
    Row, params_from_iter,
    types::{Value, ValueRef},
};
use serde::Serialize;

use crate::{Error, GameId, Store, derived};

/// Which games a query is about. The default is every game that has a result.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub pool: Option<Pool>,
    /// Only games in which all of these engines play.
    pub engines: Vec<EngineName>,
    pub control: Option<TimeControl>,
    pub termination: Option<Termination>,
    pub result: Option<GameResult>,
    /// Only games in which the first of `engines` scored these half points, or either side if none is named.
    pub half_points: Option<u8>,
    /// Only games that were lost by forfeit.
    pub forfeits: bool,
    /// Games with no result as well.
    pub with_unscored: bool,
}

impl Filter {
    /// The games of one pool that have a result.
    pub fn of_pool(pool: &Pool) -> Filter {
        Filter { pool: Some(pool.clone()), ..Filter::default() }
    }

    /// Narrows the filter to games in which this engine plays.
    pub fn played_by(mut self, engine: &str) -> Filter {
        self.engines.push(engine.into());
        self
    }

    pub fn and_unscored(self) -> Filter {
        Filter { with_unscored: true, ..self }
    }
}

/// One line of a list of games.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct GameSummary {
    pub id: GameId,
    pub white: EngineName,
    pub black: EngineName,
    pub result: Option<GameResult>,
    pub termination: Termination,
    pub forfeited_by: Option<EngineName>,
    pub time_control: TimeControl,
    /// Its length, the opening's moves included.
    pub plies: u32,
    pub pool: Pool,
    /// Which meeting of the two engines in that pool it was.
    pub round: u32,
    pub duration_ms: u64,
    /// The most by which each side overran a per-move time.
    pub overrun_ms: BySide<u32>,
}

/// What a rating needs of a game that has a result.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GameScore<'a> {
    pub names: BySide<&'a str>,
    pub result: GameResult,
    /// Whether the loser forfeited it.
    pub forfeit: bool,
    pub time_control: TimeControl,
    /// Which meeting of the two engines in its pool it was.
    pub round: u32,
    /// The most by which each side overran a per-move time.
    pub overrun_ms: BySide<u32>,
    pub thinking: Thinking,
}

/// How often an engine forfeited in one way.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ForfeitCount {
    pub engine: EngineName,
    pub cause: Termination,
    pub games: u64,
}

const COLUMNS: &str = "id, white, black, result, termination, forfeited_by, time_control, plies, \
    pool, round, duration_ms, white_overrun_ms, black_overrun_ms";

impl Store {
    /// Visits the matching games in order, in constant memory.
    pub fn for_each_game<E: From<Error>>(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(GameSummary) -> Result<(), E>,
    ) -> Result<(), E> {
        self.select(COLUMNS, filter, "id", |row, names| visit(summary(row, names)?))
    }

    /// Visits the matching games that have a result, in order. It reads and copies less than
    /// [`for_each_game`](Self::for_each_game).
    pub fn for_each_score(
        &self,
        filter: &Filter,
        mut visit: impl FnMut(GameScore),
    ) -> Result<(), Error> {
        let columns = format!(
            "white, black, result, forfeited_by, time_control, round, white_overrun_ms, \
             black_overrun_ms, {}",
            derived::THINKING
        );
        self.select(
            &columns,
            &Filter { with_unscored: false, ..filter.clone() },
            "id",
            |row, names| {
                let (white, black) = (names.get(row.get(0)?)?, names.get(row.get(1)?)?);
                visit(GameScore {
                    names: BySide { white: &white, black: &black },
                    result: parsed(row, 2)?,
                    forfeit: row.get_ref(3)? != ValueRef::Null,
                    time_control: parsed(row, 4)?,
                    round: row.get(5)?,
                    overrun_ms: BySide { white: row.get(6)?, black: row.get(7)? },
                    thinking: derived::thinking(row, 8)?,
                });
                Ok(())
            },
        )
    }

    /// The last `limit` matching games before the very last `skip`, in order.
    pub fn last_games(
        &self,
        filter: &Filter,
        limit: u32,
        skip: u32,
    ) -> Result<Vec<GameSummary>, Error> {
        let (mut games, order) = (Vec::new(), format!("id DESC LIMIT {limit} OFFSET {skip}"));
        self.select(COLUMNS, filter, &order, |row, names| {
            summary(row, names).map(|it| games.push(it))
        })?;
        games.reverse();
        Ok(games)
    }

    /// One game's line of a list.
    pub fn game_summary(&self, id: GameId) -> Result<GameSummary, Error> {
        let mut select =
            self.db.prepare_cached(&format!("SELECT {COLUMNS} FROM games WHERE id = ?"))?;
        let mut rows = select.query([id.0])?;
        summary(
            rows.next()?.ok_or(Error::NoGame(id))?,
            &mut Names { store: self, known: BTreeMap::new() },
        )
    }

    pub fn count_games(&self, filter: &Filter) -> Result<u64, Error> {
        let (condition, values) = self.condition(filter)?;
        let sql = format!("SELECT count(*) FROM games WHERE {condition}");
        Ok(self.db.query_row(&sql, params_from_iter(values), |row| row.get::<_, i64>(0))? as u64)
    }

    /// The forfeits among the matching games, summed by engine and cause.
    pub fn forfeit_counts(&self, filter: &Filter) -> Result<Vec<ForfeitCount>, Error> {
        let (condition, values) = self.condition(&Filter { forfeits: true, ..filter.clone() })?;
        let mut select = self.db.prepare(&format!(
            "SELECT name, termination, games FROM engines JOIN (
                 SELECT forfeited_by, termination, count(*) AS games
                 FROM games WHERE {condition} GROUP BY forfeited_by, termination
             ) ON id = forfeited_by ORDER BY name, games DESC, termination"
        ))?;
        let counts = select.query_and_then(params_from_iter(values), |row| {
            let (name, games): (String, i64) = (row.get(0)?, row.get(2)?);
            Ok(ForfeitCount { engine: name.into(), cause: parsed(row, 1)?, games: games as u64 })
        })?;
        counts.collect()
    }

    /// The pools that hold games which are not void, in order of name.
    pub fn pools(&self) -> Result<Vec<Pool>, Error> {
        let sql = "SELECT DISTINCT pool FROM games WHERE termination <> 'void' ORDER BY pool";
        self.db.prepare(sql)?.query_and_then([], |row| parsed(row, 0))?.collect()
    }

    /// Every control that a game was played at, in one pool or in any.
    pub fn controls(&self, pool: Option<&Pool>) -> Result<BTreeSet<TimeControl>, Error> {
        let sql = "SELECT DISTINCT time_control FROM games WHERE ?1 IS NULL OR pool = ?1";
        let mut select = self.db.prepare(sql)?;
        select.query_and_then([pool.map(Pool::to_string)], |row| parsed(row, 0))?.collect()
    }

    fn select<E: From<Error>>(
        &self,
        columns: &str,
        filter: &Filter,
        order: &str,
        mut visit: impl FnMut(&Row, &mut Names) -> Result<(), E>,
    ) -> Result<(), E> {
        let (condition, values) = self.condition(filter)?;
        let sql = format!("SELECT {columns} FROM games WHERE {condition} ORDER BY {order}");
        let mut select = self.db.prepare(&sql).map_err(Error::from)?;
        let mut rows = select.query(params_from_iter(values)).map_err(Error::from)?;
        let mut names = Names { store: self, known: BTreeMap::new() };
        while let Some(row) = rows.next().map_err(Error::from)? {
            visit(row, &mut names)?;
        }
        Ok(())
    }

    fn condition(&self, filter: &Filter) -> Result<(String, Vec<Value>), Error> {
        let mut terms = vec![match (filter.forfeits, filter.with_unscored) {
            (true, _) => "forfeited_by IS NOT NULL",
            (false, true) => "TRUE",
            (false, false) => "result IS NOT NULL",
        }];
        let mut values = Vec::new();
        for (term, value) in [
            ("pool = ?", filter.pool.as_ref().map(Pool::to_string)),
            ("time_control = ?", filter.control.map(|control| control.to_string())),
            ("termination = ?", filter.termination.map(|cause| cause.to_string())),
            ("result = ?", filter.result.map(|result| result.to_string())),
        ] {
            if let Some(value) = value {
                terms.push(term);
                values.push(Value::Text(value));
            }
        }
        for name in &filter.engines {
            terms.push("? IN (white, black)");
            values.push(Value::Integer(self.engine_id(name)?));
        }
        if let Some((name, points)) = filter.engines.first().zip(filter.half_points) {
            terms.push("iif(result = '1/2-1/2', 1, 2 * ((result = '1-0') = (white = ?))) = ?");
            values.extend([self.engine_id(name)?, points.into()].map(Value::Integer));
        }
        if let Some(points) = filter.half_points.filter(|_| filter.engines.is_empty()) {
            terms.push(if points == 1 { "result = '1/2-1/2'" } else { "result <> '1/2-1/2'" });
        }
        Ok((terms.join(" AND "), values))
    }
}

/// Engines' names by id, each looked up once: much quicker than three joins on every row.
struct Names<'a> {
    store: &'a Store,
    known: BTreeMap<i64, Rc<str>>,
}

impl Names<'_> {
    fn get(&mut self, id: i64) -> Result<Rc<str>, Error> {
        if let Some(name) = self.known.get(&id) {
            return Ok(name.clone());
        }
        let sql = "SELECT name FROM engines WHERE id = ?";
        let name = self.store.db.prepare_cached(sql)?.query_row([id], |row| row.get(0))?;
        Ok(self.known.entry(id).or_insert(name).clone())
    }
}

fn summary(row: &Row, names: &mut Names) -> Result<GameSummary, Error> {
    let mut name = |id| names.get(id).map(|name| EngineName::from(&*name));
    let has_result = row.get_ref(3)? != ValueRef::Null;
    Ok(GameSummary {
        id: GameId(row.get(0)?),
        white: name(row.get(1)?)?,
        black: name(row.get(2)?)?,
        result: has_result.then(|| parsed(row, 3)).transpose()?,
        termination: parsed(row, 4)?,
        forfeited_by: row.get::<_, Option<i64>>(5)?.map(name).transpose()?,
        time_control: parsed(row, 6)?,
        plies: row.get(7)?,
        pool: parsed(row, 8)?,
        round: row.get(9)?,
        duration_ms: row.get::<_, i64>(10)? as u64,
        overrun_ms: BySide { white: row.get(11)?, black: row.get(12)? },
    })
}

fn parsed<T: FromStr<Err: Display>>(row: &Row, column: usize) -> Result<T, Error> {
    row.get_ref(column)?.as_str().map_err(Error::damaged)?.parse().map_err(Error::damaged)
}
