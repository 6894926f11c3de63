//! Where the compiler for WebAssembly is kept, and what it is made of besides what is downloaded.

use std::fs;
use std::path::{Path, PathBuf};

use records::Digest;

use crate::cache_folder;
use crate::error::{Error, Result};

/// The release of Zig whose clang, linker and libc++ are used.
pub(super) const ZIG: &str = "0.17.1";
/// Says what the toolchain was made from. It is written last.
pub(super) const DESCRIPTION: &str = "description.txt";

macro_rules! embed {
    ($($path:literal),*) => {
        &[$(($path, include_str!(concat!("../../runtime/", $path)))),*]
    };
}

/// Our own part of it.
pub(super) const RUNTIME: &[(&str, &str)] = embed![
    "tools.sh",
    "host.h",
    "locks.cpp",
    "process.cpp",
    "sync.cpp",
    "threads.cpp",
    "include/__errno.h",
    "include/bits/stdc++.h",
    "include/immintrin.h",
    "include/prelude.h",
    "include/pthread.h",
    "include/sys/resource.h",
    "include/unistd.h"
];

/// An installed compiler for WebAssembly, with its libraries.
#[derive(Clone, Debug)]
pub struct WasmToolchain {
    root: PathBuf,
    description: String,
}

impl WasmToolchain {
    /// The one in the cache, which is `CHESSBENCH_CACHE` or else `chessbench` in the user's own.
    pub fn find() -> Result<WasmToolchain> {
        super::require_support()?;
        let root = place()?;
        match (fs::read_to_string(root.join(DESCRIPTION)), root.canonicalize()) {
            (Ok(description), Ok(root)) => Ok(WasmToolchain { root, description }),
            _ => Err(Error::NoWasmToolchain),
        }
    }

    /// Its folder.
    pub fn root(&self) -> &Path {
        &self.root
    }

    /// Its compiler and libraries, in a line.
    pub fn description(&self) -> &str {
        &self.description
    }
}

/// The folder is named for its recipe, so that another version of chessbench has its own.
pub(super) fn place() -> Result<PathBuf> {
    let recipe = RUNTIME.iter().map(|(_, text)| *text).chain([ZIG]).collect::<String>();
    Ok(cache_folder()?.join(format!("wasm-{:.12}", Digest::of(recipe))))
}
