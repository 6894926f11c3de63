//! How much of one engine's source appears in another's.
//!
//! Each stretch of 24 tokens is hashed with its names replaced by how far back they last occurred,
//! so a stretch matches under any renaming and layout, but only if it uses its names in the same
//! pattern. Winnowing (Schleimer, Wilkerson and Aiken, 2003) keeps the least hash of every 8.
//!
//! ```
//! use chessbench_harness::similarity::Fingerprints;
//!
//! let code = "int best(Node n) { int s = -INF; for (Move m : n.moves) { \
//!             s = max(s, -best(n.after(m))); if (s > n.beta) break; } return s; }";
//! let renamed = code.replace("best", "negamax").replace("Node", "Position");
//! let (a, b) = (Fingerprints::of([code]), Fingerprints::of([renamed]));
//! assert_eq!(a.overlap(&b).share(), 1.0);
//! ```

mod tokens;

use std::{
    collections::HashSet,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::ErrorKind,
    path::Path,
};

use walkdir::WalkDir;

use crate::{Error, error::At};
pub use tokens::quoted;
use tokens::{Token, tokens};

/// The share of a run's fingerprints from which a match is flagged: twice the most that unrelated
/// engines were measured to share. `docs/runs.md` has the figures.
const FLAG_SHARE: f64 = 0.1;
/// Fewer matches than this, some 40 lines of code, are never flagged.
const FLAG_MATCHES: usize = 100;

const STRETCH: usize = 24;
const WINDOW: usize = 8;
/// A stretch with fewer different keywords and signs is a table or a list of declarations.
const MIN_VARIETY: usize = 6;

const MAX_FILE_BYTES: u64 = 16 << 20;
const MAX_TOTAL_BYTES: u64 = 256 << 20;
const EXTENSIONS: [&str; 17] = [
    "c", "c++", "cc", "cpp", "cppm", "cxx", "h", "h++", "hh", "hpp", "hxx", "inc", "inl", "ipp",
    "ixx", "tcc", "tpp",
];

/// The fingerprints of a body of C or C++ source.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Fingerprints(HashSet<u64>);

/// How many of one body's fingerprints another has too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Overlap {
    /// The fingerprints that both have.
    pub matched: usize,
    /// The fingerprints of the first.
    pub total: usize,
}

impl Overlap {
    pub fn share(self) -> f64 {
        self.matched as f64 / self.total.max(1) as f64
    }

    /// Whether it is more than independent engines have in common.
    pub fn is_suspect(self) -> bool {
        self.matched >= FLAG_MATCHES && self.share() >= FLAG_SHARE
    }
}

impl Fingerprints {
    pub fn of(texts: impl IntoIterator<Item = impl AsRef<str>>) -> Fingerprints {
        Fingerprints(texts.into_iter().flat_map(|text| winnow(text.as_ref())).collect())
    }

    /// Fingerprints the C and C++ among files that are given as path and text.
    pub fn of_files(files: Vec<(String, String)>) -> Fingerprints {
        let code = files.into_iter().filter(|(path, _)| is_source(Path::new(path)));
        Fingerprints::of(code.map(|(_, text)| text))
    }

    /// Fingerprints the file at `path`, or the C and C++ files under the folder at `path`. `skip` is told
    /// of each such file that is left out, and why.
    pub fn read(path: &Path, mut skip: impl FnMut(&Path, &str)) -> Result<Fingerprints, Error> {
        let mut prints = HashSet::new();
        let mut total = 0;
        for entry in WalkDir::new(path) {
            let entry = entry.map_err(|error| Error::Io {
                path: error.path().map(Path::to_owned).unwrap_or_default(),
                cause: error.into_io_error().unwrap_or(ErrorKind::Other.into()),
            })?;
            let wanted = match entry.depth() {
                0 => entry.path().is_file(),
                _ => entry.file_type().is_file() && is_source(entry.path()),
            };
            let bytes = if wanted { fs::metadata(entry.path()).at(entry.path())?.len() } else { 0 };
            let leads_to_code = || is_source(entry.path()) || entry.path().is_dir();
            if bytes > MAX_FILE_BYTES {
                // Such a file is most likely an embedded network, and numbers leave no fingerprints.
                skip(entry.path(), "it is larger than 16 MiB");
            } else if entry.depth() > 0 && entry.path_is_symlink() && leads_to_code() {
                skip(entry.path(), "it is a link");
            }
            if bytes == 0 || bytes > MAX_FILE_BYTES {
                continue;
            }
            total += bytes;
            if total > MAX_TOTAL_BYTES {
                return Err(Error::TooMuchSource(path.to_owned()));
            }
            let text = fs::read(entry.path()).at(entry.path())?;
            prints.extend(winnow(&String::from_utf8_lossy(&text)));
        }
        Ok(Fingerprints(prints))
    }

    /// Whether the source held no code to speak of.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// How much of this source is in `other`.
    pub fn overlap(&self, other: &Fingerprints) -> Overlap {
        Overlap { matched: self.0.intersection(&other.0).count(), total: self.0.len() }
    }
}

fn is_source(path: &Path) -> bool {
    path.extension().is_some_and(|found| EXTENSIONS.iter().any(|e| found.eq_ignore_ascii_case(e)))
}

fn winnow(text: &str) -> HashSet<u64> {
    let hashes: Vec<u64> = tokens(text).windows(STRETCH).filter_map(hash).collect();
    let windows = hashes.windows(WINDOW.min(hashes.len()).max(1));
    windows.filter_map(|window| window.iter().min().copied()).collect()
}

/// The hash of a stretch, or `None` for one too plain to tell anything.
fn hash(stretch: &[Token]) -> Option<u64> {
    let mut hasher = DefaultHasher::new();
    let mut variety = 0;
    for (at, token) in stretch.iter().enumerate() {
        let back = || stretch[..at].iter().rev().position(|earlier| earlier == token);
        match token {
            Token::Fixed(text) => {
                variety += usize::from(back().is_none());
                (0u8, text).hash(&mut hasher);
            }
            Token::Name(_) => (1u8, back()).hash(&mut hasher),
            Token::Literal => 2u8.hash(&mut hasher),
        }
    }
    (variety >= MIN_VARIETY).then(|| hasher.finish())
}

#[cfg(test)]
mod tests;
