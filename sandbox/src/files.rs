//! The files that a jailed program may open, as Landlock rules.

use std::os::fd::AsFd;
use std::path::Path;

use landlock::{
    ABI, Access, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, Ruleset,
    RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope, make_bitflags,
};
use rustix::fs::{FileType, Mode, OFlags};
use rustix::io::Errno;

use crate::error::{Result, Step};

pub type Rights = BitFlags<AccessFs>;

pub const READ: Rights = make_bitflags!(AccessFs::{ReadFile | ReadDir});
pub const RUN: Rights = make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute});
/// Everything but making devices, sockets and named pipes.
pub const WORK: Rights = make_bitflags!(AccessFs::{
    ReadFile | ReadDir | Execute | WriteFile | Truncate | Refer
        | MakeReg | MakeDir | MakeSym | RemoveFile | RemoveDir
});

const LOADERS: [&str; 2] = ["/lib64/ld-linux-x86-64.so.2", "/lib/ld-linux-aarch64.so.1"];

/// A set of rules under construction. What it does not allow is denied.
pub struct Rules(RulesetCreated);

impl Rules {
    /// Starts with what any dynamically linked program needs, using no feature newer than `abi`.
    pub fn new(abi: u32) -> Result<Rules> {
        let mut rules = Rules(ruleset(abi).step("create the Landlock rules")?);
        for loader in LOADERS {
            rules.allow_if_present(loader, RUN)?;
        }
        let triple = format!("{}-linux-gnu", std::env::consts::ARCH);
        let libraries = [&format!("/usr/lib/{triple}"), &format!("/lib/{triple}"), "/usr/lib64"];
        for path in libraries.into_iter().chain(["/etc/ld.so.cache", "/dev/urandom"]) {
            rules.allow_if_present(path, AccessFs::ReadFile.into())?;
        }
        rules.allow_if_present("/dev/null", AccessFs::ReadFile | AccessFs::WriteFile)?;
        Ok(rules)
    }

    /// Allows a file, or a folder and all below it. A link stands for its target.
    pub fn allow(&mut self, path: &Path, rights: Rights) -> Result<()> {
        let file = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty());
        self.allow_open(file.step(format_args!("open {path:?} for the jail"))?, rights)
    }

    /// Allows a path that only some machines have.
    pub fn allow_if_present(&mut self, path: impl AsRef<Path>, rights: Rights) -> Result<()> {
        let path = path.as_ref();
        match rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()) {
            Err(Errno::NOENT) => Ok(()),
            file => self.allow_open(file.step(format_args!("open {path:?} for the jail"))?, rights),
        }
    }

    /// Allows a file or folder that is already open.
    pub fn allow_open(&mut self, file: impl AsFd, mut rights: Rights) -> Result<()> {
        let mode = rustix::fs::fstat(&file).step("examine a file for the jail")?.st_mode;
        if !FileType::from_raw_mode(mode).is_dir() {
            rights &= AccessFs::from_file(ABI::V3);
        }
        (&mut self.0).add_rule(PathBeneath::new(file, rights)).step("add a Landlock rule").map(drop)
    }

    /// Binds this thread, and all that it starts, for good.
    pub fn enforce(self) -> Result<()> {
        self.0.restrict_self().step("enforce the Landlock rules").map(drop)
    }
}

/// The network and signal rules of later ABIs only repeat what seccomp denies on every kernel.
fn ruleset(abi: u32) -> Result<RulesetCreated, landlock::RulesetError> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(ABI::from(abi.min(5) as i32)))?;
    if abi >= 4 {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
    }
    if abi >= 6 {
        ruleset = ruleset.scope(Scope::from_all(ABI::V6))?;
    }
    ruleset.create()
}
