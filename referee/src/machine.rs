//! What a game is played on.

use std::{fs, time::Duration};

use records::Machine;
use rustix::time::{ClockId, clock_gettime};

/// Names the processor and measures the calling thread's core, in a few milliseconds of CPU time.
///
/// The speed is that of counting the 197,281 lines of four plies from the start, best of three.
pub fn measure_machine() -> Machine {
    measure(3)
}

/// The same, best of thirty, for a figure by which time controls are scaled.
pub fn measure_machine_closely() -> Machine {
    measure(30)
}

fn measure(tries: u32) -> Machine {
    let info = fs::read_to_string("/proc/cpuinfo").unwrap_or_default();
    let model = info.lines().find_map(|line| line.strip_prefix("model name")?.split_once(':'));
    let cpu = model.map_or(std::env::consts::ARCH, |(_, name)| name.trim()).to_owned();
    Machine { cpu, speed: (0..tries).map(|_| nodes_per_second()).max().unwrap_or(0), worker: None }
}

fn nodes_per_second() -> u64 {
    let start = thread_cpu_time();
    let nodes = reference_engine::perft(4);
    (nodes as f64 / (thread_cpu_time() - start).as_secs_f64()) as u64
}

pub(crate) fn thread_cpu_time() -> Duration {
    Duration::try_from(clock_gettime(ClockId::ThreadCPUTime)).unwrap_or_default()
}
