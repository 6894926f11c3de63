//! Sending an engine any lines, as its author would at a terminal.

use std::time::Duration;

use records::{Engine, Limits, LogLine, Opening, Termination};

use super::{
    EnginePlayer, Launch,
    link::{Broken, Link},
};
use crate::{
    Board, Failure, Log,
    clock::millis,
    uci::{self, Message},
};

/// How long `go infinite` is left to search, and an engine with nothing to finish may take to quit.
const SHORT_WAIT: Duration = Duration::from_secs(1);
/// How long a move is waited for after it would have lost on time.
const OVERDUE: Duration = Duration::from_secs(2);

/// What came of sending an engine some lines.
pub struct Probe {
    pub log: Vec<LogLine>,
    /// What a referee would make of it, a sentence each. The last says how it ended.
    pub findings: Vec<String>,
}

/// Starts a native engine and sends it `lines`, each once the one before has its answer, and then
/// `quit`. The engine is given `allowed` in all. The error is a fault of ours or of the machine.
pub fn probe(
    launch: Launch,
    engine: Engine,
    limits: Limits,
    lines: &[&str],
    allowed: Duration,
) -> Result<Probe, Failure> {
    let deadline = launch.time_used.total() + allowed;
    let player = EnginePlayer::new(launch, engine, limits).patient();
    let mut prober = Prober {
        link: player.spawn()?,
        player,
        deadline,
        log: Log::new(),
        findings: Vec::new(),
        board: Board::new(&Opening::default()).ok(),
        is_searching: false,
        may_be_busy: false,
    };
    let ending = prober.send_all(lines)?;
    prober.findings.push(ending);
    Ok(Probe { log: prober.log.into_lines(), findings: prober.findings })
}

struct Prober {
    player: EnginePlayer,
    link: Box<dyn Link>,
    /// The reading of the engine's time at which it is stopped.
    deadline: Duration,
    log: Log,
    findings: Vec<String>,
    /// The position that was last sent, unless it is not a legal one.
    board: Option<Board>,
    /// Whether a `go` waits for a `stop`.
    is_searching: bool,
    /// Whether it was sent a command with no known answer, such as `bench`.
    may_be_busy: bool,
}

impl Prober {
    /// Returns how it ended, in a sentence.
    fn send_all(&mut self, lines: &[&str]) -> Result<String, Failure> {
        for line in lines.iter().take_while(|line| line.trim() != "quit") {
            if let Some(ending) = self.send(line)? {
                return Ok(ending);
            }
        }
        let allowed = if self.may_be_busy { self.left() } else { SHORT_WAIT.min(self.left()) };
        Ok(match self.link.ask(&["quit"], allowed, &mut self.log, &mut |_| false) {
            Err(Broken::Failed(failure)) if failure.is_void() => return Err(failure),
            Err(Broken::Failed(failure)) => format!("After `quit` it {}.", failure.detail),
            _ => format!("It was still running {allowed:.1?} after `quit`, and was killed."),
        })
    }

    /// Sends one line and waits for its answer. Returns how the engine ended, if it cannot go on.
    fn send(&mut self, line: &str) -> Result<Option<String>, Failure> {
        let words: Vec<_> = line.split_whitespace().collect();
        let handshake = millis(self.player.limits.handshake_ms);
        let is_open_ended = words.contains(&"infinite") || words.contains(&"ponder");
        let (awaited, wait) = match words[..] {
            ["uci"] => (Some("uciok"), handshake),
            ["isready"] if !self.may_be_busy => (Some("readyok"), handshake),
            ["isready"] => (Some("readyok"), Duration::MAX),
            ["go", ..] if is_open_ended => {
                self.is_searching = true;
                (None, SHORT_WAIT)
            }
            ["go", ..] if !words.contains(&"perft") => (
                Some("bestmove"),
                self.time_for(&words).map_or(Duration::MAX, |time| time + OVERDUE),
            ),
            ["stop" | "ponderhit"] if self.is_searching => (Some("bestmove"), Duration::MAX),
            ["position", ..] => {
                self.board = position(&words[1..]);
                if self.board.is_none() {
                    self.findings.push(format!("`{line:.80}` does not give a legal position."));
                }
                (None, Duration::ZERO)
            }
            ["ucinewgame" | "setoption" | "stop", ..] => (None, Duration::ZERO),
            _ => {
                self.may_be_busy = true;
                (None, Duration::ZERO)
            }
        };
        let (allowed, mut best_move) = (wait.min(self.left()), None);
        let outcome =
            self.link.ask(&[line], allowed, &mut self.log, &mut |said| match uci::parse(said) {
                Message::BestMove(text)
                    if words.first() == Some(&"go") || awaited == Some("bestmove") =>
                {
                    best_move = Some(text.to_owned());
                    true
                }
                Message::UciOk => awaited == Some("uciok"),
                Message::ReadyOk => awaited == Some("readyok"),
                _ => false,
            });
        match (outcome, awaited) {
            (Ok(spent), _) => {
                if let Some(text) = best_move {
                    self.is_searching = false;
                    self.judge_move(&text);
                    self.judge_time(&words, spent.charged);
                    self.may_be_busy = false;
                }
                Ok(None)
            }
            (Err(Broken::Late), None) => Ok(None),
            (Err(Broken::Late), Some(answer)) => Ok(Some(format!(
                "It did not answer `{line:.80}` with `{answer}` within {allowed:.1?}, and was killed."
            ))),
            (Err(Broken::Failed(failure)), _) if failure.is_void() => Err(failure),
            (Err(Broken::Failed(Failure { cause, detail, .. })), _) => {
                let kind = if cause == Termination::Crash { "crashed" } else { "failed" };
                Ok(Some(format!("It {kind} after `{line:.80}`: it {detail}.")))
            }
        }
    }

    fn judge_move(&mut self, text: &str) {
        let Some(board) = self.board.as_ref().filter(|board| !board.legal_moves().is_empty())
        else {
            return;
        };
        if board.clone().play_uci(text).is_err() {
            let fen = board.fen();
            self.findings.push(format!("`bestmove {text:.40}` is not a legal move in {fen}."));
        }
    }

    /// How long a referee would allow for this `go`, if it gives a time and no other work may be in its way.
    fn time_for(&self, go: &[&str]) -> Option<Duration> {
        if self.may_be_busy {
            return None;
        }
        let value = |key: &str| go.iter().skip_while(|&&word| word != key).nth(1)?.parse().ok();
        let clock =
            self.board.as_ref().and_then(|board| value(["wtime", "btime"][board.side() as usize]));
        let grace = self.player.limits.grace_ms;
        value("movetime").map(|ms: u32| ms.saturating_add(grace)).or(clock).map(millis)
    }

    fn judge_time(&mut self, go: &[&str], took: Duration) {
        if self.time_for(go).is_some_and(|allowed| took > allowed) {
            let (go, ms) = (go.join(" "), took.as_millis());
            self.findings
                .push(format!("It took {ms} ms to answer `{go:.80}`, which loses a game on time."));
        }
    }

    fn left(&self) -> Duration {
        self.deadline.saturating_sub(self.player.launch.time_used.total())
    }
}

/// The board that the words after `position` describe.
fn position(words: &[&str]) -> Option<Board> {
    let (start, moves) =
        words.split_at(words.iter().position(|&word| word == "moves").unwrap_or(words.len()));
    let fen = match start {
        ["startpos"] => None,
        ["fen", fields @ ..] => Some(fields.join(" ")),
        _ => return None,
    };
    Board::new(&Opening { fen, moves: moves.iter().skip(1).map(|&uci| uci.to_owned()).collect() })
        .ok()
}
