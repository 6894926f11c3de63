//! Making and checking sets of puzzles.

use std::{
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context as _, bail, ensure};
use clap::value_parser;
use indicatif::HumanBytes;
use puzzles::{Drawing, Puzzle, Set};
use sandbox::Jail;
use serde_json::json;

use crate::{
    bars,
    context::{Context, Usage},
    interrupt, output,
};

/// Draw a training set and a test set from the Lichess puzzle database
///
/// By default each gets the paper's 559 puzzles, stratified by rating, length and mate. The same
/// source and seed give the same sets.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench puzzles draw
  chessbench puzzles draw --source lichess_db_puzzle.csv.zst --uniform 200 --theme fork --max-rating 1500")]
pub struct Draw {
    /// A CSV file, which may be compressed with zstd, or an address to download once [default: Lichess's]
    #[arg(long, value_name = "FILE|URL")]
    source: Option<String>,
    /// Download it again
    #[arg(long)]
    refresh_source: bool,
    /// Decides the draw
    #[arg(long, value_name = "N", default_value_t = 42)]
    seed: u64,
    /// Draw this many for each set uniformly, in place of the paper's strata
    #[arg(long, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    uniform: Option<u32>,
    /// Only puzzles rated at least this
    #[arg(long, value_name = "ELO")]
    min_rating: Option<u32>,
    /// Only puzzles rated at most this
    #[arg(long, value_name = "ELO")]
    max_rating: Option<u32>,
    /// Only puzzles in which the solver has so many moves
    #[arg(long, value_name = "N,N", value_delimiter = ',', visible_alias = "length")]
    solver_moves: Vec<usize>,
    /// Only puzzles with one of these themes
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',')]
    theme: Vec<String>,
    #[command(flatten)]
    outputs: Outputs,
}

#[derive(clap::Args)]
struct Outputs {
    /// Where the training set goes
    #[arg(long, value_name = "FILE", default_value = "puzzle_train.csv")]
    train_output: PathBuf,
    /// Where the test set goes
    #[arg(long, value_name = "FILE", default_value = "puzzle_test.csv")]
    test_output: PathBuf,
    /// Replace those files if they exist
    #[arg(long)]
    overwrite: bool,
}

impl Outputs {
    /// Fails now if they could not be written later.
    fn check(&self, source: Option<&Path>) -> anyhow::Result<()> {
        let mut places = Vec::from_iter(source.and_then(|path| path.canonicalize().ok()));
        for path in [&self.train_output, &self.test_output] {
            ensure!(
                self.overwrite || !path.exists(),
                "{} exists; pass --overwrite to replace it",
                path.display()
            );
            draft(path)?;
            let place = path.canonicalize().or_else(|_| std::path::absolute(path))?;
            if places.contains(&place) {
                bail!(Usage("the source and the two sets need three different files".into()));
            }
            places.push(place);
        }
        Ok(())
    }

    fn write(&self, train: &[Puzzle], test: &[Puzzle]) -> anyhow::Result<serde_json::Value> {
        let write = |path: &Path, puzzles: &[Puzzle]| {
            let mut file = draft(path)?;
            file.write_all(&Set::csv(puzzles))?;
            file.persist(path).with_context(|| format!("cannot write {}", path.display()))?;
            let positions: usize = puzzles.iter().map(Puzzle::length).sum();
            anyhow::Ok(
                json!({"file": path.display().to_string(), "puzzles": puzzles.len(), "positions": positions}),
            )
        };
        Ok(
            json!({"train": write(&self.train_output, train)?, "test": write(&self.test_output, test)?}),
        )
    }
}

fn draft(path: &Path) -> anyhow::Result<tempfile::NamedTempFile> {
    let folder = std::path::absolute(path)?.parent().unwrap_or(Path::new("/")).to_owned();
    let mut builder = tempfile::Builder::new();
    let builder = builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    ensure!(folder.is_dir(), "cannot write {}: its folder does not exist", path.display());
    builder
        .tempfile_in(folder)
        .map_err(|error| anyhow::anyhow!("cannot write {}: {}", path.display(), error.kind()))
}

fn print(context: &Context, written: &serde_json::Value) -> anyhow::Result<()> {
    if context.json {
        return Ok(output::json(written)?);
    }
    for set in [&written["train"], &written["test"]] {
        let file = set["file"].as_str().unwrap_or_default();
        output::say(format_args!(
            "{file}: {} puzzles, {} positions",
            set["puzzles"], set["positions"]
        ))?;
    }
    Ok(())
}

