//! Enforcing grants with bubblewrap, where the kernel has no Landlock.
//!
//! `bwrap` builds a file system that holds only what is granted, and runs `cat` there to keep it
//! open. The launcher then joins those namespaces. So a jailed program is our own child, as it is
//! under Landlock, and is paused, timed, limited and filtered by the same code.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::path::{Component, Path, PathBuf};
use std::process::{Child, ChildStdin, Command, Stdio};

use rustix::thread::{self, CapabilitySet, CapabilitySets};
use serde::Deserialize;

use crate::error::{Error, Result, Step};
use crate::grants::{Access, Grants};
use crate::sys;

const KEEPER: &str = "/bin/cat";
/// What stays visible of a build's `/proc`, besides its own processes.
const OPEN_IN_PROC: [&str; 1] = ["cpuinfo"];

/// The `bwrap` on `PATH`, once it has made a jail here. An error says why it is of no use.
pub fn find() -> Result<OsString, String> {
    let folders = std::env::var_os("PATH").unwrap_or("/usr/bin:/bin".into());
    let mut places = std::env::split_paths(&folders).map(|folder| folder.join("bwrap"));
    let bwrap = places
        .find(|path| path.is_absolute() && path.is_file())
        .ok_or("bubblewrap is not installed; `sudo apt-get install bubblewrap` installs it")?;
    let tried = command(bwrap.as_ref()).args(["--ro-bind", "/", "/", KEEPER]).output();
    match tried.map_err(|error| format!("{bwrap:?} cannot be run: {error}"))? {
        output if output.status.success() => Ok(bwrap.into()),
        output => Err(format!(
            "bubblewrap does not work, perhaps because user namespaces are forbidden: {:.500}",
            String::from_utf8_lossy(&output.stderr).trim()
        )),
    }
}

/// Only a process that may mount can do without a user namespace.
fn needs_user_namespace() -> bool {
    let may_mount = |held: CapabilitySets| held.effective.contains(CapabilitySet::SYS_ADMIN);
    !(rustix::process::getuid().is_root() && thread::capabilities(None).is_ok_and(may_mount))
}

fn command(bwrap: &OsStr) -> Command {
    let mut command = Command::new(bwrap);
    command.env_clear().args(needs_user_namespace().then_some("--unshare-user"));
    command.args(["--cap-drop", "ALL", "--chdir", "/"]);
    command
}

/// Moves this process into a file system of `grants`, in which `/proc/self/exe` leads to `program`.
pub fn enter(bwrap: &OsStr, grants: &Grants, program: &Path) -> Result<()> {
    let mut command = command(bwrap);
    command.args(mounts(grants)).arg("--symlink").arg(program).arg("/proc/self/exe");
    let (mut bwrap, namespaces) = Namespaces::make(command)?;
    namespaces.join_files()?;
    drop(namespaces);
    bwrap.wait().step("wait for bubblewrap").map(drop)
}

/// Makes the jail of a build, which has process ids and a `/proc` of its own. The next child of this
/// process is born in it, and must call [`Namespaces::join_files`]. The caller reaps `bwrap`.
pub fn prepare_for_build(bwrap: &OsStr, grants: &Grants) -> Result<Namespaces> {
    let mut command = command(bwrap);
    command.args(mounts(grants)).args(["--unshare-pid", "--proc", "/proc"]);
    for entry in fs::read_dir("/proc").step("read /proc")?.flatten() {
        let name = entry.file_name().to_string_lossy().into_owned();
        if name.parse::<u32>().is_ok() || OPEN_IN_PROC.contains(&&*name) {
            continue;
        }
        let path = entry.path();
        match entry.file_type().step("read /proc")? {
            kind if kind.is_symlink() => continue,
            kind if kind.is_dir() => command.arg("--tmpfs").arg(&path).arg("--remount-ro"),
            _ => command.args(["--ro-bind", "/dev/null"]),
        }
        .arg(&path);
    }
    // The keeper has no seccomp filter, so its memory must not be writable through /proc.
    command.args(["--remount-ro", "/proc", "--symlink", "/proc/self/fd", "/dev/fd"]);
    for (number, name) in ["stdin", "stdout", "stderr"].into_iter().enumerate() {
        command.args(["--symlink", &format!("/proc/self/fd/{number}"), &format!("/dev/{name}")]);
    }
    let (_, namespaces) = Namespaces::make(command)?;
    join(&namespaces.processes)?;
    Ok(namespaces)
}

