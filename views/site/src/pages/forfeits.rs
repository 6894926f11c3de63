use std::{cmp::Reverse, collections::BTreeMap};

use records::Termination;
use serde_json::json;
use store::{Filter, GameId};

use crate::{Error, site::Site};

/// The most games that are linked for one cause of one engine. The list of games has them all.
const MOST_LINKS: usize = 50;

impl Site {
    pub fn forfeits(&self) -> Result<Vec<u8>, Error> {
        let mut engines = BTreeMap::<String, BTreeMap<Termination, Vec<GameId>>>::new();
        let filter = Filter { forfeits: true, ..Filter::default() };
        self.store.for_each_game(&filter, |game| {
            let causes =
                engines.entry(game.forfeited_by.unwrap_or_default().to_string()).or_default();
            causes.entry(game.termination).or_default().push(game.id);
            Ok::<_, Error>(())
        })?;
        let total = |causes: &BTreeMap<_, Vec<_>>| causes.values().map(Vec::len).sum::<usize>();
        let mut engines: Vec<_> = engines.into_iter().collect();
        engines.sort_by_key(|(_, causes)| Reverse(total(causes)));
        let all: usize = engines.iter().map(|(_, causes)| total(causes)).sum();
        let engines = engines.iter().map(|(name, causes)| {
            let groups = causes.iter().map(
                |(cause, games)| json!({"cause": cause, "words": cause.words(), "games": games.len(), "latest": games[games.len().saturating_sub(MOST_LINKS)..]}),
            );
            json!({"name": name, "total": total(causes), "causes": groups.collect::<Vec<_>>()})
        });
        let page = json!({"total": all, "engines": engines.collect::<Vec<_>>()});
        self.render("forfeits.html", "", page)
    }
}
