//! `run_engine` and `play_games`: their arguments, and the budget of core time that they share.

use std::{path::PathBuf, time::Duration};

use brief::{MOST_GAMES, ToolName};
use llm::{ToolCall, ToolFault, ToolResult, Transcript};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Error,
    workspace::{Failure, mistake},
};

/// The most that `run_engine` sends.
const MOST_INPUT_LINES: usize = 500;
const MOST_INPUT_BYTES: usize = 64 << 10;

/// A successful build, ready to be run.
#[derive(Clone, Debug)]
pub struct Executable {
    pub path: PathBuf,
    /// The name that `make` gave it.
    pub file_name: String,
}

/// What a model wants done with its last build.
#[derive(Clone, Debug)]
pub enum Trial<'a> {
    Lines(Vec<&'a str>),
    Games { opponent: Opponent, pairs: u32 },
}

#[derive(Clone, Debug)]
pub enum Opponent {
    Previous(Executable),
    /// The rung that is nearest to this rating.
    Rated(f64),
}

/// What a trial showed, in words for the model, and the core time that it took.
pub struct TrialReport {
    pub text: String,
    pub used: Duration,
}

/// Runs a model's builds in the jail.
pub trait Sparring {
    /// Tries `build` within the core time that is `left`. An error is our fault, and costs nothing.
    fn run(
        &self,
        build: &Executable,
        trial: Trial,
        left: Duration,
    ) -> Result<TrialReport, ToolFault>;
}

/// What a trial's result carries into the transcript. A trial that is cut short has no result, so it
/// is charged once, when it is made again.
#[derive(Serialize, Deserialize)]
struct Charge {
    core_ms: u64,
}

/// The core time of the trials that `transcript` has results for.
pub fn core_time_used(transcript: &Transcript) -> Duration {
    let tools = [ToolName::RunEngine, ToolName::PlayGames].map(ToolName::as_str);
    let trials = transcript.results().filter(|(call, _)| tools.contains(&call.name.as_str()));
    let charges =
        trials.filter_map(|(_, result)| Charge::deserialize(result.attachment.as_ref()?).ok());
    Duration::from_millis(charges.fold(0, |sum, charge| charge.core_ms.saturating_add(sum)))
}

pub(crate) struct Trials<'a> {
    pub sparring: &'a dyn Sparring,
    pub left: Duration,
}

impl Trials<'_> {
    pub fn run(&mut self, build: Option<Executable>, trial: Trial) -> Result<ToolResult, Failure> {
        let Some(build) = build else {
            return mistake("There is no engine yet. Build one with compile_engine first.");
        };
        if self.left.is_zero() {
            return mistake("All your core time is used. You can still write and compile.");
        }
        let TrialReport { text, used } =
            self.sparring.run(&build, trial, self.left).map_err(Error::Trial)?;
        let charge = Charge { core_ms: used.min(self.left).as_millis() as u64 };
        self.left -= Duration::from_millis(charge.core_ms);
        let (used, left) = (charge.core_ms as f64 / 1e3, self.left.as_secs());
        let text = format!(
            "{text}\n\nCore time: {used:.1} s used, {} min {} s left.",
            left / 60,
            left % 60
        );
        Ok(ToolResult::ok(text)
            .with_attachment(serde_json::to_value(charge).expect("it is plain data")))
    }
}

impl<'a> Trial<'a> {
    pub(crate) fn of_input(input: &'a str) -> Result<Trial<'a>, Failure> {
        let lines: Vec<_> = input.lines().filter(|line| !line.trim().is_empty()).collect();
        if lines.len() > MOST_INPUT_LINES || input.len() > MOST_INPUT_BYTES {
            let kib = MOST_INPUT_BYTES >> 10;
            return mistake(format!(
                "The input may have at most {MOST_INPUT_LINES} lines and {kib} KiB."
            ));
        }
        Ok(Trial::Lines(lines))
    }

    pub(crate) fn of_games(
        call: &ToolCall,
        previous: Option<Executable>,
    ) -> Result<Trial<'a>, Failure> {
        let opponent = &call.arguments["opponent"];
        let is_previous =
            opponent.as_str().is_some_and(|it| it.trim().eq_ignore_ascii_case("previous"));
        let opponent = match (number(opponent), previous) {
            (Some(rating), _) => Opponent::Rated(rating),
            (None, Some(previous)) if is_previous => Opponent::Previous(previous),
            (None, None) if is_previous => {
                return mistake(
                    "There is no earlier successful build. Give a rating, such as `1500`.",
                );
            }
            (None, _) => {
                return mistake("`opponent` must be `previous`, or a rating such as `1500`.");
            }
        };
        match number(&call.arguments["games"]) {
            Some(games) if (1.0..=MOST_GAMES.into()).contains(&games) => {
                Ok(Trial::Games { opponent, pairs: (games / 2.0).ceil() as u32 })
            }
            _ => mistake(format!("`games` must be a number from 2 to {MOST_GAMES}.")),
        }
    }
}

/// A number, whether or not it is in quotes.
fn number(value: &Value) -> Option<f64> {
    value.as_f64().or_else(|| value.as_str()?.trim().parse().ok()).filter(|it| it.is_finite())
}
