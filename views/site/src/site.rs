//! A home at one moment, and what every page needs of it.

use std::{cell::RefCell, collections::HashMap, path::Path, rc::Rc};

use minijinja::{Environment, value::Serde};
use play::WorkerStatus;
use records::{Digest, EditionName, EngineRecord, Pool};
use report::Leaderboard;
use serde::Serialize;
use standings::FitOptions;
use store::{Filter, Store};

use crate::{Error, private::Paths, slug::Scope, templates};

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
    boards: RefCell<HashMap<Scope, Rc<Leaderboard>>>,
}

impl Site {
    pub fn open(home: &Path, mode: Mode) -> Result<Site, Error> {
        let store = Store::open_to_read(home)?;
        // Games that end meanwhile would be listed on one page, and missing from another.
        store.hold_snapshot()?;
        let engines = store.engines()?;
        let paths = Paths::new(store.home(), &engines);
        let templates = templates::environment(paths.clone());
        Ok(Site { store, mode, engines, paths, templates, boards: RefCell::default() })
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
    ) -> Result<Rc<Leaderboard>, Error> {
        if let Some(board) = self.boards.borrow().get(scope) {
            return Ok(Rc::clone(board));
        }
        let options = FitOptions { with_opponents: true, ..FitOptions::default() };
        let board = Leaderboard::of_pool(&self.store, Some(*edition), pool, *control, &options)?;
        let board = Rc::new(board);
        self.boards.borrow_mut().insert(scope.clone(), Rc::clone(&board));
        Ok(board)
    }

    /// Fills a template. `root` leads from the page to the top of the site.
    pub fn render(&self, name: &str, root: &str, page: impl Serialize) -> Result<Vec<u8>, Error> {
        let (served, page) = (self.mode == Mode::Served, minijinja::Value::from(Serde(page)));
        let pulse = served.then(|| self.change_mark()).transpose()?;
        let absent: Vec<_> =
            ["puzzles", "agents"].into_iter().filter(|it| !self.store.has_track(it)).collect();
        let context = minijinja::context! { name, root, served, pulse, absent, ..page };
        Ok(self.templates.get_template(name)?.render(context)?.into_bytes())
    }

    /// The workers of a tournament that runs now. An export has none.
    pub fn workers(&self) -> Option<Vec<WorkerStatus>> {
        play::live_workers(&self.store).filter(|_| self.mode == Mode::Served)
    }

    /// Text that changes with each new game, run or engine, and with the workers. Open pages watch it.
    pub fn change_mark(&self) -> Result<String, Error> {
        let last = self.store.last_games(&Filter::default().and_unscored(), 1, 0)?;
        let game = last.first().map(|game| game.id.to_string()).unwrap_or_default();
        let workers = Digest::of(format!("{:?}", self.workers()));
        Ok(format!("{game} {} {} {workers:.8}", self.engines.len(), self.store.run_ids()?.len()))
    }
}
