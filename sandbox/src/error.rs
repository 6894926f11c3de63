use std::fmt::Display;
use std::path::PathBuf;

/// A fault of the machine or of the caller, never of the jailed program.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The kernel lacks Landlock, and bubblewrap cannot stand in for this reason.
    #[error(
        "Landlock is not available, and nothing is run without a jail. Use Linux 5.13 or later with \
         `landlock` in its `lsm=` boot option, or bubblewrap in its place. Here {0}"
    )]
    NoJail(String),
    #[error("CHESSBENCH_LANDLOCK_ABI is {0:?}: set it to a number such as 4, or unset it")]
    BadAbiCap(String),
    #[error("{0} is not installed in /usr/bin: run `sudo apt-get install {0}`")]
    MissingTool(&'static str),
    /// The trial engine, which is known to be good, does not build or play. This says what went wrong.
    #[error(
        "the compiler does not work in the jail, which is no model's fault; {remedy} should mend \
         it. A known good engine {problem}"
    )]
    BrokenToolchain { problem: String, remedy: &'static str },
    #[error("the compiler or its files changed during a build, as in an upgrade: try again")]
    ToolchainChanged,
    #[error(
        "{0:?} is not an ELF executable; the jail cannot run scripts, so name the compiled program"
    )]
    NotElf(PathBuf),
    /// The disk or a quota filled up during a build, so its failure says nothing about the sources.
    #[error(
        "the disk that holds {0:?} is full, or your quota on it is: free some space and try again"
    )]
    DiskFull(PathBuf),
    /// The kernel killed part of a build or a script that was within its own limit on memory.
    #[error("the machine ran out of memory and killed a jailed program: free some and try again")]
    OutOfMemory,
    #[error("the compiler for WebAssembly is not installed: run `chessbench toolchain`")]
    NoWasmToolchain,
    /// This program was built without the `wasm` feature.
    #[error(
        "this build of chessbench has no WebAssembly: install it with `cargo install --locked --path .`"
    )]
    NoWasmSupport,
    /// A game was played with another wasmtime, which counts fuel differently.
    #[error(
        "the game needs {needed}, and this chessbench has {ours}; use the release that played it"
    )]
    OtherWasmtime { needed: String, ours: String },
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
