//! The commands that make sets of puzzles: `draw` and `mine`.

use std::path::PathBuf;

use clap::value_parser;
use indicatif::HumanBytes;
use puzzles::{DrawOptions, SetFiles};
use report::puzzles as words;

use crate::{bars, context::Context, interrupt, output};

/// Draw a training set and a test set from the Lichess puzzle database
///
/// By default each gets the paper's 559 puzzles, stratified by rating, length and mate. The same
/// source and seed give the same sets.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench puzzles draw
  chessbench puzzles draw --source lichess_db_puzzle.csv.zst --uniform 200 --theme fork")]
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
    #[arg(long = "train-output", value_name = "FILE", default_value = "puzzle_train.csv")]
    train: PathBuf,
    /// Where the test set goes
    #[arg(long = "test-output", value_name = "FILE", default_value = "puzzle_test.csv")]
    test: PathBuf,
    /// Replace those files if they exist
    #[arg(long)]
    overwrite: bool,
}

pub fn draw(context: &Context, args: Draw) -> anyhow::Result<()> {
    let Draw { source, refresh_source, seed, solver_moves: lengths, theme: themes, .. } = args;
    let ratings = args.min_rating.unwrap_or(0)..=args.max_rating.unwrap_or(u32::MAX);
    let uniform = args.uniform.map(|size| size as usize);
    let options = DrawOptions { source, refresh_source, seed, uniform, ratings, lengths, themes };
    let (Outputs { train, test, overwrite }, bar) = (args.outputs, bars::spinner());
    let show = move |bytes| bar.set_message(format!("downloading: {}", HumanBytes(bytes)));
    let drawn = puzzles::draw(&options, &SetFiles { train, test, overwrite }, show)?;
    words::shortfall(&drawn).inspect(|warning| output::note(warning));
    context.show(&drawn, words::drawn(&drawn))
}

/// Make fresh puzzles from the games of this home, which no model can have seen
///
/// Stockfish must find each of the solver's moves to be the only good one. At least a third of the
/// puzzles have two moves or more, and each is rated by which rungs of the ladder solve it. Ctrl-C keeps
/// those found so far.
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

pub fn mine(context: &Context, args: Mine) -> anyhow::Result<()> {
    let Mine { count, depth, outputs: Outputs { train, test, overwrite } } = args;
    let (store, files) = (context.store_to_read()?, SetFiles { train, test, overwrite });
    let sets = puzzles::mine(&store, count, depth, &files, &interrupt::flag(), counter("puzzles"))?;
    context.show(&sets, words::mined(&sets))
}

/// Shows how many `things` are done, in a bar that is cleared when this is dropped.
pub fn counter(things: &str) -> impl Fn(usize, usize) {
    let bar = bars::counting(things, None);
    move |done, of| {
        bar.set_length(of as u64);
        bar.set_position(done as u64);
    }
}

pub fn warn_of_repeats(set: &puzzles::Set) {
    let reasons =
        set.repeated_lines.iter().map(|line| format!("line {line} repeats an earlier one"));
    crate::output::left_out(&set.fingerprint.name, "puzzle", reasons);
}
