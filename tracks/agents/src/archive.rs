//! The track's own database.

use std::path::PathBuf;

use llm::{Spent, Transcript};
use rusqlite::{Connection, Params, Row, params};
use serde::de::DeserializeOwned;
use serde_json::Value;
use store::{Store, to_json};

use crate::{Config, Error, Game, Page, Request, Script, Series, series::WITH_ENGINE};

const NAME: &str = "agents";
/// Format N is the result of the first N scripts. A released script never changes. JSON in a column
/// may gain fields that have defaults. Any other change that an older release could not read, such as
/// a new team, needs a new format, even if its script is empty.
const MIGRATIONS: &[&str] = &[include_str!("../migrations/1.sql")];

/// The series of a home, with all that their agents said and kept.
#[derive(Debug)]
pub struct Archive {
    pub(crate) db: Connection,
    folder: PathBuf,
}

/// Checks the track's part of a home: its database is undamaged, and was not lost while its folder stayed.
pub fn check_home(store: &Store) -> Result<(), Error> {
    let archive = Archive::open_to_read(store)?;
    store::check(&archive.db).map_err(Error::of_archive)?;
    if archive.all_series()?.is_empty() && archive.folder.exists() {
        return Err(store::Error::OrphanedFolder(NAME).into());
    }
    Ok(())
}

impl Archive {
    pub fn open(store: &Store) -> Result<Archive, Error> {
        let db = store.track(NAME, MIGRATIONS).map_err(Error::of_archive)?;
        Ok(Archive { db, folder: store.home().join(NAME) })
    }

    /// Opens it for reading. One that does not exist reads as empty, and is not created.
    pub fn open_to_read(store: &Store) -> Result<Archive, Error> {
        let db = store.track_to_read(NAME, MIGRATIONS).map_err(Error::of_archive)?;
        Ok(Archive { db, folder: store.home().join(NAME) })
    }

    /// Every series, the earliest first.
    pub fn all_series(&self) -> Result<Vec<Series>, Error> {
        self.select("SELECT id, name, config FROM series ORDER BY id", [], |row| {
            let (id, name, config): (_, _, String) = row.try_into()?;
            Ok(Series { id, name, config: from_json(&config)? })
        })
    }

    /// The series with this name, in any letter case. The error suggests the nearest.
    pub fn series(&self, name: &str) -> Result<Series, Error> {
        let (all, labelled) = (self.all_series()?, format!("{name}{WITH_ENGINE}"));
        let named = |name| all.iter().find(|series| series.name.eq_ignore_ascii_case(name));
        named(name).cloned().ok_or_else(|| {
            let meant = named(&labelled).map(|series| &*series.name);
            let nearest = meant.or_else(|| store::nearest(name, all.iter().map(|it| &*it.name)));
            Error::NoSeries { name: name.to_owned(), nearest: nearest.map(str::to_owned) }
        })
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
        self.requests_where("series = ? ORDER BY id", params![series.id])
    }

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

    pub fn pages(&self, series: &Series) -> Result<Vec<Page>, Error> {
        let sql =
            "SELECT address, text FROM pages WHERE series = ? AND text IS NOT NULL ORDER BY rowid";
        self.select(sql, [series.id], |row| Ok(Page { address: row.get(0)?, text: row.get(1)? }))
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
        self.select(&format!("SELECT * FROM requests WHERE {condition}"), values, read_request)
    }

    /// The file of the conversation `path`.
    pub(crate) fn journal(&self, series: &Series, path: &str) -> PathBuf {
        self.folder(series).join(format!("{path}.jsonl"))
    }

    pub(crate) fn folder(&self, series: &Series) -> PathBuf {
        self.folder.join(&series.name)
    }

    /// Fails unless the series `name` is new, or has these very settings. Returns its name in the
    /// letter case that it was first given.
    pub(crate) fn check_settings(&self, name: &str, config: &Config) -> Result<String, Error> {
        let known = self.all_series()?.into_iter().find(|it| it.name.eq_ignore_ascii_case(name));
        let folder = self.folder.join(name);
        Err(Error::NameTaken(match known {
            Some(known) => match known.config.differences(config).join("; ").as_str() {
                "" => return Ok(known.name),
                differences => format!("the series `{name}` has other settings: {differences}"),
            },
            // Its conversations would be taken for answers to the new games' positions.
            None if folder.exists() => {
                let folder = folder.display();
                format!("{folder} is left from a series that {NAME}.sqlite3 does not hold")
            }
            None => return Ok(name.to_owned()),
        }))
    }

