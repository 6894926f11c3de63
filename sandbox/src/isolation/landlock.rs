//! Enforcing grants with Landlock.
//!
//! Before ABI 3 Landlock does not guard truncation, so seccomp denies the two ways to truncate a
//! file without opening it for writing.

use landlock::{
    ABI, Access as _, AccessFs, AccessNet, BitFlags, CompatLevel, Compatible, PathBeneath, PathFd,
    Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr, Scope, make_bitflags,
};

use crate::error::{Result, Step};
use crate::grants::{Access, Grants};

/// Binds this thread, and all that it starts, for good. It uses no feature newer than `abi`.
pub fn enforce(abi: u32, grants: &Grants) -> Result<()> {
    let version = ABI::from(abi.min(5) as i32);
    let mut ruleset = ruleset(abi, version).step("create the Landlock rules")?;
    for (path, access) in grants.iter() {
        let known =
            if path.is_dir() { AccessFs::from_all(version) } else { AccessFs::from_file(version) };
        let file = PathFd::new(path).step(format_args!("open {path:?} for the jail"))?;
        let rule = PathBeneath::new(file, rights(access) & known);
        ruleset = ruleset.add_rule(rule).step("add a Landlock rule")?;
    }
    ruleset.restrict_self().step("enforce the Landlock rules").map(drop)
}

fn rights(access: Access) -> BitFlags<AccessFs> {
    match access {
        Access::List => AccessFs::ReadDir.into(),
        Access::Read => make_bitflags!(AccessFs::{ReadFile | ReadDir}),
        Access::Run => make_bitflags!(AccessFs::{ReadFile | ReadDir | Execute}),
        Access::Device => make_bitflags!(AccessFs::{ReadFile | WriteFile}),
        Access::Work => make_bitflags!(AccessFs::{
            ReadFile | ReadDir | Execute | WriteFile | Truncate | Refer
                | MakeReg | MakeDir | MakeSym | MakeFifo | RemoveFile | RemoveDir
        }),
    }
}

/// The network and signal rules of later ABIs only repeat what seccomp denies on every kernel.
fn ruleset(abi: u32, version: ABI) -> Result<RulesetCreated, landlock::RulesetError> {
    let mut ruleset = Ruleset::default()
        .set_compatibility(CompatLevel::HardRequirement)
        .handle_access(AccessFs::from_all(version))?;
    if abi >= 4 {
        ruleset = ruleset.handle_access(AccessNet::from_all(ABI::V4))?;
    }
    if abi >= 6 {
        ruleset = ruleset.scope(Scope::from_all(ABI::V6))?;
    }
    ruleset.create()
}
