//! Telling a failure of the machine's from a failure of the build's.

use std::path::Path;

use super::{BuildLimits, Stop};
use crate::error::{Error, Result, Step};

/// Takes the blame for a failure if the disk had less room than a build is promised.
///
/// The message alone could be forged, and the free space alone misleads because a compiler deletes
/// its files when it fails.
pub fn check_disk(path: &Path, output: &str, limits: BuildLimits) -> Result<()> {
    let disk = rustix::fs::statvfs(path).step(format_args!("examine the disk of {path:?}"))?;
    let short_of_space = disk.f_bavail.saturating_mul(disk.f_frsize) < limits.disk_bytes;
    let short_of_inodes = disk.f_files > 0 && disk.f_favail < limits.files;
    if (short_of_space || short_of_inodes) && output.contains("No space left on device") {
        return Err(Error::DiskFull(path.into()));
    }
    Ok(())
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
