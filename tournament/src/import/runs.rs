//! Giving an imported run its folder, and its engine a build of our own.

use std::path::PathBuf;

use harness::Folder;
use records::{
    Digest, Engine, Program,
    run::{FrozenBuild, RunRecord, Standing},
};
use sandbox::Jail;

use super::Importer;
use crate::{Error, Executable, admission::examined, executable_from};

/// The most source that one run may bring.
pub(super) const MAX_SOURCE_BYTES: u64 = 64 << 20;
pub(super) const MAX_SOURCE_FILES: usize = 2000;

/// A run as its source has it.
pub(super) struct ForeignRun {
    /// Its engine's id at the source.
    pub id: String,
    pub record: RunRecord,
    /// In our format.
    pub transcript: Vec<u8>,
    /// Path and text.
    pub sources: Vec<(String, String)>,
    pub recipe: Recipe,
}

/// How to come by the run's engine.
pub(super) enum Recipe {
    Make,
    /// It has no Makefile, as an anchor among the original's generations has none.
    Take(PathBuf),
    NoEngine,
}

impl Importer<'_> {
    pub(super) fn add_run(
        &mut self,
        run: ForeignRun,
        building: &dyn Fn(&str),
    ) -> Result<(), Error> {
        let store = self.store;
        let name = self.players.name(store, &run.id)?;
        let mut known = store.engine(&name)?;
        if known.run.is_some() || known.engine.program != Program::Absent {
            return Ok(());
        }
        building(&name);
        let jail = Jail::new()?.building_for(run.record.model.backend)?;
        let ForeignRun { mut record, transcript, sources, recipe, .. } = run;
        let theirs = record.build.take();
        let built = match self.executable(&jail, recipe, &sources) {
            Err(Error::NotAnEngine { reason, .. }) => {
                let first_line = reason.lines().next().unwrap_or_default().trim_end_matches(':');
                self.report.warnings.push(format!(
                    "`{name}` keeps its games, but cannot play here: {first_line}. \
                     `chessbench run show {name}` has more"
                ));
                record.detail = Some(format!("its engine could not be built here: {reason}"));
                None
            }
            built => built?,
        };
        if let Some(Executable { file_name, bytes }) = &built {
            let binary = store.freeze(bytes)?;
            let (number, path) = theirs.map_or((1, file_name.clone()), |b| (b.number, b.path));
            let sources = sources.iter().map(|(path, text)| (path.clone(), Digest::of(text)));
            record.build = Some(FrozenBuild { number, path, binary, sources: sources.collect() });
            known.engine =
                Engine::new(&name, Program::built_for(jail.backend(), binary), file_name);
            known = examined(store, &jail, known)?;
        }
        (record.id, record.entrant) = (name.clone(), name.clone());
        (record.standing, record.engine) =
            (Standing::Imported, built.as_ref().map(|_| name.clone()));
        // An import that was stopped may have got this far.
        if !store.run_ids()?.contains(&name) {
            store.start_run(&name)?;
        }
        let binary = built.map(|built| built.bytes).unwrap_or_default();
        Folder::new(store.run_dir(&name)).install(&record, &transcript, &sources, &binary)?;
        known.run = Some(name.clone());
        store.complete_engine(&known)?;
        self.report.runs.push(name);
        Ok(())
    }

    fn executable(
        &self,
        jail: &Jail,
        recipe: Recipe,
        sources: &[(String, String)],
    ) -> Result<Option<Executable>, Error> {
        match recipe {
            Recipe::NoEngine => Ok(None),
            Recipe::Take(path) => executable_from(self.store, jail, &path).map(Some),
            Recipe::Make => {
                let unusable = |cause| Error::Read { path: std::env::temp_dir(), cause };
                let folder = tempfile::tempdir().map_err(unusable)?;
                harness::write_sources(folder.path(), sources)?;
                executable_from(self.store, jail, folder.path()).map(Some)
            }
        }
    }
}
