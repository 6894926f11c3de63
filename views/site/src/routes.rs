//! Which pages there are, and where.

use std::{cell::RefCell, collections::HashMap, path::Path, rc::Rc};

use agents::Archive;
use minijinja::{Environment, value::Serde};
use puzzles::Ledger;
use records::{Digest, EngineRecord, TimeControl};
use report::Board;
use serde::Serialize;
use store::{Filter, Store};
use tournament::{View, WorkerStatus};

use crate::{Error, private::Paths, templates};

const ASSETS: [(&str, &str); 5] = [
    ("assets/site.css", include_str!("../assets/site.css")),
    ("assets/site.js", include_str!("../assets/site.js")),
    ("assets/game.js", include_str!("../assets/game.js")),
    ("assets/games.js", include_str!("../assets/games.js")),
    ("assets/icon.svg", include_str!("../assets/icon.svg")),
];
const PAGES: [&str; 9] = [
    "puzzles.html",
    "agents.html",
    "index.html",
    "games.html",
    "forfeits.html",
    "runs.html",
    "method.html",
    "data/games.json",
    "data/games.csv",
];

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Mode {
    Served,
    Exported,
}

/// A pool, and perhaps one of its controls.
pub(crate) type Scope = (String, Option<TimeControl>);

/// A home at one moment.
pub(crate) struct Site {
    pub store: Store,
    pub mode: Mode,
    pub engines: Vec<EngineRecord>,
    pub paths: Paths,
    templates: Environment<'static>,
    boards: RefCell<HashMap<Scope, Rc<Board>>>,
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

    /// Every file of the site.
    pub fn files(&self) -> Result<Vec<String>, Error> {
        let fixed = PAGES.into_iter().chain(ASSETS.map(|(path, _)| path));
        let mut files: Vec<_> = fixed.map(str::to_owned).collect();
        files.extend(["json", "csv"].map(|form| format!("data/standings.{form}")));
        for pool in self.pools()? {
            let controls = self.board(&(pool.clone(), None))?.standings.time_controls.clone();
            for control in [None].into_iter().chain(controls.into_iter().map(Some)) {
                let name = board_slug(&(pool.clone(), control));
                files.extend(["html", "json", "csv"].map(|form| format!("board/{name}.{form}")));
            }
        }
        let engines = self.engines.iter().map(|known| &known.engine.name);
        files.extend(engines.map(|name| format!("engine/{}.html", slug(name))));
        let runs = report::readable_runs(&self.store, |_| {})?;
        files.extend(runs.iter().map(|run| format!("run/{}.html", slug(&run.id))));
        let runs = Ledger::open_to_read(&self.store)?.runs()?;
        files.extend(runs.iter().map(|run| format!("puzzle/{}.html", slug(&run.name))));
        let archive = Archive::open_to_read(&self.store)?;
        for series in archive.all_series()? {
            files.push(format!("series/{}.html", slug(&series.name)));
            files.extend(
                archive.games(&series)?.iter().map(|game| format!("series-game/{}.html", game.id)),
            );
        }
        self.store.for_each_game(&Filter::default().and_unscored(), |game| {
            files.extend(["html", "pgn"].map(|form| format!("game/{}.{form}", game.id)));
            Ok::<_, Error>(())
        })?;
        Ok(files)
    }

    /// The file at `path`. `query` filters the list of games.
    pub fn get(&self, path: &str, query: &str) -> Result<Vec<u8>, Error> {
        if let Some((_, text)) = ASSETS.iter().find(|(asset, _)| *asset == path) {
            return Ok(text.as_bytes().to_vec());
        }
        let (stem, form) = path.rsplit_once('.').ok_or(Error::NotFound)?;
        let (folder, name) = stem.split_once('/').unwrap_or(("", stem));
        let main = || Ok::<_, Error>((self.pools()?.remove(0), None));
        match (folder, name, form) {
            ("", "index", "html") => self.standings(&main()?, "html", ""),
            ("", "games", "html") => self.games(query),
            ("", "forfeits", "html") => self.forfeits(),
            ("", "runs", "html") => self.runs(),
            ("", "method", "html") => self.method(),
            ("", "puzzles", "html") => self.puzzles(),
            ("", "agents", "html") => self.agents(),
            ("", "pulse", "txt") => Ok(self.pulse()?.into_bytes()),
            ("data", "standings", "json" | "csv") => self.standings(&main()?, form, "../"),
            ("data", "games", "json") => self.games_json(),
            ("data", "games", "csv") => self.games_csv(),
            ("board", _, "html" | "json" | "csv") => {
                self.standings(&self.scope(name)?, form, "../")
            }
            ("engine", _, "html") => {
                self.engine(find(&self.engines, |known| slug(&known.engine.name) == name)?)
            }
            ("run", _, "html") => self.run(&find(self.store.run_ids()?, |id| slug(id) == name)?),
            ("game", _, "html") => self.game(name.parse().or(Err(Error::NotFound))?),
            ("game", _, "pgn") => self.pgn(name.parse().or(Err(Error::NotFound))?),
            ("puzzle", _, "html") => {
                let ledger = Ledger::open_to_read(&self.store)?;
                self.puzzle_run(&ledger, &find(ledger.runs()?, |run| slug(&run.name) == name)?)
            }
            ("series", _, "html") => {
                let archive = Archive::open_to_read(&self.store)?;
                self.series(&archive, find(archive.all_series()?, |it| slug(&it.name) == name)?)
            }
            ("series-game", _, "html") => {
                let archive = Archive::open_to_read(&self.store)?;
                for series in archive.all_series()? {
                    if let Ok(game) =
                        find(archive.games(&series)?, |game| game.id.to_string() == name)
                    {
                        return self.series_game(&archive, &series, &game);
                    }
                }
                Err(Error::NotFound)
            }
            _ => Err(Error::NotFound),
        }
    }

