//! The system calls that the supervisor answers for a build.
//!
//! Landlock does not guard a file's mode or times, nor signals before ABI 6, and Makefiles need all
//! three. The supervisor changes a file itself, through a handle whose place it has checked, so a
//! program gains nothing by swapping a path after the check.

use std::ffi::{OsStr, OsString};
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use rustix::fs::{AtFlags, CWD, Mode, OFlags, RenameFlags, Timespec, Timestamps, UTIME_NOW};
use rustix::io::Errno;
use rustix::process::Pid;

use super::tracer::Answer;
use super::{executables, folder};
use crate::sys::ptrace::Call;
use crate::{procfs, syscalls};

const RESPONSE_FILE_BYTES: u64 = 1 << 20;

pub struct Calls {
    /// The build's process group, unless it has process ids of its own and can name no other.
    pub group: Option<Pid>,
    /// The canonical folders in which it may change files: its own, then its `TMPDIR`.
    pub writable: [PathBuf; 2],
    pub linkers: Vec<PathBuf>,
    /// The fingerprints of the executables linked so far, in order.
    pub linked: Vec<u64>,
}

impl Calls {
    /// Decides on the call that `thread` is waiting in.
    pub fn answer(&mut self, thread: Pid, call: &Call) -> io::Result<Answer> {
        const HERE: u64 = libc::AT_FDCWD as u64;
        let caller = Caller(PathBuf::from(format!("/proc/{thread}")));
        let [a, b, c, d, e, _] = call.arguments;
        match call.number {
            #[cfg(target_arch = "x86_64")]
            libc::SYS_chmod => self.set_mode(&caller.open_at(HERE, a, 0)?, b),
            libc::SYS_fchmod => self.set_mode(&caller.open_at(a, 0, 0)?, b),
            libc::SYS_fchmodat => self.set_mode(&caller.open_at(a, b, 0)?, c),
            libc::SYS_utimensat => self.set_times(&caller.open_at(a, b, d)?, &caller.times(c)?),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_rename => self.rename(caller.entry(HERE, a)?, caller.entry(HERE, b)?, 0),
            syscalls::RENAMEAT => self.rename(caller.entry(a, b)?, caller.entry(c, d)?, 0),
            libc::SYS_renameat2 => self.rename(caller.entry(a, b)?, caller.entry(c, d)?, e),
            #[cfg(target_arch = "x86_64")]
            libc::SYS_link => self.link(&caller.link_source(HERE, a, 0)?, caller.entry(HERE, b)?),
            libc::SYS_linkat => self.link(&caller.link_source(a, b, e)?, caller.entry(c, d)?),
            libc::SYS_openat => self.open_nameless_file(&caller, call),
            libc::SYS_kill | libc::SYS_tgkill => self.signal(a as i32),
            libc::SYS_exit_group => {
                if a as i32 == 0 {
                    self.linked.extend(self.linked_by(&caller));
                }
                Ok(Answer::Proceed)
            }
            // Extended attributes. `ls -l` complains of any other error.
            _ => Err(Errno::NOTSUP.into()),
        }
    }

    /// A path that stays on `file` whatever is renamed, if `file` is the build's own.
    fn own(&self, file: &File) -> io::Result<PathBuf> {
        let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
        let place = fs::read_link(&handle)?;
        let inside = self.writable.iter().any(|folder| place.starts_with(folder));
        if inside { Ok(handle) } else { Err(Errno::ACCESS.into()) }
    }

    fn set_mode(&self, file: &File, mode: u64) -> io::Result<Answer> {
        fs::set_permissions(self.own(file)?, folder::safe_mode(mode as u32, &file.metadata()?))?;
        Ok(Answer::Done)
    }

    fn set_times(&self, file: &File, times: &Timestamps) -> io::Result<Answer> {
        rustix::fs::utimensat(CWD, self.own(file)?, times, AtFlags::empty())?;
        Ok(Answer::Done)
    }

    fn rename(&self, from: Entry, to: Entry, flags: u64) -> io::Result<Answer> {
        self.own(&from.folder).and(self.own(&to.folder))?;
        let flags = RenameFlags::from_bits_retain(flags as u32);
        rustix::fs::renameat_with(&from.folder, from.name, &to.folder, to.name, flags)?;
        Ok(Answer::Done)
    }

    fn link(&self, file: &File, to: Entry) -> io::Result<Answer> {
        self.own(&to.folder)?;
        rustix::fs::linkat(CWD, self.own(file)?, &to.folder, to.name, AtFlags::SYMLINK_FOLLOW)?;
        Ok(Answer::Done)
    }

    /// Sends `tmpfile` to `TMPDIR`. Without it, `make -j --output-sync` crashes.
    fn open_nameless_file(&self, caller: &Caller, call: &Call) -> io::Result<Answer> {
        /// A function may keep data this far below its stack pointer.
        const RED_ZONE: u64 = 128;
        let [_, temp] = &self.writable;
        let path = [temp.as_os_str().as_bytes(), b"\0"].concat();
        let address = call.stack_pointer.saturating_sub(RED_ZONE + path.len() as u64);
        File::options().write(true).open(caller.0.join("mem"))?.write_all_at(&path, address)?;
        Ok(Answer::ProceedWithPath(address))
    }

    fn signal(&self, target: i32) -> io::Result<Answer> {
        let is_own = |pid| self.group.is_none_or(|group| procfs::is_in_group(pid, group));
        match Pid::from_raw(target.max(0)) {
            Some(pid) if is_own(pid) => Ok(Answer::Proceed),
            // `timeout` signals the group that it believes it has made, which would end `make`.
            None if target == 0 => Ok(Answer::Done),
            _ => Err(Errno::SRCH.into()),
        }
    }

