//! The admission check: a few positions that show what an engine gets wrong before it plays.

use records::{
    Check, CheckReport, Engine, Limits, Opening, PositionForm,
    Termination::{Crash, Timeout},
    TimeControl,
};

use crate::{Answer, EnginePlayer, Failure, Game, Launch, Log, Player};

/// Lines that end in a check with one or two replies, none of them legal in the starting position.
const FORCED: [&str; 2] = ["e2e4 e7e5 f1c4 b8c6 c4f7", "e2e4 e7e5 g1f3 f8c5 b1c3 c5f2"];

/// Lines after which only an engine that knows the rule has a legal move.
const RULES: [(&str, &[&str]); 3] = [
    (
        // Only the rook that castled can take the checking piece.
        "castling",
        &[
            "g2g3 d7d5 b1c3 g8h6 g1h3 d5d4 h3f4 d4d3 f4g6 e7e6 f1g2 f8d6 e1g1 h6g4 e2e4 d6g3 h2h3 \
             d8d6 g2f3 d6c5 f3h1 c5f2",
            "d2d3 b7b5 c1f4 c8b7 d3d4 c7c5 g1h3 d8c7 f4c7 g8h6 d4c5 b8c6 b1a3 c6a5 c7f4 e8c8 d1d4 \
             a7a6 e1c1 g7g6 h3g5 b5b4 c5c6 e7e6 c6d7",
        ],
    ),
    (
        // Taking en passant is the only way out of check.
        "en passant",
        &["e2e4 e7e6 e4e5 f8c5 e1e2 a7a6 e2f3 a6a5 f3e4 a5a4 f1d3 a4a3 g1f3 d8g5 h2h3 d7d5"],
    ),
    (
        // Every legal move promotes; then the only one is by a knight that was a pawn.
        "promotion",
        &[
            "g1f3 e7e5 d2d4 e5d4 d1d2 b8a6 f3h4 h7h5 d2f4 c7c6 h4f3 e8e7 b1a3 h5h4 f4f7 e7d6 e1d1 \
             a6c7 c1g5 h4h3 f7g7 d4d3 g7e7 d6d5 g5h6 d3c2 d1e1 a7a5 a1d1",
            "g1h3 b8c6 h3f4 g7g6 f4d3 f8h6 g2g4 a8b8 f1g2 f7f5 e1g1 c6b4 g4f5 e7e6 f5g6 b4c6 g2h1 \
             g8f6 g6h7 c6e7 h1b7 c8b7 c2c3 h8f8 h7h8n f8g8",
        ],
    ),
];

/// A position with much to think about.
const BUSY: &str = "d2d4 g8f6 c2c4 e7e6 g1f3 d7d5 b1c3 c7c6 c1g5 f8b4 e2e3 d8a5";

/// How many moves the engine makes in one game, to show that it keeps going after the first.
const MOVES_IN_A_ROW: usize = 4;

const MOVE_MS: u32 = 50;
const MOVE_TIME: TimeControl = TimeControl::MoveTime(MOVE_MS);
const CLOCK: TimeControl = TimeControl::Clock { initial_ms: 2_000, increment_ms: 20 };

const HANDSHAKE: &str = "handshake";
/// An engine needs only one of these two.
const POSITION_FORMS: [&str; 2] = ["position with moves", "position with a FEN"];

/// Whether a checked engine got ready to play.
pub fn shook_hands(report: &CheckReport) -> bool {
    report.failures().all(|check| check.name != HANDSHAKE)
}

/// The failed checks for which an engine would forfeit games.
pub fn forfeiting_checks(report: &CheckReport) -> impl Iterator<Item = &Check> {
    let is_form = |check: &&Check| POSITION_FORMS.contains(&check.name.as_str());
    let knows_a_form = report.failures().filter(is_form).count() < POSITION_FORMS.len();
    report.failures().filter(move |check| !(knows_a_form && is_form(check)))
}