/// What `bwrap` has made. Dropping it ends the keeper, and with it every process of a build.
pub struct Namespaces {
    files: File,
    processes: File,
    _keeper_input: ChildStdin,
}

impl Namespaces {
    /// Starts `bwrap`, and joins its user namespace if it has one.
    fn make(mut command: Command) -> Result<(Child, Namespaces)> {
        #[derive(Deserialize)]
        #[serde(rename_all = "kebab-case")]
        struct Info {
            child_pid: u32,
        }

        // A build could reach the keeper's descriptors through /proc.
        sys::close_others_on_exec().step("close inherited files")?;
        let (info, its_info) = io::pipe().step("make a pipe")?;
        rustix::io::fcntl_setfd(&its_info, rustix::io::FdFlags::empty()).step("share a pipe")?;
        command.args(["--remount-ro", "/", "--info-fd", &its_info.as_raw_fd().to_string(), KEEPER]);
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut bwrap = command.spawn().step("start bubblewrap")?;
        drop(its_info);

        // The keeper's echo shows that the file system is complete.
        let (mut input, mut output) = bwrap.stdin.take().zip(bwrap.stdout.take()).expect("piped");
        if input.write_all(b"\n").and_then(|()| output.read_exact(&mut [0])).is_err() {
            let complaint = bwrap.wait_with_output().step("wait for bubblewrap")?.stderr;
            let complaint = String::from_utf8_lossy(&complaint);
            return Err(Error::System(format!("bubblewrap failed: {:.500}", complaint.trim())));
        }
        let info = Info::deserialize(&mut serde_json::Deserializer::from_reader(info));
        let pid = info.step("hear from bubblewrap")?.child_pid;
        let open = |kind| File::open(format!("/proc/{pid}/ns/{kind}")).step("open a namespace");
        let namespaces =
            Namespaces { files: open("mnt")?, processes: open("pid")?, _keeper_input: input };
        if needs_user_namespace() {
            join(&open("user")?)?;
            // Joining gives every capability there. Root alone may keep its access to any file.
            let needed = CapabilitySet::SYS_ADMIN | CapabilitySet::SYS_CHROOT;
            let inheritable = CapabilitySet::empty();
            let sets = CapabilitySets { effective: needed, permitted: needed, inheritable };
            thread::set_capabilities(None, sets).step("drop capabilities")?;
        }
        Ok((bwrap, namespaces))
    }

    /// Leaves the machine's file system for the jail's. The working folder becomes its root.
    pub fn join_files(&self) -> Result<()> {
        join(&self.files)
    }
}

fn join(namespace: &File) -> Result<()> {
    thread::move_into_link_name_space(namespace.as_fd(), None).step("enter bubblewrap's jail")
}

/// The arguments that put each granted file where it lies on the machine, with the links that lead to it.
fn mounts(grants: &Grants) -> Vec<OsString> {
    let (mut links, mut places) = (BTreeMap::new(), BTreeMap::new());
    for (path, access) in grants.iter().chain([(Path::new(KEEPER), Access::Run)]) {
        if let Ok(place) = path.canonicalize()
            && access != Access::List
            && !path.starts_with("/proc")
        {
            add_links(path, &mut links);
            places.entry(place).and_modify(|had| *had = access.max(*had)).or_insert(access);
        }
    }
    let is_covered = |path: &Path| path.ancestors().skip(1).any(|up| places.contains_key(up));
    let mut arguments = Vec::new();
    // A folder sorts before what it holds, so a later mount is never hidden by an earlier one.
    for (place, access) in &places {
        let flag = match access {
            Access::Work => "--bind",
            Access::Device => "--dev-bind",
            _ if is_covered(place) => continue,
            _ => "--ro-bind",
        };
        arguments.extend([flag.into(), place.into(), place.into()]);
    }
    for (link, target) in links.into_iter().filter(|(link, _)| !is_covered(link)) {
        arguments.extend(["--symlink".into(), target.into(), link.into()]);
    }
    arguments
}

/// Adds each link on the way to `path`, which exists, under its place and with its target.
fn add_links(path: &Path, links: &mut BTreeMap<PathBuf, PathBuf>) {
    let mut place = PathBuf::new();
    for part in path.components() {
        let next = place.join(part);
        if let (Component::Normal(_), Ok(target)) = (part, fs::read_link(&next))
            && links.insert(next.clone(), target.clone()).is_none()
        {
            add_links(&place.join(target), links);
        }
        place = next.canonicalize().unwrap_or(next);
    }
}
