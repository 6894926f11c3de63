//! What is too slow to work out for every request.

use std::{
    collections::HashMap,
    hash::Hash,
    sync::{Arc, Mutex, PoisonError},
};

use entries::Match;
use records::Digest;
use report::Leaderboard;

use crate::{Error, slug::Scope};

#[derive(Default)]
pub(crate) struct Caches {
    pub boards: Cache<Scope, Leaderboard>,
    /// The closest flagged match of each run that has one, by the run's id.
    pub copies: Cache<(), HashMap<String, Match>>,
}

/// Values that hold for one state of the home.
pub(crate) struct Cache<K, V>(Mutex<(Option<Digest>, Values<K, V>)>);

type Values<K, V> = HashMap<K, Arc<V>>;

impl<K, V> Default for Cache<K, V> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<K: Eq + Hash + Clone, V> Cache<K, V> {
    /// The value of `key` while the home is in `state`. Requests that want it meanwhile wait for the one
    /// that makes it.
    pub fn get(
        &self,
        state: Digest,
        key: &K,
        make: impl FnOnce() -> Result<V, Error>,
    ) -> Result<Arc<V>, Error> {
        let (known_for, values) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if known_for.replace(state) != Some(state) {
            values.clear();
        }
        if !values.contains_key(key) {
            values.insert(key.clone(), Arc::new(make()?));
        }
        Ok(Arc::clone(&values[key]))
    }
}
