//! The track's own database.

use std::path::PathBuf;

use llm::{Totals, Transcript};
use rusqlite::{Connection, OptionalExtension, Params, Row, params};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use store::{Store, to_json};

use crate::{Config, Error, Game};

const NAME: &str = "agents";
/// Format N is the result of the first N scripts. A released script never changes. JSON in a column
/// may gain fields that have defaults; whatever else an older release could not read, such as a new
/// team, takes a new format, if need be with an empty script.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];

/// The series of a home, with all that their agents said and kept.
#[derive(Debug)]
pub struct Archive {
    pub(crate) db: Connection,
    folder: PathBuf,
}

/// Games of one team against one opponent.
#[derive(Clone, Debug, Serialize)]
pub struct Series {
    #[serde(skip)]
    pub(crate) id: i64,
    /// Its name, which is also that of its team in the games.
    pub name: String,
    /// Its settings.
    pub config: Config,
}

/// One request that an agent was given, or one reflection of its own.
#[derive(Clone, Debug, Serialize)]
pub struct Request {
    #[serde(skip)]
    pub(crate) id: i64,
    /// Where its conversation lies in the series' folder, without `.jsonl`.
    pub path: String,
    /// The game, from 1.
    pub game: u32,
    /// The ply that it was made for, from 1.
    pub ply: u32,
    /// `chess`, `research` or `python`, behind `opponent-` for the other team's.
    pub agent: String,
    /// Whether it is a reflection, whose result is an insight.
    pub is_reflection: bool,
    /// How many agents stand above this one.
    pub depth: u32,
    /// What was asked.
    pub request: String,
    /// The result, if there is one.
    pub result: Option<Value>,
    /// Its calls to the model.
    pub calls: u32,
    /// How many of its moves were illegal.
    pub illegal: u32,
    /// What those calls cost, if that is known.
    pub cost_usd: Option<f64>,
}

/// What is known of a [`Request`] when it begins.
pub(crate) struct NewRequest<'a> {
    pub path: &'a str,
    pub game: u32,
    pub ply: u32,
    pub agent: &'a str,
    pub is_reflection: bool,
    pub depth: u32,
    pub request: &'a str,
}

/// One version of a script.
#[derive(Clone, Debug, Serialize)]
pub struct Script {
    /// The agent that wrote it.
    pub agent: String,
    /// In which game.
    pub game: u32,
    /// For which ply.
    pub ply: u32,
    /// Its file name.
    pub name: String,
    /// Which version it is, from 1.
    pub version: u32,
    /// Its text.
    pub code: String,
}

impl Request {
    /// Whether it belongs to the team under test.
    pub fn is_ours(&self) -> bool {
        !self.agent.starts_with("opponent-")
    }

    fn read(row: &Row) -> Result<Request, Error> {
        Ok(Request {
            id: row.get("id")?,
            path: row.get("path")?,
            game: row.get("game")?,
            ply: row.get("ply")?,
            agent: row.get("agent")?,
            is_reflection: row.get::<_, String>("kind")? == "reflection",
            depth: row.get("depth")?,
            request: row.get("request")?,
            result: row
                .get::<_, Option<String>>("result")?
                .as_deref()
                .map(from_json)
                .transpose()?,
            calls: row.get("calls")?,
            illegal: row.get("illegal")?,
            cost_usd: row.get("cost_usd")?,
        })
    }
}

impl Archive {
    /// Opens it, creating it if need be.
    pub fn open(store: &Store) -> Result<Archive, Error> {
        let db = store.track(NAME, MIGRATIONS).map_err(Error::of_archive)?;
        Ok(Archive { db, folder: store.home().join(NAME) })
    }

    /// Opens it for reading. One that does not exist reads as empty, and is not created.
    pub fn open_to_read(store: &Store) -> Result<Archive, Error> {
        let db = store.track_to_read(NAME, MIGRATIONS).map_err(Error::of_archive)?;
        Ok(Archive { db, folder: store.home().join(NAME) })
    }

    /// Reads the whole database, and fails at the first damage.
    pub fn check(&self) -> Result<(), Error> {
        store::check(&self.db).map_err(Error::of_archive)
    }

