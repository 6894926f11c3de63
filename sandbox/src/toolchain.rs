//! The programs and system files that a build may use.
//!
//! Programs are allowed one by one, never by folder: an installed chess engine may lie beside them.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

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

/// The allowed programs that this machine has.
pub(crate) struct Toolchain {
    programs: BTreeMap<String, PathBuf>,
    /// The folder of the compiler for WebAssembly, if that takes the native one's place.
    wasm: Option<PathBuf>,
}

impl Toolchain {
    pub fn find(wasm: Option<&Path>) -> Toolchain {
        let allowed = match wasm {
            Some(_) => &[MAKE, UTILITIES][..],
            None => &[MAKE, UTILITIES, COMPILERS, LINKERS],
        };
        let system = FOLDERS.into_iter().flat_map(entries);
        let system = system.filter(|(name, _)| allowed.iter().any(|list| lists(list, name)));
        let programs = system.chain(wasm.into_iter().flat_map(|root| entries(root.join("bin"))));
        Toolchain { programs: programs.collect(), wasm: wasm.map(Path::to_owned) }
    }

    pub fn require(&self, name: &'static str) -> Result<&Path> {
        self.programs
            .get(name)
            .map(PathBuf::as_path)
            .filter(|path| path.exists())
            .ok_or(Error::MissingTool(name))
    }

    /// The files behind the linkers' names.
    pub fn linkers(&self) -> Vec<PathBuf> {
        let linkers = self.programs.iter().filter(|(name, _)| lists(LINKERS, name));
        let zig = self.wasm.iter().map(|root| root.join("zig"));
        linkers.filter_map(|(_, path)| path.canonicalize().ok()).chain(zig).collect()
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
        if let Some(root) = &self.wasm {
            return rules.allow(root, RUN);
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
