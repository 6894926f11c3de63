//! Whether a worker's records may be stored.

use records::{GameRecord, GameSpec, Side};
use store::{EncodedGame, Store};

use crate::{messages::Order, platform};

/// Fails unless the games are those that were ordered, and each follows the rules when it is replayed.
pub(crate) fn check(order: &Order, encoded: &[EncodedGame]) -> Result<(), String> {
    let games = || encoded.iter().map(EncodedGame::game);
    let asked = |game: &GameRecord| GameSpec { time_percent: None, ..game.spec.clone() };
    if !games().map(asked).eq(order.games.iter().cloned()) {
        return Err("its games are not those that were ordered".to_owned());
    }
    games().try_for_each(audit)
}

/// Whether games that no open order asks for are between this home's engines, and follow the rules.
pub(crate) fn could_be_ours(store: &Store, encoded: &[EncodedGame]) -> bool {
    let is_ours = |game: &GameRecord, side: Side| {
        let engine = &game.spec.engines[side];
        store.engine(&engine.name).is_ok_and(|known| known.engine == *engine)
    };
    let is_sound = |game| audit(game).is_ok() && Side::BOTH.iter().all(|&side| is_ours(game, side));
    encoded.iter().map(EncodedGame::game).all(is_sound)
}

fn audit(game: &GameRecord) -> Result<(), String> {
    if game.origin.is_some() || !platform::is_scale(game.spec.time_percent) {
        return Err("no worker makes such a record".to_owned());
    }
    referee::audit(game)
}
