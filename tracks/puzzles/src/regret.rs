//! How much worse each answer is than an engine's best move.

use records::{Score, Termination};
use referee::{Analyst, Board, Failure};
use sandbox::Jail;
use store::Store;

use crate::{AnswerRow, Error, Ledger, Regret, RegretParts, Run, Verdict, puzzle::board};

/// What the paper counts for a mate. An illegal or missing move costs twice that.
const MATE_CP: i32 = 100_000;

/// What an answer's regret stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Loss {
    Centipawns(i32),
    /// It misses a mate or allows one.
    Mate,
    NoMove,
}

impl Loss {
    /// That of an answer whose regret has been measured.
    pub fn of(row: &AnswerRow) -> Option<Loss> {
        Some(match row.regret_cp? {
            _ if row.judgement.played.is_none() => Loss::NoMove,
            cp if cp >= MATE_CP / 2 => Loss::Mate,
            cp => Loss::Centipawns(cp),
        })
    }
}

impl RegretParts {
    pub(crate) fn of(rows: &[AnswerRow]) -> RegretParts {
        let losses = || rows.iter().filter_map(Loss::of);
        let ordinary = losses().filter_map(|loss| {
            if let Loss::Centipawns(cp) = loss { Some(f64::from(cp)) } else { None }
        });
        let [mates, without_move] =
            [Loss::Mate, Loss::NoMove].map(|kind| losses().filter(|&loss| loss == kind).count());
        RegretParts {
            mates,
            without_move,
            ordinary_mean_cp: rating::Summary::of(&ordinary.collect::<Vec<_>>()).mean,
        }
    }
}

/// Measures the regret of the run `name`, and stores it in place of any earlier measurement.
/// `progress` is told how many positions are done, and of how many.
pub fn add_regret(
    store: &Store,
    name: &str,
    depth: u32,
    min_length: usize,
    progress: impl Fn(usize, usize),
) -> Result<Run, Error> {
    let mut run = Ledger::open_to_read(store)?.run(name)?;
    let ledger = Ledger::open(store)?;
    let analyst = &mut engines::analyst(store, &Jail::new()?)?;
    let engine = analyst.name().unwrap_or_default().to_owned();
    let mut rows = ledger.rows(&run)?;
    rows.iter_mut().for_each(|row| row.regret_cp = None);
    // A call that the provider failed says nothing about the model.
    let counts = |row: &&mut AnswerRow| {
        row.position.length >= min_length && row.judgement.verdict != Verdict::Error
    };
    let measured: Vec<_> = rows.iter_mut().filter(counts).collect();
    let (mut regrets, total) = (Vec::new(), measured.len());
    let mut search = |board: &Board, depth| {
        ledger.analysis((&engine, depth, &board.fen()), || best(analyst, board, depth))
    };
    for row in measured {
        progress(regrets.len(), total);
        let regret = match &row.judgement.played {
            None => 2 * MATE_CP,
            Some(played) => {
                let mut after = board(&row.position.fen);
                let (best, best_cp) = search(&after, depth)?;
                after.play_uci(played).map_err(Failure::void)?;
                let cp = match after.termination() {
                    _ if *played == best => best_cp,
                    Some(Termination::Checkmate) => MATE_CP,
                    Some(_) => 0,
                    None => -search(&board(&after.fen()), depth.saturating_sub(1).max(1))?.1,
                };
                (best_cp - cp).max(0)
            }
        };
        row.regret_cp = Some(regret);
        regrets.push(f64::from(regret));
    }
    if regrets.is_empty() {
        let problem = format!("`{name}` has no answer in a puzzle of {min_length} moves or more");
        return Err(Error::Invalid(problem));
    }
    regrets.sort_by(f64::total_cmp);
    let median_cp = regrets[total / 2].midpoint(regrets[(total - 1) / 2]);
    let mean_cp = regrets.iter().sum::<f64>() / total as f64;
    let parts = Some(RegretParts::of(&rows));
    run.regret =
        Some(Regret { engine, depth, min_length, positions: total, mean_cp, median_cp, parts });
    ledger.save(&run, &rows)?;
    Ok(run)
}

fn best(analyst: &mut Analyst, board: &Board, depth: u32) -> Result<(String, i32), Error> {
    let best = analyst.best_moves(board, depth, 1)?.pop();
    let best = best.ok_or_else(|| Failure::void("no move was scored"))?;
    Ok(match best.score {
        Score::Cp(cp) => (best.uci, cp),
        Score::Mate(moves) => (best.uci, MATE_CP * moves.signum()),
    })
}