    /// Every series, the earliest first.
    pub fn all_series(&self) -> Result<Vec<Series>, Error> {
        let read = |row: &Row| {
            Ok(Series {
                id: row.get(0)?,
                name: row.get(1)?,
                config: from_json(&row.get::<_, String>(2)?)?,
            })
        };
        self.select("SELECT id, name, config FROM series ORDER BY id", [], read)
    }

    /// The series with this name, in any letter case. The error suggests the nearest.
    pub fn series(&self, name: &str) -> Result<Series, Error> {
        let all = self.all_series()?;
        let labelled = format!("{name}{}", crate::series::WITH_ENGINE);
        let names = || all.iter().map(|series| &*series.name);
        let nearest = || {
            let meant = names().find(|known| known.eq_ignore_ascii_case(&labelled));
            meant.or_else(|| store::nearest(name, names())).map(str::to_owned)
        };
        let found = all.iter().find(|series| series.name.eq_ignore_ascii_case(name)).cloned();
        found.ok_or_else(|| Error::NoSeries { name: name.to_owned(), nearest: nearest() })
    }

    /// Its finished games, in order.
    pub fn games(&self, series: &Series) -> Result<Vec<Game>, Error> {
        let read = |row: &Row| from_json(&row.get::<_, String>(0)?);
        self.select("SELECT record FROM games WHERE series = ? ORDER BY game", [series.id], read)
    }

    /// The moves of one of its games, in UCI notation.
    pub fn moves(&self, series: &Series, game: &Game) -> Result<Vec<String>, Error> {
        let sql = "SELECT uci FROM moves WHERE series = ? AND game = ? AND ply <= ? ORDER BY ply";
        self.select(sql, params![series.id, game.number, game.plies], |row| Ok(row.get(0)?))
    }

    /// Its requests and reflections, in the order in which they began.
    pub fn requests(&self, series: &Series) -> Result<Vec<Request>, Error> {
        self.requests_where("series = ? ORDER BY id", [series.id])
    }

    /// The whole conversation of a request.
    pub fn transcript(&self, series: &Series, request: &Request) -> Result<Transcript, Error> {
        Ok(Transcript::read(self.journal(series, &request.path))?)
    }

    /// Every version of each of its scripts, the earliest first.
    pub fn scripts(&self, series: &Series) -> Result<Vec<Script>, Error> {
        let sql = "SELECT agent, game, ply, name, row_number() OVER (PARTITION BY agent, name ORDER BY scripts.id), code
            FROM scripts JOIN requests ON requests.id = request_id WHERE series = ? ORDER BY scripts.id";
        self.select(sql, [series.id], |row| {
            let (agent, game, ply, name, version, code) = row.try_into()?;
            Ok(Script { agent, game, ply, name, version, code })
        })
    }

    /// The address and the text of each page that it has read.
    pub fn pages(&self, series: &Series) -> Result<Vec<(String, String)>, Error> {
        let sql =
            "SELECT address, text FROM pages WHERE series = ? AND text IS NOT NULL ORDER BY rowid";
        self.select(sql, [series.id], |row| Ok(row.try_into()?))
    }

    pub(crate) fn select<T>(
        &self,
        sql: &str,
        values: impl Params,
        read: impl Fn(&Row) -> Result<T, Error>,
    ) -> Result<Vec<T>, Error> {
        self.db.prepare_cached(sql)?.query_and_then(values, read)?.collect()
    }

    pub(crate) fn requests_where(
        &self,
        condition: &str,
        values: impl Params,
    ) -> Result<Vec<Request>, Error> {
        self.select(
            &format!("SELECT requests.* FROM requests WHERE {condition}"),
            values,
            Request::read,
        )
    }

    pub(crate) fn journal(&self, series: &Series, path: &str) -> PathBuf {
        self.folder.join(&series.name).join(format!("{path}.jsonl"))
    }

    pub(crate) fn find(&self, name: &str) -> Result<Option<Series>, Error> {
        Ok(self.all_series()?.into_iter().find(|series| series.name.eq_ignore_ascii_case(name)))
    }

