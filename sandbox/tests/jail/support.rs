//! Fixtures, folders and a conversation with a jailed program.

use std::fs::{self, Permissions};
use std::os::fd::BorrowedFd;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;
use std::time::{Duration, Instant};

use chessbench_sandbox::{Build, Exit, Jail, Process, Program};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use seccompiler::{BpfProgram, SeccompAction, SeccompFilter};
use tempfile::TempDir;

/// The variable that tells a case where the fixtures are.
pub const FIXTURES: &str = "JAIL_FIXTURES";
pub const SECRET: &str = "the-canary-sings";
/// How long to wait for what should happen at once, on however busy a machine.
const PATIENCE: Duration = Duration::from_secs(60);

/// A program that passes for an engine, and compiles quickly.
pub const ENGINE: &str = r#"extern "C" int puts(const char*); int main() { puts("uciok"); }"#;

/// Programs that are built once, where any user can run them.
pub struct Fixtures {
    folder: TempDir,
    engines: Once,
}

impl Fixtures {
    pub fn new() -> Fixtures {
        let folder = tempfile::tempdir_in("/tmp").unwrap();
        set_mode(folder.path(), 0o755);
        fs::create_dir(folder.path().join("cache")).unwrap();
        set_mode(&folder.path().join("cache"), 0o777);
        install(&folder.path().join("tests"), &fs::read("/proc/self/exe").unwrap());
        let source = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jail/probe.cpp");
        let probe = folder.path().join("probe");
        let compiled = Command::new("g++").args([source, "-pthread", "-o"]).arg(&probe).status();
        assert!(compiled.expect("g++ is installed").success());
        set_mode(&probe, 0o755);
        Fixtures { folder, engines: Once::new() }
    }

    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Builds the zoo and the two samples in the jail, by their own Makefiles.
    pub fn build_engines(&self) {
        let project = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
        let read = |path: &str| fs::read_to_string(project.join(path)).unwrap();
        let keep = |name: &str, folder: Folder| {
            install(&self.path().join(name), &folder.build_ok().executables[0].bytes);
        };
        self.engines.call_once(|| {
            let makefile = format!("CXXFLAGS = -O0\nall: bin/zoo\n{}", read("tests/zoo/Makefile"));
            keep("zoo", Folder::new(&makefile).with("zoo.cpp", &read("tests/zoo/zoo.cpp")));
            for sample in ["lanternfish", "mailbox"] {
                keep(sample, recorded_sources(&read(&format!("runs/samples/{sample}.jsonl"))));
            }
        });
    }
}

fn recorded_sources(recording: &str) -> Folder {
    let mut folder = Folder::new("");
    for turn in
        recording.lines().map(|line| serde_json::from_str::<serde_json::Value>(line).unwrap())
    {
        for call in turn["tool_calls"].as_array().into_iter().flatten() {
            let text = |key| call["arguments"][key].as_str();
            if let (Some(path), Some(content)) = (text("path"), text("content")) {
                folder = folder.with(path, content);
            }
        }
    }
    folder
}

pub fn fixture(name: &str) -> PathBuf {
    Path::new(&std::env::var_os(FIXTURES).unwrap()).join(name)
}

