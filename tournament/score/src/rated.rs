//! The full score: a placement on the ladder.

use play::{Placement, PlayContext, Tournament};
use records::{Engine, EngineRecord, Role};
use store::Filter;

use crate::{Error, Score, reward};

pub fn place(
    context: PlayContext,
    tournament: &Tournament,
    placement: Placement,
    engine: Engine,
    mut score: Score,
) -> Result<Score, Error> {
    let (store, jail, name) = (context.store, context.jail, engine.name.clone());
    score.checked(&engines::admit(store, jail, EngineRecord::new(engine, Role::Added))?.check);
    if !score.started {
        return Ok(score);
    }
    score.stockfish = engines::stockfish(store, jail)?.check.id_name;
    play::place(context, tournament, vec![name.clone()], placement)?;

    let games = Filter::of_pool(&tournament.pool);
    let standings = standings::standings(store, &games, &Default::default())?;
    let line = standings.engines.iter().find(|line| *name == *line.name).expect("it is registered");
    (score.rating, score.scale, score.games) = (line.estimate, standings.scale, line.record.games);
    store.for_each_game(&Filter { forfeits: true, ..games }, |summary| {
        let game = store.game(summary.id)?;
        let is_its_own = |side| game.spec.engines[side].name == name;
        let own = game.faults.iter().filter(|fault| fault.side.is_some_and(is_its_own));
        own.for_each(|fault| score.forfeited(fault));
        Ok::<_, store::Error>(())
    })?;
    score.reward = match line.estimate.elo.or(line.estimate.low) {
        Some(elo) => reward::playing_at(elo),
        None if score.forfeits > 0 => {
            reward::forfeiting(1.0 - score.forfeits as f64 / score.games as f64)
        }
        // It lost every game on the board.
        None => reward::playing_at(f64::NEG_INFINITY),
    };
    Ok(score)
}
