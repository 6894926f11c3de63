//! What `score --json` prints.

use engines::NotBuilt;
use records::{CheckReport, Fault};
use serde::Serialize;
use standings::Estimate;

use crate::reward;

/// How the build of a folder went.
#[derive(Clone, Debug, Serialize)]
pub struct Build {
    pub built: bool,
    /// What `make` printed.
    pub build_output: String,
    /// All that is wrong with the folder or its engine, a sentence each.
    pub problems: Vec<String>,
}

impl Build {
    pub fn failed(cause: &NotBuilt) -> Build {
        let problems = vec![cause.reason.to_owned()];
        Build { built: false, build_output: cause.output.clone(), problems }
    }

    pub(crate) fn succeeded(build_output: String) -> Build {
        Build { built: true, build_output, problems: Vec::new() }
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Score {
    #[serde(flatten)]
    pub build: Build,
    /// Whether there was an engine, and it got ready to play.
    pub started: bool,
    /// From 0 to 1.
    pub reward: f64,
    /// A fast score has none.
    #[serde(flatten)]
    pub rating: Estimate,
    /// The version of the scale, if the engine was rated.
    pub scale: Option<u32>,
    pub games: u64,
    pub forfeits: u64,
    /// In a fast score, the centipawns by which Stockfish's advantage grew with each of the engine's moves.
    pub loss_per_move: Option<f64>,
    pub seed: u64,
    /// What the Stockfish that it was measured with calls itself.
    pub stockfish: Option<String>,
    /// Always true. Nothing is known of the turns and tools that made the folder, so it is never an entry.
    pub made_elsewhere: bool,
}

impl Score {
    pub(crate) fn new(build: Build, seed: u64) -> Score {
        Score {
            build,
            started: false,
            reward: reward::NO_BUILD,
            rating: Estimate::default(),
            scale: None,
            games: 0,
            forfeits: 0,
            loss_per_move: None,
            seed,
            stockfish: None,
            made_elsewhere: true,
        }
    }

    /// Takes in the admission check, and with it the reward of an engine that plays no game.
    pub(crate) fn checked(&mut self, check: &CheckReport) {
        let failures = check.failures().map(|it| format!("{}: {}", it.name, it.detail));
        self.build.problems.extend(failures);
        self.started = referee::shook_hands(check);
        let passed = check.checks.iter().filter(|check| check.passed).count();
        self.reward =
            if self.started { reward::failing_check(passed) } else { reward::NO_HANDSHAKE };
    }

    /// Counts a forfeit, and lists it if it is among the first few.
    pub(crate) fn forfeited(&mut self, Fault { cause, detail, fen, .. }: &Fault) {
        self.forfeits += 1;
        if self.forfeits <= 5 {
            self.build.problems.push(format!("forfeit by {}: {detail} ({fen})", cause.words()));
        }
    }
}
