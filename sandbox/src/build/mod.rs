//! Running a Makefile, or a script. The caller collects the output; a launcher stays outside the jail
//! as the build's supervisor, and ends the build if the caller dies.

mod blame;
mod calls;
mod executables;
mod folder;
mod limits;
mod make;
mod output;
mod supervisor;
mod tracer;

use std::ffi::OsString;
use std::io::{self, PipeReader, Read};
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use rustix::event::{PollFd, PollFlags, poll};
use serde::{Deserialize, Serialize};

pub use limits::BuildLimits;
pub(crate) use supervisor::supervise;

use crate::error::{Error, Result, Step};
use crate::toolchain::{Job, Toolchain};
use crate::{Isolation, launcher, procfs};
use output::Output;

/// What came of `make -B`.
#[derive(Clone, Debug)]
pub struct Build {
    /// Whether `make` exited with status 0 within the limits.
    pub succeeded: bool,
    /// Its standard output and error as they came, with the folder's path shown as `.`. A long one
    /// loses its middle and says so. A last line names any limit that ended the build.
    pub output: String,
    /// The executables that this build linked, the engine first. Empty after a failure.
    pub executables: Vec<Built>,
}

/// An executable that a build made.
#[derive(Clone)]
pub struct Built {
    /// Where it lies in the folder.
    pub path: PathBuf,
    /// Its contents when the build ended.
    pub bytes: Vec<u8>,
}

impl std::fmt::Debug for Built {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:?} ({} bytes)", self.path, self.bytes.len())
    }
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    isolation: Isolation,
    limits: BuildLimits,
    core: Option<usize>,
    /// Both paths are canonical.
    folder: OsString,
    temp: OsString,
    job: Job,
}

/// The supervisor's account of a build that it saw through.
#[derive(Serialize, Deserialize)]
struct Report {
    succeeded: bool,
    stop: Option<Stop>,
    executables: Vec<OsString>,
}

/// Why a build ended, where `make` could not say so itself.
#[derive(Serialize, Deserialize, thiserror::Error, Debug)]
enum Stop {
    #[error("{0}")]
    Limit(String),
    #[error("it died of signal {0}")]
    Signal(i32),
}

pub(crate) fn run(
    isolation: &Isolation,
    limits: BuildLimits,
    job: Job,
    folder: &Path,
    core: Option<usize>,
) -> Result<Build> {
    Toolchain::find(&job).command()?;
    let noun = if matches!(job, Job::Python { .. }) { "script" } else { "build" };
    let canonical =
        |path: &Path| path.canonicalize().step(format_args!("open the folder {path:?}"));
    let (folder, temp) = (canonical(folder)?, canonical(&std::env::temp_dir())?);
    let order = Order {
        isolation: isolation.clone(),
        limits,
        core,
        folder: folder.clone().into(),
        temp: temp.clone().into(),
        job,
    };

    let mut output = Output::new(&folder);
    let kills_before = procfs::out_of_memory_kills();
    let report = follow(order, &mut output)?;
    let mut output = output.finish();
    if !report.succeeded {
        blame::check_disk(&folder, &output, limits)?;
        blame::check_disk(&temp, &output, limits)?;
        let kernel_killed = procfs::out_of_memory_kills() > kills_before;
        blame::check_memory(kernel_killed, report.stop.as_ref(), &output)?;
    }
    if let Some(stop) = report.stop {
        let gap = if output.is_empty() || output.ends_with('\n') { "" } else { "\n" };
        output += &format!("{gap}[the {noun} was stopped: {stop}]\n");
    }
    let read = |path: OsString| {
        let bytes =
            std::fs::read(folder.join(&path)).step(format_args!("read the built {path:?}"))?;
        Ok(Built { path: path.into(), bytes })
    };
    let executables = report.executables.into_iter().map(read).collect::<Result<_>>()?;
    Ok(Build { succeeded: report.succeeded, output, executables })
}

/// Starts the supervisor and waits for its report.
fn follow(order: Order, output: &mut Output) -> Result<Report> {
    let (pipe, its_pipe) = io::pipe().step("make a pipe")?;
    let (socket, its_socket) = UnixStream::pair().step("make a socket pair")?;

    let mut supervisor =
        launcher::start("build", &order, its_socket, its_pipe.into(), Stdio::null())?;
    let report = listen(pipe, socket, output);
    let status = supervisor.wait().step("wait for the build's supervisor")?;
    let died = |_| Error::System(format!("the build's supervisor died ({status})"));
    let report: Result<Report, String> =
        serde_json::from_slice(&report.step("read the build's output")?).map_err(died)?;
    report.map_err(Error::System)
}

/// Collects the output and the supervisor's report until the supervisor exits.
fn listen(
    mut pipe: PipeReader,
    mut socket: UnixStream,
    output: &mut Output,
) -> io::Result<Vec<u8>> {
    let (mut report, mut buffer) = (Vec::new(), vec![0; 16 * rustix::param::page_size()]);
    loop {
        let mut fds = [PollFd::new(&pipe, PollFlags::IN), PollFd::new(&socket, PollFlags::IN)];
        rustix::io::retry_on_intr(|| poll(&mut fds, None))?;
        let [printed, spoke] = fds.map(|fd| fd.revents());
        // One read empties the pipe, so nothing that was printed before the report is missed.
        if printed.contains(PollFlags::IN) {
            let length = pipe.read(&mut buffer)?;
            output.write(&buffer[..length]);
        }
        if !spoke.is_empty() {
            match socket.read(&mut buffer)? {
                0 => return Ok(report),
                length => report.extend(&buffer[..length]),
            }
        }
    }
}
