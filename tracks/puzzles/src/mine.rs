//! Making puzzles from games that were played here.

use std::collections::HashSet;

use records::{Digest, GameRecord, StopFlag};
use referee::{Analyst, Board};
use sandbox::Jail;
use serde::Serialize;
use shakmaty::Position as _;
use store::{Filter, Store};

use crate::{
    Error, Puzzle, SetFiles, WrittenSets,
    difficulty::Grader,
    only_move::{MINED, chances, only_move},
    puzzle::board,
};

/// Every position of a game is first looked at this deeply.
const SCREEN_DEPTH: u32 = 7;
/// A position is searched in full only if the move before it gave away this much, in winning chances.
const LEAST_BLUNDER: f64 = 0.35;
/// No puzzle begins where either side's chances are this good already.
const DECIDED: f64 = 0.8;
/// The nodes of the weak engine, which then sees a piece that hangs, but seldom a fork.
const WEAK_NODES: u32 = 2000;
/// One game's puzzles begin at least so far apart, or they would repeat one idea.
const PLIES_APART: usize = 10;
const MAX_LENGTH: usize = 5;

/// What `puzzles mine --json` prints.
#[derive(Serialize)]
pub struct Mined {
    #[serde(flatten)]
    pub sets: WrittenSets,
    /// How many games were searched.
    pub games: usize,
    /// How many of the puzzles have two moves or more.
    pub longer: usize,
}

/// Mines up to `count` puzzles from the home's games, the latest first, and grades them. `progress` is told
/// how many are found, and of how many. After a stop, those found so far are written.
pub fn mine(
    store: &Store,
    count: u32,
    depth: u32,
    files: &SetFiles,
    stop: &StopFlag,
    progress: impl Fn(usize, usize),
) -> Result<Mined, Error> {
    files.check(None)?;
    let count = count as usize;
    let mut ids = Vec::new();
    store.for_each_game(&Filter::default(), |game| {
        ids.push(game.id);
        Ok::<_, Error>(())
    })?;
    if ids.is_empty() {
        return Err(Error::TooFewGames("this home has no games".into()));
    }
    let jail = Jail::new()?;
    let (analyst, mut grader) =
        (&mut engines::analyst(store, &jail)?, Grader::start(store, &jail)?);
    let (mut found, mut seen, mut games) = (Found::default(), HashSet::new(), 0);
    for &id in ids.iter().rev() {
        progress(found.usable(), count);
        if found.usable() >= count || stop.is_set() {
            break;
        }
        let game = store.game_without_log(id)?;
        // A game that was imported may be public, and so have been seen.
        if game.origin.is_none() {
            games += 1;
            let is_new =
                |puzzle: &Puzzle| puzzle.positions().into_iter().all(|it| seen.insert(it.fen));
            in_game(analyst, grader.reference_engine(), &game, depth)?
                .into_iter()
                .filter(is_new)
                .for_each(|puzzle| found.add(games, puzzle));
        }
    }
    let chosen = found.choose(count);
    if let Some(held) = ["0 puzzles", "1 puzzle"].get(chosen.len()) {
        return Err(Error::TooFewGames(format!("the games hold {held}")));
    }
    let longer = chosen.iter().filter(|(_, puzzle)| puzzle.length() > 1).count();
    // One game's puzzles are alike, so they all go to one set.
    let (mut train, mut test) = (Vec::new(), Vec::new());
    for of_one_game in chosen.chunk_by(|a, b| a.0 == b.0) {
        let set = if test.len() <= train.len() { &mut test } else { &mut train };
        for (_, puzzle) in of_one_game {
            set.push(Puzzle { rating: Some(grader.rate(puzzle)?), ..puzzle.clone() });
        }
    }
    if train.is_empty() {
        return Err(Error::TooFewGames("all the puzzles are from one game".into()));
    }
    Ok(Mined { sets: files.write(&train, &test)?, games, longer })
}

/// The puzzles so far, each with the number of its game.
#[derive(Default)]
struct Found {
    one_move: Vec<(usize, Puzzle)>,
    longer: Vec<(usize, Puzzle)>,
}

impl Found {
    fn add(&mut self, game: usize, puzzle: Puzzle) {
        if puzzle.length() > 1 { &mut self.longer } else { &mut self.one_move }
            .push((game, puzzle));
    }

    /// How many there are, with no more than two of one move for each longer one. A few are always allowed,
    /// so that a small home gives a set too.
    fn usable(&self) -> usize {
        self.longer.len() + self.one_move.len().min((2 * self.longer.len()).max(4))
    }

    /// The longer ones and then as many others as there is room for, in the order of their games.
    fn choose(self, count: usize) -> Vec<(usize, Puzzle)> {
        let count = count.min(self.usable());
        let mut chosen: Vec<_> = self.longer.into_iter().chain(self.one_move).take(count).collect();
        chosen.sort_by_key(|&(game, _)| game);
        chosen
    }
}

