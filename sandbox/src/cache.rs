//! The user's cache, and installing into it.

use std::env;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::error::{Error, Result, Step};

/// The folder for what can be made or downloaded again: `CHESSBENCH_CACHE`, or else `chessbench` in
/// the user's cache.
pub fn cache_folder() -> Result<PathBuf> {
    let named = |variable| env::var_os(variable).filter(|path| !path.is_empty()).map(PathBuf::from);
    let usual = || named("XDG_CACHE_HOME").or_else(|| Some(env::home_dir()?.join(".cache")));
    let folder = named("CHESSBENCH_CACHE").or_else(|| Some(usual()?.join("chessbench")));
    folder.ok_or_else(|| Error::System("there is no home folder; set CHESSBENCH_CACHE".into()))
}

/// Waits for the sole right to install, which lasts while the file is held.
pub(crate) fn lock() -> Result<File> {
    let cache = cache_folder()?;
    let folder = fs::create_dir_all(&cache).and_then(|()| File::open(&cache));
    folder.and_then(|folder| folder.lock().map(|()| folder)).step(format_args!("use {cache:?}"))
}

/// Has the user's own pip, with its settings for mirrors and proxies, put one package into `target`.
pub(crate) fn pip_install(package: &str, target: &Path) -> Result<()> {
    let mut pip = Command::new("python3");
    pip.args("-m pip install --quiet --no-deps --no-compile --target".split(' '))
        .arg(target)
        .arg(package);
    let advice =
        "Check the network, and that pip is installed (`sudo apt-get install python3-pip`)";
    run(&mut pip)
        .map(drop)
        .map_err(|error| Error::System(format!("cannot install {package}: {error}\n{advice}")))
}

/// Runs a trusted program, and gives what it printed.
pub(crate) fn run(command: &mut Command) -> Result<String> {
    let program = command.get_program().to_owned();
    let output = command.output().step(format_args!("run {program:?}"))?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
        false => Err(Error::System(format!(
            "{program:?} failed: {:.2000}",
            String::from_utf8_lossy(&output.stderr).trim()
        ))),
    }
}
