//! Making a run's last build an engine of the home.

use records::{
    Engine, EngineRecord, Program, Role,
    run::{RunRecord, Standing},
};
use sandbox::Jail;
use store::Store;

use super::{folder, names::engine_names, same_name};

/// The engine of a run that is over, if it built one. It is registered only once, since an
/// earlier try may have been killed just after that.
pub(super) fn register(
    store: &Store,
    jail: &Jail,
    run: &RunRecord,
) -> anyhow::Result<Option<EngineRecord>> {
    let Some(build) = &run.build else { return Ok(None) };
    let binary = store.freeze(&folder(store, &run.id).binary(build)?)?;
    let program = Program::built_for(run.model.backend, binary);
    let engines = store.engines()?;
    if let Some(known) = engines.iter().find(|known| known.run.as_ref() == Some(&run.id)) {
        return Ok(Some(known.clone()));
    }
    let free = |name: &String| !engines.iter().any(|known| same_name(&known.engine.name, name));
    let mut names = run.engine.clone().into_iter().chain(engine_names(run));
    let name = names.find(free).expect("the numbers do not run out");
    let role = if run.standing == Standing::Entry { Role::Entry } else { Role::Sample };
    let engine = Engine::new(name, program, build.path.rsplit('/').next().unwrap_or_default());
    Ok(Some(tournament::admit(store, jail, engine, role, Some(run.id.clone()))?))
}
