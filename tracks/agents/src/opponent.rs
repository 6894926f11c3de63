//! Choosing the engine that a team plays.

use records::{Backend, EngineName};
use referee::{EnginePlayer, Log, Player};
use sandbox::Jail;
use store::Store;

use crate::{Error, Opponent, OpponentOptions};

/// The engine that `options` name, or else Stockfish at its weakest. `note` is given any warning.
pub(crate) fn engine(
    store: &Store,
    jail: &Jail,
    options: &OpponentOptions,
    note: &dyn Fn(&str),
) -> Result<Opponent, Error> {
    let name = match &options.engine {
        Some(name) => {
            engines::register_anchors(store, jail)?.inspect(|missing| note(&missing.warning()));
            engines::register_rungs(store)?;
            let engine = store.engine(name)?.engine;
            if engine.program.backend() == Backend::Wasm {
                return Err(Error::WasmOpponent(engine.name));
            }
            engines::launch(store, jail, &engine)?;
            engine.name
        }
        None => weakest_stockfish(store, jail)?,
    };
    Ok(Opponent::Engine { name, control: options.control })
}

/// Registers the home's Stockfish at `UCI_Elo` 1320, or at the least that its version allows, and
/// returns its name, which ends in that number.
fn weakest_stockfish(store: &Store, jail: &Jail) -> Result<EngineName, Error> {
    let mut engine = engines::stockfish(store, jail)?.engine;
    let launch = engines::launch(store, jail, &engine)?;
    let mut trial = EnginePlayer::new(launch, engine.clone(), brief::LIMITS).patient();
    let failed = |failure| Error::Setup(format!("Stockfish does not start: {failure}"));
    trial.start(&mut Log::new()).map_err(failed)?;
    let elo = trial.option_minimum("UCI_Elo").ok_or(Error::NoUciElo)?.max(1320);
    engine.name = format!("stockfish-uci-elo-{elo}").into();
    engine
        .options
        .extend([("UCI_LimitStrength".into(), "true".into()), ("UCI_Elo".into(), elo.to_string())]);
    store.add_guest(&engine)?;
    Ok(engine.name)
}
