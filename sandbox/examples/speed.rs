//! Prints Stockfish's nodes per second in the jail over its figure outside it.
//!
//! `cargo run -p chessbench-sandbox --example speed [RUNS]`, on an idle machine. The ratio alone
//! goes to standard output.

use std::error::Error;
use std::fs::File;
use std::io;
use std::os::fd::{AsFd, BorrowedFd};
use std::process::{Command, Stdio};

use chessbench_sandbox::{Jail, Program, cores, launch_if_asked};
use rustix::thread::{CpuSet, sched_setaffinity};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STOCKFISH: &str = "/usr/games/stockfish";
/// A 16 MiB table, one thread, depth 10: the same nodes in every run.
const SEARCH: [&str; 4] = ["bench", "16", "1", "10"];

fn main() -> Result<()> {
    launch_if_asked();
    let runs = std::env::args().nth(1).map_or(Ok(21), |runs| runs.parse());
    let runs: usize = runs.ok().filter(|&runs| runs > 0).ok_or("RUNS must be 1 or more")?;
    let jail = Jail::new()?;
    // Both kinds of run inherit this core.
    let mut core = CpuSet::new();
    core.set(cores().pop().ok_or("no core")?);
    sched_setaffinity(None, &core)?;

    let (mut inside, mut outside) = (Vec::new(), Vec::new());
    // In the order ABBA, a steady drift of the machine favours neither.
    for turn in 0..2 * runs {
        match turn % 4 {
            0 | 3 => inside.push(jailed(&jail)?),
            _ => outside.push(unjailed()?),
        }
    }
    let (inside, outside) = (median(inside), median(outside));
    eprintln!("nodes per second, medians of {runs}: {inside} jailed, {outside} unjailed");
    println!("{:.3}", inside / outside);
    Ok(())
}

fn jailed(jail: &Jail) -> Result<f64> {
    let engine = jail.spawn(&Program {
        executable: STOCKFISH.into(),
        name: "stockfish".into(),
        args: SEARCH.map(String::from).into(),
        readable: Vec::new(),
        folder: None,
        core: None,
        memory_bytes: 2 << 30,
    })?;
    nodes_per_second(engine.stdout(), engine.stderr())
}

fn unjailed() -> Result<f64> {
    let mut command = Command::new(STOCKFISH);
    command.args(SEARCH).env_clear().stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut engine = command.spawn()?;
    let (stdout, stderr) = engine.stdout.take().zip(engine.stderr.take()).ok_or("no pipes")?;
    let speed = nodes_per_second(stdout.as_fd(), stderr.as_fd());
    engine.wait()?;
    speed
}

/// Drains the search's output, and reads the figure that ends its summary.
fn nodes_per_second(stdout: BorrowedFd, stderr: BorrowedFd) -> Result<f64> {
    let blocking = |pipe: BorrowedFd| -> Result<File> {
        rustix::io::ioctl_fionbio(pipe, false)?;
        Ok(pipe.try_clone_to_owned()?.into())
    };
    io::copy(&mut blocking(stdout)?, &mut io::sink())?;
    let summary = io::read_to_string(blocking(stderr)?)?;
    let (_, figure) = summary.split_once("Nodes/second").ok_or("Stockfish gave no speed")?;
    Ok(figure.trim_matches([' ', ':', '\n']).parse()?)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    (values[(values.len() - 1) / 2] + values[values.len() / 2]) / 2.0
}
