use std::fmt::Display;
use std::path::PathBuf;

/// A fault of the machine or of the caller, never of the jailed program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel lacks Landlock, or has it switched off.
    #[error(
        "Landlock is not available, and nothing is run without the jail: use Linux 6.2 or later \
         with `landlock` in its `lsm=` boot option; a container must allow the Landlock calls"
    )]
    NoLandlock,
    /// The kernel's Landlock, whose ABI this holds, cannot protect files.
    #[error("Landlock ABI {0} is too old for the jail, which needs ABI 3: use Linux 6.2 or later")]
    OldLandlock(u32),
    /// `CHESSBENCH_LANDLOCK_ABI` holds this text, which is no number.
    #[error("CHESSBENCH_LANDLOCK_ABI is {0:?}: set it to a number such as 4, or unset it")]
    BadAbiCap(String),
    /// A program that every build needs is not installed.
    #[error("{0} is not installed in /usr/bin: run `sudo apt-get install {0}`")]
    MissingTool(&'static str),
    /// The file to run is a script, or no program at all.
    #[error(
        "{0:?} is not an ELF executable; the jail cannot run scripts, so name the compiled program"
    )]
    NotElf(PathBuf),
    /// The disk filled up during a build, so its failure says nothing about the sources.
    #[error("the disk that holds {0:?} is full: free some space and try again")]
    DiskFull(PathBuf),
    /// The kernel killed part of a build or a script that was within its own limit on memory.
    #[error("the machine ran out of memory and killed a jailed program: free some and try again")]
    OutOfMemory,
    /// The compiler for WebAssembly is not in the cache.
    #[error("the compiler for WebAssembly is not installed: run `chessbench toolchain`")]
    NoWasmToolchain,
    /// A game was played with another wasmtime, which counts fuel differently.
    #[error(
        "the game needs {needed}, and this chessbench has {ours}; use the release that played it"
    )]
    OtherWasmtime {
        /// What the game was played with.
        needed: String,
        /// What this program has.
        ours: String,
    },
    /// A step of setting up or watching the jail failed.
    #[error("{0}")]
    System(String),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Names the step that failed, as in "cannot `step`: cause".
pub(crate) trait Step<T> {
    fn step(self, step: impl Display) -> Result<T>;
}

impl<T, E: Display> Step<T> for Result<T, E> {
    fn step(self, step: impl Display) -> Result<T> {
        self.map_err(|cause| Error::System(format!("cannot {step}: {cause}")))
    }
}
