use std::{
    fs::File,
    io::{self, Read},
    path::PathBuf,
};

use anyhow::Context as _;
use records::{Pool, TimeControl};
use report::{Layout, Leaderboard};
use standings::FitOptions;

use crate::{
    board::{self, Format},
    context::Context,
    flags::{BackendFlag, EditionFlag, Encoding},
    output,
};

/// Fit all ratings afresh from the stored games, and print the board
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench leaderboard
  chessbench leaderboard --edition sparring
  chessbench leaderboard --anchor megalodon=1300 --without-forfeits
  chessbench leaderboard --crosstable --format markdown
  chessbench leaderboard --pool nodes:1000 --json
  chessbench leaderboard --pgn tournament.pgn --format csv")]
pub struct Args {
    /// Rate this pool's games, whatever its back end [default: the board of --backend]
    #[arg(long, value_name = "POOL")]
    pool: Option<Pool>,
    #[command(flatten)]
    backend: BackendFlag,
    #[command(flatten)]
    edition: EditionFlag,
    /// Rate only the games at this control
    #[arg(long = "time-control", value_name = "CONTROL")]
    control: Option<TimeControl>,
    /// Rate the games of this file instead, or of stdin for -. It may be .gz, .zst or .zip
    #[arg(long, value_name = "FILE", conflicts_with_all = ["pool", "backend", "edition", "control", "by_control", "samples", "rungs"])]
    pgn: Option<PathBuf>,
    #[command(flatten)]
    encoding: Encoding,
    /// Pin an engine's rating, in place of the default pins; repeatable
    #[arg(long = "anchor", value_name = "NAME=ELO", value_parser = pin)]
    pins: Vec<(String, f64)>,
    /// Leave out the games that were lost by forfeit
    #[arg(long, visible_alias = "no-forfeits")]
    without_forfeits: bool,
    /// Fit an advantage for White
    #[arg(long)]
    white_advantage: bool,
    /// List the ladder's rungs among the engines
    #[arg(long)]
    rungs: bool,
    /// Show the ratings at each control side by side
    #[arg(long, group = "layout", conflicts_with = "control")]
    by_control: bool,
    /// Show each engine's score against each other
    #[arg(long, group = "layout")]
    crosstable: bool,
    /// Show each model's mean and spread over its runs
    #[arg(long, group = "layout")]
    samples: bool,
    /// How to write it
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Table, conflicts_with = "json")]
    format: Format,
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<()> {
    let Args { pins, without_forfeits, white_advantage, rungs: with_rungs, .. } = args;
    let with_opponents = args.crosstable;
    let fit = FitOptions {
        pins,
        without_forfeits,
        white_advantage,
        with_rungs,
        with_opponents,
        ..FitOptions::default()
    };
    let board = if let Some(path) = &args.pgn {
        let cannot = || format!("cannot rate {}", path.display());
        let rate = |text: &mut dyn Read| Leaderboard::of_pgn(text, args.encoding.encoding, &fit);
        let board = match path == "-" {
            true => store::read_unpacked(io::stdin().lock(), rate),
            false => File::open(path).and_then(|file| store::read_unpacked(file, rate)),
        };
        board.with_context(cannot)?.with_context(cannot)?
    } else {
        let store = context.store_to_report()?;
        let pool = &args.pool.unwrap_or(Pool::board(args.backend.backend));
        let board =
            Leaderboard::of_pool(&store, Some(args.edition.edition), pool, args.control, &fit)?;
        if args.by_control { board.with_controls(&store, &fit)? } else { board }
    };
    if args.rungs && board.standings.ladder_games == 0 {
        output::note(Leaderboard::NO_RUNGS);
    }
    let layout = match (args.by_control, args.crosstable, args.samples) {
        (true, ..) => Layout::Controls,
        (_, true, _) => Layout::Crosstable,
        (.., true) => Layout::Samples,
        _ => Layout::Ratings,
    };
    Ok(board::print(&board, layout, if context.json { Format::Json } else { args.format })?)
}

fn pin(text: &str) -> Result<(String, f64), &'static str> {
    let (name, elo) = text.rsplit_once('=').ok_or("write NAME=ELO, such as stockfish=3626")?;
    let elo = elo.trim().parse().ok().filter(|elo: &f64| elo.abs() <= rating::MAX_ELO);
    Ok((name.trim().to_owned(), elo.ok_or("the rating must be a number within 100000 of zero")?))
}
