//! Live progress on stderr: a line for each run that changes in a terminal, plain lines in a pipe.

use std::{
    fmt::Display,
    time::{Duration, Instant},
};

use indicatif::{MultiProgress, ProgressBar, ProgressFinish};
use llm::{Progress, Reply, ToolCall, ToolResult};
use records::run::RunRecord;
use report::figures;

use crate::{
    bars,
    output::{self, count},
};

/// How long a pipe goes without news of a reply that is still streaming.
const QUIET: Duration = Duration::from_secs(30);

/// Where the lines of one command are drawn, if they are.
#[derive(Clone)]
pub(super) struct Board(Option<MultiProgress>);

/// The progress of one run.
pub(super) struct Line {
    run: String,
    board: Board,
    bar: Option<ProgressBar>,
    turn: String,
    tokens: u64,
    doing: String,
    last_news: Instant,
}

impl Board {
    pub fn new() -> Board {
        Board(Some(MultiProgress::with_draw_target(bars::target())).filter(|all| !all.is_hidden()))
    }

    /// Prints a line that stays.
    pub fn note(&self, text: &str) {
        match &self.0 {
            Some(all) => all.suspend(|| output::note(text)),
            None => output::note(text),
        }
    }

    pub fn line(&self, run: &RunRecord) -> Line {
        let bar = self.0.as_ref().map(|all| {
            let style = bars::style("{spinner} {elapsed:>3} {prefix}: {wide_msg}");
            let bar = bars::spinner().with_style(style).with_prefix(run.id.clone());
            let bar = all.add(bar.with_finish(ProgressFinish::AndClear));
            bar.enable_steady_tick(Duration::from_millis(200));
            bar
        });
        let (turn, doing) = Default::default();
        let line = Line {
            run: run.id.clone(),
            board: self.clone(),
            bar,
            turn,
            tokens: 0,
            doing,
            last_news: Instant::now(),
        };
        let verb = if run.sittings.is_empty() { "starting" } else { "resuming" };
        line.note(format_args!("{verb} ({}, {})", run.origin(), run.standing));
        line
    }
}

impl Line {
    pub fn show(&mut self, event: Progress<'_>) {
        match event {
            Progress::Turn { turn, of } => {
                (self.turn, self.tokens) = (format!("turn {turn}/{of}"), 0);
                self.streaming("waiting for the model".into());
            }
            Progress::Streaming { tokens } => {
                let begun = std::mem::replace(&mut self.tokens, tokens) > 0;
                self.streaming(if begun { self.doing.clone() } else { "replying".into() });
            }
            Progress::Calling { name, path } => self.streaming(call_name(name, path)),
            Progress::Retrying { wait, fault, .. } => {
                self.tokens = 0;
                self.note(format_args!("{fault}; trying again in {:.0} s", wait.as_secs_f64()));
                self.streaming("waiting to try again".into());
            }
            Progress::Replied { reply, .. } => {
                self.note(format_args!("{}: {}", self.turn, replied(reply)));
            }
            Progress::Running { call } if call.name == brief::COMPILE_ENGINE => {
                self.doing("compiling");
            }
            Progress::Answered { call, result } => self.note(answered(call, result)),
            Progress::Warning { text } => self.note(format_args!("warning: {text}")),
            _ => {}
        }
    }

    /// Says what the run is busy with.
    pub fn doing(&self, what: &str) {
        match &self.bar {
            Some(bar) => bar.set_message(one_line(what)),
            None => self.note(what),
        }
    }

    /// Prints a line that stays.
    pub fn note(&self, text: impl Display) {
        self.board.note(&format!("{}: {}", self.run, one_line(&text.to_string())));
    }

    fn streaming(&mut self, doing: String) {
        self.doing = doing;
        if self.bar.is_some() || self.last_news.elapsed() >= QUIET {
            self.last_news = Instant::now();
            self.doing(&format!("{}, about {} tokens: {}", self.turn, self.tokens, self.doing));
        }
    }
}

fn one_line(text: &str) -> String {
    format!("{:.500}", output::clean(text).replace(['\n', '\t'], " "))
}

fn call_name(tool: &str, path: Option<&str>) -> String {
    path.map_or(format!("{tool:.80}"), |path| format!("{tool:.80} {path:.80}"))
}

fn replied(reply: &Reply) -> String {
    let parts = [
        Some(count(reply.calls.len() as u64, "call")),
        reply.usage.map(|usage| format!("{} tokens in {:.0} s", usage.output, reply.seconds)),
        reply.cost_usd.map(|dollars| figures::dollars(Some(dollars))),
        (reply.stop != llm::Stop::Normal).then(|| format!("stopped by {}", reply.vendor_stop)),
    ];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

fn answered(call: &ToolCall, result: &ToolResult) -> String {
    let verdict = result.text.lines().next_back().unwrap_or_default();
    let name = call_name(&call.name, call.path());
    if call.name == brief::COMPILE_ENGINE {
        figures::compile(result)
    } else if result.is_error {
        format!("{name} failed: {verdict}")
    } else {
        name
    }
}
