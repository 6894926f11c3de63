use std::path::PathBuf;

use sandbox::wasm::{WasmSources, WasmToolchain};

use crate::{context::Context, output};

/// Install the compiler for --backend wasm, unless it is there
///
/// It takes clang and libc++ from Zig's `ziglang` package, which pip downloads, and libc from Debian's
/// wasi-libc and libclang-rt-19-dev-wasm32. It goes to $CHESSBENCH_CACHE, or ~/.cache/chessbench, and
/// is needed only to build engines: playing and verifying them need none of it.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  chessbench toolchain
  chessbench toolchain --zig /opt/zig-0.17.1 --wasi-sdk /opt/wasi-sdk")]
pub struct Args {
    /// An unpacked Zig 0.17.1, in place of the download
    #[arg(long, value_name = "DIR")]
    zig: Option<PathBuf>,
    /// A wasi-sdk, in place of Debian's packages
    #[arg(long, value_name = "DIR")]
    wasi_sdk: Option<PathBuf>,
}

#[derive(serde::Serialize)]
struct Installed<'a> {
    compiler: &'a str,
    folder: &'a str,
}

pub fn run(context: &Context, Args { zig, wasi_sdk }: Args) -> anyhow::Result<()> {
    let toolchain =
        WasmToolchain::install(&WasmSources { zig, wasi_sdk }, &|stage| output::note(stage))?;
    let (compiler, folder) = (toolchain.description(), &*toolchain.root().to_string_lossy());
    let text = format!("{compiler} is in {folder}.");
    context.show(&Installed { compiler, folder }, text)
}
