//! Making a run's last build an engine of the home.

use records::{
    Engine, EngineName, EngineRecord, Program, Role,
    run::{CountsAs, FrozenBuild, RunRecord},
};
use sandbox::Jail;
use store::Store;

use crate::{error::Error, runs::folder};

/// Registers the `build` of a run that is over. If the run has an engine already, because an earlier
/// process was killed just after registering it, that one is returned.
pub(crate) fn register(
    store: &Store,
    jail: &Jail,
    run: &RunRecord,
    build: &FrozenBuild,
) -> Result<EngineRecord, Error> {
    let binary = store.freeze(&folder(store, &run.id).binary(build)?)?;
    let engines = store.engines()?;
    if let Some(known) = engines.iter().find(|known| known.run.as_ref() == Some(&run.id)) {
        return Ok(known.clone());
    }
    let (role, name) = role_and_name(run);
    // The user may have given the name to another engine while the run went on.
    let mut names = run.engine.clone().into_iter().chain(name.numbered());
    let is_free = |name: &EngineName| engines.iter().all(|known| known.engine.name != *name);
    let name = names.find(is_free).expect("the numbers do not run out");
    let engine =
        Engine::new(name, Program::built_for(run.model.backend, binary), build.file_name());
    let withdrawn = run.withdrawal.is_some();
    let record = EngineRecord::new(engine, role);
    let record =
        EngineRecord { run: Some(run.id.clone()), withdrawn, retired: withdrawn, ..record };
    Ok(engines::admit(store, jail, record)?)
}

/// The one place where an engine's role is derived from what its run counts as.
pub(crate) fn role_and_name(run: &RunRecord) -> (Role, EngineName) {
    match run.standing {
        CountsAs::Entry => (Role::Entry, run.entrant.clone()),
        _ if run.id.starts_with(&format!("{}-", run.entrant)) => {
            (Role::Sample, run.id.as_str().into())
        }
        _ => (Role::Sample, format!("{}-{}", run.entrant, run.id).into()),
    }
}