    /// The pools with engines' games, the standard one first. A home without games has that one.
    pub fn pools(&self) -> Result<Vec<String>, Error> {
        let mut pools = self.store.pools()?;
        pools.retain(|pool| has_board(pool));
        pools.sort_by_key(|pool| (brief::board_of(pool).is_none(), pool != brief::STANDARD_POOL));
        pools.extend(pools.is_empty().then(|| brief::STANDARD_POOL.to_owned()));
        Ok(pools)
    }

    pub fn board(&self, scope @ (pool, control): &Scope) -> Result<Rc<Board>, Error> {
        if let Some(board) = self.boards.borrow().get(scope) {
            return Ok(Rc::clone(board));
        }
        let mut view = View::default();
        view.with_opponents = true;
        let board = Rc::new(Board::of_pool(&self.store, pool, *control, &view)?);
        self.boards.borrow_mut().insert(scope.clone(), Rc::clone(&board));
        Ok(board)
    }

    /// Fills a template. `root` leads from the page to the top of the site.
    pub fn render(&self, name: &str, root: &str, page: impl Serialize) -> Result<Vec<u8>, Error> {
        let (served, page) = (self.mode == Mode::Served, minijinja::Value::from(Serde(page)));
        let pulse = served.then(|| self.pulse()).transpose()?;
        let absent: Vec<_> =
            ["puzzles", "agents"].into_iter().filter(|it| !self.store.has_track(it)).collect();
        let context = minijinja::context! { name, root, served, pulse, absent, ..page };
        Ok(self.templates.get_template(name)?.render(context)?.into_bytes())
    }

    /// The workers of a tournament that runs now. An export has none.
    pub fn workers(&self) -> Option<Vec<WorkerStatus>> {
        tournament::live_workers(&self.store).filter(|_| self.mode == Mode::Served)
    }

    /// Text that changes with each new game, run or engine, and with the workers. Open pages watch it.
    fn pulse(&self) -> Result<String, Error> {
        let last = self.store.last_games(&Filter::default().and_unscored(), 1, 0)?;
        let game = last.first().map(|game| game.id.to_string()).unwrap_or_default();
        let workers = Digest::of(format!("{:?}", self.workers()));
        Ok(format!("{game} {} {} {workers:.8}", self.engines.len(), self.store.run_ids()?.len()))
    }

    fn scope(&self, name: &str) -> Result<Scope, Error> {
        let pool = find(self.pools()?, |pool| name.split("--").next() == Some(&slug(pool)))?;
        if name == slug(&pool) {
            return Ok((pool, None));
        }
        let scopes = self
            .store
            .controls(Some(&pool))?
            .into_iter()
            .map(|control| (pool.clone(), Some(control)));
        find(scopes, |scope| board_slug(scope) == name)
    }
}

/// Whether a pool's games are among engines. Those in which a model plays are never rated together.
pub(crate) fn has_board(pool: &str) -> bool {
    pool != agents::POOL && !pool.starts_with(puzzles::POOL)
}

fn find<T>(all: impl IntoIterator<Item = T>, is_it: impl FnMut(&T) -> bool) -> Result<T, Error> {
    all.into_iter().find(is_it).ok_or(Error::NotFound)
}

/// A name as part of a file's name, on any file system and in any address. Where that loses
/// anything, a hash keeps it apart from other names.
pub(crate) fn slug(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric() && c != '.');
    let words: Vec<_> = words.filter(|word| !word.is_empty()).collect();
    match format!("{:.80}", words.join("-").to_lowercase().trim_start_matches('.')) {
        plain if plain == name => plain,
        plain => format!("{plain}_{:.8}", Digest::of(name)),
    }
}

pub(crate) fn board_slug((pool, control): &Scope) -> String {
    let control =
        control.map(|control| format!("--{}", control.to_string().replace([':', '+'], "-")));
    slug(pool) + &control.unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use proptest::{prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn different_names_get_different_plain_slugs(a in "[aA.é/_ -]{1,4}", b in "[aA.é/_ -]{1,4}") {
            prop_assert_eq!(slug(&a) == slug(&b), a == b);
            prop_assert!(slug(&a).chars().all(|c| matches!(c, 'a'..='z' | '0'..='9' | '.' | '-' | '_')));
            prop_assert!(!slug(&a).starts_with('.') && !slug(&a).contains("--"));
        }
    }
}
