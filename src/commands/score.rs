use std::{path::PathBuf, process::ExitCode};

use play::Placement;
use records::Backend;
use score::{Method, ScratchHome};

use crate::{
    context::Context,
    flags::precision,
    playing::{self, ScaleOptions},
};

/// Build a folder in the jail and rate its engine, with no home, key or network
///
/// It plays at all four standard controls unless others are named. The folder is not changed, and no
/// game is kept. The result is on the board's scale, but is never a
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
    #[command(flatten)]
    games: ScaleOptions,
}

impl Args {
    fn method(&self) -> anyhow::Result<Method> {
        if self.fast {
            return Ok(Method::Fast { seed: self.seed.unwrap_or_else(score::fresh_seed) });
        }
        let mut tournament = self.games.tournament(&brief::TIME_CONTROLS, Backend::Native)?;
        tournament.rules.seed = self.seed.unwrap_or(0);
        let placement = Placement { precision: self.precision, max_games: self.games.max_games };
        Ok(Method::Rated(Box::new(tournament), placement))
    }
}

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let (method, home) = (args.method()?, ScratchHome::new()?);
    let scored =
        playing::run(&home.store, "score", |with| score::score(with, &args.path, &method))?;
    context.show(&scored, report::score::text(&scored))?;
    Ok(if scored.started { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
