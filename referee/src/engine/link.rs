//! What the UCI conversation needs of a running engine, whatever it runs on.

use std::{io, time::Duration};

use records::{Stream, Termination};

use super::lines::{Line, Lines};
use crate::{Failure, Log, Spent};

/// The most that an engine may work on after its answer.
///
/// A search thread often prints its move and only then marks the search as over. Paused between the
/// two, it would wake to a `go` that its engine drops, and lose by our doing.
pub(super) const SETTLE: Duration = Duration::from_millis(5);

/// How long an engine that has closed a pipe is given to show that it is exiting.
pub(super) const EXIT_WAIT: Duration = Duration::from_millis(200);

/// A timed exchange of lines with an engine, which runs only while it is being asked.
pub(super) trait Link: Send {
    /// Wakes the engine, sends it `commands`, shows `answered` each line of its output until that
    /// returns true, and pauses the engine again.
    fn ask(
        &mut self,
        commands: &[&str],
        allowed: Duration,
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> Result<Spent, Broken>;

    /// What it has said.
    fn output(&self) -> &Output;
}

/// Why an exchange ended without its answer.
#[derive(Debug)]
pub(super) enum Broken {
    /// The time ran out.
    Late,
    /// Anything else.
    Failed(Failure),
}

impl Broken {
    /// Why the time ran out on an engine that has closed this pipe, if any.
    pub fn after_closing(pipe: Option<&str>) -> Broken {
        pipe.map_or(Broken::Late, |pipe| {
            let detail = format!("closed its {pipe} and kept running");
            Broken::Failed(Failure::new(Termination::Disconnected, detail))
        })
    }
}

impl From<io::Error> for Broken {
    fn from(error: io::Error) -> Broken {
        Broken::Failed(Failure::void(format!("the referee lost touch with the engine: {error}")))
    }
}

/// An engine's two streams, as lines.
#[derive(Debug, Default)]
pub(super) struct Output {
    stdout: Lines,
    stderr: Lines,
}

impl Output {
    /// Takes more of its standard output, and says whether that held the answer.
    pub fn stdout(
        &mut self,
        bytes: &[u8],
        log: &mut Log,
        answered: &mut dyn FnMut(&str) -> bool,
    ) -> bool {
        let mut done = false;
        self.stdout.feed(bytes, |line| {
            record(log, Stream::Stdout, line);
            done = done || answered(&String::from_utf8_lossy(line.0));
        });
        done
    }

    pub fn stderr(&mut self, bytes: &[u8], log: &mut Log) {
        self.stderr.feed(bytes, |line| record(log, Stream::Stderr, line));
    }

    /// Logs the lines that it has not finished.
    pub fn flush(&mut self, log: &mut Log) {
        self.stdout.flush(|line| record(log, Stream::Stdout, line));
        self.stderr.flush(|line| record(log, Stream::Stderr, line));
    }

    /// The line that best explains a failure: the last on stderr if the engine
    /// died, and otherwise the last on stdout.
    pub fn last_words(&self, cause: Termination) -> Option<String> {
        let died = matches!(cause, Termination::Crash | Termination::MemoryLimit);
        let stream =
            if died && !self.stderr.last().is_empty() { &self.stderr } else { &self.stdout };
        Some(String::from_utf8_lossy(stream.last()).trim().to_owned())
            .filter(|text| !text.is_empty())
    }

    /// The forfeit of an engine that ended in this way, holding `used` bytes of the `limit`.
    pub fn death(&self, how: &dyn std::fmt::Display, used: u64, limit: u64) -> Failure {
        let complained = String::from_utf8_lossy(self.stderr.last()).contains("bad_alloc");
        if used >= limit / 10 * 9 || complained {
            let detail = format!("wanted over {} MiB, and ended with {how}", limit >> 20);
            Failure::new(Termination::MemoryLimit, detail)
        } else {
            Failure::new(Termination::Crash, format!("ended with {how}"))
        }
    }
}

fn record(log: &mut Log, stream: Stream, (text, cut): Line) {
    log.add(stream, text);
    if cut > 0 {
        let note = format!("log capped: the line above had {cut} more bytes");
        log.add(Stream::Note, note.as_bytes());
    }
}
