//! Starting an engine: the caller's half, then the launcher's, which becomes the engine.

use std::convert::Infallible;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::time::Duration;

use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getpid};
use rustix::rand::{GetRandomFlags, getrandom};
use serde::{Deserialize, Serialize};

use crate::error::{Error, Result, Step};
use crate::grants::{Access, Grants};
use crate::isolation::{Isolation, bubblewrap, landlock};
use crate::{Process, confine, launcher, sys, syscalls};

const THREADS: u64 = 1024;
const OPEN_FILES: u64 = 256;
/// The launcher's word that the jail stands. Anything else that it sends is an error message.
const JAILED: &str = "\0";
/// The shell's exit status for a file that cannot be run.
const UNLOADABLE: i32 = 126;

/// What to run in the jail.
#[derive(Clone, Debug)]
pub struct Program {
    /// An ELF executable; `/proc/self/exe` is the caller's own.
    pub executable: PathBuf,
    /// Its `argv[0]`.
    pub name: String,
    /// The arguments after that.
    pub args: Vec<String>,
    /// Files and folders that it may read.
    pub readable: Vec<PathBuf>,
    /// Its working folder, in place of `/`. It must hold something that is readable, and grants nothing.
    pub folder: Option<PathBuf>,
    /// The CPU to which all its threads are pinned. With none it inherits the calling thread's.
    pub core: Option<usize>,
    /// The limit on its address space.
    pub memory_bytes: u64,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    isolation: Isolation,
    parent: i32,
    executable: OsString,
    arguments: Vec<String>,
    readable: Vec<OsString>,
    folder: Option<OsString>,
    core: Option<usize>,
    memory_bytes: u64,
}

pub(crate) fn spawn(isolation: &Isolation, program: &Program) -> Result<Process> {
    check_executable(&program.executable)?;
    let absolute = |path: &PathBuf| {
        std::path::absolute(path).map(OsString::from).step(format_args!("find {path:?}"))
    };
    let order = Order {
        isolation: isolation.clone(),
        parent: getpid().as_raw_pid(),
        executable: absolute(&program.executable)?,
        arguments: [&program.name].into_iter().chain(&program.args).cloned().collect(),
        readable: program.readable.iter().map(absolute).collect::<Result<_>>()?,
        folder: program.folder.as_ref().map(absolute).transpose()?,
        core: program.core,
        memory_bytes: program.memory_bytes,
    };
    let pipe = || io::pipe().step("make a pipe");
    let ((its_stdin, stdin), (stdout, its_stdout), (stderr, its_stderr)) =
        (pipe()?, pipe()?, pipe()?);
    let (mut socket, its_socket) = UnixStream::pair().step("make a socket pair")?;
    launcher::send_fd(&socket, its_stdin.as_fd()).step("pass a pipe to the launcher")?;
    let child = launcher::start("play", &order, its_socket, its_stdout.into(), its_stderr.into())?;
    let process = Process::adopt(child, [stdin.into(), stdout.into(), stderr.into()])?;

    // The exec closes the launcher's end.
    let mut report = String::new();
    socket.read_to_string(&mut report).step("hear from the jail's launcher")?;
    match report.trim_start_matches(JAILED) {
        _ if report == JAILED => Ok(process),
        "" => Err(Error::System("the jail's launcher died before it started the program".into())),
        message => Err(Error::System(message.into())),
    }
}

/// Refuses what the user must mend, so that an exec that fails later is the program's own fault.
fn check_executable(path: &Path) -> Result<()> {
    // Without NONBLOCK, opening a named pipe would wait for a writer.
    let file = rustix::fs::open(path, OFlags::NONBLOCK | OFlags::CLOEXEC, Mode::empty());
    let file = File::from(file.step(format_args!("open {path:?}"))?);
    let mut magic = Vec::new();
    file.take(4).read_to_end(&mut magic).step(format_args!("read {path:?}"))?;
    if magic != elf::abi::ELFMAGIC {
        return Err(Error::NotElf(path.into()));
    }
    rustix::fs::access(path, rustix::fs::Access::EXEC_OK)
        .step(format_args!("run {path:?} (it needs `chmod +x`, on a disk not mounted noexec)"))
}

