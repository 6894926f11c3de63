//! Measures what the jail costs: `cargo run -p chessbench-sandbox --example speed`.

use std::error::Error;
use std::fs::File;
use std::io::{Read, Write};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use chessbench_sandbox::{Jail, Process, Program, cores, launch_if_asked};
use rustix::thread::{CpuSet, sched_setaffinity};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const STOCKFISH: &str = "/usr/games/stockfish";
const SEARCH: [&str; 4] = ["bench", "16", "1", "10"];
const SEARCHES: usize = 15;

fn main() -> Result<()> {
    launch_if_asked();
    let jail = Jail::new()?;
    let core = cores().pop().ok_or("no core")?;
    let mut set = CpuSet::new();
    set.set(core);
    sched_setaffinity(None, &set)?;
    let program = |executable: &str, args: &[&str]| Program {
        executable: executable.into(),
        name: "engine".into(),
        args: args.iter().map(ToString::to_string).collect(),
        readable: Vec::new(),
        core: Some(core),
        memory_bytes: 2 << 30,
    };

    let cat = program("/bin/cat", &[]);
    report("spawn and drop", 300, || Ok(jail.spawn(&cat).map(drop)?))?;
    let mut cat = jail.spawn(&cat)?;
    let (mut input, mut output) = (blocking(cat.stdin())?, blocking(cat.stdout())?);
    let mut echo = || input.write_all(b"x").and_then(|()| output.read_exact(&mut [0]));
    report("echo", 3000, || Ok(echo()?))?;
    report("resume, echo and pause", 3000, || {
        Ok(cat.resume().and_then(|()| echo()).and_then(|()| cat.pause())?)
    })?;

    let mut ratios = Vec::new();
    for _ in 0..SEARCHES {
        ratios.push(speed_ratio(jail.spawn(&program(STOCKFISH, &SEARCH))?)?);
    }
    ratios.sort_by(f64::total_cmp);
    let [low, median, high] = [0, SEARCHES / 2, SEARCHES - 1].map(|index| ratios[index]);
    println!("jailed over unjailed search speed: median {median:.3}, from {low:.3} to {high:.3}");
    Ok(())
}

fn blocking(pipe: std::os::fd::BorrowedFd) -> Result<File> {
    rustix::io::ioctl_fionbio(pipe, false)?;
    Ok(pipe.try_clone_to_owned()?.into())
}

fn report(name: &str, runs: u32, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    let mut times = Vec::new();
    for _ in 0..runs {
        let started = Instant::now();
        work()?;
        times.push(started.elapsed());
    }
    times.sort();
    let mean = times.iter().sum::<Duration>() / runs;
    println!("{name}: median {:.1?}, mean {mean:.1?}", times[times.len() / 2]);
    Ok(())
}

/// Runs the same search unjailed, at the same time on the same core, so that both meet the same
/// machine, and compares the nodes per second that the two report.
fn speed_ratio(jailed: Process) -> Result<f64> {
    let free = Command::new(STOCKFISH)
        .args(SEARCH)
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()?;
    std::io::copy(&mut blocking(jailed.stdout())?, &mut std::io::sink())?;
    let jailed = std::io::read_to_string(blocking(jailed.stderr())?)?;
    let free = String::from_utf8(free.wait_with_output()?.stderr)?;
    Ok(last_number(&jailed)? / last_number(&free)?)
}

fn last_number(report: &str) -> Result<f64> {
    Ok(report.split_whitespace().last().ok_or("Stockfish reported nothing")?.parse()?)
}
