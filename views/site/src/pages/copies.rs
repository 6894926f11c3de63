//! The warning that a run's source matches other code.

use std::{collections::HashMap, path::Path};

use entries::{Corpus, MatchKind};
use models::Config;
use records::{Digest, run::RunRecord};

use crate::{Error, site::Site};

impl Site {
    /// What is said of each run that is flagged, by its id. A run is compared with the home's other runs,
    /// and with the sources that the home's settings name, if those can be read here.
    pub fn copies(&self) -> Result<HashMap<String, String>, Error> {
        let mut runs = self.home_runs().all()?;
        runs.retain(|run| run.status.is_over());
        let compare = || {
            let config = Config::load(self.store.home(), &[]).ok();
            let named = config.and_then(|config| Corpus::read(&[], &config, |_| {}).ok());
            let corpus = named.unwrap_or_default().with_runs(self.home_runs())?;
            let flagged = |run: &RunRecord| {
                Some((run.id.clone(), corpus.matches(run).into_iter().find(|it| it.flagged)?))
            };
            Ok(runs.iter().filter_map(flagged).collect())
        };
        let state = Digest::of(store::to_json(&runs));
        let copies = self.caches.copies.get(state, &(), compare)?;
        let words = copies.iter().map(|(run, found)| {
            let with = match found.kind {
                MatchKind::Sources => Path::new(&found.with).file_name().unwrap_or_default().to_string_lossy(),
                _ => found.with.as_str().into(),
            };
            (run.clone(), format!("{:.0}% of its source matches {with}, which is more than independent engines share.", 100.0 * found.share))
        });
        Ok(words.collect())
    }
}
