//! The programs and system files that a build or a script may use.
//!
//! Programs are allowed one by one, never by folder: an installed chess engine may lie beside them.

mod search_paths;

use std::collections::{BTreeMap, BTreeSet};
use std::ffi::OsString;
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::grants::{Access, Grants};
use crate::walk::walk;
use search_paths::SearchPaths;

const FOLDERS: [&str; 2] = ["/bin", "/usr/bin"];

const MAKE: &str = "make gmake";
const COMPILERS: &str = "g++ gcc c++ cc clang clang++";
const BINARY_TOOLS: &str = "cpp as ar ranlib nm strip objcopy objdump readelf \
    size strings gcc-ar gcc-nm gcc-ranlib gcov llvm-ar llvm-ranlib llvm-strip llvm-profdata";
const LINKERS: &str = "ld ld.bfd ld.gold ld.lld lld";
const UTILITIES: &str = "sh bash dash [ arch awk base64 basename cat chmod cmp comm cp cut date dd diff \
    dirname du echo egrep env expr false fgrep find fold gawk getconf grep head id install ldd ln ls mawk \
    md5sum mkdir mktemp mv nice nl nproc od paste printenv printf pwd readlink realpath rev rm rmdir sed \
    seq sha1sum sha256sum sleep sort stat stdbuf sync tac tail tee test time timeout touch tr true \
    truncate uname uniq wc which xargs xxd yes";

/// The gold linker lists the folders that it searches.
const LISTABLE: [&str; 3] = ["/lib", "/usr/lib", "/usr/lib64"];
/// What the linkers and the utilities read. The compilers name their own folders.
const READABLE: [&str; 5] = [
    "/usr/lib/bfd-plugins",
    "/usr/libexec/coreutils",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/proc/cpuinfo",
];

/// What is run under supervision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) enum Job {
    /// `make`, with the system's compilers.
    Native,
    /// `make`, with the compiler for WebAssembly that lies in this folder.
    Wasm(OsString),
    /// Python with these arguments, a folder of packages, and any engine that it may start.
    Python { arguments: Vec<String>, packages: OsString, engine: Option<OsString> },
}

/// The state of a toolchain's files.
pub(crate) struct Survey {
    /// It changes whenever one of them is added, removed, replaced or changed.
    pub fingerprint: u64,
    pub last_change: SystemTime,
}

/// The allowed programs that this machine has.
pub(crate) struct Toolchain {
    programs: BTreeMap<String, PathBuf>,
    job: Job,
}

impl Toolchain {
    pub fn find(job: &Job) -> Toolchain {
        let (allowed, own): (&[&str], Vec<_>) = match job {
            Job::Native => (&[MAKE, UTILITIES, COMPILERS, BINARY_TOOLS, LINKERS], Vec::new()),
            Job::Wasm(root) => (&[MAKE, UTILITIES], entries(Path::new(root).join("bin")).collect()),
            Job::Python { engine, .. } => (
                &["python3", UTILITIES],
                engine.iter().map(|path| ("stockfish".into(), path.into())).collect(),
            ),
        };
        let system = FOLDERS.into_iter().flat_map(entries);
        let system = system.filter(|(name, _)| allowed.iter().any(|list| lists(list, name)));
        Toolchain { programs: system.chain(own).collect(), job: job.clone() }
    }

    /// The job's command. It fails if a program that the job needs is not installed.
    pub fn command(&self) -> Result<Command> {
        let require = |name| {
            self.programs.get(name).filter(|path| path.exists()).ok_or(Error::MissingTool(name))
        };
        if let Job::Python { arguments, packages, .. } = &self.job {
            let mut python = Command::new(require("python3")?);
            python
                .args(["-s", "-B", "-u", "-X", "utf8"])
                .args(arguments)
                .env("PYTHONPATH", packages);
            return Ok(python);
        }
        let mut make = Command::new(require("make")?);
        make.arg0("make").arg("-B");
        require("g++").map(|_| make)
    }

    /// The files behind the linkers' names.
    pub fn linkers(&self) -> Vec<PathBuf> {
        if let Job::Wasm(root) = &self.job {
            return vec![Path::new(root).join("zig")];
        }
        self.behind(LINKERS).into_iter().collect()
    }

