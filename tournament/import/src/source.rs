//! Telling what kind of source lies at a path.

use std::{
    fs::{self, File},
    io::Read,
    path::{Path, PathBuf},
};

use crate::{Error, bundle};

const DATABASE: &str = "competition.sqlite3";
const GENERATIONS: &str = "generations";

/// Something to import.
#[derive(Clone, Debug)]
pub struct Source {
    pub kind: SourceKind,
    pub path: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SourceKind {
    /// The original ChessBench's `competition.sqlite3`.
    Competition,
    /// The original ChessBench's `generations` folder.
    Generations,
    /// One run with its games, as another home wrote it.
    Bundle,
    Pgn,
}

impl Source {
    /// The sources at `path`. The original's database brings the generations that belong to it.
    pub fn find(path: &Path) -> Result<Vec<Source>, Error> {
        let one = |kind, path: &Path| Ok(vec![Source { kind, path: path.to_owned() }]);
        let metadata = fs::metadata(path)?;
        if metadata.is_file() {
            let mut start = Vec::new();
            File::open(path)?.take(16).read_to_end(&mut start)?;
            return match start.as_slice() {
                b"SQLite format 3\0" => with_generations(path),
                [0x28, 0xb5, 0x2f, 0xfd, ..] if bundle::may_be_one(path) => {
                    one(SourceKind::Bundle, path)
                }
                _ => one(SourceKind::Pgn, path),
            };
        } else if !metadata.is_dir() {
            return Err(Error::Invalid("it is read twice, so give a file and not a pipe".into()));
        }
        let databases = [path.join("results").join(DATABASE), path.join(DATABASE)];
        if let Some(database) = databases.iter().find(|database| database.is_file()) {
            return with_generations(database);
        }
        let folders = [path.join(GENERATIONS), path.canonicalize()?];
        match folders.iter().find(|folder| folder.is_dir() && folder.ends_with(GENERATIONS)) {
            Some(folder) => one(SourceKind::Generations, folder),
            None => Err(Error::Invalid(format!(
                "the folder holds neither {DATABASE} nor {GENERATIONS}/"
            ))),
        }
    }

    /// The label of an import that begins with this source, unless the user gives one.
    pub fn default_label(&self) -> String {
        match self.kind {
            SourceKind::Competition | SourceKind::Generations => "original".to_owned(),
            SourceKind::Bundle => "bundles".to_owned(),
            SourceKind::Pgn => {
                // `cup.pgn.gz` has the label of `cup.pgn`.
                let stem = Path::new(self.path.file_stem().unwrap_or_default());
                let has_two_endings =
                    stem.extension().is_some_and(|it| it.eq_ignore_ascii_case("pgn"));
                stem.file_stem()
                    .filter(|_| has_two_endings)
                    .unwrap_or(stem.as_os_str())
                    .to_string_lossy()
                    .into()
            }
        }
    }
}

fn with_generations(database: &Path) -> Result<Vec<Source>, Error> {
    let absolute = database.canonicalize()?;
    let mut near = absolute.ancestors().skip(1).take(2).map(|folder| folder.join(GENERATIONS));
    let generations = near.find(|folder| folder.is_dir());
    let generations = generations.map(|path| Source { kind: SourceKind::Generations, path });
    let games = Source { kind: SourceKind::Competition, path: database.to_owned() };
    Ok([games].into_iter().chain(generations).collect())
}