impl Draw {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let source = self.source.as_deref().unwrap_or(puzzles::LICHESS);
        let is_url = source.starts_with("http://") || source.starts_with("https://");
        self.outputs.check((!is_url).then_some(Path::new(source)))?;
        let bar = bars::spinner();
        let show = |bytes| bar.set_message(format!("downloading: {}", HumanBytes(bytes)));
        let path = match is_url {
            true => puzzles::fetch(source, &sandbox::cache_folder()?, self.refresh_source, &show)?,
            false => source.into(),
        };
        bar.finish_and_clear();
        let mut drawing = Drawing::default();
        (drawing.seed, drawing.uniform) = (self.seed, self.uniform.map(|size| size as usize));
        drawing.ratings = self.min_rating.unwrap_or(0)..=self.max_rating.unwrap_or(u32::MAX);
        (drawing.lengths, drawing.themes) = (self.solver_moves, self.theme);
        let drawn = puzzles::draw(&path, &drawing)?;
        if drawn.train.len() < drawn.wanted {
            output::note(format_args!(
                "warning: the source has too few puzzles that fit to give each set {}",
                drawn.wanted
            ));
        }
        let mut written = self.outputs.write(&drawn.train, &drawn.test)?;
        written["source"] = json!({"sha256": drawn.sha256, "rows": drawn.rows});
        if !context.json {
            output::say(format_args!(
                "The source has {} rows, and the SHA-256 {}",
                drawn.rows, drawn.sha256
            ))?;
        }
        print(context, &written)
    }
}

/// Make fresh puzzles from the games of this home, which no model can have seen
///
/// Stockfish must find each of the solver's moves to be the only good one. A game gives one puzzle at
/// most, and they go in turn to the test set and the training set. Ctrl-C keeps those found so far.
#[derive(clap::Args)]
pub struct Mine {
    /// How many to find in all
    #[arg(long, value_name = "N", default_value_t = 200, value_parser = value_parser!(u32).range(2..=200_000))]
    count: u32,
    /// Stockfish's depth
    #[arg(long, value_name = "N", default_value_t = 14, value_parser = value_parser!(u32).range(1..=60))]
    depth: u32,
    #[command(flatten)]
    outputs: Outputs,
}

impl Mine {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        self.outputs.check(None)?;
        let store = context.store_to_read()?;
        let advice = "`chessbench compete` plays games to mine";
        ensure!(store.count_games(&Default::default())? > 0, "this home has no games; {advice}");
        let (mut analyst, bar) = (
            tournament::analyst(&store, &Jail::new()?)?,
            bars::counting("puzzles", Some(self.count.into())),
        );
        let found =
            puzzles::mine(&store, &mut analyst, self.count as usize, self.depth, |_, found| {
                bar.set_position(found as u64);
                !interrupt::requested()
            })?;
        bar.finish_and_clear();
        ensure!(
            found.len() >= 2,
            "the games hold {}; {advice}",
            output::count(found.len() as u64, "puzzle")
        );
        let half = |first| found.iter().skip(first).step_by(2).cloned().collect::<Vec<_>>();
        print(context, &self.outputs.write(&half(1), &half(0))?)
    }
}

/// Check with Stockfish that each of the solver's moves is the only good one
#[derive(clap::Args)]
pub struct Confirm {
    /// The sets [default: the two that ship]
    files: Vec<PathBuf>,
    /// Stockfish's depth
    #[arg(long, value_name = "N", default_value_t = 18, value_parser = value_parser!(u32).range(1..=60))]
    depth: u32,
}

impl Confirm {
    pub fn run(self, context: &Context) -> anyhow::Result<()> {
        let mut sets =
            self.files.iter().map(|path| Set::open(path)).collect::<Result<Vec<_>, _>>()?;
        if sets.is_empty() {
            sets = vec![Set::mined_train(), Set::mined_test()];
        }
        let mut analyst = tournament::analyst(&context.store()?, &Jail::new()?)?;
        let (mut doubts, mut total) = (Vec::new(), 0);
        for set in &sets {
            let bar = bars::counting("puzzles", Some(set.puzzles.len() as u64));
            doubts.extend(puzzles::confirm(set, &mut analyst, self.depth, |done| {
                bar.set_position(done as u64)
            })?);
            total += set.puzzles.len();
            bar.finish_and_clear();
        }
        let (confirmed, engine) = (total - doubts.len(), analyst.name().unwrap_or("Stockfish"));
        if context.json {
            let json = json!({"puzzles": total, "confirmed": confirmed, "engine": engine, "depth": self.depth, "doubts": doubts});
            return Ok(output::json(&json)?);
        }
        for doubt in doubts {
            output::say(format_args!(
                "{}: the solver's move {} is not the only good one",
                doubt.puzzle, doubt.turn
            ))?;
        }
        Ok(output::say(format_args!(
            "{engine} at depth {} confirms {confirmed} of {total}.",
            self.depth
        ))?)
    }
}
