//! From a registered engine to the file that is run.

use std::{
    collections::HashMap,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use records::{Digest, Engine, Program};
use referee::Launch;
use sandbox::Jail;
use store::Store;

use crate::{Error, reserve_core};

/// This program, which is also the reference engine.
pub(crate) const OWN_EXECUTABLE: &str = "/proc/self/exe";

/// How to start a registered engine outside a tournament, on any core.
pub fn launch(store: &Store, jail: &Jail, engine: &Engine) -> Result<Launch, Error> {
    Ok(Launch::new(jail, Executables::new(jail).find(store, engine)?))
}

/// What changes whenever a file is written or replaced.
type FileStamp = (u64, u64, i64, i64);

/// Finds engines' executables, and refuses one that is no longer what was frozen. A file is hashed
/// again only when it has been touched.
pub struct Executables {
    jail: Jail,
    compiled: HashMap<Digest, PathBuf>,
    verified: HashMap<Digest, (PathBuf, Option<FileStamp>)>,
}

impl Executables {
    /// Starts with no file verified. WebAssembly modules are compiled in `jail`.
    pub fn new(jail: &Jail) -> Executables {
        Executables { jail: jail.clone(), compiled: HashMap::new(), verified: HashMap::new() }
    }

    /// The file that runs an engine.
    pub fn find(&mut self, store: &Store, engine: &Engine) -> Result<PathBuf, Error> {
        let name = || engine.name.clone();
        let refused = |cause| Error::Refused { engine: name(), cause };
        match engine.program {
            Program::Binary(digest) => self.frozen(store, digest).map_err(refused),
            Program::Wasm(digest) => {
                let module = self.frozen(store, digest).map_err(refused)?;
                self.compiled(store, digest, &module)
            }
            Program::Reference(reference_engine::STRENGTH_VERSION) => Ok(OWN_EXECUTABLE.into()),
            Program::Reference(version) => Err(Error::OtherReference { engine: name(), version }),
            Program::Absent => Err(Error::NoProgram(name())),
        }
    }

    /// The machine code of a module, which is made once for each kind of processor.
    fn compiled(&mut self, store: &Store, digest: Digest, module: &Path) -> Result<PathBuf, Error> {
        if let Some(path) = self.compiled.get(&digest).filter(|path| path.exists()) {
            return Ok(path.clone());
        }
        let name = format!("{digest}-{}", sandbox::wasm::compiled_tag()?);
        let compile =
            || Ok::<_, Error>(self.jail.compile(module, Some(reserve_core(store)?.index))?);
        let path = store.cached(&name, compile)?;
        self.compiled.insert(digest, path.clone());
        Ok(path)
    }

    /// The frozen file with this hash, unless it is missing or has changed.
    pub fn frozen(&mut self, store: &Store, digest: Digest) -> Result<PathBuf, store::Error> {
        if let Some((path, verified @ Some(_))) = self.verified.get(&digest)
            && stamp(path) == *verified
        {
            return Ok(path.clone());
        }
        let path = store.frozen(digest)?;
        self.verified.insert(digest, (path.clone(), stamp(&path)));
        Ok(path)
    }
}

fn stamp(path: &Path) -> Option<FileStamp> {
    let file = fs::metadata(path).ok()?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
