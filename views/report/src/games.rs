//! Lists of games.

use std::io::{self, Write};

use serde::{Serializer, ser::SerializeSeq};
use store::{Error, Filter, ForfeitCount, GameSummary, Store};

use crate::{Table, count};

/// Writes every game that matches as PGN, in constant memory.
pub fn write_pgn<E>(store: &Store, filter: &Filter, mut out: impl Write) -> Result<(), E>
where
    E: From<Error> + From<io::Error> + From<referee::IllegalLine>,
{
    store.for_each_game(filter, |game| {
        let pgn = referee::pgn(&store.game_without_log(game.id)?, &game.id.to_string())?;
        Ok::<_, E>(out.write_all(pgn.as_bytes())?)
    })?;
    Ok(out.flush()?)
}

/// Writes every game that matches as one line of JSON, in constant memory.
pub fn write_json<E>(store: &Store, filter: &Filter, mut out: impl Write) -> Result<(), E>
where
    E: From<Error> + From<io::Error>,
{
    let mut json = serde_json::Serializer::new(&mut out);
    let mut list = json.serialize_seq(None).map_err(io::Error::from)?;
    store.for_each_game(filter, |game| {
        Ok::<_, E>(list.serialize_element(&game).map_err(io::Error::from)?)
    })?;
    list.end().map_err(io::Error::from)?;
    writeln!(out)?;
    Ok(out.flush()?)
}

/// The last `limit` games that match, as a table, or why there are none. A list of forfeits ends with
/// each engine's causes.
pub fn list(store: &Store, filter: &Filter, limit: u32) -> Result<String, Error> {
    let total = store.count_games(filter)?;
    if total == 0 {
        return why_none(store, filter);
    }
    let games = store.last_games(filter, limit, 0)?;
    let mut table =
        Table::new(&[">Game", "White", "Black", "Result", "Ending", ">Plies", "Control", "Pool"]);
    for game @ GameSummary { id, white, black, plies, time_control, pool, .. } in &games {
        let ending = match &game.forfeited_by {
            Some(name) => format!("forfeit by {name}: {}", game.termination.words()),
            None => game.termination.words().to_owned(),
        };
        let result = crate::result(game.result);
        table.row(&[id, white, black, &result, &ending, plies, time_control, pool]);
    }
    let mut text = table.to_string();
    if filter.forfeits {
        let mut causes = Table::new(&["Engine", "Cause", ">Forfeits"]);
        let counts = store.forfeit_counts(filter)?;
        for name in filter.engines.iter().filter(|&name| counts.iter().all(|it| it.engine != *name))
        {
            causes.row(&[name, &"none", &0]);
        }
        for ForfeitCount { engine, cause, games } in counts {
            causes.row(&[&engine, &cause.words(), &games]);
        }
        text += &format!("\n\n{causes}");
    }
    let all = count(total, "game");
    let shown = if (games.len() as u64) < total {
        format!("The last {} of {all}", games.len())
    } else {
        all
    };
    Ok(format!("{text}\n\n{shown}. `chessbench game ID` shows one."))
}

fn why_none(store: &Store, filter: &Filter) -> Result<String, Error> {
    let pools = store.pools()?;
    let wider = Filter { forfeits: false, ..filter.clone() };
    let (scored, unscored) =
        (store.count_games(&wider)?, store.count_games(&wider.and_unscored())?);
    Ok(if unscored > scored {
        let unscored = count(unscored - scored, "game");
        format!(
            "No game with a result matches. `chessbench games --all` shows {unscored} without one."
        )
    } else if pools.is_empty() {
        "No games yet; `chessbench compete` plays some.".to_owned()
    } else if filter.pool.as_ref().is_some_and(|pool| !pools.contains(pool)) {
        let pools: Vec<_> = pools.iter().map(ToString::to_string).collect();
        format!("That pool has no games. These have: {}", pools.join("  "))
    } else {
        "No game matches.".to_owned()
    })
}
