//! The build's folder, seen from outside the jail: its size, what changed, and putting it in order.

use std::collections::HashMap;
use std::fs::{self, Metadata, Permissions};
use std::io;
use std::os::unix::fs::{MetadataExt, PermissionsExt, lchown};
use std::path::{Path, PathBuf};

use crate::walk::walk;

#[derive(Clone, Copy, Default)]
pub struct Size {
    pub bytes: u64,
    pub files: u64,
    /// Entries that could not be measured.
    pub hidden: u64,
}

pub fn size(roots: &[&Path]) -> Size {
    let mut size = Size::default();
    for root in roots {
        size.hidden += walk(root, |_, metadata| {
            size.bytes = size.bytes.saturating_add(metadata.len());
            size.files += 1;
        });
    }
    size
}

/// The mode nearest to `mode` that keeps a file ours to read and write, and grants no privilege.
pub fn safe_mode(mode: u32, metadata: &Metadata) -> Permissions {
    Permissions::from_mode(mode & 0o777 | if metadata.is_dir() { 0o700 } else { 0o600 })
}

/// When an entry last changed.
pub fn changed(metadata: &Metadata) -> (i64, i64) {
    (metadata.ctime(), metadata.ctime_nsec())
}

/// A folder as it was before the build.
pub struct Snapshot {
    pub root: PathBuf,
    owner: (u32, u32),
    entries: HashMap<PathBuf, (i64, i64)>,
}

impl Snapshot {
    pub fn take(root: &Path) -> io::Result<Snapshot> {
        let (metadata, mut entries) = (fs::metadata(root)?, HashMap::new());
        walk(root, |path, metadata| {
            entries.insert(path.into(), changed(metadata));
        });
        Ok(Snapshot { root: root.into(), owner: (metadata.uid(), metadata.gid()), entries })
    }

    pub fn is_untouched(&self, path: &Path, metadata: &Metadata) -> bool {
        self.entries.get(path) == Some(&changed(metadata))
    }

    /// Makes what the build left safe to handle: readable, writable, the folder owner's, and
    /// without named pipes or links that lead out. Nothing of the build may still be running.
    ///
    /// A failure here loses nothing, and the next use of that file reports it.
    pub fn tidy(&self, has_own_id: bool) {
        let builder = rustix::process::getuid().as_raw();
        let mut links = Vec::new();
        walk(&self.root, |path, metadata| {
            if self.is_untouched(path, metadata) || metadata.uid() != builder {
                return;
            }
            if has_own_id {
                let _ = lchown(path, Some(self.owner.0), Some(self.owner.1));
            }
            if metadata.is_symlink() {
                links.push(path.to_path_buf());
            } else if !metadata.is_file() && !metadata.is_dir() {
                let _ = fs::remove_file(path);
            } else if path != self.root {
                let _ = fs::set_permissions(path, safe_mode(metadata.mode(), metadata));
            }
        });
        for link in links {
            if !link.canonicalize().is_ok_and(|target| target.starts_with(&self.root)) {
                let _ = fs::remove_file(link);
            }
        }
    }

    /// Removes what the build added, so that one that passed a disk limit gives the space back.
    pub fn remove_additions(&self) {
        walk(&self.root, |path, metadata| {
            if !self.entries.contains_key(path) {
                let _ = if metadata.is_dir() {
                    fs::remove_dir_all(path)
                } else {
                    fs::remove_file(path)
                };
            }
        });
    }
}
