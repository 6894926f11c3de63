//! The jail's guarantees, tried with the real compiler.
//!
//! Each case runs in a process of its own, as root and as an ordinary user, on this kernel's Landlock
//! and on ABI 4. The slow ones run in two of those four settings.

mod builds;
mod engines;
mod entries;
mod escapes;
mod lifetimes;
mod limits;
mod processes;
mod support;

use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};
use std::sync::Arc;

use libtest_mimic::{Arguments, Failed, Trial};

use support::Fixtures;

/// A user id without an account.
const USER: u32 = 54_321;

type Case = (&'static str, fn());

/// Lists functions with their names.
#[macro_export]
macro_rules! cases {
    ($($case:ident),* $(,)?) => {
        &[$((concat!(module_path!(), "::", stringify!($case)), $case)),*]
    };
}

const EVERYWHERE: &[&[Case]] = &[escapes::CASES, lifetimes::CASES, processes::CASES];
const SLOW: &[&[Case]] = &[builds::CASES, entries::CASES, limits::CASES, engines::CASES];

#[derive(Clone, Copy)]
struct Setting {
    root: bool,
    abi_4: bool,
}

fn main() -> ExitCode {
    chessbench_sandbox::launch_if_asked();
    let cases = || EVERYWHERE.iter().chain(SLOW).copied().flatten();
    if let [_, flag, name] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--case"
    {
        let mut known = cases().chain(lifetimes::ROLES).chain(engines::ROLES);
        known.find(|case| case.0.ends_with(name)).expect("a known case").1();
        return ExitCode::SUCCESS;
    }

    let we_are_root = rustix::process::getuid().is_root();
    if !we_are_root {
        eprintln!("NOT RUN: the jail's cases for root, because this test is not running as root");
    }
    let fixtures = Arc::new(Fixtures::new());
    let mut trials = Vec::new();
    for (root, abi_4) in [(true, false), (true, true), (false, false), (false, true)] {
        let lists = if root == abi_4 { EVERYWHERE } else { &[EVERYWHERE, SLOW].concat() };
        for &(name, _) in lists.iter().copied().flatten() {
            let (setting, fixtures) = (Setting { root, abi_4 }, fixtures.clone());
            let title = format!(
                "{}{}{}",
                if root { "root" } else { "user" },
                if abi_4 { "_abi_4" } else { "" },
                name.trim_start_matches("jail")
            );
            let trial = Trial::test(title, move || run(name, setting, &fixtures));
            trials.push(trial.with_ignored_flag(root && !we_are_root));
        }
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn run(name: &str, setting: Setting, fixtures: &Fixtures) -> Result<(), Failed> {
    if name.starts_with("jail::engines") {
        fixtures.build_engines();
    }
    let mut command = Command::new(fixtures.path().join("tests"));
    command.args(["--case", name]).current_dir("/").env(support::FIXTURES, fixtures.path());
    command.env("CANARY", support::SECRET).env("TMPDIR", "/tmp");
    if setting.abi_4 {
        command.env("CHESSBENCH_LANDLOCK_ABI", "4");
    }
    if !setting.root && rustix::process::getuid().is_root() {
        command.uid(USER).gid(USER);
    }
    let output = command.output()?;
    eprint!("{}", String::from_utf8_lossy(&output.stdout));
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
