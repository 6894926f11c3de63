//! Sets of puzzles that were drawn, mined or confirmed.

use puzzles::{
    Confirmation, DrawnSets, Mined, SourceSummary, Unconfirmed, WrittenSet, WrittenSets,
};

pub fn written(sets: &WrittenSets) -> String {
    let line = |set: &WrittenSet| {
        format!("{}: {} puzzles, {} positions", set.file, set.puzzles, set.positions)
    };
    format!("{}\n{}", line(&sets.train), line(&sets.test))
}

pub fn mined(Mined { sets, games, longer }: &Mined) -> String {
    let (games, puzzles) =
        (crate::count(*games as u64, "game"), sets.train.puzzles + sets.test.puzzles);
    format!(
        "{games} gave {puzzles} puzzles, of which {longer} have two moves or more.\n{}",
        written(sets)
    )
}

pub fn drawn(DrawnSets { sets, source, .. }: &DrawnSets) -> String {
    let SourceSummary { rows, sha256 } = source;
    format!("The source has {rows} rows, and the SHA-256 {sha256}\n{}", written(sets))
}

/// A warning, if the sets are smaller than they were meant to be.
pub fn shortfall(DrawnSets { sets, wanted, .. }: &DrawnSets) -> Option<String> {
    (sets.train.puzzles < *wanted).then(|| {
        format!("warning: the source has too few puzzles that fit to give each set {wanted}")
    })
}

/// Each puzzle that was not confirmed, and how many were.
pub fn confirmation(confirmation: &Confirmation) -> String {
    let Confirmation { puzzles, confirmed, engine, depth, unconfirmed } = confirmation;
    let line = |Unconfirmed { puzzle, turn }: &_| {
        format!("{puzzle}: the solver's move {turn} is not the only good one\n")
    };
    let lines: String = unconfirmed.iter().map(line).collect();
    format!("{lines}{engine} at depth {depth} confirms {confirmed} of {puzzles}.")
}