pub fn set_mode(path: &Path, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

pub fn install(path: &Path, bytes: &[u8]) {
    fs::write(path, bytes).unwrap();
    set_mode(path, 0o755);
}

pub fn jail() -> Jail {
    Jail::new().unwrap()
}

/// A build folder with a space in its name, beside a canary, under a folder of mode 0700.
/// For root, that folder is another user's, as a home is under `sudo`.
pub struct Folder {
    pub path: PathBuf,
    pub canary: PathBuf,
    _parent: TempDir,
}

impl Folder {
    /// Holds `engine.cpp` and this Makefile.
    pub fn new(makefile: &str) -> Folder {
        let parent = tempfile::tempdir().unwrap();
        set_mode(parent.path(), 0o700);
        if rustix::process::getuid().is_root() {
            std::os::unix::fs::chown(parent.path(), Some(crate::USER), None).unwrap();
        }
        let (path, canary) = (parent.path().join("my engine"), parent.path().join("canary"));
        fs::write(&canary, SECRET).unwrap();
        Folder { path, canary, _parent: parent }
            .with("Makefile", makefile)
            .with("engine.cpp", ENGINE)
    }

    /// Has a Makefile of one rule, with these lines as its recipe.
    pub fn running(lines: &[&str]) -> Folder {
        Folder::new(&recipe(lines))
    }

    pub fn with(self, name: &str, text: &str) -> Folder {
        let path = self.path.join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
        self
    }

    pub fn with_probe(self) -> Folder {
        fs::copy(fixture("probe"), self.path.join("probe")).unwrap();
        self
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path.join(name)).unwrap()
    }

    /// The ids of the jailed processes that work here. A build may know them by other ids.
    pub fn processes(&self) -> Vec<String> {
        let names = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.file_name());
        let works_here = |pid: &String| {
            fs::read_link(format!("/proc/{pid}/cwd")).is_ok_and(|cwd| cwd == self.path)
        };
        let is_jailed = |pid: &String| !["", "0"].contains(&&*status(pid, "TracerPid:"));
        names.flat_map(|name| name.into_string()).filter(works_here).filter(is_jailed).collect()
    }

    pub fn build(&self) -> Build {
        jail().build(&self.path, None).unwrap()
    }

    pub fn build_ok(&self) -> Build {
        let build = self.build();
        assert!(build.succeeded, "{}", build.output);
        build
    }
}

/// A field of `/proc/PID/status`, or nothing if the process has gone.
pub fn status(pid: &str, field: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap_or_default();
    status.lines().find_map(|line| line.strip_prefix(field)).unwrap_or_default().trim().into()
}

/// Makes a system call fail in this thread and all that it starts.
pub fn refuse(call: libc::c_long, errno: i32) {
    let (refuse, arch) = (SeccompAction::Errno(errno as u32), std::env::consts::ARCH);
    let calls = [(call, Vec::new())].into();
    let filter = SeccompFilter::new(calls, SeccompAction::Allow, refuse, arch.try_into().unwrap());
    seccompiler::apply_filter(&BpfProgram::try_from(filter.unwrap()).unwrap()).unwrap();
}

pub fn recipe(lines: &[&str]) -> String {
    format!("all:\n\t{}\n", lines.join("\n\t"))
}

pub fn names(build: &Build) -> Vec<&str> {
    build.executables.iter().map(|built| built.path.to_str().unwrap()).collect()
}

pub fn program(executable: impl Into<PathBuf>, args: &[&str]) -> Program {
    Program {
        executable: executable.into(),
        name: "engine".into(),
        args: args.iter().map(ToString::to_string).collect(),
        readable: Vec::new(),
        folder: None,
        core: chessbench_sandbox::cores().pop(),
        memory_bytes: 2 << 30,
    }
}

pub fn probe(args: &[&str]) -> Process {
    jail().spawn(&program(fixture("probe"), args)).unwrap()
}

pub fn send(process: &Process, text: &str) {
    assert_eq!(rustix::io::write(process.stdin(), text.as_bytes()), Ok(text.len()));
}

fn await_readable(fd: BorrowedFd) -> bool {
    let timeout = Timespec::try_from(PATIENCE).unwrap();
    poll(&mut [PollFd::new(&fd, PollFlags::IN)], Some(&timeout)).unwrap() == 1
}

/// Reads until `expected` has appeared.
pub fn expect(fd: BorrowedFd, expected: &str) -> String {
    let (mut text, mut buffer) = (String::new(), [0; 4096]);
    while !text.contains(expected) {
        assert!(await_readable(fd), "no {expected:?} after {text:?}");
        let length = rustix::io::read(fd, &mut buffer).unwrap();
        assert!(length > 0, "the output ended without {expected:?}: {text:?}");
        text += &String::from_utf8_lossy(&buffer[..length]);
    }
    text
}

pub fn await_exit(process: &mut Process) -> Exit {
    assert!(await_readable(process.exit_fd()), "it did not exit");
    process.exit().expect("an exit, since its descriptor is readable")
}

pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let started = Instant::now();
    while !holds() {
        assert!(started.elapsed() < PATIENCE, "it never happened that {what}");
        std::thread::sleep(Duration::from_millis(5));
    }
}
