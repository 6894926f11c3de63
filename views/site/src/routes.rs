//! Which pages there are, and where.

use agents::Archive;
use puzzles::Ledger;
use store::Filter;

use crate::{
    Error,
    pages::answer_pages,
    site::Site,
    slug::{Scope, slug},
};

const ASSETS: [(&str, &str); 5] = [
    ("assets/site.css", include_str!("../assets/site.css")),
    ("assets/site.js", include_str!("../assets/site.js")),
    ("assets/game.js", include_str!("../assets/game.js")),
    ("assets/games.js", include_str!("../assets/games.js")),
    ("assets/icon.svg", include_str!("../assets/icon.svg")),
];
const PAGES: [&str; 10] = [
    "puzzles.html",
    "agents.html",
    "index.html",
    "games.html",
    "forfeits.html",
    "runs.html",
    "method.html",
    "data/games.json",
    "data/games.csv",
    "data/games.js",
];

impl Site {
    /// Every file of the site.
    pub fn files(&self) -> Result<Vec<String>, Error> {
        let fixed = PAGES.into_iter().chain(ASSETS.map(|(path, _)| path));
        let mut files: Vec<_> = fixed.map(str::to_owned).collect();
        files.extend(["json", "csv"].map(|form| format!("data/standings.{form}")));
        for pool in self.pools()? {
            for name in self.scopes(&pool)?.iter().map(Scope::slug) {
                files.extend(["html", "json", "csv"].map(|form| format!("board/{name}.{form}")));
            }
        }
        let engines = self.engines.iter().map(|known| &known.engine.name);
        files.extend(engines.map(|name| format!("engine/{}.html", slug(name))));
        let runs = self.home_runs().all()?;
        files.extend(runs.iter().map(|run| format!("run/{}.html", slug(&run.id))));
        for model in self.boards_with_cards()?.iter().flat_map(|board| &board.models) {
            files.extend(["html", "json"].map(|form| format!("card/{}.{form}", slug(&model.name))));
        }
        let runs = Ledger::open_to_read(&self.store)?.runs()?;
        files.extend(runs.iter().flat_map(answer_pages).map(|page| format!("puzzle/{page}.html")));
        let archive = Archive::open_to_read(&self.store)?;
        for series in archive.all_series()? {
            files.push(format!("series/{}.html", slug(&series.name)));
            let games = archive.games(&series)?;
            files.extend(games.iter().map(|game| format!("series-game/{}.html", game.id)));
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
        let main = || Ok::<_, Error>(Scope::of(self.pools()?.remove(0)));
        match (folder, name, form) {
            ("", "index", "html") => self.standings(&main()?, "html", ""),
            ("", "games", "html") => self.games(query),
            ("", "forfeits", "html") => self.forfeits(),
            ("", "runs", "html") => self.runs(),
            ("", "method", "html") => self.method(),
            ("", "puzzles", "html") => self.puzzles(),
            ("", "agents", "html") => self.agents(),
            ("", "pulse", "txt") => Ok(self.change_mark().into_bytes()),
            ("data", "standings", "json" | "csv") => self.standings(&main()?, form, "../"),
            ("data", "games", "json") => self.games_json(),
            ("data", "games", "js") => self.games_script(),
            ("data", "games", "csv") => self.games_csv(),
            ("board", _, "html" | "json" | "csv") => {
                self.standings(&self.scope(name)?, form, "../")
            }
            ("engine", _, "html") => {
                self.engine(find(&self.engines, |known| slug(&known.engine.name) == name)?)
            }
            ("run", _, "html") => self.run(&find(self.store.run_ids()?, |id| slug(id) == name)?),
            ("card", _, "html" | "json") => self.card(name, form),
            ("game", _, "html") => self.game(name.parse().or(Err(Error::NotFound))?),
            ("game", _, "pgn") => self.pgn(name.parse().or(Err(Error::NotFound))?),
            ("puzzle", _, "html") => {
                let ledger = Ledger::open_to_read(&self.store)?;
                let page_of = |run| {
                    answer_pages(&run).iter().position(|page| page == name).map(|page| (run, page))
                };
                let (run, page) =
                    ledger.runs()?.into_iter().find_map(page_of).ok_or(Error::NotFound)?;
                self.puzzle_run(&ledger, &run, page)
            }
            ("series", _, "html") => {
                let archive = Archive::open_to_read(&self.store)?;
                self.series(&archive, find(archive.all_series()?, |it| slug(&it.name) == name)?)
            }
            ("series-game", _, "html") => self.series_game(name.parse().or(Err(Error::NotFound))?),
            _ => Err(Error::NotFound),
        }
    }

    fn scope(&self, name: &str) -> Result<Scope, Error> {
        let pool_slug = name.split("--").next().unwrap_or_default();
        let pool = find(self.pools()?, |pool| slug(&pool.to_string()) == pool_slug)?;
        if name == pool_slug {
            return Ok(Scope::of(pool));
        }
        find(self.scopes(&pool)?, |scope| scope.slug() == name)
    }
}

fn find<T>(all: impl IntoIterator<Item = T>, is_it: impl FnMut(&T) -> bool) -> Result<T, Error> {
    all.into_iter().find(is_it).ok_or(Error::NotFound)
}
