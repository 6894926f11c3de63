//! The two anchors, which every home gets without asking.

use std::{env, path::PathBuf};

use records::{Engine, Program, Role};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{Error, admit, executable_from};

/// What to tell a user who has no Stockfish.
pub const STOCKFISH_MISSING: &str = "Stockfish was not found. Install it (`sudo apt install \
    stockfish`), or name its executable in CHESSBENCH_STOCKFISH";

/// The installed Stockfish: the file that `CHESSBENCH_STOCKFISH` names, else the one on `PATH`,
/// else Debian's.
pub fn find_stockfish() -> Option<PathBuf> {
    match env::var_os("CHESSBENCH_STOCKFISH") {
        Some(path) => which::which(path).ok(),
        None => which::which("stockfish").or_else(|_| which::which("/usr/games/stockfish")).ok(),
    }
}

/// The built-in reference engine, under `name`.
pub(crate) fn reference(name: &str) -> Engine {
    let program = Program::Reference(reference_engine::STRENGTH_VERSION);
    Engine { args: vec!["reference-engine".to_owned()], ..Engine::new(name, program, "chessbench") }
}

/// Registers each anchor that the home lacks. Returns whether it now has Stockfish.
pub fn register_anchors(store: &Store, jail: &Jail) -> Result<bool, Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let engines = store.engines()?;
    let has = |name| engines.iter().any(|known| known.engine.name.eq_ignore_ascii_case(name));

    if !has(brief::MEGALODON.name) {
        admit(store, jail, reference(brief::MEGALODON.name), Role::Anchor, None)?;
    }
    if !has(brief::STOCKFISH.name) {
        let Some(path) = find_stockfish() else { return Ok(false) };
        let found = executable_from(store, jail, &path)?;
        let program = Program::Binary(store.freeze(&found.bytes)?);
        let engine = Engine::new(brief::STOCKFISH.name, program, found.file_name);
        admit(store, jail, engine, Role::Anchor, None)?;
    }
    Ok(true)
}
