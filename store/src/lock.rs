use std::{
    fs::{self, File, TryLockError},
    io::Write,
    path::{Path, PathBuf},
    process,
};

use crate::Error;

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
}

impl Drop for Lock {
    fn drop(&mut self) {
        // Closing is not enough: a child between fork and exec shares the descriptor.
        let _ = self.0.unlock();
    }
}

fn open(home: &Path, name: &str) -> Result<(File, PathBuf), Error> {
    let folder = home.join(".locks");
    fs::create_dir_all(&folder).map_err(Error::writing(&folder))?;
    let path = folder.join(name);
    let file =
        File::options().create(true).append(true).open(&path).map_err(Error::writing(&path))?;
    Ok((file, path))
}