    /// The fingerprint of the executable that `caller` has written, if it is a linker.
    fn linked_by(&self, caller: &Caller) -> Option<u64> {
        if !self.linkers.contains(&fs::read_link(caller.0.join("exe")).ok()?) {
            return None;
        }
        let mut arguments = Vec::new();
        for argument in fs::read(caller.0.join("cmdline")).ok()?.split(|&byte| byte == 0) {
            match argument.strip_prefix(b"@").and_then(|name| self.response_file(caller, name)) {
                Some(words) if arguments.len() < RESPONSE_FILE_BYTES as usize => {
                    arguments.extend(words)
                }
                _ => arguments.push(argument.to_vec()),
            }
        }
        let (_file, path) =
            self.own_regular_file(caller, &executables::linker_output(&arguments))?;
        executables::fingerprint(&executables::read_program(&path)?)
    }

    fn response_file(&self, caller: &Caller, name: &[u8]) -> Option<Vec<Vec<u8>>> {
        let (_file, path) = self.own_regular_file(caller, Path::new(OsStr::from_bytes(name)))?;
        let mut text = Vec::new();
        File::open(path).ok()?.take(RESPONSE_FILE_BYTES).read_to_end(&mut text).ok()?;
        Some(executables::split_response_file(&text))
    }

    /// A handle, and a path that is safe to read while the handle lives.
    fn own_regular_file(&self, caller: &Caller, path: &Path) -> Option<(File, PathBuf)> {
        let file = caller.open(libc::AT_FDCWD, path, OFlags::empty()).ok()?;
        let path = self.own(&file).ok()?;
        file.metadata().ok()?.is_file().then_some((file, path))
    }
}

/// A name in a folder.
struct Entry {
    folder: File,
    name: OsString,
}

/// The `/proc` folder of the thread that is waiting for an answer.
struct Caller(PathBuf);

impl Caller {
    /// Reads up to `length` bytes of its memory, stopping where the mapping does.
    fn read(&self, address: u64, length: usize) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; length];
        let length = File::open(self.0.join("mem"))?.read_at(&mut bytes, address)?;
        bytes.truncate(length);
        Ok(bytes)
    }

    fn path(&self, address: u64) -> io::Result<OsString> {
        let mut bytes = self.read(address, libc::PATH_MAX as usize)?;
        bytes.truncate(memchr::memchr(0, &bytes).ok_or(Errno::NAMETOOLONG)?);
        Ok(OsString::from_vec(bytes))
    }

    /// Opens what an `*at` call names: a path at `address` from `folder`, or else `folder` itself.
    fn open_at(&self, folder: u64, address: u64, flags: u64) -> io::Result<File> {
        if address == 0 {
            return handle(&self.0.join(format!("fd/{}", folder as i32)), OFlags::empty());
        }
        let follow = flags as i32 & libc::AT_SYMLINK_NOFOLLOW == 0;
        let flags = if follow { OFlags::empty() } else { OFlags::NOFOLLOW };
        self.open(folder as i32, Path::new(&self.path(address)?), flags)
    }

    /// Unlike the other calls, `linkat` follows a symbolic link only if its flags say so.
    fn link_source(&self, folder: u64, address: u64, flags: u64) -> io::Result<File> {
        let follow = flags as i32 & libc::AT_SYMLINK_FOLLOW != 0;
        self.open_at(folder, address, if follow { 0 } else { libc::AT_SYMLINK_NOFOLLOW as u64 })
    }

    /// The last name of the path at `address`, which need not exist, with the folder that holds it.
    fn entry(&self, folder: u64, address: u64) -> io::Result<Entry> {
        let path = PathBuf::from(self.path(address)?);
        let (parent, name) = path.parent().zip(path.file_name()).ok_or(Errno::BUSY)?;
        Ok(Entry {
            folder: self.open(folder as i32, parent, OFlags::DIRECTORY)?,
            name: name.into(),
        })
    }

    fn open(&self, folder: i32, path: &Path, flags: OFlags) -> io::Result<File> {
        let path = match path.strip_prefix("/proc/self") {
            Ok(own) => self.0.join(own),
            Err(_) if folder == libc::AT_FDCWD => self.0.join("cwd").join(path),
            Err(_) => self.0.join(format!("fd/{folder}")).join(path),
        };
        handle(&path, flags)
    }

    /// The two `timespec`s of `utimensat`, where null means now.
    fn times(&self, address: u64) -> io::Result<Timestamps> {
        let mut numbers = [0, UTIME_NOW, 0, UTIME_NOW];
        if address != 0 {
            let bytes = self.read(address, size_of_val(&numbers))?;
            let words = <[[u8; 8]; 4]>::try_from(bytes.as_chunks().0).map_err(|_| Errno::FAULT)?;
            numbers = words.map(i64::from_ne_bytes);
        }
        Ok(Timestamps {
            last_access: Timespec { tv_sec: numbers[0], tv_nsec: numbers[1] },
            last_modification: Timespec { tv_sec: numbers[2], tv_nsec: numbers[3] },
        })
    }
}

/// Takes hold of a file without opening it, which for a device or a pipe would have effects.
fn handle(path: &Path, flags: OFlags) -> io::Result<File> {
    Ok(rustix::fs::open(path, flags | OFlags::PATH | OFlags::CLOEXEC, Mode::empty())?.into())
}