    /// Fails unless the series `name` is new, or has these very settings.
    pub(crate) fn check_settings(&self, name: &str, config: &Config) -> Result<(), Error> {
        let folder = self.folder.join(name);
        let problem = match self.find(name)?.map(|known| known.config.differences(config)) {
            Some(differences) if !differences.is_empty() => {
                format!("the series `{name}` has other settings: {}", differences.join("; "))
            }
            // Its conversations would be taken for answers to the new games' positions.
            None if folder.exists() => {
                format!(
                    "{} is left from a series that {NAME}.sqlite3 does not hold",
                    folder.display()
                )
            }
            _ => return Ok(()),
        };
        Err(Error::Setup(format!("{problem}. Name a new one with --series")))
    }

    /// The series `name`, which has been [checked](Self::check_settings), and is begun unless it exists.
    pub(crate) fn take_up(&self, name: &str, config: &Config) -> Result<Series, Error> {
        let insert = "INSERT OR IGNORE INTO series (name, config) VALUES (?, ?)";
        self.execute(insert, [name, &to_json(config)])?;
        // What is stored lacks the credentials of its library.
        Ok(Series { config: config.clone(), ..self.series(name)? })
    }

    /// Runs a statement that returns no rows.
    pub(crate) fn execute(&self, sql: &str, values: impl Params) -> Result<(), Error> {
        self.db.execute(sql, values)?;
        Ok(())
    }

    pub(crate) fn stored_move(
        &self,
        series: &Series,
        game: u32,
        ply: u32,
    ) -> Result<Option<String>, Error> {
        let sql = "SELECT uci FROM moves WHERE series = ? AND game = ? AND ply = ?";
        Ok(self.db.query_row(sql, params![series.id, game, ply], |row| row.get(0)).optional()?)
    }

    pub(crate) fn add_move(
        &self,
        series: &Series,
        game: u32,
        ply: u32,
        uci: &str,
    ) -> Result<(), Error> {
        self.execute("INSERT INTO moves VALUES (?, ?, ?, ?)", params![series.id, game, ply, uci])
    }

    pub(crate) fn add_game(&self, series: &Series, game: &Game) -> Result<(), Error> {
        let values = params![series.id, game.number, to_json(game)];
        self.execute("INSERT INTO games VALUES (?, ?, ?)", values)
    }

    /// Notes a request unless it is being taken up again, and returns its id.
    pub(crate) fn begin(&self, series: &Series, new: NewRequest) -> Result<i64, Error> {
        let sql = "INSERT INTO requests (series, path, game, ply, agent, kind, depth, request) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET path = path RETURNING id";
        let NewRequest { path, game, ply, agent, is_reflection, depth, request } = new;
        let kind = if is_reflection { "reflection" } else { "request" };
        let values = params![series.id, path, game, ply, agent, kind, depth, request];
        Ok(self.db.query_row(sql, values, |row| row.get(0))?)
    }

    /// Brings a request up to date with its conversation.
    pub(crate) fn settle(
        &self,
        id: i64,
        totals: &Totals,
        illegal: u32,
        result: Option<&Value>,
    ) -> Result<(), Error> {
        let cost = totals.cost_usd.or((totals.turns == 0).then_some(0.0));
        let sql =
            "UPDATE requests SET calls = ?, cost_usd = ?, illegal = ?, result = ? WHERE id = ?";
        self.execute(sql, params![totals.turns, cost, illegal, result.map(to_json), id])
    }

    pub(crate) fn count_call(&self, id: i64, cost_usd: Option<f64>) -> Result<(), Error> {
        let sql = "UPDATE requests SET calls = calls + 1, cost_usd = cost_usd + ? WHERE id = ?";
        self.execute(sql, params![cost_usd, id])
    }

    /// What the series has cost, if that is known, and the calls of the conversation `root` and of
    /// those that are named after it.
    pub(crate) fn used(&self, series: &Series, root: &str) -> Result<(Option<f64>, u32), Error> {
        let sql = "SELECT iif(count(cost_usd) = count(*), total(cost_usd), NULL),
            coalesce(sum(calls) FILTER (WHERE path = ?1 OR path GLOB ?1 || '-*'), 0)
            FROM requests WHERE series = ?2";
        Ok(self.db.query_row(sql, params![root, series.id], |row| row.try_into())?)
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    store::from_json(json).map_err(Error::of_archive)
}
