//! One side of a game, as the referee sees it.

use std::cell::RefCell;

use referee::{Answer, EnginePlayer, Failure, Log, Player, Turn};

use crate::{Error, Lineup, hall::Hall};

/// Who chooses the moves: a team, with the number of its seat, or an engine.
pub(crate) enum Mover<'a> {
    Team(&'a Lineup, usize),
    Engine(Box<EnginePlayer>),
}

/// A player whose moves are stored as it makes them, and given again when the game is resumed.
pub(crate) struct Seat<'a> {
    pub hall: &'a Hall<'a>,
    pub game: u32,
    pub mover: Mover<'a>,
    /// Why the game must pause, which the referee knows only as a void.
    pub pause: &'a RefCell<Option<Error>>,
}

impl Seat<'_> {
    fn answer(&mut self, turn: Turn, log: &mut Log) -> Result<Result<Answer, Failure>, Error> {
        let (Hall { archive, series, sitting, .. }, ply) = (self.hall, turn.board.plies() + 1);
        if let Some(uci) = archive.stored_move(series, self.game, ply)? {
            return Ok(Ok(Answer::new(uci)));
        }
        let answer = match &mut self.mover {
            Mover::Team(lineup, seat) => {
                self.hall.team_move((lineup, *seat), self.game, turn.board)?
            }
            Mover::Engine(engine) => engine.think(turn, log),
        };
        if let Ok(Answer { text, .. }) = &answer {
            archive.add_move(series, self.game, ply, text)?;
            (sitting.note)(&format!(
                "game {}, ply {ply}: {} plays {text:.10}",
                self.game,
                turn.board.side()
            ));
        }
        Ok(answer)
    }
}

impl Player for Seat<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        match &mut self.mover {
            Mover::Team(Lineup { team, memory, model, .. }, _) => {
                Ok(Some(format!("{}, team {team}, {memory} memory", model.name)))
            }
            Mover::Engine(engine) => engine.start(log),
        }
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        self.answer(turn, log)
            .unwrap_or_else(|error| Err(Failure::void(self.pause.borrow_mut().insert(error))))
    }

    fn finish(&mut self, log: &mut Log) {
        if let Mover::Engine(engine) = &mut self.mover {
            engine.finish(log);
        }
    }
}
