//! One game, advanced an answer at a time.

use std::time::Duration;

use records::{
    BySide, Fault, GameResult, GameSpec, Limits, MoveRecord, Opening, Side, Termination,
    TimeControl,
};
use shakmaty::uci::UciMove;

use crate::{
    Answer, Board, Failure, IllegalLine,
    clock::{Clocks, FlagFell},
};

/// The rules and the clocks of one game. It does no I/O, and trusts no answer.
#[derive(Clone, Debug)]
pub struct Game {
    board: Board,
    clocks: Clocks,
    max_plies: u32,
    moves: Vec<MoveRecord>,
    ending: Option<Ending>,
}

/// What the side to move is asked.
#[derive(Clone, Copy, Debug)]
pub struct Turn<'a> {
    /// The position and its history.
    pub board: &'a Board,
    /// The control of the side to move.
    pub control: TimeControl,
    /// How long each side's next move may take before its flag falls.
    pub allowed: BySide<Duration>,
}

/// How a game ended.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ending {
    /// The result, if there is one.
    pub result: Option<GameResult>,
    /// The kind of ending.
    pub termination: Termination,
    /// What went wrong, if anything did.
    pub faults: Vec<Fault>,
}

impl Game {
    /// A game at the end of its opening.
    pub fn new(
        opening: &Opening,
        control: TimeControl,
        limits: Limits,
    ) -> Result<Game, IllegalLine> {
        Game::with_controls(opening, BySide::from_fn(|_| control), limits)
    }

    pub(crate) fn of(spec: &GameSpec) -> Result<Game, IllegalLine> {
        let controls = BySide::from_fn(|side| spec.control_of(side));
        Game::with_controls(&spec.opening, controls, spec.limits_here())
    }

    fn with_controls(
        opening: &Opening,
        controls: BySide<TimeControl>,
        limits: Limits,
    ) -> Result<Game, IllegalLine> {
        let mut game = Game {
            board: Board::new(opening)?,
            clocks: Clocks::new(controls, limits),
            max_plies: limits.max_plies,
            moves: Vec::new(),
            ending: None,
        };
        game.apply_rules();
        Ok(game)
    }

    /// The question for the side to move, unless the game is over.
    pub fn turn(&self) -> Option<Turn<'_>> {
        let (control, allowed) = (self.clocks.control(self.board.side()), self.clocks.allowed());
        self.ending.is_none().then_some(Turn { board: &self.board, control, allowed })
    }

    /// How the game ended, once it has.
    pub fn ending(&self) -> Option<&Ending> {
        self.ending.as_ref()
    }

    /// The moves made since the opening.
    pub fn moves(&self) -> &[MoveRecord] {
        &self.moves
    }

    /// Takes what the side to move did with its turn. Does nothing once the game is over.
    pub fn answer(&mut self, answer: Result<Answer, Failure>) {
        if self.ending.is_some() {
            return;
        }
        let side = self.board.side();
        match answer.and_then(|answer| self.play(side, answer)) {
            Ok(()) => self.apply_rules(),
            Err(failure) => self.fail(side, failure),
        }
    }

    /// Sets aside whatever ending the game had, because of a fault of the machine.
    pub(crate) fn void(&mut self, why: String) {
        self.fail(self.board.side(), Failure::void(why));
    }

    /// Takes the outcome of both players' getting ready.
    pub(crate) fn started(&mut self, failures: BySide<Option<Failure>>) {
        match (failures.white, failures.black) {
            (None, None) => {}
            (Some(white), _) if white.is_void() => self.fail(Side::White, white),
            (_, Some(black)) if black.is_void() => self.fail(Side::Black, black),
            (Some(white), None) => self.fail(Side::White, white),
            (None, Some(black)) => self.fail(Side::Black, black),
            (Some(white), Some(black)) => {
                let faults = vec![self.fault(Side::White, white), self.fault(Side::Black, black)];
                self.ending =
                    Some(Ending { result: None, termination: Termination::BothFailed, faults });
            }
        }
    }

    fn play(&mut self, side: Side, answer: Answer) -> Result<(), Failure> {
        let Answer { text, spent, score, depth, nodes } = answer;
        let failure = |cause, detail: String| Failure::new(cause, detail).with_text(&text);
        let clock = self.clocks.charge(side, spent.charged).map_err(|FlagFell| {
            let ms = spent.charged.as_secs_f64() * 1e3;
            failure(Termination::Timeout, format!("answered after {ms:.1} ms"))
        })?;
        if ["", "0000", "(none)", "none", "null"].iter().any(|none| text.eq_ignore_ascii_case(none))
        {
            return Err(failure(Termination::NoMove, "gave no move, though it had one".into()));
        }
        let uci: UciMove = text.parse().map_err(|_| {
            failure(Termination::MalformedMove, format!("`{text:.40}` is not in UCI notation"))
        })?;
        let legal = uci.to_move(self.board.position()).map_err(|_| {
            failure(Termination::IllegalMove, format!("{text} is not legal in this position"))
        })?;
        self.board.play(legal);
        // Every move of a worker's record comes through here, and `to_string` is slower.
        let mut uci = String::new();
        UciMove::from_standard(legal).append_to_string(&mut uci);
        self.moves.push(MoveRecord {
            charged_us: spent.charged.as_micros() as u64,
            excused_us: spent.excused.as_micros() as u64,
            clock_us: clock.map(|left| left.as_micros() as u64),
            score,
            depth,
            nodes,
            ..MoveRecord::new(side, uci)
        });
        Ok(())
    }

    fn apply_rules(&mut self) {
        let too_long = (self.board.plies() >= self.max_plies).then_some(Termination::MaxPlies);
        self.ending = self.board.termination().or(too_long).map(|termination| {
            let result = match termination {
                Termination::Checkmate => GameResult::win_for(!self.board.side()),
                _ => GameResult::Draw,
            };
            Ending { result: Some(result), termination, faults: Vec::new() }
        });
    }

    fn fail(&mut self, side: Side, failure: Failure) {
        let (result, termination) = match failure.cause {
            Termination::Void => (None, Termination::Void),
            Termination::Timeout if !self.board.can_mate(!side) => {
                (Some(GameResult::Draw), Termination::TimeoutVsInsufficientMaterial)
            }
            cause => (Some(GameResult::win_for(!side)), cause),
        };
        self.ending = Some(Ending { result, termination, faults: vec![self.fault(side, failure)] });
    }

    fn fault(&self, side: Side, failure: Failure) -> Fault {
        let side = (!failure.is_void()).then_some(side);
        let Failure { cause, mut detail, text } = failure;
        if let (Termination::Timeout, Some(side)) = (cause, side) {
            detail = format!("{detail}; it had {}", self.clocks.allowance(side));
        }
        Fault { side, cause, detail, text, fen: self.board.fen() }
    }
}

#[cfg(test)]
mod tests;
