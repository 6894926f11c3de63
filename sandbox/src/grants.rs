//! The files that a jailed program may open. Landlock or bubblewrap enforces the list.

use std::path::{Path, PathBuf};

use crate::error::{Result, Step};

const LOADERS: [&str; 2] = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];

/// What may be done with a file, or with a folder and all below it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    /// Reading a folder's names, and none of its files.
    List,
    Read,
    /// Reading and executing.
    Run,
    /// Reading and writing a device.
    Device,
    /// Anything but making devices and sockets.
    Work,
}

/// Paths with their access. A link stands for its target, and what is not listed is denied.
pub struct Grants(Vec<(PathBuf, Access)>);

impl Grants {
    /// What any dynamically linked program needs.
    pub fn new() -> Grants {
        let mut grants = Grants(Vec::new());
        grants.allow_if_present(LOADERS, Access::Run);
        let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
        let libraries = [format!("/usr/lib/{triple}"), format!("/lib/{triple}")];
        grants.allow_if_present(libraries, Access::Read);
        grants.allow_if_present(["/usr/lib64", "/etc/ld.so.cache"], Access::Read);
        grants.allow_if_present(["/dev/null", "/dev/urandom"], Access::Device);
        grants
    }

    /// Allows a path that must exist.
    pub fn allow(&mut self, path: impl AsRef<Path>, access: Access) -> Result<()> {
        let path = path.as_ref();
        path.metadata().step(format_args!("open {path:?} for the jail"))?;
        self.0.push((path.into(), access));
        Ok(())
    }

    /// Allows those of the paths that this machine has.
    pub fn allow_if_present(
        &mut self,
        paths: impl IntoIterator<Item = impl Into<PathBuf>>,
        access: Access,
    ) {
        let present = paths.into_iter().map(Into::into).filter(|path: &PathBuf| path.exists());
        self.0.extend(present.map(|path| (path, access)));
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Path, Access)> {
        self.0.iter().map(|(path, access)| (path.as_path(), *access))
    }
}
