//! What a release promises: how the binary behaves in a shell, that its commands and flags stay,
//! and that every home which a release wrote opens whole and survives mishaps.

#[path = "../common/mod.rs"]
mod common;
mod flags;
mod homes;
mod mishaps;
mod shell;
mod specimen;

use std::{
    path::{Path, PathBuf},
    process::Command,
};

use common::Bench;

/// A file that a release left in `tests/release/frozen`.
fn frozen(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "tests/release/frozen", name].iter().collect()
}

/// Where the tests leave today's counterpart of such a file, for the next release to take.
fn candidate(name: &str) -> PathBuf {
    [env!("CARGO_TARGET_TMPDIR"), name].iter().collect()
}

/// A scratch folder with the contents of a frozen archive.
fn unpack(archive: &Path) -> Bench {
    let (bench, mut tar) = (Bench::without_stockfish(), Command::new("tar"));
    tar.args(["--no-same-owner", "-xzf"]).arg(archive).current_dir(bench.path(""));
    assert!(tar.status().unwrap().success(), "{}", archive.display());
    bench
}
