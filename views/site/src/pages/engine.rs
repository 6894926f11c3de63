use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

use records::{EngineRecord, Pool, Side, TimeControl};
use report::in_words;
use serde_json::{Value, json};
use standings::Record;
use store::Filter;

use crate::{Error, site::Site, slug::Scope};

/// An engine's results in one pool.
#[derive(Default)]
struct Results {
    all: Record,
    controls: BTreeMap<TimeControl, Record>,
    opponents: BTreeMap<String, Record>,
    /// By opponent and control.
    cells: BTreeMap<(String, TimeControl), Record>,
}

impl Site {
    pub fn engine(&self, known: &EngineRecord) -> Result<Vec<u8>, Error> {
        let name = &known.engine.name;
        let filter = Filter::default().played_by(name);
        let mut pools = HashMap::<Pool, Results>::new();
        self.store.for_each_game(&filter, |game| {
            let side = if game.white == *name { Side::White } else { Side::Black };
            let opponent = if side == Side::White { game.black } else { game.white }.to_string();
            let points = game.result.map_or(0, |it| it.half_points(side));
            let results = pools.entry(game.pool).or_default();
            results.all.add(points, 1);
            results.controls.entry(game.time_control).or_default().add(points, 1);
            results.opponents.entry(opponent.clone()).or_default().add(points, 1);
            results.cells.entry((opponent, game.time_control)).or_default().add(points, 1);
            Ok::<_, Error>(())
        })?;
        let mut pools: Vec<_> = pools.into_iter().collect();
        pools.sort_by_key(|(pool, results)| {
            let most_played = Reverse(results.all.games);
            (!pool.is_board(), *pool != Pool::STANDARD, most_played, pool.to_string())
        });

        let pool = pools.iter().map(|(pool, _)| pool.clone()).find(Pool::is_among_engines);
        let pool = pool.unwrap_or(Pool::STANDARD);
        let run = known.run.as_ref().and_then(|id| self.home_runs().get(id).ok()?);
        let edition =
            run.filter(|_| pool.is_board()).map(|run| run.model.edition).unwrap_or_default();
        let board = self.board(&Scope { edition, ..Scope::of(pool.clone()) })?;
        let order: Vec<_> = board.standings.engines.iter().chain(&board.standings.rungs).collect();
        let line = order.iter().find(|line| *name == line.name);
        let table = |(pool, results): &(Pool, Results)| {
            let mut opponents: Vec<_> = results.opponents.iter().collect();
            opponents
                .sort_by_cached_key(|(name, _)| order.iter().position(|line| line.name == **name));
            let rows: Vec<_> =
                opponents.into_iter().map(|(name, all)| results.row(name, all)).collect();
            let totals: Vec<_> = results.controls.values().collect();
            json!({"pool": pool, "controls": results.controls.keys().collect::<Vec<_>>(), "rows": rows, "totals": totals, "all": results.all})
        };
        let own =
            self.store.forfeit_counts(&filter)?.into_iter().filter(|count| count.engine == *name);
        let forfeits =
            own.map(|it| json!({"cause": it.cause, "words": it.cause.words(), "games": it.games}));
        let is_ours = |model: &&report::Entrant| {
            model.runs.iter().any(|run| Some(&run.run) == known.run.as_ref())
        };
        let model = board.models.iter().find(is_ours);
        let page = json!({
            "engine": known, "pool": pool, "line": line,
            "rating": line.map(|line| in_words(line.estimate)),
            "remarks": line.map(|line| board.remarks(line)),
            "cost": line.and_then(|line| board.run_of(line)).map(report::figures::cost),
            "tables": pools.iter().map(table).collect::<Vec<_>>(),
            "forfeits": forfeits.collect::<Vec<_>>(),
            "card": model.map(|model| &model.name), "model": model, "model_words": model.map(report::Entrant::in_words),
        });
        self.render("engine.html", "../", page)
    }
}

impl Results {
    fn row(&self, opponent: &str, all: &Record) -> Value {
        let cell = |&control: &TimeControl| self.cells.get(&(opponent.to_owned(), control));
        json!({"name": opponent, "all": all, "cells": self.controls.keys().map(cell).collect::<Vec<_>>()})
    }
}
