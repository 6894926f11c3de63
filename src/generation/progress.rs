//! Live progress on stderr: a line for each run that changes in a terminal, plain lines in a pipe.

use std::time::{Duration, Instant};

use entries::RunEvent;
use indicatif::{MultiProgress, ProgressBar, ProgressFinish};
use llm::Progress;
use records::run::RunRecord;
use report::runs;

use crate::{bars, output};

/// How often a pipe is told of a reply that is still streaming.
const PIPE_INTERVAL: Duration = Duration::from_secs(30);

/// The progress of one run.
struct Line<'a> {
    lines: &'a MultiProgress,
    run: String,
    bar: ProgressBar,
    turn: String,
    tokens: u64,
    activity: String,
    last_shown: Instant,
}

/// Adds a line for `run`, and returns what keeps it up to date.
pub fn follow<'a>(lines: &'a MultiProgress, run: &RunRecord) -> impl FnMut(RunEvent<'_>) + use<'a> {
    let style = bars::style("{spinner} {elapsed:>3} {prefix}: {wide_msg}");
    let bar = bars::spinner().with_style(style).with_prefix(run.id.clone());
    let bar = lines.add(bar.with_finish(ProgressFinish::AndClear));
    bar.enable_steady_tick(Duration::from_millis(200));
    let ((turn, tokens, activity), last_shown) = (Default::default(), Instant::now());
    let mut line = Line { lines, run: run.id.clone(), bar, turn, tokens, activity, last_shown };
    let verb = if run.invocations.is_empty() { "starting" } else { "resuming" };
    line.note(&format!("{verb} ({}, {})", run.origin(), run.standing));
    move |event| line.show(event)
}

impl Line<'_> {
    fn show(&mut self, event: RunEvent) {
        if let Some(text) = runs::event(event, &self.turn) {
            self.note(&text);
        }
        match event {
            RunEvent::Turn(Progress::Turn { turn, of }) => {
                self.turn = format!("turn {turn}/{of}");
                self.streaming(0, "waiting for the model".into());
            }
            RunEvent::Turn(Progress::Streaming { tokens }) => {
                let doing = if self.tokens > 0 { &self.activity } else { "replying" };
                self.streaming(tokens, doing.to_owned());
            }
            RunEvent::Turn(Progress::Calling { name, path }) => {
                self.streaming(self.tokens, runs::call_name(name, path));
            }
            RunEvent::Turn(Progress::Retrying { .. }) => {
                self.streaming(0, "waiting to try again".into())
            }
            RunEvent::Turn(Progress::Running { call }) if report::is_compile(call) => {
                self.doing("compiling")
            }
            RunEvent::Turn(Progress::Running { call }) if report::is_trial(call) => {
                self.doing("trying the engine")
            }
            RunEvent::CheckingEngine => self.doing("checking the engine"),
            _ => {}
        }
    }

    fn streaming(&mut self, tokens: u64, activity: String) {
        (self.tokens, self.activity) = (tokens, activity);
        if !self.lines.is_hidden() || self.last_shown.elapsed() >= PIPE_INTERVAL {
            self.last_shown = Instant::now();
            self.doing(&format!("{}, about {tokens} tokens: {}", self.turn, self.activity));
        }
    }

    /// Says what the run is busy with.
    fn doing(&self, what: &str) {
        if self.lines.is_hidden() { self.note(what) } else { self.bar.set_message(one_line(what)) }
    }

    fn note(&self, text: &str) {
        self.lines.suspend(|| output::note(format_args!("{}: {}", self.run, one_line(text))));
    }
}

fn one_line(text: &str) -> String {
    format!("{:.500}", report::one_line(text))
}
