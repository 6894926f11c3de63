//! Writes the opening book to stdout: `make book`.
//!
//! Each line is a seeded walk among the moves that Stockfish likes, kept if a deeper search finds
//! the final position level and no other line reaches it.

use std::collections::{HashMap, HashSet, hash_map::Entry};

use anyhow::Context;
use clap::Parser;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
use records::{Digest, Engine, Opening, Program, Score};
use referee::{Analyst, Board, Launch};

/// A move is natural if it is one of the best few, and nearly as good as the best.
const CHOICES: u32 = 5;
/// The depth at each ply of a line. The first moves are few and shared, so they can be searched well.
const CHOICE_DEPTHS: [u32; 8] = [18, 16, 13, 11, 9, 8, 8, 8];
const CHOICE_MARGIN_CP: i32 = 30;
const VERDICT_DEPTH: u32 = 12;
const LEVEL_CP: i32 = 60;

#[derive(Parser)]
struct Args {
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value_t = 1000)]
    lines: usize,
}

fn main() -> anyhow::Result<()> {
    sandbox::launch_if_asked();
    let Args { seed, lines } = Args::parse();
    let executable = engines::find_stockfish()?;
    let program = Program::Binary(Digest::of(std::fs::read(&executable)?));
    let launch = Launch::new(&sandbox::Jail::new()?, executable);
    let analyst =
        Analyst::start(launch, Engine::new("stockfish", program, "stockfish"), brief::LIMITS)?;
    println!("# Made by `make book` with {}, seed {seed}.", analyst.name().unwrap_or("Stockfish"));

    let mut walker =
        Walker { analyst, random: ChaCha8Rng::seed_from_u64(seed), choices: HashMap::new() };
    let (mut reached, mut kept) = (HashSet::new(), 0);
    while kept < lines {
        let board = walker.walk()?;
        let placement = board.fen().split(' ').next().map(str::to_owned);
        if reached.insert(placement) && walker.is_level(&board)? {
            println!("{}", board.to_opening().moves.join(" "));
            kept += 1;
        }
    }
    Ok(())
}

struct Walker {
    analyst: Analyst,
    random: ChaCha8Rng,
    /// The natural moves of each position met so far.
    choices: HashMap<String, Vec<String>>,
}

impl Walker {
    fn walk(&mut self) -> anyhow::Result<Board> {
        let mut board = Board::new(&Opening::default())?;
        for depth in CHOICE_DEPTHS {
            let choices = match self.choices.entry(board.fen()) {
                Entry::Occupied(known) => known.into_mut(),
                Entry::Vacant(new) => new.insert(natural_moves(&mut self.analyst, &board, depth)?),
            };
            // The better of two draws, so that main lines are commoner than sidelines.
            let mut draw = || self.random.random_range(..choices.len());
            board.play_uci(&choices[draw().min(draw())])?;
        }
        Ok(board)
    }

    fn is_level(&mut self, board: &Board) -> anyhow::Result<bool> {
        let best = self.analyst.best_moves(board, VERDICT_DEPTH, 1)?;
        Ok(best.first().is_some_and(|best| centipawns(best.score).abs() <= LEVEL_CP))
    }
}

fn natural_moves(analyst: &mut Analyst, board: &Board, depth: u32) -> anyhow::Result<Vec<String>> {
    let candidates = analyst.best_moves(board, depth, CHOICES)?;
    let best = centipawns(candidates.first().context("Stockfish found no move")?.score);
    let natural = candidates.into_iter().filter(|c| centipawns(c.score) >= best - CHOICE_MARGIN_CP);
    Ok(natural.map(|candidate| candidate.uci).collect())
}

fn centipawns(score: Score) -> i32 {
    match score {
        Score::Cp(cp) => cp,
        Score::Mate(moves) => moves.signum() * 100_000,
    }
}
