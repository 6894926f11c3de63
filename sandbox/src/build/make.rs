//! Starting `make` in the jail, from the supervisor.

use std::convert::Infallible;
use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::Path;

use landlock::AccessFs;
use rustix::fs::Mode;
use rustix::process::{Pid, Resource, Signal, getpid, kill_process_group, setpgid};

use super::Order;
use crate::error::{Error, Result, Step};
use crate::files::{Rules, WORK};
use crate::toolchain::Toolchain;
use crate::{confine, launcher, sys, syscalls};

const OPEN_FILES: u64 = 1024;

/// All that `make` is started with.
pub struct Make<'a> {
    pub order: &'a Order,
    pub toolchain: &'a Toolchain,
    /// The folders that become `PATH` and `TMPDIR`.
    pub bin: &'a Path,
    pub temp: &'a Path,
    pub has_own_id: bool,
}

/// The process group of `make`, which nothing can leave. It is killed and reaped on drop.
pub struct Group(pub Pid);

impl Drop for Group {
    fn drop(&mut self) {
        let _ = kill_process_group(self.0, Signal::KILL);
        // The supervisor adopts every orphan, so when it has no children nothing is left.
        while sys::reap(-1, libc::__WALL).is_ok() {}
    }
}

impl Make<'_> {
    /// Returns once `make` runs, with the listener on which its supervised calls arrive.
    pub fn start(&self) -> Result<(Group, OwnedFd)> {
        let supervisor = getpid();
        rustix::process::set_child_subreaper(Some(supervisor)).step("adopt the build's orphans")?;
        let (mut status, mut its_status) = std::io::pipe().step("make a pipe")?;
        let (its_mailbox, mailbox) = UnixStream::pair().step("make a socket pair")?;
        let Some(pid) = sys::fork().step("start make")? else {
            let Err(error) = self.become_make(supervisor, &its_mailbox);
            let _ = write!(its_status, "{error}");
            drop(its_status);
            std::process::exit(1);
        };
        // The child does this too; whichever is first, the group exists before it is needed.
        let _ = setpgid(Some(pid), None);
        let group = Group(pid);
        drop((its_status, its_mailbox));
        let mut message = String::new();
        status.read_to_string(&mut message).step("hear from make's launcher")?;
        if !message.is_empty() {
            return Err(Error::System(message));
        }
        Ok((group, launcher::receive_fd(&mailbox).step("supervise make")?))
    }

    fn become_make(&self, supervisor: Pid, mailbox: &UnixStream) -> Result<Infallible> {
        let Order { abi, limits, core, folder, .. } = self.order;
        setpgid(None, None).step("give the build a process group")?;
        std::env::set_current_dir(folder).step(format_args!("enter {folder:?}"))?;
        rustix::process::umask(Mode::WGRP | Mode::WOTH);
        let nothing = File::open("/dev/null").step("open /dev/null")?;
        rustix::stdio::dup2_stdin(nothing).step("close make's input")?;
        rustix::stdio::dup2_stderr(rustix::stdio::stdout()).step("join make's outputs")?;

        let mut rules = Rules::new(*abi)?;
        self.toolchain.allow(&mut rules)?;
        rules.allow(Path::new(folder), WORK)?;
        // From version 4.4, make's job server is a named pipe.
        rules.allow(self.temp, WORK | AccessFs::MakeFifo)?;
        let filters = syscalls::build()?;

        confine::prepare(supervisor.as_raw_pid(), *core)?;
        rules.enforce()?;
        // The supervisor enforces the real limits and names them. These hold the build until it
        // looks, or if it is killed.
        confine::limit(Resource::Cpu, limits.cpu_time.as_secs().saturating_mul(2).max(2))?;
        confine::limit_tasks(limits.tasks.saturating_mul(2), self.has_own_id)?;
        confine::limit_at_most(Resource::Nofile, OPEN_FILES)?;
        confine::limit(Resource::Fsize, limits.file_bytes)?;
        confine::limit_memory(limits.memory_bytes.saturating_mul(2))?;
        let listener =
            sys::add_listening_filter(&filters.supervised).step("supervise system calls")?;
        launcher::send_fd(mailbox, listener.as_fd()).step("pass calls to the supervisor")?;
        sys::add_filter(&filters.pretended).step("install the system call filter")?;
        sys::add_filter(&filters.allowed).step("install the system call filter")?;

        let error = self.toolchain.command()?.env("PATH", self.bin).env("TMPDIR", self.temp).exec();
        Err(error).step("run make")
    }
}
