//! Drawing a training set and a test set from a file of any size.
//!
//! Each row gets a lot from the seed and its own line, and each cell keeps the rows with the lowest
//! lots. So the order of the file does not matter, and a row is only replayed if it might be kept.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    ops::RangeInclusive,
    path::Path,
};

use records::Digest;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::{
    Error, Puzzle,
    set::MAX_PUZZLES,
    source::{self, RawRow},
};

/// What to draw.
#[derive(Clone, Debug)]
pub struct Drawing {
    /// Decides the lots.
    pub seed: u64,
    /// How many puzzles each set gets, drawn uniformly. With none, the paper's strata are filled.
    pub uniform: Option<usize>,
    /// Only puzzles with these ratings. One without a rating counts as 0.
    pub ratings: RangeInclusive<u32>,
    /// Only puzzles in which the solver has one of these numbers of moves, unless there are none.
    pub lengths: Vec<usize>,
    /// Only puzzles with one of these themes, unless there are none.
    pub themes: Vec<String>,
}

impl Default for Drawing {
    fn default() -> Drawing {
        Drawing {
            seed: 42,
            uniform: None,
            ratings: 0..=u32::MAX,
            lengths: Vec::new(),
            themes: Vec::new(),
        }
    }
}

/// Two sets that share no puzzle.
#[derive(Clone, Debug)]
pub struct Drawn {
    /// The training set.
    pub train: Vec<Puzzle>,
    /// The test set.
    pub test: Vec<Puzzle>,
    /// How many puzzles each was meant to have. They have fewer if the source ran short.
    pub wanted: usize,
    /// The hash of the source.
    pub sha256: Digest,
    /// How many rows it has.
    pub rows: u64,
}

/// The top of a bin of ratings, and a solver's length. In a uniform draw both are 0.
type Stratum = (u32, usize);

/// The puzzles with the lowest lots so far.
struct Cell {
    /// How many each set gets.
    quota: usize,
    kept: BTreeMap<u128, Puzzle>,
}

impl Cell {
    fn wants(&self, lot: &u128) -> bool {
        self.kept.len() < 2 * self.quota
            || self.kept.last_key_value().is_some_and(|(last, _)| lot < last)
    }
}

impl Drawing {
    /// For each stratum, the cells of the puzzles that do not end in mate and of those that do.
    fn cells(&self) -> BTreeMap<Stratum, [Cell; 2]> {
        let cell = |quota| Cell { quota, kept: BTreeMap::new() };
        if let Some(size) = self.uniform {
            return [((0, 0), [cell(size), cell(0)])].into();
        }
        let bins = (500..=2800).step_by(100);
        let bins =
            bins.filter(|&top| top >= *self.ratings.start() && top - 100 < *self.ratings.end());
        let strata =
            bins.flat_map(|top| if top <= 2000 { 1..=2 } else { 3..=5 }.map(move |n| (top, n)));
        let strata =
            strata.filter(|(_, length)| self.lengths.is_empty() || self.lengths.contains(length));
        // The paper's sets lack one puzzle of one move in their first bin.
        strata
            .map(|stratum| (stratum, [cell(if stratum == (500, 1) { 4 } else { 5 }), cell(5)]))
            .collect()
    }

    fn stratum(&self, row: &RawRow) -> Result<Option<Stratum>, String> {
        let (rating, length) = (row.rating()?.unwrap_or(0), row.length()?);
        let passes = self.ratings.contains(&rating)
            && (self.lengths.is_empty() || self.lengths.contains(&length))
            && (self.themes.is_empty() || self.themes.iter().any(|theme| row.has_theme(theme)));
        let stratum =
            if self.uniform.is_some() { (0, 0) } else { (rating.next_multiple_of(100), length) };
        Ok(passes.then_some(stratum))
    }
}

/// Draws from the file at `path`.
pub fn draw(path: &Path, drawing: &Drawing) -> Result<Drawn, Error> {
    if drawing.uniform.is_some_and(|size| size > MAX_PUZZLES) {
        return Err(Error::Settings(format!("a set holds at most {MAX_PUZZLES} puzzles")));
    }
    let (file, mut cells, mut rows) = (path.display().to_string(), drawing.cells(), 0);
    let sha256 =
        source::for_each_row(&file, File::open(path).map_err(Error::file(path))?, |row| {
            rows += 1;
            let Some(pair) = drawing.stratum(row)?.and_then(|stratum| cells.get_mut(&stratum))
            else {
                return Ok(());
            };
            // Not SHA-256, which would be most of the work on a processor without instructions for it.
            let lot = xxh3_128_with_seed(row.moves(), xxh3_64_with_seed(row.fen(), drawing.seed));
            if pair.iter().any(|cell| cell.wants(&lot)) {
                let (puzzle, mate) = row.puzzle()?;
                let cell = &mut pair[usize::from(mate && drawing.uniform.is_none())];
                cell.kept.insert(lot, puzzle);
                if cell.kept.len() > 2 * cell.quota {
                    cell.kept.pop_last();
                }
            }
            Ok(())
        })?;

    let wanted = cells.values().flatten().map(|cell| cell.quota).sum();
    let (mut sets, mut ids) = ([Vec::new(), Vec::new()], HashSet::new());
    let kept = cells.into_values().flatten().flat_map(|cell| cell.kept);
    for (index, puzzle) in kept.filter(|(_, puzzle)| ids.insert(puzzle.id.clone())).enumerate() {
        sets[index % 2].push(puzzle);
    }
    // In the order of their lots, so that the first few of a set are a fair sample of it.
    let [test, train] = sets.map(|mut set| {
        set.sort_by_cached_key(|(lot, _)| Digest::of(lot.to_be_bytes()));
        set.into_iter().map(|(_, puzzle)| puzzle).collect::<Vec<_>>()
    });
    if train.is_empty() {
        let problem = match rows {
            0 => "it holds no puzzle",
            _ => {
                "it has no two puzzles that fit; check the filters, a theme's spelling too. Without --uniform N they must also fit the paper's strata"
            }
        };
        return Err(Error::Data { file, problem: problem.to_owned() });
    }
    Ok(Drawn { train, test, wanted, sha256, rows })
}
