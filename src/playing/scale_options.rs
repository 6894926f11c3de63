//! The flags of the commands that place engines on the scale, and so allow no other rules.

use std::num::NonZeroUsize;

use anyhow::bail;
use play::{Placement, Rules, Tournament};
use records::{Backend, TimeControl};

use crate::{context::Usage, flags::playable};

#[derive(clap::Args)]
pub struct ScaleOptions {
    /// Play at most this many games for each engine
    #[arg(long, value_name = "N", default_value_t = Placement::DEFAULT_GAMES, value_parser = clap::value_parser!(u64).range(2..))]
    pub max_games: u64,
    /// One of the four standard controls, such as movetime:50; repeatable
    #[arg(long = "time-control", value_name = "CONTROL", value_delimiter = ',', value_parser = playable)]
    controls: Vec<TimeControl>,
    /// How many games to play at once [default: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
}

impl ScaleOptions {
    /// A tournament at the controls that were asked for, or else at `usual_controls`.
    pub fn tournament(
        &self,
        usual_controls: &[TimeControl],
        backend: Backend,
    ) -> anyhow::Result<Tournament> {
        let controls = if self.controls.is_empty() { usual_controls } else { &self.controls };
        let rules = Rules { controls: controls.to_vec(), backend, ..Rules::default() }.checked()?;
        if !rules.pool().is_board() {
            let standard = brief::TIME_CONTROLS.map(|control| control.to_string()).join(", ");
            bail!(Usage(format!("the scale holds only at the standard controls: {standard}")));
        }
        let jobs = self.jobs.map_or_else(engines::default_jobs, NonZeroUsize::get);
        Ok(Tournament { jobs: jobs.min(play::most_jobs(backend)), ..Tournament::new(rules) })
    }
}
