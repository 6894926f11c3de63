use std::fs::{self, Metadata};
use std::io;
use std::path::Path;

/// Calls `visit` on `root` and all below it, each folder before its contents, following no link.
/// Returns how many entries could not be examined.
pub fn walk(root: &Path, mut visit: impl FnMut(&Path, &Metadata)) -> u64 {
    let (mut pending, mut hidden) = (vec![root.to_path_buf()], 0);
    while let Some(path) = pending.pop() {
        let result = fs::symlink_metadata(&path).and_then(|metadata| {
            visit(&path, &metadata);
            if metadata.is_dir() {
                pending.extend(fs::read_dir(&path)?.flatten().map(|entry| entry.path()));
            }
            Ok(())
        });
        // A running build removes and replaces files.
        let gone = [io::ErrorKind::NotFound, io::ErrorKind::NotADirectory];
        hidden += u64::from(result.is_err_and(|error| !gone.contains(&error.kind())));
    }
    hidden
}
