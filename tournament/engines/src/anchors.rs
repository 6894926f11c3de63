//! The two anchors, which every home gets without asking.

use std::{
    env,
    path::{Path, PathBuf},
};

use records::{Backend, Engine, EngineRecord, Limits, Program, Role};
use referee::{Analyst, Launch};
use sandbox::Jail;
use store::{Lock, Store};

use crate::{
    Error, Links, NoStockfish, admit, error::VARIABLE, executable_from, launch, with_check,
};

/// The installed Stockfish: the file that `CHESSBENCH_STOCKFISH` names, else the one on `PATH`,
/// else Debian's.
pub fn find_stockfish() -> Result<PathBuf, NoStockfish> {
    let named = env::var_os(VARIABLE).map(PathBuf::from);
    let found = match &named {
        Some(path) => which::which(path),
        None => which::which("stockfish").or_else(|_| which::which("/usr/games/stockfish")),
    };
    found.map_err(|_| NoStockfish(named))
}

/// The benchmark's anchor with this name, in any letter case.
pub fn anchor_named(name: &str) -> Option<&'static brief::Anchor> {
    brief::ANCHORS.iter().find(|anchor| anchor.name.eq_ignore_ascii_case(name))
}

/// The built-in reference engine, under `name`.
pub(crate) fn reference(name: &str) -> Engine {
    let program = Program::Reference(reference_engine::STRENGTH_VERSION);
    Engine { args: vec!["reference-engine".into()], ..Engine::new(name, program, "chessbench") }
}

/// Registers each anchor that the home lacks. Returns why Stockfish is not among them, if
/// it is not.
pub fn register_anchors(store: &Store, jail: &Jail) -> Result<Option<NoStockfish>, Error> {
    let _alone = Lock::wait(store, "anchors")?;
    let engines = store.engines()?;
    let has = |name| engines.iter().any(|known| known.engine.name == name);

    if !has(brief::MEGALODON.name) {
        admit(store, jail, EngineRecord::new(reference(brief::MEGALODON.name), Role::Anchor))?;
    }
    if !has(brief::STOCKFISH.name) {
        let path = match find_stockfish() {
            Ok(path) => path,
            Err(missing) => return Ok(Some(missing)),
        };
        store.add_engine(&frozen_stockfish(store, jail, &path)?)?;
    }
    Ok(None)
}

/// Copies the Stockfish at `path` into the home and checks it, but does not register it.
pub(crate) fn frozen_stockfish(
    store: &Store,
    jail: &Jail,
    path: &Path,
) -> Result<EngineRecord, Error> {
    let native = jail.building_for(Backend::Native)?;
    let found = executable_from(store, &native, path, Links::Follow)?;
    let engine = found.freeze(store, &native, brief::STOCKFISH.name.into())?;
    let record = with_check(store, jail, EngineRecord::new(engine, Role::Anchor))?;
    check_stockfish_name(path, record.check.id_name.as_deref())?;
    Ok(record)
}

/// Starts the executable at `path` in the jail, and gives the name of the Stockfish that it is.
pub fn identify_stockfish(jail: &Jail, path: &Path) -> Result<String, Error> {
    Ok(start_stockfish(Launch::new(jail, path.into()))?.name().unwrap_or_default().to_owned())
}

/// Starts a Stockfish where it lies, for analysis. It fails if the program is another engine.
pub fn start_stockfish(launch: Launch) -> Result<Analyst, Error> {
    let path = launch.executable.clone();
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let engine = Engine::new(brief::STOCKFISH.name, Program::Absent, &file_name);
    let running = Analyst::start(launch, engine, brief::LIMITS)
        .map_err(|failure| Error::SilentStockfish { path: path.clone(), detail: failure.detail })?;
    check_stockfish_name(&path, running.name()).map(|()| running)
}

/// Fails unless the engine calls itself Stockfish. Any other engine, pinned at 3626, would put every
/// rating on a false scale.
fn check_stockfish_name(path: &Path, id_name: Option<&str>) -> Result<(), Error> {
    match id_name.unwrap_or_default().to_owned() {
        name if name.to_lowercase().contains(brief::STOCKFISH.name) => Ok(()),
        id_name => Err(Error::NotStockfish { path: path.into(), id_name }),
    }
}

/// The home's Stockfish, which is registered if need be.
pub fn stockfish(store: &Store, jail: &Jail) -> Result<EngineRecord, Error> {
    register_anchors(store, jail)?.map_or(Ok(()), Err)?;
    Ok(store.engine(brief::STOCKFISH.name)?)
}

/// The home's Stockfish, running for analysis. A search may take an hour.
pub fn analyst(store: &Store, jail: &Jail) -> Result<Analyst, Error> {
    let engine = stockfish(store, jail)?.engine;
    let (name, limits) = (engine.name.clone(), Limits { watchdog_ms: 3_600_000, ..brief::LIMITS });
    Analyst::start(launch(store, jail, &engine)?, engine, limits)
        .map_err(|failure| Error::Unchecked { engine: name, detail: failure.to_string() })
}
