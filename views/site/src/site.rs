//! A home at one moment, and what every page needs of it.

use std::{path::Path, sync::Arc};

use minijinja::{Environment, value::Serde};
use play::WorkerStatus;
use records::{Digest, EditionName, EngineRecord, Pool};
use report::Leaderboard;
use serde::Serialize;
use standings::FitOptions;
use store::Store;

use crate::{Error, cache::Caches, private::Paths, slug::Scope, state::state_of, templates};

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Served,
    Exported,
}

pub(crate) struct Site {
    pub store: Store,
    pub mode: Mode,
    pub engines: Vec<EngineRecord>,
    pub paths: Paths,
    templates: Environment<'static>,
    state: Digest,
    pub caches: Arc<Caches>,
}

impl Site {
    pub fn open(home: &Path, mode: Mode, caches: Arc<Caches>) -> Result<Site, Error> {
        let store = Store::open_to_read(home)?;
        let state = state_of(&store)?;
        // Games that end meanwhile would be listed on one page, and missing from another.
        store.hold_snapshot()?;
        let engines = store.engines()?;
        let paths = Paths::new(store.home(), &engines);
        let templates = templates::environment(paths.clone());
        Ok(Site { store, mode, engines, paths, templates, state, caches })
    }

    /// The pools with engines' games, the standard one first. A home without games has that one.
    pub fn pools(&self) -> Result<Vec<Pool>, Error> {
        let mut pools = self.store.pools()?;
        pools.retain(Pool::is_among_engines);
        pools.sort_by_key(|pool| (!pool.is_board(), *pool != Pool::STANDARD));
        pools.extend(pools.is_empty().then_some(Pool::STANDARD));
        Ok(pools)
    }

    /// The editions that have a board in `pool`, the standard one first.
    pub fn editions(&self, pool: &Pool) -> Result<Vec<EditionName>, Error> {
        let runs = self.home_runs().all()?;
        let has_runs = |edition| {
            runs.iter()
                .any(|run| run.model.edition == edition && *pool == Pool::board(run.model.backend))
        };
        Ok(EditionName::ALL.into_iter().filter(|&it| it.is_standard() || has_runs(it)).collect())
    }

    /// Every board of `pool`.
    pub fn scopes(&self, pool: &Pool) -> Result<Vec<Scope>, Error> {
        let controls: Vec<_> = [None]
            .into_iter()
            .chain(self.store.controls(Some(pool))?.into_iter().map(Some))
            .collect();
        let of_edition = |edition| {
            controls.iter().map(move |&control| Scope { pool: pool.clone(), edition, control })
        };
        Ok(self.editions(pool)?.into_iter().flat_map(of_edition).collect())
    }

    pub fn board(
        &self,
        scope @ Scope { pool, edition, control }: &Scope,
    ) -> Result<Arc<Leaderboard>, Error> {
        let options = FitOptions { with_opponents: true, ..FitOptions::default() };
        let fit =
            || Ok(Leaderboard::of_pool(&self.store, Some(*edition), pool, *control, &options)?);
        self.caches.boards.get(self.state, scope, fit)
    }

    /// Fills a template. `root` leads from the page to the top of the site.
    pub fn render(&self, name: &str, root: &str, page: impl Serialize) -> Result<Vec<u8>, Error> {
        let (served, page) = (self.mode == Mode::Served, minijinja::Value::from(Serde(page)));
        let pulse = served.then(|| self.change_mark());
        let absent: Vec<_> =
            ["puzzles", "agents"].into_iter().filter(|it| !self.store.has_track(it)).collect();
        let context = minijinja::context! { name, root, served, pulse, absent, ..page };
        Ok(self.templates.get_template(name)?.render(context)?.into_bytes())
    }

    /// The workers of a tournament that runs now. An export has none.
    pub fn workers(&self) -> Option<Vec<WorkerStatus>> {
        play::live_workers(&self.store).filter(|_| self.mode == Mode::Served)
    }

    /// Text that changes with the home and with the workers. Open pages watch it.
    pub fn change_mark(&self) -> String {
        format!("{:.16}", Digest::of(format!("{} {:?}", self.state, self.workers())))
    }
}
