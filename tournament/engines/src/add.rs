//! Taking in an engine that a user points to, or building a run's engine for another back end.

use std::{
    io,
    path::{Path, PathBuf},
};

use harness::Folder;
use records::{Digest, Engine, EngineName, EngineRecord, Role, run::RunRecord};
use sandbox::Jail;
use store::Store;

use crate::{Error, Links, admit, anchor_named, executable_from};

#[derive(Clone, Debug)]
pub struct NewEngine {
    /// Its name on the board. Under an anchor's name it becomes that anchor.
    pub name: EngineName,
    /// An executable, or a folder with a Makefile.
    pub path: PathBuf,
    pub args: Vec<String>,
    pub options: Vec<(String, String)>,
    /// The files and folders that it may read.
    pub readable: Vec<PathBuf>,
    /// A folder that it starts in and may read. Without one, it starts where the first of `readable`
    /// opens by the name that it is given here, or else by its last part.
    pub folder: Option<PathBuf>,
}

/// What [`add()`] did.
#[derive(Clone, Debug)]
pub enum Added {
    New(EngineRecord),
    /// It put back the deleted or changed executable of an engine that was registered already.
    Restored(EngineRecord),
}

/// Freezes a copy of an engine for the jail's back end, checks it and registers it.
pub fn add(store: &Store, jail: &Jail, new: NewEngine) -> Result<Added, Error> {
    let NewEngine { name, path, args, options, mut readable, folder } = new;
    let absolute =
        |path: PathBuf| path.canonicalize().map_err(|cause| Error::NoAccess { path, cause });
    readable.extend(folder.clone());
    let folder = folder
        .or_else(|| readable.first().map(|first| folder_for(first)))
        .map(absolute)
        .transpose()?;
    if let Some(path) = folder.clone().filter(|folder| !folder.is_dir()) {
        return Err(Error::NoAccess { path, cause: io::ErrorKind::NotADirectory.into() });
    }
    let readable = readable.into_iter().map(absolute).collect::<Result<_, _>>()?;
    let (name, role) = anchor_named(&name)
        .map_or((name, Role::Added), |anchor| (anchor.name.into(), Role::Anchor));
    let known = store.engine(&name).ok();
    let is_taken = role != Role::Anchor && known.is_some();
    let is_lost = |digest| store.frozen(digest).is_err();
    let lost = known.filter(|known| known.engine.program.digest().is_some_and(is_lost));
    if is_taken && lost.is_none() {
        return Err(store::Error::EngineExists(name).into());
    }

    let executable = executable_from(store, jail, &path, Links::Follow)?;
    let digest = Digest::of(&executable.bytes);
    if let Some(lost) = lost.filter(|lost| lost.engine.program.digest() == Some(digest)) {
        store.freeze(&executable.bytes)?;
        return Ok(Added::Restored(lost));
    } else if is_taken {
        return Err(Error::OtherExecutable(name));
    }
    let engine =
        Engine { args, options, readable, folder, ..executable.freeze(store, jail, name)? };
    admit(store, jail, EngineRecord::new(engine, role)).map(Added::New)
}

/// The present folder if `readable` lies in it and is named from it, and else the folder around `readable`.
fn folder_for(readable: &Path) -> PathBuf {
    let (here, real) = (Path::new(".").canonicalize().unwrap_or_default(), readable.canonicalize());
    match real {
        Ok(real) if readable.is_relative() && real.starts_with(&here) => here,
        Ok(real) => real.parent().unwrap_or(&real).to_owned(),
        Err(_) => readable.to_owned(),
    }
}

/// Builds a run's sources again for the jail's back end, and adds the result as `name`, or else as
/// `ENGINE-for-BACKEND`. It is never the model's entry, since the model wrote for another compiler.
pub fn rebuild(
    store: &Store,
    jail: &Jail,
    run: &RunRecord,
    name: Option<EngineName>,
) -> Result<EngineRecord, Error> {
    let (Some(build), Some(engine), backend) = (&run.build, run.engine.clone(), jail.backend())
    else {
        return Err(Error::NothingToRebuild(run.id.clone()));
    };
    let name = name.unwrap_or_else(|| format!("{engine}-for-{backend}").into());
    EngineName::check(&name).map_err(store::Error::from)?;
    if anchor_named(&name).is_some() || store.engine(&name).is_ok() {
        return Err(store::Error::EngineExists(name).into());
    }
    let sources = Folder::new(store.run_dir(&run.id)).sources_path(build);
    let blameless = |cause| Error::NotRebuilt { engine, backend, cause: Box::new(cause) };
    let built = executable_from(store, jail, &sources, Links::Keep).map_err(blameless)?;
    admit(store, jail, EngineRecord::new(built.freeze(store, jail, name)?, Role::Added))
}
