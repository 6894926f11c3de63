//! Giving an imported run its folder, and its engine a build of our own.

use engines::{Executable, Links, executable_from};
use harness::Folder;
use records::{
    Digest, EngineRecord,
    run::{CountsAs, FrozenBuild},
};
use sandbox::Jail;
use store::Store;

use crate::{
    Error,
    error::unreadable,
    foreign::{ForeignRun, Recipe},
    players::as_name,
};

/// Stores a run, and completes `known`, the engine that so far had only a name. Returns a warning if
/// the engine cannot be built here.
pub(crate) fn install(
    store: &Store,
    mut known: EngineRecord,
    run: ForeignRun,
) -> Result<Option<String>, Error> {
    let ForeignRun { mut record, transcript, sources, recipe, .. } = run;
    let jail = Jail::new()?.building_for(record.model.backend)?;
    let (name, theirs, mut warning) = (known.engine.name.clone(), record.build.take(), None);
    let mut unplayable = |reason: &str| {
        let first_line = reason.lines().next().unwrap_or_default().trim_end_matches(':');
        warning = Some(format!(
            "`{name}` keeps its games, but cannot play here: {first_line}. \
             `chessbench run show {name}` has more"
        ));
        record.detail = Some(format!("its engine could not be built here: {reason}"));
        None
    };
    let built = match executable(store, &jail, recipe, &sources) {
        Err(Error::Engines(engines::Error::NotAnEngine { reason, .. })) => unplayable(&reason),
        Err(Error::Engines(engines::Error::NotBuilt { cause, .. })) => {
            unplayable(&cause.to_string())
        }
        Err(Error::Engines(engines::Error::NotNative(_))) => {
            unplayable("it is a WebAssembly module")
        }
        built => built?,
    };
    if let Some(built) = &built {
        let (number, path) = theirs.map_or((1, built.file_name.clone()), |b| (b.number, b.path));
        let sources = sources.iter().map(|(path, text)| (path.clone(), Digest::of(text))).collect();
        record.build =
            Some(FrozenBuild { number, path, binary: Digest::of(&built.bytes), sources });
        known.engine = built.freeze(store, &jail, name.clone())?;
        known = engines::with_check(store, &jail, known)?;
    }
    // The runs of one entrant at the source stay together, so that models can be compared over them.
    let entrant = if record.entrant.is_empty() { &record.model.name } else { &*record.entrant };
    let label = known.origin.as_ref().map_or("", |origin| &origin.label);
    (record.id, record.entrant) =
        (name.to_string(), format!("{}:{label}", as_name(entrant, 120)).into());
    known.withdrawn = record.withdrawal.is_some();
    known.retired |= known.withdrawn;
    (record.standing, record.engine) = (CountsAs::Imported, built.as_ref().map(|_| name.clone()));
    // An import that was stopped may have got this far.
    if !store.run_ids()?.contains(&record.id) {
        store.start_run(&name)?;
    }
    let binary = built.map(|built| built.bytes).unwrap_or_default();
    Folder::new(store.run_dir(&name)).install(&record, &transcript, &sources, &binary)?;
    store.complete_engine(&EngineRecord { run: Some(record.id), ..known })?;
    Ok(warning)
}

fn executable(
    store: &Store,
    jail: &Jail,
    recipe: Recipe,
    sources: &[(String, String)],
) -> Result<Option<Executable>, Error> {
    Ok(match recipe {
        Recipe::NoEngine => None,
        Recipe::Take(path) => Some(executable_from(store, jail, &path, Links::Keep)?),
        Recipe::Make => {
            let folder = tempfile::tempdir().map_err(unreadable(&std::env::temp_dir()))?;
            harness::write_sources(folder.path(), sources)?;
            Some(executable_from(store, jail, folder.path(), Links::Keep)?)
        }
    })
}
