use std::{
    fs::{self, File, TryLockError},
    io::Write,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process,
};

use crate::Error;

const FOLDER: &str = ".locks";

/// A named lock in a home, which is given as its store or as its folder. The lock is released when
/// it is dropped, or when its process dies in any way.
#[derive(Debug)]
pub struct Lock(File);

impl Lock {
    /// Takes the lock now, or fails with [`Error::Locked`], which names its holder.
    pub fn take(home: impl AsRef<Path>, name: &str, holder: &str) -> Result<Lock, Error> {
        let (mut file, path) = open(home.as_ref(), name)?;
        match file.try_lock() {
            Ok(()) => {
                // The name only improves a message, so a full disk may keep it from being written.
                let holder = format!("{holder} (process {})", process::id());
                let _ = file.set_len(0).and_then(|()| file.write_all(holder.as_bytes()));
                Ok(Lock(file))
            }
            Err(TryLockError::WouldBlock) => {
                let holder = fs::read_to_string(&path).ok().filter(|text| !text.is_empty());
                Err(Error::Locked(holder.unwrap_or_else(|| "another process".to_owned())))
            }
            Err(TryLockError::Error(cause)) => Err(Error::io(&path)(cause)),
        }
    }

    pub fn wait(home: impl AsRef<Path>, name: &str) -> Result<Lock, Error> {
        let (file, path) = open(home.as_ref(), name)?;
        file.lock().map_err(Error::io(&path))?;
        Ok(Lock(file))
    }

    /// Makes the locks named `GROUP/NAME` in `home` the same locks as those in `other`.
    pub fn share(home: impl AsRef<Path>, other: &Path, group: &str) -> Result<(), Error> {
        let (own, shared) = (home.as_ref().join(FOLDER), other.join(FOLDER).join(group));
        for folder in [&own, &shared] {
            fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        }
        let (shared, link) = (shared.canonicalize().map_err(Error::io(&shared))?, own.join(group));
        if fs::read_link(&link).is_ok_and(|target| target == shared) {
            return Ok(());
        }
        // The home has moved, or has had locks of its own. This does not follow a link.
        let _ = fs::remove_dir_all(&link);
        symlink(&shared, link).map_err(Error::writing(&own))
    }
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}

fn open(home: &Path, name: &str) -> Result<(File, PathBuf), Error> {
    let path = home.join(FOLDER).join(name);
    let folder = path.parent().expect("a lock lies in a folder");
    fs::create_dir_all(folder).map_err(Error::writing(folder))?;
    let file =
        File::options().create(true).append(true).open(&path).map_err(Error::writing(&path))?;
    Ok((file, path))
}