    /// The distinct files behind the names in `list`.
    fn behind(&self, list: &str) -> BTreeSet<PathBuf> {
        let programs = self.programs.iter().filter(|(name, _)| lists(list, name));
        programs.filter_map(|(_, path)| path.canonicalize().ok()).collect()
    }

    /// Fills `folder` with links to the programs. With that as `PATH`, a Makefile that looks for an
    /// optional tool finds only what it may run.
    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        self.programs
            .iter()
            .try_for_each(|(name, path)| std::os::unix::fs::symlink(path, folder.join(name)))
    }

    /// All of the machine that the job may use.
    pub fn grants(&self) -> Result<Grants> {
        let mut grants = Grants::new();
        grants.allow_if_present(self.programs.values(), Access::Run);
        // Scripts name their shell under either folder.
        grants.allow_if_present(["/bin/sh", "/usr/bin/env"], Access::Run);
        grants.allow_if_present(["/dev/zero"], Access::Device);
        let named = |folder, keep: fn(&str) -> bool| {
            entries(folder).filter(move |(name, _)| keep(name)).map(|(_, path)| path)
        };
        match &self.job {
            Job::Native => {
                let paths = SearchPaths::of(&self.behind(COMPILERS));
                grants.allow_if_present(paths.runnable, Access::Run);
                grants.allow_if_present(paths.readable, Access::Read);
                grants.allow_if_present(READABLE, Access::Read);
                grants.allow_if_present(LISTABLE, Access::List);
                // clang's libraries and plugins lie in its own tree.
                let llvm = named("/usr/lib", |name| name == "clang" || lists("llvm", name));
                grants.allow_if_present(llvm, Access::Read);
            }
            Job::Wasm(root) => grants.allow(root, Access::Run)?,
            // The standard library, and not the system's packages, among which an engine may lie.
            Job::Python { packages, .. } => {
                for folder in ["/usr/lib", "/usr/lib64", "/etc"] {
                    let library = named(folder, |name| name.starts_with("python3."));
                    grants.allow_if_present(library, Access::Read);
                }
                grants.allow(packages, Access::Read)?;
            }
        }
        Ok(grants)
    }

    /// Examines every file of the toolchain.
    pub fn survey(&self) -> Result<Survey> {
        let grants = self.grants()?;
        let used = grants.iter().filter(|(path, access)| {
            matches!(access, Access::Read | Access::Run) && !path.starts_with("/proc")
        });
        let places: BTreeSet<_> = used.filter_map(|(path, _)| path.canonicalize().ok()).collect();
        let is_covered = |path: &Path| path.ancestors().skip(1).any(|up| places.contains(up));
        let mut survey = Survey { fingerprint: 0, last_change: SystemTime::UNIX_EPOCH };
        for place in places.iter().filter(|place| !is_covered(place)) {
            walk(place, |path, file| {
                let mut hasher = DefaultHasher::new();
                (path, file.ino(), file.len(), file.ctime(), file.ctime_nsec()).hash(&mut hasher);
                survey.fingerprint = survey.fingerprint.wrapping_add(hasher.finish());
                let since_epoch =
                    Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
                survey.last_change = survey.last_change.max(SystemTime::UNIX_EPOCH + since_epoch);
            });
        }
        Ok(survey)
    }
}

fn entries(folder: impl AsRef<Path>) -> impl Iterator<Item = (String, PathBuf)> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Some((entry.file_name().into_string().ok()?, entry.path())))
}

/// Whether `list` has `name`, which may carry a target and a version: `x86_64-linux-gnu-g++-12`.
fn lists(list: &str, name: &str) -> bool {
    let name = name.split_once("-linux-gnu-").map_or(name, |(_, name)| name);
    let name = match name.rsplit_once('-') {
        Some((name, version)) if version.parse::<u32>().is_ok() => name,
        _ => name,
    };
    list.split_whitespace().any(|listed| listed == name)
}

/// The first line of `g++ --version`, from the compiler that builds use.
pub fn compiler_version() -> Option<String> {
    let mut places = FOLDERS.iter().rev().map(|folder| Path::new(folder).join("g++"));
    let compiler = places.find(|path| path.exists())?;
    let output = Command::new(compiler).arg("--version").env_clear().output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(String::from)
}
