//! From a registered engine to the file that is run.

use std::{
    collections::HashMap,
    fs,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

use records::{Digest, Engine, Program};
use store::Store;

use crate::Error;

/// What changes whenever a file is written or replaced.
type Stamp = (u64, u64, i64, i64);

/// Finds engines' executables, and refuses one that is no longer what was frozen. A file is hashed
/// again only when it has been touched.
#[derive(Default)]
pub(crate) struct Executables {
    verified: HashMap<Digest, (PathBuf, Option<Stamp>)>,
}

impl Executables {
    pub fn find(&mut self, store: &Store, engine: &Engine) -> Result<PathBuf, Error> {
        let name = || engine.name.clone();
        match engine.program {
            Program::Binary(digest) => {
                self.frozen(store, digest).map_err(|cause| Error::Refused { engine: name(), cause })
            }
            Program::Reference(reference_engine::STRENGTH_VERSION) => Ok("/proc/self/exe".into()),
            Program::Reference(version) => Err(Error::OtherReference { engine: name(), version }),
            _ => Err(Error::NoProgram(name())),
        }
    }

    fn frozen(&mut self, store: &Store, digest: Digest) -> Result<PathBuf, store::Error> {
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

fn stamp(path: &Path) -> Option<Stamp> {
    let file = fs::metadata(path).ok()?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}
