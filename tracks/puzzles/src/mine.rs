//! Making puzzles from games that were played here, and checking puzzles with an engine.

use std::collections::HashSet;

use records::{Digest, GameRecord, Score, StopFlag};
use referee::{Analyst, Board, Candidate};
use sandbox::Jail;
use serde::Serialize;
use shakmaty::Position as _;
use store::{Filter, Store};

use crate::{Error, Puzzle, Set, SetFiles, WrittenSets, puzzle::board};

/// Every position of a game is first looked at this deeply.
const SCREEN_DEPTH: u32 = 6;
const MAX_LENGTH: usize = 5;

/// What a move must be worth, and by how much it must lead the next, in winning chances from -1 to 1.
#[derive(Clone, Copy)]
struct Threshold {
    best: f64,
    lead: f64,
}

/// A mined move wins about three pawns, and no other keeps much.
const MINED: Threshold = Threshold { best: 0.5, lead: 0.6 };
/// A second search gives other scores, so it need only find that the same move is clearly the best.
const CONFIRMED: Threshold = Threshold { best: 0.3, lead: 0.3 };

/// Winning chances on the curve that Lichess fitted to its players' games.
fn chances(score: Score) -> f64 {
    match score {
        Score::Cp(cp) => 2.0 / (1.0 + (-0.00368 * f64::from(cp)).exp()) - 1.0,
        Score::Mate(moves) => f64::from(moves.signum()),
    }
}

/// The only good move, if there is one and it is not also the only legal one.
fn only_move(
    analyst: &mut Analyst,
    board: &Board,
    depth: u32,
    threshold: Threshold,
) -> Result<Option<Candidate>, Error> {
    if board.position().legal_moves().len() < 2 {
        return Ok(None);
    }
    let [best, next] = &analyst.best_moves(board, depth, 2)?[..] else { return Ok(None) };
    let (ours, theirs) = (chances(best.score), chances(next.score));
    Ok((ours >= threshold.best && ours - theirs >= threshold.lead).then(|| best.clone()))
}

/// Mines up to `count` puzzles from the home's games, the latest first and at most one from each, and
/// deals them in turn to the test set and the training set. `progress` is told how many are found,
/// and of how many. After a stop, those found so far are written.
pub fn mine(
    store: &Store,
    count: u32,
    depth: u32,
    files: &SetFiles,
    stop: &StopFlag,
    progress: impl Fn(usize, usize),
) -> Result<WrittenSets, Error> {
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
    let analyst = &mut engines::analyst(store, &Jail::new()?)?;
    let (mut puzzles, mut seen) = (Vec::new(), HashSet::new());
    for &id in ids.iter().rev() {
        progress(puzzles.len(), count);
        if puzzles.len() == count || stop.is_set() {
            break;
        }
        let game = store.game_without_log(id)?;
        // A game that was imported may be public, and so have been seen.
        let found = if game.origin.is_none() { in_game(analyst, &game, depth)? } else { None };
        let is_new = |puzzle: &Puzzle| puzzle.positions().into_iter().all(|it| seen.insert(it.fen));
        puzzles.extend(found.filter(is_new));
    }
    if let Some(held) = ["0 puzzles", "1 puzzle"].get(puzzles.len()) {
        return Err(Error::TooFewGames(format!("the games hold {held}")));
    }
    let half = |first| puzzles.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>();
    files.write(&half(1), &half(0))
}

fn in_game(analyst: &mut Analyst, game: &GameRecord, depth: u32) -> Result<Option<Puzzle>, Error> {
    let Ok(mut played) = Board::new(&game.spec.opening) else { return Ok(None) };
    for record in &game.moves {
        let (fen, material) = (played.fen(), played.position().board().occupied());
        if played.play_uci(&record.uci).is_err() {
            break;
        }
        // A plain recapture is too easy to be a puzzle.
        let took = played.position().board().occupied().count() < material.count();
        let glance = only_move(analyst, &board(&played.fen()), SCREEN_DEPTH, MINED)?;
        if glance.is_none_or(|best| took && best.uci[2..4] == record.uci[2..4]) {
            continue;
        }
        let moves = solution(analyst, &played.fen(), record.uci.clone(), depth)?;
        if !moves.is_empty() {
            let names = &game.spec.engines;
            let id = format!("{:.8}", Digest::of(format!("{fen} {}", record.uci)));
            let game = format!("{} - {}", names.white.name, names.black.name);
            let mut puzzle = Puzzle { id, fen, moves, rating: None, themes: Vec::new(), game };
            puzzle.themes = themes(&puzzle);
            return Ok(Some(puzzle));
        }
    }
    Ok(None)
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

/// What a second search makes of some sets.
#[derive(Serialize)]
pub struct Confirmation {
    pub puzzles: usize,
    /// In how many puzzles each of the solver's moves is the only good one.
    pub confirmed: usize,
    pub engine: String,
    pub depth: u32,
    #[serde(rename = "doubts")]
    pub unconfirmed: Vec<Unconfirmed>,
}

#[derive(Serialize)]
pub struct Unconfirmed {
    pub puzzle: String,
    /// The first of the solver's turns at which its move is not the only good one.
    pub turn: usize,
}

/// Searches every position of `sets`, or of the two that ship if none is given. `progress` is told
/// how many puzzles are done, and of how many.
pub fn confirm(
    store: &Store,
    sets: Vec<Set>,
    depth: u32,
    progress: impl Fn(usize, usize),
) -> Result<Confirmation, Error> {
    let sets = if sets.is_empty() { vec![Set::mined_train(), Set::mined_test()] } else { sets };
    let all: Vec<_> = sets.into_iter().flat_map(|set| set.puzzles).collect();
    let (mut analyst, mut unconfirmed) = (engines::analyst(store, &Jail::new()?)?, Vec::new());
    for (done, puzzle) in all.iter().enumerate() {
        progress(done, all.len());
        for position in puzzle.positions() {
            let found = only_move(&mut analyst, &board(&position.fen), depth, CONFIRMED)?;
            if found.is_none_or(|best| best.uci != position.reference) {
                unconfirmed.push(Unconfirmed { puzzle: position.puzzle, turn: position.turn });
                break;
            }
        }
    }
    let (puzzles, engine) = (all.len(), analyst.name().unwrap_or("Stockfish").to_owned());
    Ok(Confirmation { puzzles, confirmed: puzzles - unconfirmed.len(), engine, depth, unconfirmed })
}
