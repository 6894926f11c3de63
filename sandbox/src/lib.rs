//! Builds and runs untrusted programs in a jail of Landlock or bubblewrap, seccomp and resource
//! limits.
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
mod grants;
mod isolation;
mod launcher;
mod play;
mod process;
mod procfs;
mod python;
#[allow(unsafe_code)]
mod sys;
mod syscalls;
mod toolchain;
mod trial;
mod uci;
mod walk;
pub mod wasm;

use std::fs::File;
use std::path::Path;
use std::sync::atomic::Ordering;
use std::time::SystemTime;

use records::Backend;
use serde_json::from_slice;
use toolchain::{Job, Toolchain};

pub use build::{Build, BuildLimits, Built};
pub use cache::cache_folder;
pub use error::Error;
pub use isolation::Isolation;

pub use play::Program;
pub use process::{Exit, Process};
pub use procfs::{ThreadState, own_wait_for_a_core};
pub use python::Python;

/// Must be the first call in `main`. In a process that was started as a launcher it never returns.
pub fn launch_if_asked() {
    let mut arguments = std::env::args_os();
    let mut next = || arguments.next().unwrap_or_default();
    let name = next();
    if name == wasm::NAME {
        std::process::exit(wasm::serve(&next()));
    }
    if name != launcher::NAME {
        sys::keep_exit_statuses();
        launcher::CAN_LAUNCH.store(true, Ordering::Relaxed);
        return;
    }
    let (task, order) = (next(), next().into_encoded_bytes());
    // Held as a file, because the jail allows `write` but not `send`.
    let socket = rustix::io::fcntl_dupfd_cloexec(rustix::stdio::stdin(), 3).map(File::from);
    let status = match (task.to_str(), &socket) {
        (Some("play"), Ok(socket)) => from_slice(&order).map(|it| play::launch(&it, socket)),
        (Some("build"), Ok(socket)) => from_slice(&order).map(|it| build::supervise(&it, socket)),
        _ => Ok(1),
    };
    std::process::exit(status.unwrap_or(1))
}

/// The native jail. Holding one means that this kernel can enforce it.
#[derive(Clone, Debug)]
pub struct Jail {
    isolation: Isolation,
    build_limits: BuildLimits,
    /// What builds use in place of g++, if they are for WebAssembly.
    wasm: Option<wasm::WasmToolchain>,
}

impl Jail {
    /// Chooses Landlock if the kernel has it, or else bubblewrap, and refuses if neither works.
    ///
    /// The variable `CHESSBENCH_LANDLOCK_ABI` lowers the ABI, to try what an older kernel would do.
    pub fn new() -> Result<Jail, Error> {
        let isolation = Isolation::choose()?;
        Ok(Jail { isolation, build_limits: BuildLimits::default(), wasm: None })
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

    /// What guards the machine's files.
    pub fn isolation(&self) -> &Isolation {
        &self.isolation
    }

    /// Starts a program that can use its three pipes, read `program.readable`, and little else.
    ///
    /// The kernel kills it when the calling *thread* ends, so call this from one that outlives it.
    pub fn spawn(&self, program: &Program) -> Result<Process, Error> {
        play::spawn(&self.isolation, program)
    }

    /// Runs `make -B` in `folder`, pinned to `core` if one is given, and waits for it.
    ///
    /// A failure counts only if the toolchain still passes its check. Among several executables, the
    /// first is one that answers as a chess engine, if any does.
    pub fn build(&self, folder: &Path, core: Option<usize>) -> Result<Build, Error> {
        let started = SystemTime::now();
        let mut build = build::run(&self.isolation, self.build_limits, self.job(), folder, core)?;
        if build.executables.is_empty() {
            let toolchain = Toolchain::find(&self.job()).survey()?;
            trial::check(self, toolchain.fingerprint, core)?;
            // It may have been broken for a moment, and mended since.
            if (started..SystemTime::now()).contains(&toolchain.last_change) {
                return Err(Error::ToolchainChanged);
            }
        }
        uci::put_engine_first(self, &mut build.executables, core)?;
        Ok(build)
    }

    /// Fails unless a known good engine builds and plays in this jail.
    ///
    /// A pass is remembered until the toolchain, the kernel, the processor or the jail changes. Until
    /// then only a tiny program is built and run.
    pub fn check_toolchain(&self) -> Result<(), Error> {
        trial::check(self, Toolchain::find(&self.job()).survey()?.fingerprint, None)
    }

    /// The same check, in full whatever is remembered.
    pub fn check_toolchain_afresh(&self) -> Result<(), Error> {
        trial::FULL.run(self, None)
    }

    fn job(&self) -> Job {
        self.wasm.as_ref().map_or(Job::Native, |wasm| Job::Wasm(wasm.root().into()))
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
