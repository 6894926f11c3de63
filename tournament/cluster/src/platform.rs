//! Keeping a game fair on a machine that is unlike the coordinator's.

use std::{collections::BTreeSet, fs};

use records::{GameRecord, GameSpec, Program, Side, Termination};
use serde::{Deserialize, Serialize};

/// A processor that lacks one of these features does not fault on its instructions. It runs them as
/// older instructions with other results, so an engine would silently play wrong.
const SILENT_FEATURES: [&str; 2] = ["abm", "bmi1"];

/// What the dynamic loader says when a library is missing or too old.
const LOADER_WORDS: [&str; 5] = [
    "error while loading shared libraries",
    "not found (required by",
    "symbol lookup error",
    "CPU ISA level is lower",
    "the executable cannot be loaded",
];

/// Speeds this near, in percent, are taken as equal: the measurement is no finer.
const NOISE: u32 = 10;
/// The range of time, in percent, that a worker may give its engines.
const SCALES: std::ops::RangeInclusive<u32> = 20..=1000;

/// What a native program may rely on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Platform {
    /// The kernel's boot id, which is the same only on one machine.
    boot: String,
    architecture: String,
    features: BTreeSet<String>,
}

impl Platform {
    pub fn here() -> Platform {
        let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
        let line =
            info.lines().find(|line| line.starts_with("flags") || line.starts_with("Features"));
        let features = line.and_then(|line| line.split_once(':')).unwrap_or_default().1;
        let features = features.split_whitespace().map(str::to_owned).collect();
        let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").unwrap_or_default();
        Platform { boot, architecture: std::env::consts::ARCH.to_owned(), features }
    }

    /// Whether the two are one machine, whose speeds then differ only by the noise of measuring.
    pub fn is(&self, theirs: &Platform) -> bool {
        !self.boot.is_empty() && self.boot == theirs.boot
    }

    /// Fails if the game's binaries, which run on `theirs`, must not even be tried here.
    pub fn admits(&self, theirs: &Platform, game: &GameSpec) -> Result<(), String> {
        let mut engines = Side::BOTH.into_iter().map(|side| &game.engines[side]);
        let Some(engine) = engines.find(|engine| matches!(engine.program, Program::Binary(_)))
        else {
            return Ok(());
        };
        let name = &engine.name;
        if self.architecture != theirs.architecture {
            let (built, here) = (&theirs.architecture, &self.architecture);
            return Err(format!("`{name}` is built for {built}, and this machine is {here}"));
        }
        match self.lacks(theirs).find(|feature| SILENT_FEATURES.contains(feature)) {
            Some(feature) => Err(format!("`{name}` may use {feature}, which this processor lacks")),
            None => Ok(()),
        }
    }

    /// Fails if a binary died in this game of something that this machine lacks.
    pub fn is_blameless(&self, theirs: &Platform, game: &GameRecord) -> Result<(), String> {
        for fault in &game.faults {
            let Some(engine) = fault.side.map(|side| &game.spec.engines[side]) else { continue };
            let died = matches!(fault.cause, Termination::Crash | Termination::FailedToStart);
            if !died || !matches!(engine.program, Program::Binary(_)) {
                continue;
            }
            let (name, text) = (&engine.name, fault.text.as_deref().unwrap_or_default());
            if LOADER_WORDS.iter().any(|words| text.contains(words)) {
                return Err(format!("`{name}` cannot be loaded here: {text}"));
            }
            let lacking = self.lacks(theirs).take(8).collect::<Vec<_>>().join(" ");
            if fault.detail.contains("SIGILL") && !lacking.is_empty() {
                return Err(format!(
                    "`{name}` uses an instruction that this processor lacks ({lacking})"
                ));
            }
        }
        Ok(())
    }

    fn lacks<'a>(&'a self, theirs: &'a Platform) -> impl Iterator<Item = &'a str> {
        theirs.features.difference(&self.features).map(String::as_str)
    }
}

/// How much time, in percent, a core of speed `ours` needs for what one of `theirs` does. It is
/// `None` where they are alike.
pub(crate) fn time_percent(theirs: u64, ours: u64) -> Result<Option<u32>, String> {
    match (100.0 * theirs as f64 / ours as f64).round() as u32 {
        percent if percent.abs_diff(100) <= NOISE => Ok(None),
        percent if SCALES.contains(&percent) => Ok(Some(percent)),
        percent => {
            Err(format!("it would need {percent}% of the coordinator's time, which is too unlike"))
        }
    }
}

/// Whether a worker could have chosen this scale.
pub(crate) fn is_scale(percent: Option<u32>) -> bool {
    percent.is_none_or(|percent| SCALES.contains(&percent))
}
