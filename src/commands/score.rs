use std::{num::NonZeroUsize, path::PathBuf, process::ExitCode};

use anyhow::bail;
use play::{Placement, Rules, Tournament};
use records::TimeControl;
use score::{Method, ScratchHome};

use super::bench::DEFAULT_GAMES;
use crate::{
    context::{Context, Usage},
    flags::{playable, precision},
    playing,
};

/// Build a folder in the jail and rate its engine, with no home, key or network
///
/// The folder is not changed, and no game is kept. The result is on the board's scale, but is never a
/// model's entry. The exit status is 1 if the folder does not build or its engine does not start, and
/// the result then says why. After a fault of ours there is no result.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench score ./my-engine --time-control movetime:50 --precision 100
  chessbench score ./my-engine --fast --json")]
pub struct Args {
    /// A folder with a Makefile, or an executable
    #[arg(value_name = "DIR")]
    path: PathBuf,
    /// Give only a reward from 0 to 1 for training, in about 15 seconds of one core
    #[arg(long, conflicts_with_all = ["precision", "max_games", "controls", "jobs"])]
    fast: bool,
    /// Decides the openings [default: 0, or with --fast a new one each time]
    #[arg(long, value_name = "N")]
    seed: Option<u64>,
    /// Stop once the games put both ends of the 95% interval this near
    #[arg(long, value_name = "ELO", default_value_t = 50.0, value_parser = precision)]
    precision: f64,
    /// Play at most this many games
    #[arg(long, value_name = "N", default_value_t = DEFAULT_GAMES, value_parser = clap::value_parser!(u64).range(2..))]
    max_games: u64,
    /// One of the four standard controls, such as movetime:50; repeatable [default: all four]
    #[arg(long = "time-control", value_name = "CONTROL", value_delimiter = ',', value_parser = playable)]
    controls: Vec<TimeControl>,
    /// How many games to play at once [default: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl Args {
    fn method(&self) -> anyhow::Result<Method> {
        if self.fast {
            return Ok(Method::Fast { seed: self.seed.unwrap_or_else(score::fresh_seed) });
        }
        let (controls, seed) = (self.controls.clone(), self.seed.unwrap_or(0));
        let rules = Rules { controls, seed, ..Rules::default() }.checked()?;
        if !rules.pool().is_board() {
            let standard = brief::TIME_CONTROLS.map(|control| control.to_string()).join(", ");
            bail!(Usage(format!("the scale holds only at the standard controls: {standard}")));
        }
        let jobs = self.jobs.map_or_else(engines::default_jobs, NonZeroUsize::get);
        let jobs = jobs.min(play::most_jobs(rules.backend));
        let placement = Placement { precision: self.precision, max_games: self.max_games };
        Ok(Method::Rated(Box::new(Tournament { jobs, ..Tournament::new(rules) }), placement))
    }
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (method, home) = (args.method()?, ScratchHome::new()?);
    let scored =
        playing::run(&home.store, "score", |with| score::score(with, &args.path, &method))?;
    context.show(&scored, report::score::text(&scored))?;
    Ok(if scored.started { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
