//! Making puzzles from games that were played here, and checking puzzles with an engine.

use std::collections::HashSet;

use records::{Digest, GameRecord, Score};
use referee::{Analyst, Board, Candidate};
use serde::Serialize;
use shakmaty::Position as _;
use store::{Filter, Store};

use crate::{Error, Puzzle, Set, puzzle::board};

/// Every position of a game is first looked at this deeply.
const SCREEN_DEPTH: u32 = 6;
const MAX_LENGTH: usize = 5;

/// What a move must be worth, and by how much it must lead the next, in winning chances from -1 to 1.
#[derive(Clone, Copy)]
struct Bar {
    best: f64,
    lead: f64,
}

/// A mined move wins about three pawns, and no other keeps much.
const MINED: Bar = Bar { best: 0.5, lead: 0.6 };
/// A second search sees other figures, so it need only find the same move clearly alone.
const CONFIRMED: Bar = Bar { best: 0.3, lead: 0.3 };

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
    bar: Bar,
) -> Result<Option<Candidate>, Error> {
    if board.position().legal_moves().len() < 2 {
        return Ok(None);
    }
    let [best, next] = &analyst.best_moves(board, depth, 2)?[..] else { return Ok(None) };
    let (ours, theirs) = (chances(best.score), chances(next.score));
    Ok((ours >= bar.best && ours - theirs >= bar.lead).then(|| best.clone()))
}

/// Mines up to `count` puzzles from the home's games, the latest first and at most one from each.
/// `go_on` is told how many games have been searched and how many puzzles found.
pub fn mine(
    store: &Store,
    analyst: &mut Analyst,
    count: usize,
    depth: u32,
    mut go_on: impl FnMut(usize, usize) -> bool,
) -> Result<Vec<Puzzle>, Error> {
    let mut ids = Vec::new();
    store.for_each_game(&Filter::default(), |game| {
        ids.push(game.id);
        Ok::<_, Error>(())
    })?;
    let (mut puzzles, mut seen) = (Vec::new(), HashSet::new());
    for (searched, &id) in ids.iter().rev().enumerate() {
        if puzzles.len() == count || !go_on(searched, puzzles.len()) {
            break;
        }
        let game = store.game_without_log(id)?;
        // A game that was imported may be public, and so have been seen.
        let found = if game.origin.is_none() { in_game(analyst, &game, depth)? } else { None };
        let is_new = |puzzle: &Puzzle| puzzle.positions().into_iter().all(|it| seen.insert(it.fen));
        puzzles.extend(found.filter(is_new));
    }
    Ok(puzzles)
}

fn in_game(analyst: &mut Analyst, game: &GameRecord, depth: u32) -> Result<Option<Puzzle>, Error> {
    let Ok(mut played) = Board::new(&game.spec.opening) else { return Ok(None) };
    for record in &game.moves {
        let (fen, material) = (played.fen(), played.position().board().occupied());
        if played.play_uci(&record.uci).is_err() {
            break;
        }
        // Taking back what has just taken is no puzzle.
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

/// A puzzle that a search does not bear out.
#[derive(Clone, Debug, Serialize)]
pub struct Doubt {
    /// The puzzle's id.
    pub puzzle: String,
    /// The first of the solver's turns at which its move is not the only good one.
    pub turn: usize,
}

/// Searches every position of a set, and returns the puzzles that it does not bear out. `progress` is
/// told how many have been checked.
pub fn confirm(
    set: &Set,
    analyst: &mut Analyst,
    depth: u32,
    progress: impl Fn(usize),
) -> Result<Vec<Doubt>, Error> {
    let mut doubts = Vec::new();
    for (checked, puzzle) in set.puzzles.iter().enumerate() {
        progress(checked);
        for position in puzzle.positions() {
            let found = only_move(analyst, &board(&position.fen), depth, CONFIRMED)?;
            if found.is_none_or(|best| best.uci != position.reference) {
                doubts.push(Doubt { puzzle: position.puzzle, turn: position.turn });
                break;
            }
        }
    }
    Ok(doubts)
}
