//! The players that the referee is given: a team, or an engine, with its moves stored.

use llm::Ending;
use records::Termination;
use referee::{Answer, Board, EnginePlayer, Failure, Log, Player, Turn};

use crate::{
    Config, Error, Lineup,
    agent::{Assignment, Outcome},
    context::{SeriesContext, TeamContext, until_stopped},
    moves::StoredMove,
    prompts,
    tool_specs::text,
};

/// Who chooses the moves.
pub(crate) enum Mover<'a> {
    Team(TeamContext<'a>),
    Engine(Box<EnginePlayer>),
}

/// A player whose moves are stored as it makes them, and replayed when the game is resumed.
pub(crate) struct ResumablePlayer<'a> {
    pub mover: Mover<'a>,
    pub shared: SeriesContext<'a>,
    pub game: u32,
    /// Why the game must pause. The referee is only told that the game is void.
    pub pause: Option<Error>,
}

impl ResumablePlayer<'_> {
    /// The outer error pauses the game, and the inner one loses it.
    fn answer(&mut self, turn: Turn, log: &mut Log) -> Result<Result<Answer, Failure>, Error> {
        let (game, ply, side) = (self.game, turn.board.plies() + 1, turn.board.side());
        if let Some(StoredMove { answer, log: lines }) = self.shared.stored_move(game, ply)? {
            log.replay(lines);
            return Ok(Ok(answer));
        }
        let answer = match &mut self.mover {
            Mover::Team(team) => {
                move_or_loss(ask_for_move(*team, turn.board)?, &self.shared.series.config)
            }
            Mover::Engine(engine) => engine.think(turn, log),
        };
        if let Ok(answer) = &answer {
            self.shared.store_move(
                game,
                ply,
                &StoredMove { answer: answer.clone(), log: log.this_turn().to_vec() },
            )?;
            (self.shared.note)(&format!(
                "game {game}, ply {ply}: {side} plays {:.10}",
                answer.text
            ));
        }
        Ok(answer)
    }
}

impl Player for ResumablePlayer<'_> {
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure> {
        match &mut self.mover {
            Mover::Team(TeamContext { lineup: Lineup { team, memory, model, .. }, .. }) => {
                Ok(Some(format!("{}, team {team}, {memory} memory", model.name)))
            }
            Mover::Engine(engine) => engine.start(log),
        }
    }

    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure> {
        self.answer(turn, log).unwrap_or_else(|error| Err(Failure::void(self.pause.insert(error))))
    }

    fn finish(&mut self, log: &mut Log) {
        if let Mover::Engine(engine) = &mut self.mover {
            engine.finish(log);
        }
    }
}

fn ask_for_move(team: TeamContext<'_>, board: &Board) -> Result<Outcome, Error> {
    let request = &prompts::move_request(team.game, board);
    let first = format!("game{}/ply{}", team.game, board.plies() + 1);
    // A refusal pauses the game and closes that conversation. On resuming, the team begins the move
    // again under another path, with all its calls, so that no number of refusals loses a game.
    let (mut root, mut refusals) = (first.clone(), 0);
    loop {
        let assignment = Assignment::new(team, board, request, &root);
        let outcome = until_stopped(team.shared.stop, assignment.ask())?;
        if outcome.ending != Ending::Refused {
            return Ok(outcome);
        }
        refusals += 1;
        root = format!("{first}-again{refusals}");
    }
}

/// The move that the chess agent made, or the way in which it loses.
fn move_or_loss(outcome: Outcome, config: &Config) -> Result<Answer, Failure> {
    // A game's record goes into PGN, bundles and pages as it is.
    let quoted = |words: &str| config.published(words).as_str().unwrap_or_default().to_owned();
    let no_move = match outcome.ending {
        Ending::ContextFull => "filled its context without making a move",
        _ if outcome.was_cut => {
            "made no move within its calls, and was cut off at the cap on tokens"
        }
        _ => "made no move within its calls",
    };
    match (outcome.result, outcome.illegal_moves.last()) {
        (Some(result), _) if result["resign"] == true => {
            let failure = Failure::new(Termination::Resignation, "gave up");
            Err(failure.with_text(&quoted(text(&result, "explanation"))))
        }
        (Some(result), _) => Ok(Answer::new(text(&result, "move"))),
        (None, None) => Err(Failure::new(Termination::NoMove, no_move)),
        (None, Some(last)) => {
            let detail = format!("found no legal move in {} tries", outcome.illegal_moves.len());
            Err(Failure::new(Termination::IllegalMove, detail).with_text(&quoted(last)))
        }
    }
}
