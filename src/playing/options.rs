//! The flags that say how games are played.

use std::{num::NonZeroUsize, path::PathBuf};

use clap::value_parser;
use play::{Book, Rules, Tournament};
use records::{Backend, Limits, TimeControl};

use crate::{flags::playable, output};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Games")]
pub struct PlayOptions {
    /// movetime:MS, clock:MS+MS, nodes:N or depth:N; repeat it to rotate through several
    /// [default: the four standard controls]
    #[arg(long = "time-control", value_name = "CONTROL", value_delimiter = ',', value_parser = playable)]
    controls: Vec<TimeControl>,
    /// The same as --time-control movetime:MS
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..))]
    movetime_ms: Option<u32>,
    /// With --increment-ms, the same as --time-control clock:MS+MS
    #[arg(long, value_name = "MS", value_parser = value_parser!(u32).range(1..), conflicts_with = "movetime_ms")]
    clock_ms: Option<u32>,
    /// The increment of --clock-ms
    #[arg(long, value_name = "MS", requires = "clock_ms")]
    increment_ms: Option<u32>,
    /// How many games to play at once [default: one on each core]
    #[arg(long, short, value_name = "N")]
    jobs: Option<NonZeroUsize>,
    /// Decides the order of the openings, and a wasm engine's random numbers
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// Start from this book: PGN, EPD, or lines of moves, which may be .gz, .zst or .zip
    #[arg(long, value_name = "FILE")]
    openings_file: Option<PathBuf>,
    /// Start every game from the standard position
    #[arg(long, conflicts_with = "openings_file")]
    no_openings: bool,
    /// Draw a game at this length, the opening included
    #[arg(long, value_name = "N", default_value_t = brief::LIMITS.max_plies, value_parser = value_parser!(u32).range(1..=2000))]
    max_plies: u32,
    /// How far a move may overrun a per-move time
    #[arg(long, value_name = "MS", default_value_t = brief::LIMITS.grace_ms)]
    grace_ms: u32,
    /// How long an engine may take to get ready
    #[arg(long = "handshake-timeout-seconds", value_name = "S", default_value = "10", value_parser = milliseconds)]
    handshake_ms: u32,
    /// How long a move may take under nodes:N or depth:N
    #[arg(long = "move-timeout-seconds", value_name = "S", default_value = "60", value_parser = milliseconds)]
    watchdog_ms: u32,
    /// The memory of each engine
    #[arg(long, value_name = "MIB", default_value_t = brief::LIMITS.memory_mib, value_parser = value_parser!(u32).range(256..))]
    memory_mib: u32,
}

impl PlayOptions {
    /// An endless round robin of everyone, played as these flags say.
    pub fn tournament(&self, backend: Backend) -> anyhow::Result<Tournament> {
        let increment_ms = self.increment_ms.unwrap_or(0);
        let mut controls = self.controls.clone();
        controls.extend(self.movetime_ms.map(TimeControl::MoveTime));
        controls.extend(
            self.clock_ms.map(|initial_ms| TimeControl::Clock { initial_ms, increment_ms }),
        );
        let book = match &self.openings_file {
            Some(path) => {
                let (book, left_out) = Book::read(path)?;
                output::left_out(path.display(), "opening", left_out.into_iter());
                book
            }
            None => Book::new(if self.no_openings { Vec::new() } else { brief::book() }),
        };
        let Self { max_plies, grace_ms, handshake_ms, watchdog_ms, memory_mib, seed, .. } = *self;
        let limits =
            Limits { max_plies, grace_ms, handshake_ms, watchdog_ms, memory_mib, ..brief::LIMITS };
        let rules = Rules { controls, book, limits, seed, backend }.checked()?;

        let jobs = self.jobs.map_or_else(engines::default_jobs, NonZeroUsize::get);
        let most = play::most_jobs(backend);
        if jobs > most && backend.is_native() {
            output::note(format_args!("Each game needs a core, so --jobs {jobs} becomes {most}."));
        }
        Ok(Tournament { jobs: jobs.min(most), ..Tournament::new(rules) })
    }
}

fn milliseconds(seconds: &str) -> Result<u32, &'static str> {
    let seconds = seconds.parse::<f64>().ok().filter(|it| (0.001..=86_400.0).contains(it));
    Ok((seconds.ok_or("give seconds from 0.001 to 86400")? * 1e3).round() as u32)
}
