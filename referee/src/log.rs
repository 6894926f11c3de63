//! The raw lines of one game, in bounded memory.

use std::{
    collections::VecDeque,
    time::{Duration, Instant},
};

use records::{BySide, LogLine, Side, Stream};

/// The bytes kept at each end of what an engine says in one turn.
const END_BYTES: usize = 32 << 10;
/// Once this much of an engine's output is kept, its later turns keep [`SHORT_END_BYTES`].
const SIDE_BYTES: usize = 4 << 20;
const SHORT_END_BYTES: usize = 1 << 10;

/// The raw lines of a game. When an engine says too much in one turn, the head and the tail are
/// kept, with a note between them.
#[derive(Debug)]
pub struct Log {
    start: Instant,
    /// The time, if it is virtual.
    virtual_time: Option<Duration>,
    side: Side,
    ply: u32,
    lines: Vec<LogLine>,
    /// Where the present turn begins in `lines`.
    turn_start: usize,
    kept_bytes: BySide<usize>,
    head_bytes: usize,
    tail: VecDeque<LogLine>,
    tail_bytes: usize,
    dropped_lines: u64,
}

/// What a line costs in memory, so that empty lines are not free.
fn weight(line: &LogLine) -> usize {
    size_of::<LogLine>() + line.text.len()
}

impl Log {
    /// An empty log, in real time.
    #[allow(clippy::new_without_default, reason = "it starts a clock")]
    pub fn new() -> Log {
        Log {
            start: Instant::now(),
            virtual_time: None,
            side: Side::White,
            ply: 0,
            lines: Vec::new(),
            turn_start: 0,
            kept_bytes: BySide::default(),
            head_bytes: 0,
            tail: VecDeque::new(),
            tail_bytes: 0,
            dropped_lines: 0,
        }
    }

    /// A log whose time stands still except as the players [`pass`](Self::pass) it.
    pub(crate) fn in_virtual_time() -> Log {
        Log { virtual_time: Some(Duration::ZERO), ..Log::new() }
    }

    pub(crate) fn pass(&mut self, time: Duration) {
        self.virtual_time = self.virtual_time.map(|now| now + time);
    }

    /// Begins a turn: the lines that follow are `side`'s, at `ply`.
    pub(crate) fn of(&mut self, side: Side, ply: u32) -> &mut Log {
        self.end_turn();
        (self.side, self.ply, self.turn_start) = (side, ply, self.lines.len());
        self
    }

    /// Records a line, given without its line feed. A text that holds some becomes several lines,
    /// since a stored log could not be read back otherwise.
    pub fn add(&mut self, stream: Stream, text: &[u8]) {
        text.split(|&byte| byte == b'\n').for_each(|line| self.add_line(stream, line));
    }

    fn add_line(&mut self, stream: Stream, text: &[u8]) {
        let at_us = self.virtual_time.unwrap_or_else(|| self.start.elapsed()).as_micros() as u64;
        let line = LogLine { at_us, ply: self.ply, side: self.side, stream, text: text.to_vec() };
        if stream == Stream::Stdin {
            self.end_turn();
            self.lines.push(line);
            return;
        }
        let end_bytes =
            if self.kept_bytes[self.side] < SIDE_BYTES { END_BYTES } else { SHORT_END_BYTES };
        if self.head_bytes < end_bytes {
            self.head_bytes += weight(&line);
            self.lines.push(line);
            return;
        }
        self.tail_bytes += weight(&line);
        self.tail.push_back(line);
        // The last two lines always stay: the answer, or a cut line and the note that says so.
        while self.tail_bytes > end_bytes && self.tail.len() > 2 {
            self.tail_bytes -= self.tail.pop_front().as_ref().map_or(0, weight);
            self.dropped_lines += 1;
        }
    }

    /// The lines since the turn began.
    pub fn this_turn(&mut self) -> &[LogLine] {
        self.end_turn();
        &self.lines[self.turn_start..]
    }

    /// Takes the lines that this turn had before its game was paused. They keep their distances in time.
    pub fn replay(&mut self, lines: Vec<LogLine>) {
        let (now, first) = (self.start.elapsed(), lines.first().map_or(0, |line| line.at_us));
        let since_first = |line: &LogLine| Duration::from_micros(line.at_us.saturating_sub(first));
        self.start = self
            .start
            .checked_sub(lines.last().map(since_first).unwrap_or_default())
            .unwrap_or(self.start);
        let moved = |line: LogLine| LogLine {
            at_us: (now + since_first(&line)).as_micros() as u64,
            ..line
        };
        self.lines.extend(lines.into_iter().map(moved));
    }

    pub(crate) fn into_lines(mut self) -> Vec<LogLine> {
        self.end_turn();
        self.lines
    }

    fn end_turn(&mut self) {
        if let (1.., Some(next)) = (self.dropped_lines, self.tail.front()) {
            let text = format!("log capped: {} lines are left out here", self.dropped_lines);
            self.lines.push(LogLine { stream: Stream::Note, text: text.into_bytes(), ..*next });
        }
        self.lines.extend(self.tail.drain(..));
        self.kept_bytes[self.side] += self.head_bytes + self.tail_bytes;
        (self.head_bytes, self.tail_bytes, self.dropped_lines) = (0, 0, 0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn chatter(log: &mut Log, lines: u32) {
        (0..lines).for_each(|n| log.add(Stream::Stdout, format!("info nodes {n}").as_bytes()));
    }

    #[test]
    fn no_line_holds_a_line_feed() {
        let mut log = Log::new();
        log.add(Stream::Stdin, b"one\ntwo");
        log.add(Stream::Stdout, b"");
        let texts: Vec<_> = log.into_lines().into_iter().map(|line| line.text).collect();
        assert_eq!(texts, [&b"one"[..], b"two", b""]);
    }

    #[test]
    fn a_flood_keeps_its_head_and_tail_and_counts_the_rest() {
        let mut log = Log::new();
        chatter(&mut log, 50_000);
        let lines = log.into_lines();
        let notes: Vec<_> = lines.iter().filter(|line| line.stream == Stream::Note).collect();
        let left_out = 50_000 - (lines.len() - 1);
        assert_eq!(lines[0].text, b"info nodes 0");
        assert_eq!(lines.last().unwrap().text, b"info nodes 49999");
        assert_eq!(notes.len(), 1);
        assert_eq!(
            notes[0].text,
            format!("log capped: {left_out} lines are left out here").as_bytes()
        );
    }

    #[test]
    fn a_flood_on_every_move_is_bounded_and_spares_the_opponent() {
        let mut log = Log::new();
        for ply in 0..200 {
            chatter(log.of(Side::White, ply), 2_000);
            chatter(log.of(Side::Black, ply), 100);
        }
        let lines = log.into_lines();
        let of = |side| lines.iter().filter(move |line| line.side == side);
        assert!(of(Side::White).map(weight).sum::<usize>() < SIDE_BYTES + (1 << 20));
        assert_eq!(of(Side::Black).count(), 200 * 100);
    }
}
