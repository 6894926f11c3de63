//! Telling a failure of the machine's from a failure of the build's.

use std::fs::{self, File};
use std::path::Path;
use std::{io, thread};

use rand_chacha::ChaCha8Rng;
use rand_chacha::rand_core::{Rng, SeedableRng};
use rustix::thread::CapabilitySet;

use super::{BuildLimits, Stop};
use crate::error::{Error, Result, Step};

/// Takes the blame for a failure if the disk, or the user's quota on it, has less room than a build
/// is promised.
///
/// The message alone could be forged, and the room alone misleads because a compiler deletes its
/// files when it fails.
pub fn check_disk(path: &Path, output: &str, limits: BuildLimits) -> Result<()> {
    if !["No space left on device", "Disk quota exceeded"].iter().any(|it| output.contains(it)) {
        return Ok(());
    }
    let disk = rustix::fs::statvfs(path).step(format_args!("examine the disk of {path:?}"))?;
    let short_of_space = disk.f_bavail.saturating_mul(disk.f_frsize) < limits.disk_bytes;
    let short_of_inodes = disk.f_files > 0 && disk.f_favail < limits.files;
    // It has a thread of its own, because it gives up a capability.
    let fill = || thread::scope(|scope| scope.spawn(|| fill(path, limits)).join());
    if short_of_space || short_of_inodes || !matches!(fill(), Ok(Ok(()))) {
        return Err(Error::DiskFull(path.into()));
    }
    Ok(())
}

/// Writes as many files and bytes as a build may, and removes them. No call tells every kind of
/// quota, so trying is the only way to know.
fn fill(path: &Path, limits: BuildLimits) -> io::Result<()> {
    // Root may pass a quota, which a build may not.
    let mut held = rustix::thread::capabilities(None)?;
    held.effective.remove(CapabilitySet::SYS_RESOURCE);
    rustix::thread::set_capabilities(None, held)?;
    let folder = tempfile::tempdir_in(path)?;
    // Random bytes, which a file system cannot compress.
    let mut bytes = vec![0; (limits.disk_bytes / limits.files.max(1)) as usize];
    ChaCha8Rng::seed_from_u64(0).fill_bytes(&mut bytes);
    let opened = File::open(&folder)?;
    (0..limits.files).try_for_each(|n| fs::write(folder.path().join(n.to_string()), &bytes))?;
    // A network file system reports its quota only when the data reaches the server.
    Ok(rustix::fs::syncfs(opened)?)
}

/// Takes the blame for a failure if the kernel killed for want of memory while the build ran, and the
/// build lost a process to `SIGKILL` within its limits.
///
/// Again neither sign is enough: a build can kill its own processes, and the kernel's victim may have
/// been another's.
pub fn check_memory(kernel_killed: bool, stop: Option<&Stop>, output: &str) -> Result<()> {
    let lost_a_process = match stop {
        Some(Stop::Limit(_)) => false,
        Some(Stop::Signal(signal)) => *signal == libc::SIGKILL,
        // The word that compilers, shells and `make` all use of such a child.
        None => output.contains("Killed"),
    };
    if kernel_killed && lost_a_process { Err(Error::OutOfMemory) } else { Ok(()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_kill_is_the_machines_only_if_the_kernel_and_the_build_both_show_it() {
        let killed = "g++: fatal error: Killed signal terminated program cc1plus";
        for (kernel_killed, stop, output, is_ours) in [
            (true, None, killed, true),
            (true, Some(Stop::Signal(libc::SIGKILL)), "", true),
            (false, None, killed, false),
            (true, None, "error: expected `;`", false),
            (true, Some(Stop::Signal(libc::SIGSEGV)), "", false),
            (true, Some(Stop::Limit("it used more memory".into())), killed, false),
        ] {
            let checked = check_memory(kernel_killed, stop.as_ref(), output);
            assert_eq!(checked.is_err(), is_ours, "{kernel_killed} {stop:?} {output}");
        }
    }
}
