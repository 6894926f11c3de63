//! What it takes to play in a game, and the loop that plays one.

use std::time::Instant;

use jiff::Timestamp;
use records::{BySide, GameRecord, GameSpec, Machine, Side, Stream};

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

    let ending = game.ending().expect("there is no turn left").clone();
    for fault in &ending.faults {
        let verdict = format!("{}: {}", fault.cause.words(), fault.detail).replace('\n', " ");
        log.of(fault.side.unwrap_or(Side::White), plies(&game))
            .add(Stream::Note, verdict.as_bytes());
    }
    for side in Side::BOTH {
        players[side].finish(log.of(side, plies(&game)));
    }
    let record = GameRecord::new(spec, ending.result, ending.termination);
    let (duration_ms, faults) = (start.elapsed().as_millis() as u64, ending.faults);
    let (moves, log) = (game.moves().to_vec(), log.into_lines());
    Ok(GameRecord { started, duration_ms, machine, id_names, faults, moves, log, ..record })
}
