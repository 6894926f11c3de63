//! Starting `make` in the jail, from the supervisor.

use std::convert::Infallible;
use std::fs::File;
use std::io::{PipeReader, Read, Write};
use std::os::unix::process::CommandExt;
use std::path::Path;

use rustix::fs::Mode;
use rustix::process::{
    DumpableBehavior, Pid, Resource, Signal, getpid, kill_process_group, set_dumpable_behavior,
    setpgid,
};

use super::Order;
use crate::error::{Error, Result, Step};
use crate::grants::Grants;
use crate::isolation::bubblewrap::Namespaces;
use crate::isolation::{Isolation, landlock};
use crate::toolchain::Toolchain;
use crate::{confine, sys, syscalls};

const OPEN_FILES: u64 = 1024;

/// All that `make` is started with.
pub struct Make<'a> {
    pub order: &'a Order,
    pub toolchain: &'a Toolchain,
    pub grants: &'a Grants,
    /// The folders that become `PATH` and `TMPDIR`.
    pub bin: &'a Path,
    pub temp: &'a Path,
    pub has_own_id: bool,
}

/// The process group of `make`, which nothing can leave. It is killed and reaped on drop.
pub struct Group {
    pub leader: Pid,
    namespaces: Option<Namespaces>,
}

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.leader, Signal::KILL);
        drop(self.namespaces.take());
        // The supervisor adopts every orphan, so when it has no children nothing is left.
        while sys::reap(-1, libc::__WALL).is_ok() {}
    }
}

impl Make<'_> {
    /// Returns once `make` runs, traced by this process. Under bubblewrap it runs in `namespaces`.
    pub fn start(&self, namespaces: Option<Namespaces>) -> Result<Group> {
        rustix::process::set_child_subreaper(Some(getpid())).step("adopt the build's orphans")?;
        // After a change of user, nobody may trace a process or its children.
        set_dumpable_behavior(DumpableBehavior::Dumpable).step("allow the build to be traced")?;
        let (mut status, mut its_status) = std::io::pipe().step("make a pipe")?;
        let (its_start, mut start) = std::io::pipe().step("make a pipe")?;
        let Some(leader) = sys::fork().step("start make")? else {
            drop(start);
            let Err(error) = self.become_make(its_start, namespaces.as_ref());
            let _ = write!(its_status, "{error}");
            drop(its_status);
            std::process::exit(1);
        };
        drop(its_status);
        setpgid(Some(leader), None).step("give the build a process group")?;
        let group = Group { leader, namespaces };
        sys::ptrace::seize(leader).step(
            "supervise the build, which needs ptrace: kernel.yama.ptrace_scope must be 0 or 1, a \
             container must allow the call, and chessbench must not be under a debugger",
        )?;
        start.write_all(&[0]).step("start make")?;
        let mut message = String::new();
        status.read_to_string(&mut message).step("hear from make's launcher")?;
        if message.is_empty() { Ok(group) } else { Err(Error::System(message)) }
    }

    fn become_make(
        &self,
        mut start: PipeReader,
        namespaces: Option<&Namespaces>,
    ) -> Result<Infallible> {
        let Order { isolation, limits, core, folder, .. } = self.order;
        start.read_exact(&mut [0]).step("hear from the supervisor")?;
        namespaces.map(Namespaces::join_files).transpose()?;
        std::env::set_current_dir(folder).step(format_args!("enter {folder:?}"))?;
        rustix::process::umask(Mode::WGRP | Mode::WOTH);
        let nothing = File::open("/dev/null").step("open /dev/null")?;
        rustix::stdio::dup2_stdin(nothing).step("close make's input")?;
        rustix::stdio::dup2_stderr(rustix::stdio::stdout()).step("join make's outputs")?;
        let filters = syscalls::build(*isolation == Isolation::Landlock(1))?;

        confine::prepare(*core)?;
        if let Isolation::Landlock(abi) = *isolation {
            landlock::enforce(abi, self.grants)?;
        }
        // The supervisor enforces the real limits and names them. These hold the build between
        // two of its checks.
        confine::limit(Resource::Cpu, limits.cpu_time.as_secs().saturating_mul(2).max(2))?;
        confine::limit_tasks(limits.tasks.saturating_mul(2), self.has_own_id)?;
        confine::limit_at_most(Resource::Nofile, OPEN_FILES)?;
        confine::limit(Resource::Fsize, limits.file_bytes)?;
        confine::limit_memory(limits.memory_bytes.saturating_mul(2))?;
        for filter in filters {
            sys::add_filter(&filter).step("install the system call filter")?;
        }

        let error = self.toolchain.command()?.env("PATH", self.bin).env("TMPDIR", self.temp).exec();
        Err(error).step("run make")
    }
}
