//! Builds and runs untrusted programs in a jail of Landlock, seccomp and resource limits.
//!
//! Engines that are compiled to WebAssembly run in it too; see [`wasm`].
//!
//! The jail is applied by a launcher, which is the calling executable started again, so `main` must
//! begin with [`launch_if_asked`]. An [`Error`] is never the jailed program's fault: a Makefile that
//! fails gives a [`Build`] that did not succeed, and a program that crashes gives an [`Exit`].
//!
//! ```standalone_crate
//! use chessbench_sandbox::{Jail, launch_if_asked};
//!
//! launch_if_asked();
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("engine.cpp"), "int main() {}")?;
//! std::fs::write(folder.path().join("Makefile"), "engine: engine.cpp")?;
//!
//! let build = Jail::new()?.build(folder.path(), None)?;
//! assert!(build.succeeded, "{}", build.output);
//! assert_eq!(build.executables[0].path.to_str(), Some("engine"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod build;
mod cache;
mod confine;
mod error;
mod files;
mod launcher;
mod play;
mod process;
mod procfs;
mod python;
#[allow(unsafe_code)]
mod sys;
mod syscalls;
mod toolchain;
pub mod wasm;

use std::path::Path;

use records::Backend;
use toolchain::Job;

pub use build::{Build, BuildLimits, Built};
pub use cache::cache_folder;
pub use error::Error;
pub use launcher::launch_if_asked;
pub use play::Program;
pub use process::{Exit, Process};
pub use python::Python;

/// The first Landlock ABI that stops a file from being truncated.
const OLDEST_ABI: u32 = 3;
const ABI_CAP: &str = "CHESSBENCH_LANDLOCK_ABI";

/// The native jail. Holding one means that this kernel can enforce it.
#[derive(Clone, Debug)]
pub struct Jail {
    abi: u32,
    build_limits: BuildLimits,
    /// What builds use in place of g++, if they are for WebAssembly.
    wasm: Option<wasm::WasmToolchain>,
}

impl Jail {
    /// Checks the kernel, and refuses if Landlock is missing or too old.
    ///
    /// The variable `CHESSBENCH_LANDLOCK_ABI` lowers the ABI, to try what an older kernel would do.
    pub fn new() -> Result<Jail, Error> {
        let cap = match std::env::var_os(ABI_CAP) {
            None => u32::MAX,
            Some(text) => {
                let text = text.to_string_lossy();
                text.trim().parse().map_err(|_| Error::BadAbiCap(text.into_owned()))?
            }
        };
        match sys::landlock_abi().min(cap) {
            0 => Err(Error::NoLandlock),
            abi if abi < OLDEST_ABI => Err(Error::OldLandlock(abi)),
            abi => Ok(Jail { abi, build_limits: BuildLimits::default(), wasm: None }),
        }
    }

    /// The same jail with other limits for its builds.
    #[must_use]
    pub fn with_build_limits(self, build_limits: BuildLimits) -> Jail {
        Jail { build_limits, ..self }
    }

    /// The same jail, whose builds are for `backend`. That needs its toolchain to be installed.
    pub fn building_for(&self, backend: Backend) -> Result<Jail, Error> {
        let wasm = (backend == Backend::Wasm).then(wasm::WasmToolchain::find).transpose()?;
        Ok(Jail { wasm, ..self.clone() })
    }

    /// What its builds are for.
    pub fn backend(&self) -> Backend {
        if self.wasm.is_some() { Backend::Wasm } else { Backend::Native }
    }

    /// What its builds are compiled with, in a line.
    pub fn compiler(&self) -> Option<String> {
        match &self.wasm {
            Some(toolchain) => Some(toolchain.description().to_owned()),
            None => toolchain::compiler_version(),
        }
    }

    /// The kernel's Landlock ABI, after any cap.
    pub fn landlock_abi(&self) -> u32 {
        self.abi
    }

    /// Starts a program that can use its three pipes, read `program.readable`, and little else.
    ///
    /// The kernel kills it when the calling *thread* ends, so call this from one that outlives it.
    pub fn spawn(&self, program: &Program) -> Result<Process, Error> {
        play::spawn(self.abi, program)
    }

    /// Runs `make -B` in `folder`, pinned to `core` if one is given, and waits for it.
    pub fn build(&self, folder: &Path, core: Option<usize>) -> Result<Build, Error> {
        let job = self.wasm.as_ref().map_or(Job::Native, |wasm| Job::Wasm(wasm.root().into()));
        build::run(self.abi, self.build_limits, job, folder, core)
    }
}

/// The CPUs that this process may use, in order, even if the calling thread is pinned to one.
pub fn cores() -> Vec<usize> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_getcpu};
    match sched_getaffinity(Some(rustix::process::getpid())) {
        Ok(set) => (0..CpuSet::MAX_CPU).filter(|&core| set.is_set(core)).collect(),
        Err(_) => vec![sched_getcpu()],
    }
}
