//! The programs and system files that a build or a script may use.
//!
//! Programs are allowed one by one, never by folder: an installed chess engine may lie beside them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde::{Deserialize, Serialize};

use crate::error::{Error, Result};
use crate::files::{READ, RUN, Rules};

const FOLDERS: [&str; 2] = ["/bin", "/usr/bin"];

const MAKE: &str = "make gmake";
const COMPILERS: &str = "g++ gcc c++ cc cpp as ar ranlib nm strip objcopy objdump readelf \
    size strings gcc-ar gcc-nm gcc-ranlib gcov clang clang++ llvm-ar llvm-ranlib llvm-strip llvm-profdata";
const LINKERS: &str = "ld ld.bfd ld.gold ld.lld lld";
const UTILITIES: &str = "sh bash dash [ arch awk base64 basename cat chmod cmp comm cp cut date dd diff \
    dirname du echo egrep env expr false fgrep find fold gawk getconf grep head id install ldd ln ls mawk \
    md5sum mkdir mktemp mv nice nl nproc od paste printenv printf pwd readlink realpath rev rm rmdir sed \
    seq sha1sum sha256sum sleep sort stat stdbuf sync tac tail tee test time timeout touch tr true \
    truncate uname uniq wc which xargs xxd yes";

const RUNNABLE: [&str; 2] = ["/usr/lib/gcc", "/usr/libexec/gcc"];
/// The gold linker lists the folders that it searches.
const LISTABLE: [&str; 3] = ["/lib", "/usr/lib", "/usr/lib64"];
const READABLE: [&str; 8] = [
    "/usr/include",
    "/usr/lib/clang",
    "/usr/lib/bfd-plugins",
    "/usr/libexec/coreutils",
    "/etc/ld.so.conf",
    "/etc/ld.so.conf.d",
    "/proc/cpuinfo",
    "/dev/zero",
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

/// The allowed programs that this machine has.
pub(crate) struct Toolchain {
    programs: BTreeMap<String, PathBuf>,
    job: Job,
}

impl Toolchain {
    pub fn find(job: &Job) -> Toolchain {
        let (allowed, own): (&[&str], Vec<_>) = match job {
            Job::Native => (&[MAKE, UTILITIES, COMPILERS, LINKERS], Vec::new()),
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
        let linkers = self.programs.iter().filter(|(name, _)| lists(LINKERS, name));
        linkers.filter_map(|(_, path)| path.canonicalize().ok()).collect()
    }

    /// Fills `folder` with links to the programs. With that as `PATH`, a Makefile that looks for an
    /// optional tool finds only what it may run.
    pub fn link_into(&self, folder: &Path) -> std::io::Result<()> {
        self.programs
            .iter()
            .try_for_each(|(name, path)| std::os::unix::fs::symlink(path, folder.join(name)))
    }

    pub fn allow(&self, rules: &mut Rules) -> Result<()> {
        self.programs.values().try_for_each(|path| rules.allow_if_present(path, RUN))?;
        match &self.job {
            Job::Native => {}
            Job::Wasm(root) => return rules.allow(Path::new(root), RUN),
            // The standard library, and not the system's packages, among which an engine may lie.
            Job::Python { packages, .. } => {
                let own = ["/usr/lib", "/usr/lib64", "/etc"].into_iter().flat_map(entries);
                let own =
                    own.filter(|(name, _)| name.starts_with("python3.")).map(|(_, path)| path);
                return own.chain([packages.into()]).try_for_each(|path| rules.allow(&path, READ));
            }
        }
        RUNNABLE.iter().try_for_each(|path| rules.allow_if_present(path, RUN))?;
        for path in LISTABLE {
            rules.allow_if_present(path, landlock::AccessFs::ReadDir.into())?;
        }
        let llvm =
            entries("/usr/lib").filter(|(name, _)| lists("llvm", name)).map(|(_, path)| path);
        llvm.chain(READABLE.map(PathBuf::from))
            .try_for_each(|path| rules.allow_if_present(path, READ))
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
    let compiler = FOLDERS
        .iter()
        .rev()
        .map(|folder| Path::new(folder).join("g++"))
        .find(|path| path.exists())?;
    let output = Command::new(compiler).arg("--version").env_clear().output().ok()?;
    String::from_utf8_lossy(&output.stdout).lines().next().map(String::from)
}
