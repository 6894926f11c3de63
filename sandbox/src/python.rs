//! Running a model's Python, under the supervision that a build has.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::Duration;

use crate::error::{Result, Step};
use crate::toolchain::Job;
use crate::{Build, BuildLimits, Isolation, Jail, build, cache, cache_folder};

/// The release of python-chess.
const CHESS: &str = "1.11.2";

/// The system's Python, with its standard library and python-chess and nothing else.
#[derive(Clone, Debug)]
pub struct Python {
    isolation: Isolation,
    packages: PathBuf,
    engine: Option<PathBuf>,
    limits: BuildLimits,
}

impl Python {
    /// Installs python-chess into the cache unless it is there, and tells `progress` if it does. A
    /// script may run for `time`, and may start `engine`, under the name `stockfish`, if one is given.
    pub fn new(
        jail: &Jail,
        time: Duration,
        engine: Option<PathBuf>,
        progress: &dyn Fn(&str),
    ) -> Result<Python> {
        let packages = cache_folder()?.join(format!("python-chess-{CHESS}"));
        if !packages.exists() {
            let _alone = cache::lock()?;
            if !packages.exists() {
                progress(&format!("Downloading python-chess {CHESS} with pip"));
                let draft = tempfile::tempdir_in(cache_folder()?).step("use the cache")?;
                cache::pip_install(&format!("chess=={CHESS}"), &draft.path().join("it"))?;
                fs::rename(draft.path().join("it"), &packages).step("keep python-chess")?;
            }
        }
        let packages = packages.canonicalize().step("find python-chess")?;
        let ample = time.saturating_mul(2);
        let (memory_bytes, disk_bytes) = (2 << 30, 64 << 20);
        let limits = BuildLimits {
            time,
            cpu_time: ample,
            idle_time: ample,
            memory_bytes,
            disk_bytes,
            ..BuildLimits::default()
        };
        Ok(Python { isolation: jail.isolation.clone(), packages, engine, limits })
    }

    /// Runs Python with `arguments` in `folder`, which is all that it can write.
    pub fn run(&self, folder: &Path, arguments: Vec<String>) -> Result<Build> {
        let (packages, engine) =
            (self.packages.clone().into(), self.engine.clone().map(Into::into));
        let job = Job::Python { arguments, packages, engine };
        build::run(&self.isolation, self.limits, job, folder, None)
    }
}