/// Tries an engine, and says which form of `position` to send it. Nothing is patched.
///
/// It is waited for `patience_ms` past a move's time. The error is a fault of ours or of the machine's.
pub fn check(
    launch: &Launch,
    engine: &Engine,
    limits: Limits,
    patience_ms: u32,
) -> Result<(CheckReport, PositionForm), Failure> {
    let mut examiner = Examiner {
        launch,
        engine: Engine { position_form: PositionForm::Moves, ..engine.clone() },
        limits: Limits { grace_ms: patience_ms, max_plies: u32::MAX, ..limits },
        player: None,
        report: CheckReport::default(),
    };
    if examiner.handshake()? {
        if let Some(control) = examiner.positions()? {
            for (name, lines) in RULES {
                let outcome = examiner.try_lines(lines, control);
                examiner.record(name, outcome)?;
            }
        }
        let outcome = examiner.try_lines(&[BUSY], CLOCK);
        examiner.record("go with clocks", outcome)?;
        examiner.move_time(limits.grace_ms)?;
    }
    Ok((examiner.report, examiner.engine.position_form))
}

struct Examiner<'a> {
    launch: &'a Launch,
    engine: Engine,
    limits: Limits,
    /// The running engine. Each line is a new game to it, and it is started anew after a failure, so
    /// that one fault fails one check.
    player: Option<EnginePlayer>,
    report: CheckReport,
}

