//! Drawing a training set and a test set from a file of any size.
//!
//! Each row gets a lot, which is a hash of the seed and its moves, and each bucket keeps the rows with
//! the lowest lots. So the order of the file does not matter, and a row is only replayed if it might be kept.

use std::{
    collections::{BTreeMap, HashSet},
    fs::File,
    ops::RangeInclusive,
    path::Path,
};

use records::Digest;
use serde::Serialize;
use xxhash_rust::xxh3::{xxh3_64_with_seed, xxh3_128_with_seed};

use crate::{
    Error, Puzzle, SetFiles, WrittenSets, download,
    set::MAX_PUZZLES,
    source::{self, RawRow},
};

pub struct DrawOptions {
    /// A CSV file, which may be compressed, or an address to download it from. The
    /// default is Lichess's.
    pub source: Option<String>,
    /// Whether an address is downloaded again although the cache has it.
    pub refresh_source: bool,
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

/// Two sets that were drawn, and share no puzzle.
#[derive(Serialize)]
pub struct DrawnSets {
    #[serde(flatten)]
    pub sets: WrittenSets,
    /// How many puzzles each was meant to have. They have fewer if the source ran short.
    #[serde(skip)]
    pub wanted: usize,
    pub source: SourceSummary,
}

#[derive(Serialize)]
pub struct SourceSummary {
    pub sha256: Digest,
    pub rows: u64,
}

/// The top of a bin of ratings, and a solver's length. In a uniform draw both are 0.
type Stratum = (u32, usize);

/// The puzzles with the lowest lots so far.
struct Bucket {
    /// How many each set gets.
    quota: usize,
    kept: BTreeMap<u128, Puzzle>,
}

impl Bucket {
    fn wants(&self, lot: &u128) -> bool {
        self.kept.len() < 2 * self.quota
            || self.kept.last_key_value().is_some_and(|(last, _)| lot < last)
    }
}

impl DrawOptions {
    /// For each stratum, the buckets of the puzzles that do not end in mate and of those that do.
    fn buckets(&self) -> BTreeMap<Stratum, [Bucket; 2]> {
        let bucket = |quota| Bucket { quota, kept: BTreeMap::new() };
        if let Some(size) = self.uniform {
            return [((0, 0), [bucket(size), bucket(0)])].into();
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
            .map(|stratum| (stratum, [bucket(if stratum == (500, 1) { 4 } else { 5 }), bucket(5)]))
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

/// Draws two sets, and writes them. `progress` is told how many bytes of a download have come.
pub fn draw(
    options: &DrawOptions,
    files: &SetFiles,
    progress: impl Fn(u64),
) -> Result<DrawnSets, Error> {
    let source = options.source.as_deref().unwrap_or(download::LICHESS);
    let is_url = source.starts_with("http://") || source.starts_with("https://");
    files.check((!is_url).then_some(Path::new(source)))?;
    let path = &if is_url {
        download::fetch(source, options.refresh_source, progress)?
    } else {
        source.into()
    };
    if options.uniform.is_some_and(|size| size > MAX_PUZZLES) {
        return Err(Error::Invalid(format!("a set holds at most {MAX_PUZZLES} puzzles")));
    }
    let (file, mut buckets, mut rows) = (path.display().to_string(), options.buckets(), 0);
    let bytes = File::open(path).map_err(Error::file(path))?;
    let sha256 = source::for_each_row(&file, bytes, |row| {
        rows += 1;
        let pair = options.stratum(row)?.and_then(|stratum| buckets.get_mut(&stratum));
        let Some(pair) = pair else { return Ok(()) };
        // Not SHA-256, which would be most of the work on a processor without instructions for it.
        let lot = xxh3_128_with_seed(row.moves(), xxh3_64_with_seed(row.fen(), options.seed));
        if pair.iter().any(|bucket| bucket.wants(&lot)) {
            let (puzzle, mate) = row.puzzle()?;
            let bucket = &mut pair[usize::from(mate && options.uniform.is_none())];
            bucket.kept.insert(lot, puzzle);
            if bucket.kept.len() > 2 * bucket.quota {
                bucket.kept.pop_last();
            }
        }
        Ok(())
    })?;

    let wanted = buckets.values().flatten().map(|bucket| bucket.quota).sum();
    let (mut sets, mut ids) = ([Vec::new(), Vec::new()], HashSet::new());
    let kept = buckets.into_values().flatten().flat_map(|bucket| bucket.kept);
    for (index, puzzle) in kept.filter(|(_, puzzle)| ids.insert(puzzle.id.clone())).enumerate() {
        sets[index % 2].push(puzzle);
    }
    // In the order of their lots, so that the first few of a set are a fair sample of it.
    let [test, train] = sets.map(|mut set| {
        set.sort_by_cached_key(|(lot, _)| Digest::of(lot.to_be_bytes()));
        set.into_iter().map(|(_, puzzle)| puzzle).collect::<Vec<_>>()
    });
    if rows == 0 {
        return Err(Error::data(file, "it holds no puzzle"));
    } else if train.is_empty() {
        return Err(Error::NothingFits(file));
    }
    let source = SourceSummary { sha256, rows };
    Ok(DrawnSets { sets: files.write(&train, &test)?, wanted, source })
}
