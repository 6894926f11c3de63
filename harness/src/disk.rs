//! Writes that are whole or absent, whenever the process or the machine stops.

use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::PermissionsExt,
    path::Path,
};

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, error::At};

/// Replaces the file at `path`, creating its folder if need be. `mode` overrides the usual permissions.
pub(crate) fn replace(path: &Path, bytes: &[u8], mode: Option<u32>) -> Result<(), Error> {
    let folder = path.parent().expect("a run's files are inside its folder");
    let staged = folder.join(".staged");
    fs::create_dir_all(folder).at(folder)?;
    write_synced(&staged, bytes).at(path)?;
    if let Some(mode) = mode {
        fs::set_permissions(&staged, Permissions::from_mode(mode)).at(path)?;
    }
    fs::rename(&staged, path).at(path)?;
    File::open(folder).and_then(|folder| folder.sync_all()).at(folder)
}

/// Creates the file at `path` and waits until the disk has it.
pub(crate) fn write_synced(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create(path)?;
    file.write_all(bytes)?;
    file.sync_all()
}

/// Replaces the file at `path` with `value` as JSON.
pub(crate) fn save(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    let json = serde_json::to_string_pretty(value).expect("records are plain data");
    replace(path, (json + "\n").as_bytes(), None)
}

/// What [`save`] wrote, or `None` if it has not.
pub(crate) fn load<T: DeserializeOwned>(path: &Path) -> Result<Option<T>, Error> {
    match fs::read(path) {
        Ok(json) => serde_json::from_slice(&json)
            .map_err(|cause| Error::Damaged { path: path.to_owned(), cause: cause.to_string() }),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(error).at(path),
    }
}

/// Removes the folder at `path`, if there is one.
pub(crate) fn remove_folder(path: &Path) -> Result<(), Error> {
    match fs::remove_dir_all(path) {
        Err(error) if error.kind() != io::ErrorKind::NotFound => Err(error).at(path),
        _ => Ok(()),
    }
}
