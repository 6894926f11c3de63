//! Timing commands, and holding figures against their targets.

use std::{
    fs,
    ops::RangeBounds,
    process::{Command, Stdio},
    time::Instant,
};

use anyhow::{Context, ensure};

use crate::common::Bench;

pub const CHESSBENCH: &str = env!("CARGO_BIN_EXE_chessbench");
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

pub struct Timed {
    pub seconds: f64,
    pub peak_mb: f64,
    pub stdout: String,
}

/// Runs a program in the scratch folder. Its arguments hold no spaces.
pub fn time(bench: &Bench, program: &str, arguments: &str) -> anyhow::Result<Timed> {
    let mut command = Command::new("/usr/bin/time");
    command.args(["-f", "%M", "-o", "peak", program]).args(arguments.split_whitespace());
    command.current_dir(bench.path("")).env("CHESSBENCH_HOME", bench.home()).stdin(Stdio::null());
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
