//! Engines as WebAssembly, on a clock that counts instructions.
//!
//! A [`WasmToolchain`] builds a module, [`Jail::compile`] turns it into machine code once, and
//! [`Jail::host`] runs that. Both steps happen in a jailed copy of the calling executable, so a flaw
//! in wasmtime reaches no further than a native engine does.

mod guest;
mod install;
#[cfg_attr(not(feature = "wasm"), path = "no_runtime.rs")]
mod runtime;
mod toolchain;
#[cfg_attr(not(feature = "wasm"), allow(dead_code))]
mod wire;

use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use records::WasmRules;
use serde::{Deserialize, Serialize};

pub use guest::{Bound, Guest};
pub use install::WasmSources;
pub use runtime::compiled_tag;
pub(crate) use runtime::{is_linked_module, serve};
pub use toolchain::WasmToolchain;
pub use wire::{Death, Event};

use crate::error::{Error, Result, Step};
use crate::{Jail, Process, Program};

/// The version that the workspace pins.
const WASMTIME: &str = "48.0.12";
/// Rises with any change to the host that moves a clock or a thread switch.
const HOST_EDITION: u32 = 1;
/// The `argv[0]` of a jailed process that compiles or hosts.
pub(crate) const NAME: &str = "chessbench-wasm";
/// How a module begins.
pub const MAGIC: &[u8] = b"\0asm";

const COMPILER_MEMORY: u64 = 8 << 30;
/// wasmtime reserves 4 GiB and guards for each memory. What is really used has limits of its own.
const HOST_ADDRESS_SPACE: u64 = 64 << 30;

/// The rules of a new game with this seed.
pub fn rules(seed: u64) -> WasmRules {
    WasmRules {
        wasmtime: WASMTIME.to_owned(),
        host: HOST_EDITION,
        // A core burns 5 to 13 million in a millisecond, so virtual time runs near real time.
        fuel_per_ms: 10_000_000,
        slice: 1_000_000,
        // Half of what Stockfish 15 searches natively, as a wasm engine runs at half its speed.
        nodes_per_ms: 250,
        seed,
    }
}

/// Fails unless this program plays a game under `theirs` exactly as the one that wrote them.
pub fn check_rules(theirs: &WasmRules) -> Result<()> {
    let positive = theirs.fuel_per_ms > 0 && theirs.slice > 0 && theirs.nodes_per_ms > 0;
    match theirs.wasmtime == WASMTIME && theirs.host == HOST_EDITION && positive {
        true => Ok(()),
        false => Err(Error::OtherWasmtime {
            needed: format!("wasmtime {:.20} with host {}", theirs.wasmtime, theirs.host),
            ours: format!("wasmtime {WASMTIME} with host {HOST_EDITION}"),
        }),
    }
}

/// What to run on the virtual clock.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Module {
    /// The file that [`Jail::compile`] made.
    pub compiled: PathBuf,
    /// Its arguments, from `argv[0]`.
    pub arguments: Vec<String>,
    /// The limit on its memory.
    pub memory_bytes: u64,
    /// How its time is counted.
    pub rules: WasmRules,
}

#[derive(Serialize, Deserialize)]
enum Order {
    Compile(PathBuf),
    Host(Module),
}

impl Jail {
    /// Turns a module into this machine's code.
    pub fn compile(&self, module: &Path, core: Option<usize>) -> Result<Vec<u8>> {
        let module = std::path::absolute(module).step(format_args!("find {module:?}"))?;
        let order = Order::Compile(module.clone());
        collect(self.start(&order, module, core, COMPILER_MEMORY)?)
    }

    /// Starts a module. It runs only while it is asked to, and dies with the calling thread.
    pub fn host(&self, module: &Module, core: Option<usize>) -> Result<Guest> {
        check_rules(&module.rules)?;
        let compiled = std::path::absolute(&module.compiled).step("find the compiled module")?;
        let order = Order::Host(Module { compiled: compiled.clone(), ..module.clone() });
        Ok(Guest::new(self.start(&order, compiled, core, HOST_ADDRESS_SPACE)?))
    }

    fn start(
        &self,
        order: &Order,
        file: PathBuf,
        core: Option<usize>,
        memory_bytes: u64,
    ) -> Result<Process> {
        require_support()?;
        self.spawn(&Program {
            executable: "/proc/self/exe".into(),
            name: NAME.to_owned(),
            args: vec![serde_json::to_string(order).step("write the order for wasmtime")?],
            readable: vec![file],
            folder: None,
            core,
            memory_bytes,
        })
    }
}

/// Fails if this program was built without wasmtime.
fn require_support() -> Result<()> {
    if cfg!(feature = "wasm") { Ok(()) } else { Err(Error::NoWasmSupport) }
}

/// The machine code that a jailed compilation writes.
fn collect(mut process: Process) -> Result<Vec<u8>> {
    let read = |pipe: std::os::fd::BorrowedFd| -> io::Result<Vec<u8>> {
        rustix::io::ioctl_fionbio(pipe, false)?;
        let mut bytes = Vec::new();
        File::from(pipe.try_clone_to_owned()?).read_to_end(&mut bytes)?;
        Ok(bytes)
    };
    let code = read(process.stdout()).step("read the compiled module")?;
    let complaint = read(process.stderr()).step("hear from wasmtime")?;
    match process.wait().step("wait for wasmtime")? {
        exit if exit.status.success() => Ok(code),
        exit => Err(Error::System(format!(
            "wasmtime cannot compile the module ({exit}): {:.500}",
            String::from_utf8_lossy(&complaint).trim()
        ))),
    }
}
