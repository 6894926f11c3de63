//! Checking a record that was made elsewhere against the rules.

use std::time::Duration;

use records::{BySide, Fault, GameRecord, Side, Termination};

use crate::{Answer, Failure, Game, Spent};

/// Replays a record's moves with the times that it gives. It fails, saying why, unless they are legal,
/// the clocks add up, and the game then ends as the record says.
pub fn audit(game: &GameRecord) -> Result<(), String> {
    let mut replay = Game::of(&game.spec).map_err(|illegal| illegal.to_string())?;
    for (number, played) in game.moves.iter().enumerate() {
        let [charged, excused] = [played.charged_us, played.excused_us].map(Duration::from_micros);
        let answer = Answer { spent: Spent { charged, excused }, ..Answer::new(&played.uci) };
        replay.answer(Ok(answer));
        // A record's times are rounded down to the microsecond, so its clock may be a little behind.
        let agrees = replay.moves().get(number).is_some_and(|ours| {
            let gap = ours.clock_us.unwrap_or(0).abs_diff(played.clock_us.unwrap_or(0));
            (ours.side, &ours.uci) == (played.side, &played.uci) && gap <= number as u64 + 1
        });
        if !agrees {
            let (number, uci) = (number + 1, &played.uci);
            return Err(format!("its move {number}, `{uci:.10}`, breaks the rules or the clock"));
        }
    }
    if let Some(to_move) = replay.turn().map(|turn| turn.board.side()) {
        let could_be = |fault: &&Fault| match fault.side {
            Some(side) => fault.cause.is_forfeit() && (game.moves.is_empty() || side == to_move),
            None => fault.cause == Termination::Void,
        };
        replay.started(BySide::from_fn(|side| {
            let mut faults = game.faults.iter().filter(could_be);
            let own = faults.find(|fault| fault.side.unwrap_or(Side::White) == side);
            own.map(|fault| Failure::new(fault.cause, ""))
        }));
    }
    let said = (game.result, game.termination, game.faults.len());
    match replay.ending().map(|ending| (ending.result, ending.termination, ending.faults.len())) {
        Some(found) if found == said => Ok(()),
        _ => Err("its result does not follow from its moves".to_owned()),
    }
}
