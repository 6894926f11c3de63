//! Taking in other people's results: the original ChessBench's, a PGN file, or a run's bundle.
//!
//! Each source is read through once before anything is stored, so a bad one leaves the home as it
//! was. Engines and games are known by their ids at the source, so an import can be repeated.

mod bundle;
mod generations;
mod original;
mod pgn;
mod players;
mod rounds;
mod runs;

use std::{collections::BTreeSet, io, mem, path::Path};

use records::{
    BySide, Digest, Engine, GameRecord, GameResult, GameSpec, Origin, Program, Side, Termination,
    TimeControl,
};
use serde::Serialize;
use store::{Lock, Store};

pub use self::bundle::write_bundle;
use self::{players::Players, rounds::Rounds};
use crate::{Error, PgnError, pgn_text::MAX_PLAYERS};

const POOL_PREFIX: &str = "import:";
/// How many games, or how many of their raw lines, are stored in one transaction.
const BATCH_GAMES: usize = 500;
const BATCH_LINES: usize = 200_000;

/// Whether the pool holds imported games, other than a bundle's non-standard ones.
pub(crate) fn is_imported_pool(pool: &str) -> bool {
    pool.starts_with(POOL_PREFIX) && !pool.contains(',')
}

/// Something to import.
pub enum Source<'a> {
    /// The original ChessBench's `competition.sqlite3`.
    Competition(&'a Path),
    /// The original ChessBench's `generations` folder.
    Generations(&'a Path),
    /// What [`write_bundle`] wrote.
    Bundle(&'a Path),
    /// PGN in UTF-8, which this opens afresh for each reading.
    Pgn(&'a dyn Fn() -> io::Result<Box<dyn io::Read>>),
}

/// What an import has done.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Imported {
    /// The pools that hold the source's games.
    pub pools: BTreeSet<String>,
    /// How many games were new.
    pub games: u64,
    /// How many of those have no result, and are kept as void.
    pub unfinished: u64,
    /// How many games the home had already.
    pub known_games: u64,
    /// How many games were left out, since they do not name two different players.
    pub unnamed: u64,
    /// The engines that were new.
    pub engines: Vec<String>,
    /// The runs that were new.
    pub runs: Vec<String>,
    /// What the user should know.
    pub warnings: Vec<String>,
}

/// A game as its source has it. Its engines' names are their ids there, and its pool is the
/// standard one unless the source has pools too.
struct Foreign {
    game: GameRecord,
    origin: Origin,
    /// What it has in common with the other game of its pair, if it may have one.
    pair: Option<String>,
}

type Visit<'a> = &'a mut dyn FnMut(Foreign) -> Result<(), Error>;

impl Foreign {
    /// A game of which only this much is known so far.
    fn new(id: String, players: BySide<String>, result: Option<GameResult>) -> Foreign {
        let engines = BySide::from_fn(|side| Engine::new(&players[side], Program::Absent, ""));
        let spec =
            GameSpec::new(brief::STANDARD_POOL, engines, TimeControl::Unknown, Default::default());
        let termination = result.map_or(Termination::Void, |_| Termination::Adjudicated);
        let game = GameRecord::new(spec, result, termination);
        Foreign { game, origin: Origin { id, ..Origin::default() }, pair: None }
    }
}

/// An id for what has none at its source. It is stored, so `essence` must give the same JSON in every
/// release, or an import would be doubled when it is repeated.
fn fingerprint(essence: &impl Serialize) -> String {
    format!("{:.32}", Digest::of(store::to_json(essence)))
}

/// Imports sources into a home under one label, which names their pool and ends their engines'
/// names.
pub struct Importer<'a> {
    store: &'a Store,
    label: String,
    players: Players,
    rounds: Rounds,
    report: Imported,
    _alone: Lock,
}

impl<'a> Importer<'a> {
    /// Characters that a name cannot hold are dropped from `label`.
    pub fn new(store: &'a Store, label: &str) -> Result<Importer<'a>, Error> {
        let _alone = Lock::take(store, "import", "`chessbench import`")?;
        let label = players::as_name(&label.to_lowercase(), 40);
        let players = Players::load(store, &label)?;
        let (rounds, report) = Default::default();
        Ok(Importer { store, label, players, rounds, report, _alone })
    }

    /// Takes in one source. `building` is told of each engine before it is built.
    pub fn add(&mut self, source: Source, building: &dyn Fn(&str)) -> Result<(), Error> {
        match source {
            Source::Competition(path) => {
                let competition = original::Competition::open(path)?;
                self.check_games(|visit| competition.for_each_game(visit))?;
                self.add_games(|visit| competition.for_each_game(visit))
            }
            Source::Pgn(open) => {
                self.check_games(|visit| pgn::for_each_game(open, visit))?;
                self.add_games(|visit| pgn::for_each_game(open, visit))
            }
            Source::Generations(path) => {
                let folders = generations::folders(path)?;
                folders.iter().try_for_each(|folder| generations::read(folder).map(drop))?;
                folders.iter().try_for_each(|it| self.add_run(generations::read(it)?, building))
            }
            Source::Bundle(path) => {
                let mut run = None;
                self.check_games(|visit| bundle::read(path, visit).map(|read| run = Some(read)))?;
                self.players.share_ladder(self.store)?;
                run.into_iter().try_for_each(|run| self.add_run(run, building))?;
                self.add_games(|visit| bundle::read(path, visit).map(drop))
            }
        }
    }

    /// What was done.
    pub fn finish(self) -> Imported {
        Imported { engines: self.players.into_added(), ..self.report }
    }

    fn check_games(&self, read: impl FnOnce(Visit) -> Result<(), Error>) -> Result<(), Error> {
        let mut names = BTreeSet::new();
        read(&mut |Foreign { game, origin, .. }| {
            let illegal = |cause| Error::Import(format!("game {}: {cause}", origin.id));
            referee::Board::after(&game).map_err(illegal)?;
            names.extend(Side::BOTH.map(|side| game.spec.engines[side].name.clone()));
            match names.len() > MAX_PLAYERS {
                true => Err(PgnError::TooManyPlayers.into()),
                false => Ok(()),
            }
        })
    }

    fn add_games(&mut self, read: impl FnOnce(Visit) -> Result<(), Error>) -> Result<(), Error> {
        let (mut batch, mut lines) = (Vec::new(), 0);
        read(&mut |foreign| {
            let Some(game) = self.adopt(foreign)? else { return Ok(()) };
            lines += game.log.len();
            batch.push(game);
            if batch.len() >= BATCH_GAMES || lines >= BATCH_LINES {
                lines = 0;
                self.store.add_games(mem::take(&mut batch))?;
            }
            Ok(())
        })?;
        Ok(self.store.add_games(batch).map(drop)?)
    }

    /// The game as the home will hold it, unless it has it already or cannot use it.
    fn adopt(&mut self, foreign: Foreign) -> Result<Option<GameRecord>, Error> {
        let Foreign { mut game, mut origin, pair } = foreign;
        let BySide { white, black } = &mut game.spec.engines;
        if white.name == black.name || white.name.is_empty() || black.name.is_empty() {
            self.report.unnamed += 1;
            return Ok(None);
        }
        for engine in [white, black] {
            engine.name = self.players.name(self.store, &engine.name)?;
        }
        game.spec.pool = match game.spec.pool.as_str() {
            brief::STANDARD_POOL => format!("{POOL_PREFIX}{}", self.label),
            other => format!("{POOL_PREFIX}{},{other}", self.label),
        };
        self.report.pools.insert(game.spec.pool.clone());
        origin.label.clone_from(&self.label);
        let pair = pair.filter(|_| game.termination != Termination::Void);
        if let Some(id) = self.store.imported_game(&origin)? {
            self.report.known_games += 1;
            self.rounds.remember(&game.spec, pair, self.store.game_summary(id)?.round);
            return Ok(None);
        }
        game.spec.round = self.rounds.assign(self.store, &game.spec, pair)?;
        self.report.games += 1;
        self.report.unfinished += u64::from(game.result.is_none());
        game.origin = Some(origin);
        Ok(Some(game))
    }
}
