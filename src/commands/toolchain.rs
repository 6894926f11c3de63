use std::{path::PathBuf, process::ExitCode};

use sandbox::wasm::{WasmSources, WasmToolchain};
use serde_json::json;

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

pub fn run(context: &Context, args: Args) -> anyhow::Result<ExitCode> {
    let mut sources = WasmSources::default();
    (sources.zig, sources.wasi_sdk) = (args.zig, args.wasi_sdk);
    let toolchain = WasmToolchain::install(&sources, &|stage| output::note(stage))?;
    let (compiler, folder) = (toolchain.description(), toolchain.root().display());
    match context.json {
        true => output::json(&json!({"compiler": compiler, "folder": folder.to_string()})),
        false => output::say(format_args!("{compiler} is in {folder}.")),
    }?;
    Ok(ExitCode::SUCCESS)
}