/// The puzzles that begin in the game's positions, with the move that was played or with one that a weak
/// engine would play. Strong engines seldom blunder, and a weak one falls for what takes moves to see.
fn in_game(
    analyst: &mut Analyst,
    weak: &mut Analyst,
    game: &GameRecord,
    depth: u32,
) -> Result<Vec<Puzzle>, Error> {
    let Ok(mut played) = Board::new(&game.spec.opening) else { return Ok(Vec::new()) };
    let (mut puzzles, mut next_ply) = (Vec::new(), 0);
    for (ply, record) in game.moves.iter().enumerate() {
        let before = board(&played.fen());
        if played.play_uci(&record.uci).is_err() {
            break;
        }
        if ply < next_ply {
            continue;
        }
        let Some(best) = analyst.glance(&before, SCREEN_DEPTH)? else { continue };
        let mover_has = chances(best.score);
        if mover_has.abs() >= DECIDED {
            continue;
        }
        let mut tries = vec![record.uci.clone(), weak.move_within(&before, WEAK_NODES)?];
        tries.dedup();
        for blunder in tries.into_iter().filter(|uci| *uci != best.uci) {
            let Some(moves) = refutation(analyst, &before, blunder, mover_has, depth)? else {
                continue;
            };
            let (fen, names) = (before.fen(), &game.spec.engines);
            let id = format!("{:.8}", Digest::of(format!("{fen} {}", moves[0])));
            let game = format!("{} - {}", names.white.name, names.black.name);
            let puzzle = Puzzle { id, fen, moves, rating: None, themes: Vec::new(), game };
            puzzles.push(Puzzle { themes: themes(&puzzle), ..puzzle });
            next_ply = ply + PLIES_APART;
            break;
        }
    }
    Ok(puzzles)
}

/// A puzzle's moves, if `blunder` throws away the chances that its mover has, and only one line shows that.
fn refutation(
    analyst: &mut Analyst,
    before: &Board,
    blunder: String,
    mover_has: f64,
    depth: u32,
) -> Result<Option<Vec<String>>, Error> {
    let mut after = before.clone();
    if after.play_uci(&blunder).is_err() || after.termination().is_some() {
        return Ok(None);
    }
    let solver_has =
        analyst.glance(&after, SCREEN_DEPTH)?.map_or(0.0, |reply| chances(reply.score));
    if solver_has < MINED.best || solver_has + mover_has < LEAST_BLUNDER {
        return Ok(None);
    }
    let moves = solution(analyst, &after.fen(), blunder, depth)?;
    // A plain recapture is too easy to be a puzzle.
    let pieces = |board: &Board| board.position().board().occupied().count();
    let is_recapture = matches!(&moves[..], [theirs, ours] if pieces(&after) < pieces(before) && theirs[2..4] == ours[2..4]);
    Ok((!moves.is_empty() && !is_recapture).then_some(moves))
}

/// The line from `fen`, after the move `first`, for as long as the solver has one good move.
fn solution(
    analyst: &mut Analyst,
    fen: &str,
    first: String,
    depth: u32,
) -> Result<Vec<String>, Error> {
    // Each position is searched without its history, as a solver is shown it.
    let after = |before: &Board, uci: &str| {
        let mut next = before.clone();
        next.play_uci(uci).ok().map(|()| board(&next.fen()))
    };
    let (mut line, mut theirs, mut now) = (Vec::new(), first, board(fen));
    while line.len() < 2 * MAX_LENGTH {
        let Some(ours) = only_move(analyst, &now, depth, MINED)? else { break };
        let Some(next) = after(&now, &ours.uci) else { break };
        line.extend([theirs, ours.uci]);
        if next.termination().is_some() {
            break;
        }
        let Some(defence) = analyst.best_moves(&next, depth, 1)?.pop() else { break };
        let Some(next) = after(&next, &defence.uci) else { break };
        (theirs, now) = (defence.uci, next);
    }
    Ok(line)
}

/// Those of Lichess's themes that the line alone decides.
fn themes(puzzle: &Puzzle) -> Vec<String> {
    let length = ["oneMove", "short", "long"].get(puzzle.length() - 1).unwrap_or(&"veryLong");
    let mut themes = vec![length.to_string()];
    match puzzle.ends_in_mate() {
        Ok(true) => themes.extend(["mate".to_owned(), format!("mateIn{}", puzzle.length())]),
        _ => themes.push("advantage".to_owned()),
    }
    let promotes = puzzle.moves.iter().skip(1).step_by(2).any(|uci| uci.len() == 5);
    themes.extend(promotes.then(|| "promotion".to_owned()));
    themes
}