    /// The series `name`, which is added if it is new. [Check its settings](Self::check_settings) first.
    pub(crate) fn find_or_add(&self, name: &str, config: &Config) -> Result<Series, Error> {
        let insert = "INSERT OR IGNORE INTO series (name, config) VALUES (?, ?)";
        self.execute(insert, [name, &to_json(config)])?;
        // The stored settings lack the search server's credentials, so the given ones are used.
        Ok(Series { config: config.clone(), ..self.series(name)? })
    }

    pub(crate) fn execute(&self, sql: &str, values: impl Params) -> Result<(), Error> {
        self.db.execute(sql, values)?;
        Ok(())
    }

    pub(crate) fn add_game(&self, series: &Series, game: &Game) -> Result<(), Error> {
        let values = params![series.id, game.number, to_json(game)];
        self.execute("INSERT INTO games VALUES (?, ?, ?)", values)
    }

    /// Adds a request unless it is being resumed, and returns its id.
    pub(crate) fn add_request(&self, series: &Series, new: Request) -> Result<i64, Error> {
        let sql = "INSERT INTO requests (series, path, game, ply, agent, kind, depth, request) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
            ON CONFLICT DO UPDATE SET path = path RETURNING id";
        let Request { path, game, ply, agent, is_reflection, depth, request, .. } = new;
        let kind = if is_reflection { "reflection" } else { "request" };
        let values = params![series.id, path, game, ply, agent, kind, depth, request];
        Ok(self.db.query_row(sql, values, |row| row.get(0))?)
    }

    /// Brings a request up to date with its conversation.
    pub(crate) fn update_request(
        &self,
        id: i64,
        spent: Spent,
        illegal: u32,
        result: Option<&Value>,
    ) -> Result<(), Error> {
        let sql =
            "UPDATE requests SET calls = ?, cost_usd = ?, illegal = ?, result = ? WHERE id = ?";
        self.execute(sql, params![spent.turns, spent.cost_usd, illegal, result.map(to_json), id])
    }

    pub(crate) fn update_spent(&self, id: i64, spent: Spent) -> Result<(), Error> {
        let sql = "UPDATE requests SET calls = ?, cost_usd = ? WHERE id = ?";
        self.execute(sql, params![spent.turns, spent.cost_usd, id])
    }

    /// What counts against the budget of a move: the cost of the whole series, and the turns of the
    /// conversation `root` and of those whose paths begin with it.
    pub(crate) fn spent(&self, series: &Series, root: &str) -> Result<Spent, Error> {
        let sql = "SELECT iif(count(cost_usd) = count(*), total(cost_usd), NULL),
            coalesce(sum(calls) FILTER (WHERE path = ?1 OR path GLOB ?1 || '-*'), 0)
            FROM requests WHERE series = ?2";
        let (cost_usd, turns) =
            self.db.query_row(sql, params![root, series.id], |row| row.try_into())?;
        Ok(Spent { turns, cost_usd })
    }
}

fn from_json<T: DeserializeOwned>(json: &str) -> Result<T, Error> {
    store::from_json(json).map_err(Error::of_archive)
}

fn read_request(row: &Row) -> Result<Request, Error> {
    Ok(Request {
        id: row.get("id")?,
        path: row.get("path")?,
        game: row.get("game")?,
        ply: row.get("ply")?,
        agent: row.get("agent")?,
        is_reflection: row.get::<_, String>("kind")? == "reflection",
        depth: row.get("depth")?,
        request: row.get("request")?,
        result: row.get::<_, Option<String>>("result")?.as_deref().map(from_json).transpose()?,
        calls: row.get("calls")?,
        illegal: row.get("illegal")?,
        cost_usd: row.get("cost_usd")?,
    })
}
