//! The registered engines. None is ever removed, since games refer to them.

use records::{Engine, EngineName, EngineRecord, NameError, Program, Role};
use rusqlite::{OptionalExtension, Transaction, types::FromSql};

use crate::{Error, Store, error::is_duplicate, from_json, nearest};

impl Store {
    /// Registers an engine under a name that no other has, whatever its letter case or normal form.
    pub fn add_engine(&self, record: &EngineRecord) -> Result<(), Error> {
        let name = &record.engine.name;
        EngineName::check(name)?;
        let insert = "INSERT INTO engines (name, record) VALUES (?, ?)";
        let transaction = self.write()?;
        // The database knows of letter case, but not of normal forms.
        if !name.is_ascii() && self.engine_id(name).is_ok() {
            return Err(Error::EngineExists(name.clone()));
        }
        match transaction.execute(insert, (&**name, to_json(record)?)) {
            Err(error) if is_duplicate(&error) => Err(Error::EngineExists(name.clone())),
            inserted => Ok(inserted.and_then(|_| transaction.commit())?),
        }
    }

    /// Registers a player of the puzzle or the agent track, unless it is registered already.
    pub fn add_guest(&self, engine: &Engine) -> Result<(), Error> {
        let record = EngineRecord::new(engine.clone(), Role::Guest);
        match self.add_engine(&record) {
            Err(Error::EngineExists(name)) if self.engine(&name)? == record => Ok(()),
            other => other,
        }
    }

    /// Puts another engine in the place of the anchor of the same name, unless that has played.
    pub fn replace_anchor(&self, record: &EngineRecord) -> Result<(), Error> {
        let name = &record.engine.name;
        let transaction = self.write()?;
        let sql = "SELECT EXISTS (SELECT 1 FROM games WHERE ? IN (white, black))";
        let played: bool = transaction.query_row(sql, [self.engine_id(name)?], |row| row.get(0))?;
        if self.engine(name)?.role != Role::Anchor {
            return Err(Error::EngineExists(name.clone()));
        } else if played {
            return Err(Error::AnchorPlayed(name.clone()));
        }
        rewrite(transaction, record)
    }

    /// Fills in the record of an engine that was known only by its imported results.
    pub fn complete_engine(&self, record: &EngineRecord) -> Result<(), Error> {
        let transaction = self.write()?;
        if self.engine(&record.engine.name)?.engine.program != Program::Absent {
            return Err(Error::EngineExists(record.engine.name.clone()));
        }
        rewrite(transaction, record)
    }

    /// Takes an engine out of play, or brings it back.
    pub fn set_retired(&self, name: &str, retired: bool) -> Result<EngineRecord, Error> {
        let transaction = self.write()?;
        let record = EngineRecord { retired, ..self.engine(name)? };
        if record.withdrawn && !retired {
            return Err(Error::Withdrawn(record.engine.name));
        }
        rewrite(transaction, &record)?;
        Ok(record)
    }

    /// Replaces the record of the engine `name`, which keeps its games even if its name changes.
    pub fn rewrite_engine(&self, name: &str, record: &EngineRecord) -> Result<(), Error> {
        let transaction = self.write()?;
        let rename = "UPDATE engines SET name = ? WHERE id = ?";
        transaction.execute(rename, (&*record.engine.name, self.engine_id(name)?))?;
        rewrite(transaction, record)
    }

    /// Every engine, in the order of registration.
    pub fn engines(&self) -> Result<Vec<EngineRecord>, Error> {
        let mut select = self.db.prepare_cached("SELECT record FROM engines ORDER BY id")?;
        select.query_map([], |row| row.get::<_, String>(0))?.map(|json| from_json(&json?)).collect()
    }

    /// The engine with this name, in any letter case or normal form. The error suggests the nearest.
    pub fn engine(&self, name: &str) -> Result<EngineRecord, Error> {
        from_json(&self.engine_column::<String>("SELECT record FROM engines WHERE name = ?", name)?)
    }

    pub(crate) fn engine_id(&self, name: &str) -> Result<i64, Error> {
        self.engine_column("SELECT id FROM engines WHERE name = ?", name)
    }

    fn engine_column<T: FromSql>(&self, sql: &str, name: &str) -> Result<T, Error> {
        let mut select = self.db.prepare_cached(sql)?;
        if let Some(found) = select.query_row([name], |row| row.get(0)).optional()? {
            return Ok(found);
        }
        let engines = self.engines()?;
        if let Some(known) = engines.iter().find(|known| known.engine.name == name) {
            return Ok(select.query_row([&*known.engine.name], |row| row.get(0))?);
        }
        let nearest = nearest(name, engines.iter().map(|record| &*record.engine.name));
        Err(Error::NoEngine { name: name.to_owned(), nearest: nearest.map(str::to_owned) })
    }
}

fn rewrite(transaction: Transaction, record: &EngineRecord) -> Result<(), Error> {
    let update = "UPDATE engines SET record = ? WHERE name = ?";
    transaction.execute(update, (to_json(record)?, &*record.engine.name))?;
    Ok(transaction.commit()?)
}

fn to_json(record: &EngineRecord) -> Result<String, NameError> {
    serde_json::to_string(record).map_err(|_| NameError::Invalid {
        name: record.engine.name.to_string(),
        reason: "a path that the engine may read is not UTF-8",
    })
}
