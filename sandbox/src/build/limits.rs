//! What a build may use.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::folder::Size;
use crate::procfs::GroupUsage;

/// The limits of one build, over all its processes. Waiting for a busy machine counts against none.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct BuildLimits {
    /// CPU time.
    pub cpu_time: Duration,
    /// Time in which every process is asleep.
    pub idle_time: Duration,
    /// Those two together.
    pub time: Duration,
    /// Resident memory. Each process may have twice as much address space.
    pub memory_bytes: u64,
    /// Processes and threads at one time.
    pub tasks: u64,
    /// Growth of the folder and the temporary files.
    pub disk_bytes: u64,
    /// The size of one file.
    pub file_bytes: u64,
    /// Growth in the number of files and folders.
    pub files: u64,
}

impl Default for BuildLimits {
    fn default() -> BuildLimits {
        BuildLimits {
            cpu_time: Duration::from_secs(300),
            idle_time: Duration::from_secs(60),
            time: Duration::from_secs(360),
            memory_bytes: 4 << 30,
            tasks: 512,
            disk_bytes: 1 << 30,
            file_bytes: 256 << 20,
            files: 10_000,
        }
    }
}

impl BuildLimits {
    /// Names the limit that the processes have passed.
    pub(super) fn passed_by_processes(&self, usage: &GroupUsage, idle: Duration) -> Option<String> {
        if usage.threads > self.tasks {
            Some(format!("it ran more than {} processes and threads at once", self.tasks))
        } else if usage.resident_bytes > self.memory_bytes {
            Some(format!("it used more than {} MiB of memory", self.memory_bytes >> 20))
        } else if usage.cpu_time > self.cpu_time {
            Some(format!("it used more than {:?} of CPU time", self.cpu_time))
        } else if usage.cpu_time + idle > self.time {
            Some(format!("it ran for more than {:?}", self.time))
        } else if idle > self.idle_time {
            Some(format!("it sat idle for more than {:?}", self.idle_time))
        } else {
            None
        }
    }

    /// Names the limit that the files have passed.
    pub(super) fn passed_by_files(&self, before: Size, now: Size) -> Option<String> {
        if now.bytes > before.bytes.saturating_add(self.disk_bytes) {
            Some(format!("it wrote more than {} MiB", self.disk_bytes >> 20))
        } else if now.files > before.files.saturating_add(self.files) {
            Some(format!("it made more than {} files", self.files))
        } else if now.hidden > before.hidden {
            Some("it made a folder that is unreadable or nested too deeply".into())
        } else {
            None
        }
    }
}
