//! The jail's guarantees, tried with the real compiler.
//!
//! Each case runs in a process of its own: as root and as an ordinary user, on this kernel's Landlock,
//! on older ABIs and under bubblewrap.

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
    name: &'static str,
    /// The value of `CHESSBENCH_LANDLOCK_ABI`.
    abi: Option<&'static str>,
    has_slow_cases: bool,
}

impl Setting {
    fn is_root(self) -> bool {
        self.name.starts_with("root")
    }
}

/// Bubblewrap needs namespaces, and `scripts/test` knows such tests by that word in their names.
const SETTINGS: [Setting; 8] = [
    Setting { name: "root", abi: None, has_slow_cases: true },
    Setting { name: "root_abi_2", abi: Some("2"), has_slow_cases: false },
    Setting { name: "root_in_namespaces", abi: Some("0"), has_slow_cases: false },
    Setting { name: "user", abi: None, has_slow_cases: false },
    Setting { name: "user_abi_4", abi: Some("4"), has_slow_cases: false },
    Setting { name: "user_abi_2", abi: Some("2"), has_slow_cases: false },
    Setting { name: "user_abi_1", abi: Some("1"), has_slow_cases: true },
    Setting { name: "user_in_namespaces", abi: Some("0"), has_slow_cases: true },
];

fn main() -> ExitCode {
    chessbench_sandbox::launch_if_asked();
    let cases = || EVERYWHERE.iter().chain(SLOW).copied().flatten();
    if let [_, flag, name] = &std::env::args().collect::<Vec<_>>()[..]
        && flag == "--case"
    {
        let mut known =
            cases().chain(lifetimes::ROLES).chain(engines::ROLES).chain(processes::ROLES);
        known.find(|case| case.0.ends_with(name)).expect("a known case").1();
        return ExitCode::SUCCESS;
    }

    let we_are_root = rustix::process::getuid().is_root();
    if !we_are_root {
        eprintln!("NOT RUN: the jail's cases for root, because this test is not running as root");
    }
    let fixtures = Arc::new(Fixtures::new());
    let mut trials = Vec::new();
    for setting in SETTINGS {
        let lists = if setting.has_slow_cases { &[EVERYWHERE, SLOW].concat() } else { EVERYWHERE };
        for &(name, _) in lists.iter().copied().flatten() {
            let (title, fixtures) = (name.replacen("jail", setting.name, 1), fixtures.clone());
            let trial = Trial::test(title, move || run(name, setting, &fixtures));
            trials.push(trial.with_ignored_flag(setting.is_root() && !we_are_root));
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
    command.env("CHESSBENCH_CACHE", fixtures.path().join("cache").join(setting.name));
    command.envs(setting.abi.map(|abi| ("CHESSBENCH_LANDLOCK_ABI", abi)));
    if !setting.is_root() && rustix::process::getuid().is_root() {
        command.uid(USER).gid(USER);
    }
    let output = command.output()?;
    match output.status.success() {
        true => Ok(()),
        false => Err(String::from_utf8_lossy(&output.stderr).into()),
    }
}