/// The launcher's `main`. It returns an exit status only if the program did not start.
pub(crate) fn launch(order: &Order, mut socket: &File) -> i32 {
    let Err(failure) = become_program(order, socket);
    // If nobody reads these, there is nobody left to tell.
    let _ = match failure {
        Failure::Ours(_) => write!(socket, "{failure}"),
        Failure::Its(_) => writeln!(io::stderr(), "{failure}"),
    };
    UNLOADABLE
}

#[derive(Debug, thiserror::Error)]
enum Failure {
    #[error(transparent)]
    Ours(#[from] Error),
    #[error("the executable cannot be loaded: {0}")]
    Its(io::Error),
}

fn become_program(order: &Order, mut socket: &File) -> Result<Infallible, Failure> {
    let stdin = launcher::receive_fd(socket).step("receive the program's input")?;
    rustix::stdio::dup2_stdin(stdin).step("connect the program's input")?;
    let executable =
        File::open(&order.executable).step(format_args!("open {:?}", order.executable))?;
    let arguments = sys::CStrings::new(order.arguments.clone()).step("pass the arguments")?;
    let password = enter_jail(order)?;
    socket.write_all(JAILED.as_bytes()).step("report to the caller")?;

    let mut error = sys::exec(executable.as_fd(), &arguments, password);
    // A file that the caller has just written stays busy while another of its threads is between
    // fork and exec.
    for milliseconds in (0..10).map(|attempt| 1 << attempt) {
        if error.kind() == io::ErrorKind::ExecutableFileBusy {
            std::thread::sleep(Duration::from_millis(milliseconds));
            error = sys::exec(executable.as_fd(), &arguments, password);
        }
    }
    // A malformed file, or one that names a loader that is absent, forbidden or malformed.
    use libc::{
        EACCES, EINVAL, EIO, EISDIR, ELIBBAD, ELOOP, ENAMETOOLONG, ENOENT, ENOEXEC, ENOTDIR,
    };
    match error.raw_os_error() {
        Some(
            ENOEXEC | EINVAL | EIO | ELIBBAD | ENOENT | EACCES | ENOTDIR | EISDIR | ELOOP
            | ENAMETOOLONG,
        ) => Err(Failure::Its(error)),
        _ => Ok(Err(error).step(format_args!("run {:?}", order.executable))?),
    }
}

/// Confines this process, and returns the password for its one exec.
fn enter_jail(order: &Order) -> Result<u64> {
    let mut grants = Grants::new();
    // `/proc/self/exe` has no other name once a rebuild has replaced the file.
    let executable = Path::new(&order.executable);
    let executable = executable.canonicalize().unwrap_or(executable.into());
    grants.allow(&executable, Access::Run)?;
    for path in &order.readable {
        grants.allow(path, Access::Read)?;
    }
    let mut password = [0; 8];
    getrandom(&mut password, GetRandomFlags::empty()).step("draw a random number")?;
    let password = u64::from_ne_bytes(password);
    let filter = syscalls::play(getpid().as_raw_pid(), password)?;

    if let Isolation::Bubblewrap(bwrap) = &order.isolation {
        bubblewrap::enter(bwrap, &grants, &executable)?;
    }
    if let Some(folder) = &order.folder {
        std::env::set_current_dir(folder).step(format_args!("enter {folder:?}"))?;
    }
    let has_own_id = confine::leave_root()?;
    confine::prepare(order.core)?;
    confine::die_with(order.parent)?;
    if let Isolation::Landlock(abi) = order.isolation {
        landlock::enforce(abi, &grants)?;
    }
    confine::limit_tasks(THREADS, has_own_id)?;
    confine::limit_at_most(Resource::Nofile, OPEN_FILES)?;
    confine::limit(Resource::Fsize, 0)?;
    // An inherited soft limit would end in SIGXCPU, which looks like a crash.
    confine::limit_at_most(Resource::Cpu, u64::MAX)?;
    confine::limit_memory(order.memory_bytes)?;
    sys::add_filter(&filter).step("install the system call filter")?;
    Ok(password)
}
