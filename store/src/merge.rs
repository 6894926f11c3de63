//! Copying another home's games into this one, without decoding them.

use std::collections::{HashMap, HashSet};

use records::{EngineName, Pool};
use rusqlite::{params, params_from_iter, types::ValueRef};
use serde::Serialize;

use crate::{Error, Store, derived::THINKING};

/// About this many games are stored in one transaction.
const BATCH: usize = 2000;
/// The columns that a copy takes over as they are.
const KEPT: &str = "pool, time_control, result, termination, plies, duration_ms, white_overrun_ms, \
    black_overrun_ms, fingerprint";

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct CopiedGames {
    /// The games that were new to this home.
    pub games: u64,
    /// Those that it had already.
    pub known_games: u64,
}

/// A pool and two engines of this home, the lower id first.
type Pairing = (String, i64, i64);

/// One of the other home's games that this home lacks.
struct NewGame {
    /// The id there of the first new game of its round.
    first_of_round: i64,
    id: i64,
    /// The place of its pairing in the list of shifts.
    pairing: usize,
}

impl Store {
    /// Adds the games of `other` that this home lacks, from the pools that are `wanted`. `names` gives
    /// this home's name for each engine there, and the games of any other are left out.
    ///
    /// A round gets a later number if its own is taken. Its games are stored together, so a copy that is
    /// stopped can be repeated. `progress` is told how many games are done, and of how many.
    pub fn copy_games(
        &self,
        other: &Store,
        names: &HashMap<EngineName, EngineName>,
        wanted: impl Fn(&Pool) -> bool,
        mut progress: impl FnMut(u64, u64),
    ) -> Result<CopiedGames, Error> {
        let ids =
            names.iter().map(|(there, here)| Ok((other.engine_id(there)?, self.engine_id(here)?)));
        let ids: HashMap<i64, i64> = ids.collect::<Result<_, Error>>()?;
        let mut origins = other.origins()?;
        let (new, shifts, known_games) = self.new_games(other, &ids, &origins, wanted)?;

        let columns = format!("{KEPT}, {THINKING}");
        let kept = columns.split(',').count();
        let mut select = other.db.prepare(&format!(
            "SELECT {columns}, white, black, forfeited_by, round, record, log
             FROM games JOIN game_details ON game = id WHERE id = ?"
        ))?;
        let mut insert = self.db.prepare(&format!(
            "INSERT INTO games ({columns}, white, black, forfeited_by, round) VALUES ({}?)",
            "?, ".repeat(kept + 3)
        ))?;
        let mut insert_details = self.db.prepare("INSERT INTO game_details VALUES (?, ?, ?)")?;
        let mut insert_origin = self.db.prepare("INSERT INTO imported_games VALUES (?, ?, ?)")?;
        let mut copy = |game: &NewGame| {
            select.query_row([game.id], |row| {
                let as_it_is = |column| row.get_ref_unwrap(column);
                let here = |column| row.get(column).map(|id: Option<i64>| ids.get(&id?).copied());
                let round = row.get::<_, i64>(kept + 3)? + shifts[game.pairing];
                let changed = [here(kept)?, here(kept + 1)?, here(kept + 2)?, Some(round)];
                let changed = changed.map(|value| value.map_or(ValueRef::Null, ValueRef::Integer));
                let id = insert.insert(params_from_iter((0..kept).map(as_it_is).chain(changed)))?;
                insert_details.execute(params![id, as_it_is(kept + 4), as_it_is(kept + 5)])?;
                let origin = origins.remove(&game.id);
                origin.map_or(Ok(0), |(label, there)| {
                    insert_origin.execute(params![label, there, id])
                })
            })
        };

        let mut rounds = new.chunk_by(|a, b| a.first_of_round == b.first_of_round).peekable();
        let mut games = 0;
        while rounds.peek().is_some() {
            let transaction = self.write()?;
            for game in rounds.by_ref().take(BATCH / 2).flatten() {
                copy(game)?;
                games += 1;
            }
            other.check_unchanged()?;
            transaction.commit()?;
            progress(games, new.len() as u64);
        }
        Ok(CopiedGames { games, known_games })
    }

    /// The games to copy, in the order of their rounds' starts; by how much each pairing's rounds must
    /// be shifted; and how many games are here already.
    fn new_games(
        &self,
        other: &Store,
        ids: &HashMap<i64, i64>,
        origins: &HashMap<i64, (String, String)>,
        wanted: impl Fn(&Pool) -> bool,
    ) -> Result<(Vec<NewGame>, Vec<i64>, u64), Error> {
        let mut select = self.db.prepare("SELECT fingerprint FROM games")?;
        let known: HashSet<Option<i64>> =
            select.query_map([], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let mut is_imported =
            self.db.prepare("SELECT 1 FROM imported_games WHERE label = ? AND id = ?")?;
        let last_rounds = self.last_rounds()?;

        let (mut new, mut shifts, mut known_games) = (Vec::new(), Vec::<i64>::new(), 0);
        let (mut places, mut firsts) = (HashMap::new(), HashMap::new());
        let sql = "SELECT id, pool, white, black, round, fingerprint FROM games ORDER BY id";
        let mut select = other.db.prepare(sql)?;
        let mut rows = select.query([])?;
        while let Some(row) = rows.next()? {
            let (id, pool, white, black, round, fingerprint): (i64, String, i64, i64, i64, _) =
                row.try_into()?;
            let players = ids.get(&white).zip(ids.get(&black));
            let Some((&white, &black)) = players.filter(|_| wanted(&pool.as_str().into())) else {
                continue;
            };
            let origin = origins.get(&id).map(|(label, there)| is_imported.exists([label, there]));
            if known.contains(&fingerprint) || origin.transpose()? == Some(true) {
                known_games += 1;
                continue;
            }
            let pairing = (pool, white.min(black), white.max(black));
            let shift = last_rounds.get(&pairing).map_or(0, |last| last + 1 - round);
            let pairing = *places.entry(pairing).or_insert_with(|| {
                shifts.push(0);
                shifts.len() - 1
            });
            shifts[pairing] = shifts[pairing].max(shift);
            let first_of_round = *firsts.entry((pairing, round)).or_insert(id);
            new.push(NewGame { first_of_round, id, pairing });
        }
        new.sort_by_key(|game| game.first_of_round);
        Ok((new, shifts, known_games))
    }

    fn last_rounds(&self) -> Result<HashMap<Pairing, i64>, Error> {
        let mut select = self.db.prepare(
            "SELECT pool, min(white, black), max(white, black), max(round) FROM games GROUP BY 1, 2, 3",
        )?;
        let last = |row: &rusqlite::Row| Ok(((row.get(0)?, row.get(1)?, row.get(2)?), row.get(3)?));
        Ok(select.query_map([], last)?.collect::<Result<_, _>>()?)
    }

    /// The label of each imported game, and its id at its source.
    fn origins(&self) -> Result<HashMap<i64, (String, String)>, Error> {
        let mut select = self.db.prepare("SELECT game, label, id FROM imported_games")?;
        let origin = |row: &rusqlite::Row| Ok((row.get(0)?, (row.get(1)?, row.get(2)?)));
        Ok(select.query_map([], origin)?.collect::<Result<_, _>>()?)
    }
}
