//! The work behind the sparring edition's `run_engine` and `play_games`.
//!
//! A model reads all that comes from here. So it holds only the model's own engine's lines and the
//! moves of its games, and never an opponent's lines or the reason for a void game.

mod excerpt;
mod games;
mod opponent;
mod report;

use std::{path::PathBuf, thread, time::Duration};

use brief::{LIMITS, RUN_ENGINE_TIME};
use harness::{Executable, Sparring, Trial, TrialReport};
use llm::ToolFault;
use rating::STANDARD_SPEED;
use records::{Engine, Program, StopFlag};
use referee::{Launch, TimeUsed};
use sandbox::Jail;

/// Tries builds on one reserved core.
pub struct JailedSparring<'a> {
    pub jail: &'a Jail,
    /// The home, or other folder, in which the core is reserved.
    pub cores: PathBuf,
    pub stop: &'a StopFlag,
}

/// Fails unless this machine has the Stockfish that `play_games` needs.
pub fn check_machine(jail: &Jail) -> Result<(), engines::Error> {
    engines::identify_stockfish(jail, &engines::find_stockfish()?).map(drop)
}

impl Sparring for JailedSparring<'_> {
    fn run(
        &self,
        build: &Executable,
        trial: Trial,
        left: Duration,
    ) -> Result<TrialReport, ToolFault> {
        let core = engines::reserve_core(&self.cores)?;
        let on_the_core = || {
            core.pin_this_thread()?;
            let speed = referee::measure_machine().speed as f64 / STANDARD_SPEED;
            let session = Session { jail: self.jail, core: core.index, speed, stop: self.stop };
            let (text, used) = match trial {
                Trial::Lines(lines) => session.send(build, &lines, left.min(RUN_ENGINE_TIME))?,
                Trial::Games { opponent, pairs } => {
                    games::play(&session, build, opponent, pairs, left)?
                }
            };
            Ok(TrialReport { text, used })
        };
        thread::scope(|scope| scope.spawn(on_the_core).join().expect("a trial does not panic"))
    }
}

/// One trial's core.
struct Session<'a> {
    jail: &'a Jail,
    core: usize,
    /// Its speed, as a multiple of the standard core's.
    speed: f64,
    stop: &'a StopFlag,
}

/// An engine, and how it is started.
struct Contender {
    engine: Engine,
    launch: Launch,
}

impl Session<'_> {
    /// What a second here costs of the budget. A slow core gets less done, so its time counts for less.
    fn price(&self) -> f64 {
        self.speed.clamp(0.05, 1.0)
    }

    fn launch(&self, executable: PathBuf, time_used: &TimeUsed) -> Launch {
        Launch {
            core: Some(self.core),
            time_used: time_used.clone(),
            ..Launch::new(self.jail, executable)
        }
    }

    fn contender(&self, name: &str, build: &Executable, time_used: &TimeUsed) -> Contender {
        let engine = Engine::new(name, Program::Absent, &build.file_name);
        Contender { engine, launch: self.launch(build.path.clone(), time_used) }
    }

    fn send(
        &self,
        build: &Executable,
        lines: &[&str],
        allowed: Duration,
    ) -> Result<(String, Duration), ToolFault> {
        let time_used = TimeUsed::default();
        let Contender { engine, launch } = self.contender("engine", build, &time_used);
        let probe = referee::probe(launch, engine, LIMITS, lines, allowed.div_f64(self.price()))?;
        Ok((report::probe(&probe), time_used.total().mul_f64(self.price()).min(allowed)))
    }
}
