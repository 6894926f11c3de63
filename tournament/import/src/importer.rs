//! Storing what a source holds, under one label.

use std::{cell::Cell, collections::BTreeSet, fs::File, io::Read, mem, path::Path};

use records::{BySide, EngineName, GameRecord, Program, Side, Termination};
use referee::pgn::{Encoding, MAX_PLAYERS, PgnError};
use sandbox::Jail;
use serde::Serialize;
use store::{Lock, Store};

use crate::{
    Error, Source, SourceKind, bundle,
    foreign::{ForeignGame, ForeignRun, Visit},
    generations, original, pgn,
    players::{self, Players},
    rounds::Rounds,
    runs,
};

/// How many games, or how many of their raw lines, are stored in one transaction.
const BATCH_GAMES: usize = 500;
const BATCH_LINES: usize = 200_000;
/// How many of the games that are left out, or have no result, are named.
const MAX_NAMED: usize = 100;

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
    /// How many games of a PGN file were left out for another reason. The warnings name the first.
    pub left_out: u64,
    /// The engines that were new.
    pub engines: Vec<EngineName>,
    /// The runs that were new.
    pub runs: Vec<EngineName>,
    pub warnings: Vec<String>,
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
        let label = players::as_name(&label.to_lowercase(), 40).to_string();
        let players = Players::load(store, &label)?;
        let (rounds, report) = Default::default();
        Ok(Importer { store, label, players, rounds, report, _alone })
    }

    /// Takes in one source. A PGN file is in UTF-8 unless an `encoding` is given. `note` is told of each engine before
    /// it is built, and of any warning that cannot wait.
    pub fn add(
        &mut self,
        Source { kind, path }: &Source,
        encoding: Option<&'static Encoding>,
        note: &dyn Fn(&str),
    ) -> Result<(), Error> {
        match kind {
            SourceKind::Competition => {
                let competition = original::Competition::open(path)?;
                self.check_games(|visit| competition.for_each_game(visit))?;
                self.add_games(|visit| competition.for_each_game(visit))
            }
            SourceKind::Pgn => self.add_pgn(path, encoding),
            SourceKind::Generations => {
                let folders = generations::folders(path)?;
                folders.iter().try_for_each(|folder| generations::read(folder).map(drop))?;
                folders.iter().try_for_each(|it| self.add_run(generations::read(it)?, note))
            }
            SourceKind::Bundle => {
                // A bundle's games against rungs are rated through the home's ladder.
                if let Some(missing) = engines::register_anchors(self.store, &Jail::new()?)? {
                    note(&missing.warning());
                }
                engines::register_rungs(self.store)?;
                let mut run = None;
                self.check_games(|visit| bundle::read(path, visit).map(|read| run = Some(read)))?;
                self.players.share_ladder(self.store)?;
                run.into_iter().try_for_each(|run| self.add_run(run, note))?;
                self.add_games(|visit| bundle::read(path, visit).map(drop))
            }
        }
    }

    pub fn finish(self) -> Imported {
        Imported { engines: self.players.added, ..self.report }
    }

    /// Fails if every game of the file must be left out.
    fn add_pgn(&mut self, path: &Path, encoding: Option<&'static Encoding>) -> Result<(), Error> {
        let read = |visit: Visit, left_out: pgn::LeftOut| {
            let read = |text: &mut dyn Read| pgn::for_each_game(text, encoding, visit, left_out);
            store::read_unpacked(File::open(path)?, read)?
        };
        let (kept, left_out, mut first, mut without_result) =
            (Cell::new(0), Cell::new(0), Vec::new(), Vec::new());
        self.check_games(|visit| {
            let keep: Visit = &mut |foreign| {
                kept.update(|kept: u64| kept + 1);
                if foreign.game.result.is_none() && without_result.len() < MAX_NAMED {
                    without_result.push(kept.get() + left_out.get());
                }
                visit(foreign)
            };
            read(keep, &mut |game, why| {
                left_out.update(|left_out| left_out + 1);
                first.extend((first.len() < MAX_NAMED).then_some((game, why)));
            })
        })?;
        if let (0, Some((game, why))) = (kept.get(), first.first().cloned()) {
            return Err(Error::Unplayable { game, why });
        }
        let (file, warnings) = (path.display(), &mut self.report.warnings);
        warnings.extend(
            first.iter().map(|(game, why)| format!("{file}, game {game} is left out: {why}")),
        );
        warnings
            .extend(without_result.iter().map(|game| format!("{file}, game {game} has no result")));
        self.report.left_out += left_out.get();
        self.add_games(|visit| read(visit, &mut |_, _| {}))
    }

    fn add_run(&mut self, run: ForeignRun, note: &dyn Fn(&str)) -> Result<(), Error> {
        let name = self.players.name(self.store, &run.id)?;
        let known = self.store.engine(&name)?;
        if known.run.is_none() && known.engine.program == Program::Absent {
            note(&format!("Taking in {name}."));
            self.report.warnings.extend(runs::install(self.store, known, run)?);
            self.report.runs.push(name);
        }
        Ok(())
    }

    fn check_games(&self, read: impl FnOnce(Visit) -> Result<(), Error>) -> Result<(), Error> {
        let mut names = BTreeSet::new();
        read(&mut |ForeignGame { game, origin, .. }| {
            let illegal = |cause| Error::Invalid(format!("game {}: {cause}", origin.id));
            referee::Board::after(&game).map_err(illegal)?;
            names.extend(Side::BOTH.map(|side| game.spec.engines[side].name.to_string()));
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
    fn adopt(&mut self, foreign: ForeignGame) -> Result<Option<GameRecord>, Error> {
        let ForeignGame { mut game, mut origin, pair } = foreign;
        let BySide { white, black } = &mut game.spec.engines;
        // These are still the source's ids, in which letter case may be all that tells two players apart.
        if *white.name == *black.name || white.name.is_empty() || black.name.is_empty() {
            self.report.unnamed += 1;
            return Ok(None);
        }
        for engine in [white, black] {
            engine.name = self.players.name(self.store, &engine.name)?;
        }
        game.spec.pool.imports.insert(0, self.label.clone());
        self.report.pools.insert(game.spec.pool.to_string());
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
