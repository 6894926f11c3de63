//! A short exchange in UCI with a program that has just been built, to learn whether it is an engine.
//! The referee holds the real conversations.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::time::Duration;

use records::Backend;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::io::Errno;
use tempfile::TempDir;

use crate::error::{Result, Step};
use crate::wasm::{self, Bound, Event, Guest, Module};
use crate::{Built, Jail, Process, Program};

/// The time that a program has for the whole exchange. Waiting for a busy machine does not count.
const TIME: Duration = Duration::from_secs(15);
const TICK: Duration = Duration::from_millis(20);
/// The real time in which wasmtime must get through one tick of virtual time.
const WATCHDOG: Duration = Duration::from_secs(60);
const MEMORY_BYTES: u64 = 2 << 30;
const LONGEST_LINE: usize = 64 << 10;

/// Commands, and how the line that answers them begins. The last `isready` tells an engine from a
/// test program that prints a transcript of one.
const INTERVIEW: [(&str, &str); 4] = [
    ("uci", "uciok"),
    ("isready", "readyok"),
    ("position startpos\ngo movetime 10", "bestmove"),
    ("isready", "readyok"),
];

/// Moves to the front the first of the programs that answer the most.
pub fn put_engine_first(jail: &Jail, programs: &mut [Built], core: Option<usize>) -> Result<()> {
    if programs.len() < 2 {
        return Ok(());
    }
    let (mut best, mut most) = (0, 0);
    for (index, program) in programs.iter().enumerate() {
        let answers = count_answers(jail, program, &INTERVIEW, core)?;
        if answers > most {
            (best, most) = (index, answers);
        }
        if most == INTERVIEW.len() {
            break;
        }
    }
    programs[..=best].rotate_right(1);
    Ok(())
}

/// Starts `program` in the jail, and says how many steps of `script` it gets through.
pub fn count_answers(
    jail: &Jail,
    program: &Built,
    script: &[(&str, &str)],
    core: Option<usize>,
) -> Result<usize> {
    let folder = tempfile::tempdir().step("make a temporary folder")?;
    let mut engine = Engine::start(jail, program, &folder, core)?;
    let mut unread = Vec::new();
    for (answered, (commands, answer)) in script.iter().enumerate() {
        engine.send(format!("{commands}\n").as_bytes());
        loop {
            if let Some(end) = memchr::memchr(b'\n', &unread) {
                let line: Vec<u8> = unread.drain(..=end).collect();
                if line.trim_ascii().starts_with(answer.as_bytes()) {
                    break;
                }
            } else if let Some(bytes) = engine.receive()? {
                unread.truncate(LONGEST_LINE);
                unread.extend(bytes);
            } else {
                return Ok(answered);
            }
        }
    }
    Ok(script.len())
}

enum Engine {
    Native { process: Process, asleep: Duration },
    Wasm(Guest),
}

impl Engine {
    fn start(jail: &Jail, built: &Built, folder: &TempDir, core: Option<usize>) -> Result<Engine> {
        let path = folder.path().join("program");
        let write = |bytes: &[u8]| fs::write(&path, bytes).step("write a temporary file");
        let name = built.path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let memory_bytes = MEMORY_BYTES;
        write(&built.bytes)?;
        if jail.backend() == Backend::Wasm {
            write(&jail.compile(&path, core)?)?;
            let (arguments, rules) = (vec![name], wasm::rules(0));
            let module = Module { compiled: path, arguments, memory_bytes, rules };
            return jail.host(&module, core).map(Engine::Wasm);
        }
        fs::set_permissions(&path, Permissions::from_mode(0o755)).step("make a file executable")?;
        let (args, readable, folder) = Default::default();
        let program =
            Program { executable: path, name, args, readable, folder, core, memory_bytes };
        Ok(Engine::Native { process: jail.spawn(&program)?, asleep: Duration::ZERO })
    }

    fn send(&mut self, bytes: &[u8]) {
        match self {
            // A program that has closed its input will not answer, which `receive` finds out.
            Engine::Native { process, .. } => _ = rustix::io::write(process.stdin(), bytes),
            Engine::Wasm(guest) => guest.send(bytes),
        }
    }

    /// What it prints within a tick, or `None` once its output has ended or its time is up.
    fn receive(&mut self) -> Result<Option<Vec<u8>>> {
        match self {
            Engine::Native { process, asleep } if process.cpu_time() + *asleep < TIME => {
                let pipes = [process.stdout(), process.stderr()];
                let mut waits = pipes.map(|pipe| PollFd::from_borrowed_fd(pipe, PollFlags::IN));
                let (tick, mut bytes) = (Timespec::try_from(TICK).ok(), vec![0; 4096]);
                // Its complaints are read only so that it is not held up by a full pipe.
                let has_stderr = rustix::io::read(pipes[1], &mut bytes) != Ok(0);
                let waited = poll(&mut waits[..1 + usize::from(has_stderr)], tick.as_ref());
                if waited == Ok(0) && !process.is_runnable() {
                    *asleep += TICK;
                }
                Ok(match rustix::io::read(pipes[0], &mut bytes) {
                    Ok(0) => None,
                    Err(Errno::AGAIN) => Some(Vec::new()),
                    length => Some(bytes[..length.step("read from a program")?].to_vec()),
                })
            }
            Engine::Wasm(guest) if guest.now() < TIME => {
                Ok(match guest.run(Bound::Until(guest.now() + TICK), WATCHDOG)? {
                    Event::Stdout(bytes) => Some(bytes),
                    Event::Died(_) | Event::ClosedOutput => None,
                    _ => Some(Vec::new()),
                })
            }
            _ => Ok(None),
        }
    }
}
