//! What it takes to play in a game, and the loop that plays one.

use std::time::Instant;

use jiff::Timestamp;
use records::{BySide, GameRecord, GameSpec, Machine, Side, Stream, Termination};

use crate::{Answer, Failure, Game, IllegalLine, Log, Turn};

/// One side of a game. A player keeps its own time, so that the time may be real or virtual.
pub trait Player {
    /// Gets ready to play, and returns what the player calls itself.
    fn start(&mut self, log: &mut Log) -> Result<Option<String>, Failure>;

    /// Answers one turn. Must give up once the time allowed has run out.
    fn think(&mut self, turn: Turn, log: &mut Log) -> Result<Answer, Failure>;

    /// The game is over.
    fn finish(&mut self, log: &mut Log);
}

/// Plays a game to its end. Whatever the players do is in the record, and never an error.
pub fn play(
    spec: GameSpec,
    mut players: BySide<&mut dyn Player>,
    machine: Machine,
) -> Result<GameRecord, IllegalLine> {
    let mut game = Game::of(&spec)?;
    let (started, start) = (Timestamp::now(), Instant::now());
    let mut log = if spec.wasm.is_some() { Log::in_virtual_time() } else { Log::new() };
    let opening_plies = spec.opening.moves.len() as u32;
    let plies = |game: &Game| opening_plies + game.moves().len() as u32;

    let readiness = BySide::from_fn(|side| players[side].start(log.of(side, opening_plies)));
    let id_names = BySide::from_fn(|side| readiness[side].clone().ok().flatten());
    game.started(BySide { white: readiness.white.err(), black: readiness.black.err() });

    while let Some(turn) = game.turn() {
        let side = turn.board.side();
        let answer = players[side].think(turn, log.of(side, plies(&game)));
        game.answer(answer);
    }

    let mut record = GameRecord::new(spec, None, Termination::Void);
    record.moves = game.moves().to_vec();
    if let Some(side) = Side::BOTH.into_iter().find(|&side| is_starved(&record, side)) {
        let name = &record.spec.engines[side].name;
        game.void(format!("the machine was so busy that {name} got under a fifth of its core"));
    }
    let ending = game.ending().expect("there is no turn left").clone();
    for fault in &ending.faults {
        let verdict = format!("{}: {}", fault.cause.words(), fault.detail).replace('\n', " ");
        log.of(fault.side.unwrap_or(Side::White), plies(&game))
            .add(Stream::Note, verdict.as_bytes());
    }
    for side in Side::BOTH {
        players[side].finish(log.of(side, plies(&game)));
    }
    (record.result, record.termination) = (ending.result, ending.termination);
    let (duration_ms, faults) = (start.elapsed().as_millis() as u64, ending.faults);
    let log = log.into_lines();
    Ok(GameRecord { started, duration_ms, machine, id_names, faults, log, ..record })
}

/// Whether `side` got too little of its core for the scale to correct. Its time then came in so few
/// slices that it did not play as it would on a slower machine.
fn is_starved(game: &GameRecord, side: Side) -> bool {
    game.core_share(side).is_some_and(|share| share < 0.2)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use records::{Engine, Limits, Pool, Program, TimeControl};
    use shakmaty::{Position, uci::UciMove};

    use super::*;
    use crate::Spent;

    /// Plays the first legal move, and is charged and excused these milliseconds for it.
    struct Waiting(u64, u64);

    impl Player for Waiting {
        fn start(&mut self, _: &mut Log) -> Result<Option<String>, Failure> {
            Ok(None)
        }

        fn think(&mut self, turn: Turn, _: &mut Log) -> Result<Answer, Failure> {
            let text = UciMove::from_standard(turn.board.position().legal_moves()[0]).to_string();
            let [charged, excused] = [self.0, self.1].map(Duration::from_millis);
            let spent = Spent { charged, excused };
            Ok(Answer { text, spent, score: None, depth: None, nodes: None })
        }

        fn finish(&mut self, _: &mut Log) {}
    }

    fn ending(control: TimeControl, mut black: Waiting) -> Termination {
        let engines = BySide::from_fn(|_| Engine::new("e", Program::Absent, "e"));
        let limits = Limits { max_plies: 6, watchdog_ms: 1000, ..Limits::default() };
        let spec = GameSpec::new(Pool::STANDARD, engines, control, limits);
        let players = BySide::<&mut dyn Player> { white: &mut Waiting(50, 0), black: &mut black };
        play(spec, players, Machine::default()).unwrap().termination
    }

    #[test]
    fn a_game_is_void_if_a_timed_engine_was_starved() {
        let timed = TimeControl::MoveTime(50);
        assert_eq!(ending(timed, Waiting(4, 46)), Termination::Void);
        assert_eq!(ending(timed, Waiting(15, 35)), Termination::MaxPlies);
        assert_eq!(ending(timed, Waiting(0, 10)), Termination::MaxPlies);
        assert_eq!(ending(TimeControl::Nodes(100), Waiting(4, 46)), Termination::MaxPlies);
    }
}