impl Examiner<'_> {
    fn handshake(&mut self) -> Result<bool, Failure> {
        let started = self.start();
        let unknown: Vec<String> = (self.engine.options.iter())
            .filter(|(name, _)| started.as_ref().is_ok_and(|player| !player.offers_option(name)))
            .map(|(name, _)| format!("`{name}`"))
            .collect();
        let outcome = started.map(|player| {
            self.player = Some(player);
            "answered uci and isready".to_owned()
        });
        let passed = self.record(HANDSHAKE, outcome)?;
        if passed && !self.engine.options.is_empty() {
            let detail = match unknown.is_empty() {
                true => "offers every option that is set".to_owned(),
                false => format!("does not offer {}", unknown.join(", ")),
            };
            self.add("options", unknown.is_empty(), detail);
        }
        Ok(passed)
    }

    /// Tries both forms of `position`, and returns the control under which the engine gave a move.
    ///
    /// An engine that answers neither kind of `go` is reported for those, and not for what it was asked.
    fn positions(&mut self) -> Result<Option<TimeControl>, Failure> {
        for control in [MOVE_TIME, CLOCK] {
            if self.positions_under(control)? {
                return Ok(Some(control));
            }
        }
        Ok(None)
    }

    /// Records nothing, and returns false, if the engine gave no move at all.
    fn positions_under(&mut self, control: TimeControl) -> Result<bool, Failure> {
        let with_moves = FORCED.map(|line| self.try_line(line, control));
        self.use_form(PositionForm::BareFen);
        let with_fen = self.try_lines(&FORCED, control);
        let only_fen = with_fen.is_ok() && with_moves.iter().all(Result::is_err);
        if !only_fen {
            self.use_form(PositionForm::Moves);
        }
        if let Some(Err(void)) =
            with_moves.iter().find(|tried| tried.as_ref().is_err_and(Failure::is_void))
        {
            return Err(void.clone());
        }
        let is_silence = |failure: &Failure| matches!(failure.cause, Crash | Timeout);
        let failures = with_moves.iter().map(|tried| tried.as_ref().err());
        if failures.chain([with_fen.as_ref().err()]).all(|failure| failure.is_some_and(is_silence))
            && self.try_line("", control).as_ref().is_err_and(is_silence)
        {
            return Ok(false);
        }
        let mut with_moves = answered(with_moves);
        if let (true, Err(failure)) = (only_fen, &mut with_moves) {
            failure.detail += "; it understands only bare FENs, so it is sent those";
        }
        self.record(POSITION_FORMS[0], with_moves)?;
        self.record(POSITION_FORMS[1], with_fen).map(|_| true)
    }

    fn move_time(&mut self, grace_ms: u32) -> Result<(), Failure> {
        let answers = self.play_on(BUSY, MOVE_TIME, MOVES_IN_A_ROW);
        if self.record("go movetime", answered(answers.first().cloned()))? {
            self.record("moves in a row", answered(answers.clone()))?;
        }
        if let Some(took) = answers.iter().flatten().map(|answer| answer.spent.charged).max() {
            let took = took.as_millis();
            let detail = format!("took {took} ms of {MOVE_MS} ms, with {grace_ms} ms of grace");
            self.add("overrun", took <= u128::from(MOVE_MS + grace_ms), detail);
        }
        Ok(())
    }

    fn try_lines(&mut self, lines: &[&str], control: TimeControl) -> Result<String, Failure> {
        answered(lines.iter().map(|line| self.try_line(line, control)))
    }

    fn try_line(&mut self, line: &str, control: TimeControl) -> Result<Answer, Failure> {
        self.play_on(line, control, 1).pop().expect("no test position is already over")
    }

    /// Has the engine play both sides of a new game from `line`, up to its first failure.
    fn play_on(
        &mut self,
        line: &str,
        control: TimeControl,
        plies: usize,
    ) -> Vec<Result<Answer, Failure>> {
        let mut game = Game::new(&opening(line), control, self.limits).expect("the line is legal");
        // Every game has a process of its own, so one that cannot begin a second is at no fault.
        let running =
            self.player.take().and_then(|mut it| it.new_game(&mut Log::new()).ok().map(|()| it));
        let ready = running.map_or_else(|| self.start(), Ok);
        let mut player = match ready {
            Ok(player) => player,
            Err(failure) => return vec![Err(failure)],
        };
        let mut answers = Vec::new();
        while let Some(turn) = game.turn().filter(|_| answers.len() < plies) {
            let answer = player.think(turn, &mut Log::new());
            game.answer(answer.clone());
            if let Some(fault) = game.ending().and_then(|ending| ending.faults.first()) {
                let detail = format!("{} ({})", fault.detail, fault.fen);
                answers.push(Err(Failure::new(fault.cause, detail)));
                return answers;
            }
            answers.push(answer);
        }
        self.player = Some(player);
        answers
    }

    fn start(&mut self) -> Result<EnginePlayer, Failure> {
        let mut player = EnginePlayer::new(self.launch.clone(), self.engine.clone(), self.limits);
        self.report.id_name = player.start(&mut Log::new())?;
        Ok(player)
    }

    fn use_form(&mut self, form: PositionForm) {
        self.engine.position_form = form;
        if let Some(player) = &mut self.player {
            player.set_position_form(form);
        }
    }

    /// Adds a check to the report, and says whether it passed.
    fn record(&mut self, name: &str, outcome: Result<String, Failure>) -> Result<bool, Failure> {
        let passed = outcome.is_ok();
        let detail = match outcome {
            Ok(detail) => detail,
            Err(failure) if failure.is_void() => return Err(failure),
            Err(failure) => match &failure.text {
                Some(text) => format!("{failure}; its last words: {text}"),
                None => failure.to_string(),
            },
        };
        self.add(name, passed, detail);
        Ok(passed)
    }

    fn add(&mut self, name: &str, passed: bool, detail: String) {
        self.report.checks.push(Check { name: name.to_owned(), passed, detail });
    }
}

/// The moves that were played, or the first failure.
fn answered(answers: impl IntoIterator<Item = Result<Answer, Failure>>) -> Result<String, Failure> {
    let moves: Result<Vec<_>, _> = answers.into_iter().map(|answer| Ok(answer?.text)).collect();
    moves.map(|moves| format!("played {}", moves.join(", ")))
}

fn opening(line: &str) -> Opening {
    Opening { fen: None, moves: line.split_whitespace().map(str::to_owned).collect() }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Board;

    fn replies(line: &str) -> String {
        Board::new(&opening(line)).unwrap().legal_moves().join(" ")
    }

    #[test]
    fn each_line_forces_what_it_tests() {
        assert_eq!(FORCED.map(replies), ["e8e7 e8f7", "e1e2 e1f2"]);
        let forced: Vec<_> =
            RULES.iter().flat_map(|rule| rule.1).map(|line| replies(line)).collect();
        assert_eq!(forced, ["f1f2", "d8d7", "e5d6", "c2d1b c2d1n c2d1q c2d1r", "h8g6"]);
    }
}
