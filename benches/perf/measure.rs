//! Timing commands, and holding figures against their targets.

use std::{
    fs,
    ops::RangeBounds,
    process::{Child, Command, Stdio},
    time::Instant,
};

use anyhow::{Context, ensure};

use crate::common::Bench;

pub const CHESSBENCH: &str = env!("CARGO_BIN_EXE_chessbench");
/// The program as it was last released, which `make perf` builds.
pub const LAST_RELEASE: &str =
    concat!(env!("CARGO_MANIFEST_DIR"), "/target/last-release/bin/chessbench");
/// How often each side of a comparison runs, in turn. The best run counts.
pub const RUNS: usize = 3;

#[derive(Default)]
pub struct Report {
    pub failed: bool,
}

impl Report {
    pub fn figure(&self, what: &str, value: f64) {
        println!("{what:64}{value:>12.3}");
    }

    pub fn target(
        &mut self,
        what: &str,
        value: f64,
        target: impl RangeBounds<f64> + std::fmt::Debug,
    ) {
        let met = target.contains(&value);
        println!(
            "{what:64}{value:>12.3}   target {target:?}: {}",
            if met { "met" } else { "MISSED" }
        );
        self.failed |= !met;
    }

    pub fn fail(&mut self, why: String) {
        println!("NOT MEASURED: {why}");
        self.failed = true;
    }
}

/// A process that is killed on drop.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

pub struct Timed {
    pub seconds: f64,
    pub peak_mb: f64,
    pub stdout: String,
}

/// A program with a home of its own in the scratch folder. Its arguments hold no spaces.
pub fn command(bench: &Bench, program: &str, arguments: &str) -> Command {
    let mut command = Command::new(program);
    command.args(arguments.split_whitespace()).current_dir(bench.path(""));
    command.env("CHESSBENCH_HOME", bench.home()).stdin(Stdio::null());
    command
}

/// Runs a program in the scratch folder. Its arguments hold no spaces.
pub fn time(bench: &Bench, program: &str, arguments: &str) -> anyhow::Result<Timed> {
    let mut command = command(bench, "/usr/bin/time", "-f %M -o peak");
    command.arg(program).args(arguments.split_whitespace());
    let start = Instant::now();
    let output = command.output().context("cannot run /usr/bin/time")?;
    let seconds = start.elapsed().as_secs_f64();
    ensure!(output.status.code() != Some(127), "`{program}` is not on PATH");
    ensure!(
        output.status.success(),
        "`{program}` failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    let peak_kib: f64 = fs::read_to_string(bench.path("peak"))?.trim().parse()?;
    Ok(Timed {
        seconds,
        peak_mb: peak_kib * 1024.0 / 1e6,
        stdout: String::from_utf8(output.stdout)?,
    })
}
