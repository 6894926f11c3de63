//! Proving that this machine can build and run a good engine, so that a failed build is the fault of
//! its sources.

use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::PathBuf;

use records::Backend;

use crate::error::{Error, Result, Step};
use crate::{BuildLimits, Jail, build, cache_folder, uci};

/// Sources that must build into `programs` executables, each of which must follow `script`.
#[derive(Hash)]
pub struct Trial {
    makefile: &'static str,
    source: &'static str,
    programs: usize,
    script: &'static [(&'static str, &'static str)],
}

/// A real engine, built with the flags and headers that models use. It must find two mates.
pub const FULL: Trial = Trial {
    makefile: "\
CXXFLAGS = -std=c++20 -O2 -march=native -flto -pthread
all: engine.o
\t@g++ $(CXXFLAGS) engine.o -o dynamic
\t@g++ $(CXXFLAGS) engine.o -static -o static
",
    source: include_str!("engine.cpp"),
    programs: 2,
    script: &[
        ("uci", "uciok"),
        ("isready", "readyok"),
        ("position startpos moves f2f3 e7e5 g2g4\ngo movetime 50", "bestmove d8h4"),
        ("position startpos moves e2e4 e7e5 f1c4 b8c6 d1h5 g8f6\ngo movetime 50", "bestmove h5f7"),
    ],
};

/// Finds what can go wrong while no file of the toolchain changes, such as a full disk.
const QUICK: Trial = Trial {
    makefile: "engine: engine.cpp\n",
    source: "#include <cstdio>\nint main() { std::puts(\"uciok\"); }\n",
    programs: 1,
    script: &[("uci", "uciok")],
};

/// Runs the full trial, or the quick one if the toolchain with this fingerprint has passed before.
pub fn check(jail: &Jail, toolchain: u64, core: Option<usize>) -> Result<()> {
    let mark = mark_of_a_pass(jail, toolchain);
    if mark.as_ref().is_some_and(|mark| mark.exists()) {
        return QUICK.run(jail, core);
    }
    FULL.run(jail, core)?;
    // Without a cache the check only takes longer.
    let _ = mark.map(fs::create_dir_all);
    Ok(())
}

/// The empty folder in the cache whose presence says that the full trial has passed.
fn mark_of_a_pass(jail: &Jail, toolchain: u64) -> Option<PathBuf> {
    let (kernel, mut hasher) = (rustix::system::uname(), DefaultHasher::new());
    // `-march=native` depends on the processor, and several machines may share a cache.
    let processors = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let features =
        processors.lines().find(|line| line.starts_with("flags") || line.starts_with("Features"));
    (toolchain, kernel.release(), kernel.version(), features).hash(&mut hasher);
    (&jail.isolation, rustix::process::getuid().as_raw(), FULL).hash(&mut hasher);
    Some(cache_folder().ok()?.join(format!("good-toolchains/{:016x}", hasher.finish())))
}

impl Trial {
    pub fn run(&self, jail: &Jail, core: Option<usize>) -> Result<()> {
        let remedy = match jail.backend() {
            Backend::Native => {
                "`sudo apt-get install --reinstall g++ make`, or the same for the package of a missing file,"
            }
            Backend::Wasm => "deleting the cache and running `chessbench toolchain`",
        };
        let broken = |problem| Err(Error::BrokenToolchain { problem, remedy });
        let folder = tempfile::tempdir().step("make a temporary folder")?;
        for (name, text) in [("Makefile", self.makefile), ("engine.cpp", self.source)] {
            fs::write(folder.path().join(name), text).step("write a temporary file")?;
        }
        let limits = BuildLimits::default();
        let build = build::run(&jail.isolation, limits, jail.job(), folder.path(), core)?;
        if build.executables.len() != self.programs {
            return broken(format!("did not build: {:.2000}", build.output.trim()));
        }
        for program in &build.executables {
            let answers = uci::count_answers(jail, program, self.script, core)?;
            if let Some((commands, answer)) = self.script.get(answers) {
                return broken(format!("built, but did not answer {commands:?} with `{answer}`"));
            }
        }
        Ok(())
    }
}
