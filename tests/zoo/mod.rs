//! The zoo's engines, built once for each version of their sources.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
};

use records::Digest;

const SOURCES: [(&str, &str); 3] = [
    ("Makefile", include_str!("Makefile")),
    ("zoo.cpp", include_str!("zoo.cpp")),
    ("actor.cpp", include_str!("actor.cpp")),
];

static BIN: LazyLock<PathBuf> = LazyLock::new(|| {
    let version = Digest::of(SOURCES.map(|(_, text)| text).concat());
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("zoo-{version:.12}"));
    fs::create_dir_all(&folder).unwrap();
    // Other test processes may want it at the same time.
    let lock = File::open(&folder).unwrap();
    lock.lock().unwrap();
    if !folder.join("done").exists() {
        SOURCES.iter().for_each(|(name, text)| fs::write(folder.join(name), text).unwrap());
        let make = ["-s", "links", "bin/actor", "CXXFLAGS=-O2 -Wall -Wextra -Werror"];
        assert!(Command::new("make").args(make).current_dir(&folder).status().unwrap().success());
        fs::write(folder.join("done"), "").unwrap();
    }
    lock.unlock().unwrap();
    folder.join("bin")
});

/// The path of `actor`, or of `zoo-MODE`.
pub fn program(name: &str) -> PathBuf {
    BIN.join(name)
}
