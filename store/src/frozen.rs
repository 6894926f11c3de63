//! Executables, kept under the name of their hash.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use records::Digest;
use tempfile::NamedTempFile;

use crate::{Error, Store};

impl Store {
    /// Keeps an executable for good, and returns the hash that it is known by.
    pub fn freeze(&self, executable: &[u8]) -> Result<Digest, Error> {
        let digest = Digest::of(executable);
        if self.frozen(digest).is_err() {
            let path = self.frozen_path(digest);
            write_whole(&path, executable).map_err(Error::writing(&path))?;
        }
        Ok(digest)
    }

    /// Keeps an executable that `other` has, in no more space if the file system has hard links.
    pub fn freeze_from(&self, other: &Store, digest: Digest) -> Result<(), Error> {
        let (theirs, ours) = (other.frozen(digest)?, self.frozen_path(digest));
        let folder = ours.parent().expect("a frozen file lies in a folder");
        if fs::create_dir_all(folder).and_then(|()| fs::hard_link(&theirs, &ours)).is_err() {
            self.freeze(&fs::read(&theirs).map_err(Error::io(&theirs))?)?;
        }
        Ok(())
    }

    /// The path of a frozen executable, after checking that it still has its hash.
    pub fn frozen(&self, digest: Digest) -> Result<PathBuf, Error> {
        let path = self.frozen_path(digest);
        let found = match fs::read(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => {
                return Err(Error::Deleted(path));
            }
            read => Digest::of(read.map_err(Error::io(&path))?),
        };
        if found == digest { Ok(path) } else { Err(Error::Tampered { path, found }) }
    }

    /// The path of a file that can be made again, by `make` if it is not there. The folder `cache`
    /// may be deleted at any time.
    pub fn cached<E: From<Error>>(
        &self,
        name: &str,
        make: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<PathBuf, E> {
        let path = self.home().join("cache").join(name);
        if !path.exists() {
            write_whole(&path, &make()?).map_err(Error::writing(&path))?;
        }
        Ok(path)
    }

    fn frozen_path(&self, digest: Digest) -> PathBuf {
        self.home().join("engines").join(digest.to_string())
    }
}

fn write_whole(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().expect("a frozen file lies in a folder");
    fs::create_dir_all(folder)?;
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(bytes)?;
    file.as_file().set_permissions(Permissions::from_mode(0o555))?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
