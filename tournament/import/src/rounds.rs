//! Round numbers for imported games. Two games share one only if their source pairs them, since
//! ratings take such games to have one opening.

use std::collections::{HashMap, HashSet};

use records::{GameSpec, Pool};
use store::{Filter, Store};

use crate::Error;

/// A pool and two names, the lesser first.
type Pairing = [String; 3];

#[derive(Default)]
pub(crate) struct Rounds {
    loaded_pools: HashSet<Pool>,
    last: HashMap<Pairing, u32>,
    /// The round of each game that waits for its partner, by pool, White, Black and source's mark.
    waiting: HashMap<[String; 4], u32>,
}

impl Rounds {
    /// The round of a new game.
    pub fn assign(
        &mut self,
        store: &Store,
        spec: &GameSpec,
        pair: Option<String>,
    ) -> Result<u32, Error> {
        if self.loaded_pools.insert(spec.pool.clone()) {
            store.for_each_game(&Filter::of_pool(&spec.pool).and_unscored(), |game| {
                let names = [game.pool.to_string(), game.white.to_string(), game.black.to_string()];
                let last = self.last.entry(pairing(names)).or_default();
                *last = game.round.max(*last);
                Ok::<_, Error>(())
            })?;
        }
        if let Some(round) = pair.as_ref().and_then(|pair| self.take_partner(spec, pair)) {
            return Ok(round);
        }
        let last = self.last.entry(pairing(names(spec))).or_default();
        *last += 1;
        let round = *last;
        self.remember(spec, pair, round);
        Ok(round)
    }

    /// Takes account of a game that has its round.
    pub fn remember(&mut self, spec: &GameSpec, pair: Option<String>, round: u32) {
        if let Some(pair) = pair.filter(|pair| self.take_partner(spec, pair).is_none()) {
            let [pool, white, black] = names(spec);
            self.waiting.insert([pool, white, black, pair], round);
        }
    }

    fn take_partner(&mut self, spec: &GameSpec, pair: &str) -> Option<u32> {
        let [pool, white, black] = names(spec);
        self.waiting.remove(&[pool, black, white, pair.to_owned()])
    }
}

fn names(spec: &GameSpec) -> [String; 3] {
    [
        spec.pool.to_string(),
        spec.engines.white.name.to_string(),
        spec.engines.black.name.to_string(),
    ]
}

fn pairing([pool, one, other]: [String; 3]) -> Pairing {
    if one < other { [pool, one, other] } else { [pool, other, one] }
}
