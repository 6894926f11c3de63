//! What `/proc` tells of jailed processes. One that ends while it is being read is left out.

use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::time::Duration;

use rustix::process::Pid;

/// The ids in a folder of `/proc`.
fn ids(folder: &str) -> impl Iterator<Item = Pid> + use<> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?))
}

/// The fields of a `stat` file from the state on. The name before them may hold any bytes.
fn stat(path: &str) -> Option<String> {
    let bytes = fs::read(path).ok()?;
    String::from_utf8(bytes.get(memchr::memrchr(b')', &bytes)? + 2..)?.to_vec()).ok()
}

/// Whether any thread of `pid` is running, or waiting for a core, a disk or its supervisor.
pub fn is_runnable(pid: Pid) -> bool {
    ids(&format!("/proc/{pid}/task"))
        .filter_map(|thread| stat(&format!("/proc/{pid}/task/{thread}/stat")))
        .any(|fields| fields.starts_with(['R', 'D', 't']))
}

/// What the scheduler has counted for one thread.
#[derive(Clone, Copy, Debug)]
pub struct ThreadState {
    pub id: i32,
    /// Whether it is running, or waiting for a core or a disk.
    pub runnable: bool,
    /// How often it has given up the core of its own accord.
    pub sleeps: u64,
    /// How long it has waited for a core. A wait is added when it ends.
    pub waited: Duration,
}

pub fn threads(pid: Pid) -> Vec<ThreadState> {
    let state = |id: Pid| {
        let read = |name| fs::read(format!("/proc/{pid}/task/{id}/{name}"));
        let status = String::from_utf8_lossy(&read("status").ok()?).into_owned();
        let field = |name| Some(status.lines().find_map(|line| line.strip_prefix(name))?.trim());
        Some(ThreadState {
            id: id.as_raw_pid(),
            runnable: field("State:")?.starts_with(['R', 'D']),
            sleeps: field("voluntary_ctxt_switches:").and_then(|it| it.parse().ok()).unwrap_or(0),
            waited: waited(&read("schedstat").unwrap_or_default()),
        })
    };
    ids(&format!("/proc/{pid}/task")).filter_map(state).collect()
}

/// How long the calling thread has waited for a core, or zero if the kernel does not count that.
pub fn own_wait_for_a_core() -> Duration {
    thread_local! {
        static SCHEDSTAT: io::Result<File> = File::open("/proc/thread-self/schedstat");
    }
    let mut bytes = [0; 64];
    let length = SCHEDSTAT.with(|file| file.as_ref().ok()?.read_at(&mut bytes, 0).ok());
    waited(&bytes[..length.unwrap_or(0)])
}

/// The second figure of a `schedstat` file.
fn waited(schedstat: &[u8]) -> Duration {
    let figure = str::from_utf8(schedstat).ok().and_then(|text| text.split(' ').nth(1));
    Duration::from_nanos(figure.and_then(|figure| figure.parse().ok()).unwrap_or(0))
}

/// What the processes of one group use between them.
#[derive(Default)]
pub struct GroupUsage {
    /// That of the living ones. The supervisor counts each process as it ends.
    pub cpu_time: Duration,
    pub resident_bytes: u64,
    pub threads: u64,
    pub runnable: bool,
}

pub fn group_usage(group: Pid) -> GroupUsage {
    let mut usage = GroupUsage::default();
    for pid in ids("/proc").filter(|&pid| is_in_group(pid, group)) {
        let Some(fields) = stat(&format!("/proc/{pid}/stat")) else { continue };
        let is_zombie = fields.starts_with('Z');
        let fields: Vec<u64> = fields.split(' ').map(|field| field.parse().unwrap_or(0)).collect();
        // Numbered as in proc_pid_stat(5).
        let field = |number: usize| fields.get(number - 3).copied().unwrap_or(0);
        // A process whose first thread has ended shows as a zombie while the others run on.
        let ticks = if is_zombie && field(20) <= 1 { 0 } else { field(14) + field(15) };
        usage.cpu_time +=
            Duration::from_millis(ticks * 1000 / rustix::param::clock_ticks_per_second());
        usage.threads += field(20);
        usage.resident_bytes += field(24) * rustix::param::page_size() as u64;
        usage.runnable = usage.runnable || is_runnable(pid);
    }
    usage
}

pub fn is_in_group(pid: Pid, group: Pid) -> bool {
    crate::sys::process_group(pid) == group.as_raw_pid()
}

/// How many processes the kernel has killed for want of memory, on the whole machine.
pub fn out_of_memory_kills() -> u64 {
    let counts = fs::read_to_string("/proc/vmstat").unwrap_or_default();
    counts.lines().find_map(|line| line.strip_prefix("oom_kill ")?.parse().ok()).unwrap_or(0)
}
