//! Checking an engine and registering it.

use records::{EngineName, EngineRecord, Role};
use referee::Launch;
use sandbox::Jail;
use store::Store;

use crate::{Error, launch::Executables, reserve_core};

/// The grace while checking, long enough that a slow engine still shows whether it knows the rules.
const PATIENCE_MS: u32 = 1_500;

/// Checks an engine whose program is frozen, and registers it whatever the check finds. An anchor
/// takes the place of one of its name that has not played.
pub fn admit(store: &Store, jail: &Jail, record: EngineRecord) -> Result<EngineRecord, Error> {
    EngineName::check(&record.engine.name).map_err(store::Error::from)?;
    let record = with_check(store, jail, record)?;
    match store.add_engine(&record) {
        Err(store::Error::EngineExists(_)) if record.role == Role::Anchor => {
            store.replace_anchor(&record)?
        }
        other => other?,
    }
    Ok(record)
}

/// Runs the admission check, and returns the record with the findings filled in. Nothing is stored.
pub fn with_check(
    store: &Store,
    jail: &Jail,
    mut record: EngineRecord,
) -> Result<EngineRecord, Error> {
    let engine = &record.engine;
    let executable = Executables::new(jail).find(store, engine)?;
    let core = reserve_core(store)?;
    let wasm = (!engine.program.backend().is_native()).then(|| sandbox::wasm::rules(0));
    let launch = Launch { core: Some(core.index), wasm, ..Launch::new(jail, executable) };
    (record.check, record.engine.position_form) =
        referee::check(&launch, engine, brief::LIMITS, PATIENCE_MS).map_err(|void| {
            Error::Unchecked { engine: engine.name.clone(), detail: void.detail }
        })?;
    Ok(record)
}
