//! Drives the real binary in a home of its own.

#![allow(dead_code, reason = "each test program uses a different part")]

pub mod model;
pub mod server;

use std::{
    path::{Path, PathBuf},
    process::{Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::{Value, json};
use tempfile::TempDir;

/// Where the tests keep the compiler for WebAssembly, and python-chess.
pub const CACHE: &str = concat!(env!("CARGO_TARGET_TMPDIR"), "/cache");

/// A command that may install into the cache, and so has the tester's own settings for pip.
pub fn installer() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_chessbench"));
    command.env("CHESSBENCH_CACHE", CACHE);
    command
}

/// Installs the compiler for WebAssembly unless it is there.
pub fn install_wasm_toolchain() -> Value {
    Printed::from(installer().args(["toolchain", "--json"]).output().unwrap()).json()
}

/// A scratch folder, which is the working directory of every command and holds the home.
pub struct Bench {
    folder: TempDir,
    pub finds_stockfish: bool,
}

/// What a command printed.
#[derive(Debug)]
pub struct Printed {
    pub code: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl From<Output> for Printed {
    fn from(output: Output) -> Printed {
        Printed {
            code: output.status.code(),
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
        }
    }
}

impl Printed {
    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }
}

impl Bench {
    pub fn new() -> Bench {
        let folder = tempfile::Builder::new().prefix("chess bench ").tempdir().unwrap();
        Bench { folder, finds_stockfish: true }
    }

    /// One whose commands find no Stockfish, which takes all its time over every move.
    pub fn without_stockfish() -> Bench {
        Bench { finds_stockfish: false, ..Bench::new() }
    }

    /// A path in the scratch folder.
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    pub fn home(&self) -> PathBuf {
        self.path("home")
    }

    /// Writes a file in the scratch folder, making its folders.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, content).unwrap();
        path
    }

    /// Writes a recording in which a model builds one mode of the zoo.
    pub fn record_zoo(&self, name: &str, mode: &str) {
        let makefile =
            format!("engine:\n\tg++ -std=c++17 -pthread -DZOO_MODE='\"{mode}\"' -o engine zoo.cpp");
        let write = |path, content: &str| json!({"name": "write_file", "arguments": {"path": path, "content": content}});
        let calls = [
            write("zoo.cpp", include_str!("../zoo/zoo.cpp")),
            write("Makefile", &makefile),
            json!({"name": "compile_engine"}),
        ];
        self.write(name, json!({"tool_calls": calls}).to_string());
    }

    /// The binary with these arguments, and none of the tester's environment.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_chessbench"));
        command.env_clear().env("PATH", "/usr/bin:/bin").env("CHESSBENCH_HOME", self.home());
        command.env("CHESSBENCH_CACHE", CACHE);
        if !self.finds_stockfish {
            command.env("CHESSBENCH_STOCKFISH", "/nonexistent");
        }
        command.current_dir(self.folder.path()).stdin(Stdio::null()).args(args);
        command
    }

    /// The binary with a line of arguments, none of which holds a space.
    pub fn line(&self, line: &str) -> Command {
        self.command(&line.split_whitespace().collect::<Vec<_>>())
    }

    /// Runs such a line, which must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Printed {
        let printed = Printed::from(self.line(line).output().unwrap());
        assert_eq!(printed.code, Some(code), "{line}: {printed:#?}");
        printed
    }

    /// Serves the home's site on a free port.
    pub fn serve(&self) -> server::Server {
        server::Server::start(self.command(&["serve", "--port", "0"]), "http://127.0.0.1:")
    }

    pub fn run(&self, args: &[&str]) -> Printed {
        self.command(args).output().unwrap().into()
    }

    /// Runs a command that must succeed.
    #[track_caller]
    pub fn ok(&self, args: &[&str]) -> Printed {
        let printed = self.run(args);
        assert_eq!(printed.code, Some(0), "{args:?}: {printed:#?}");
        printed
    }

    /// Runs a command that must exit with `code`, and returns its stderr.
    #[track_caller]
    pub fn fails(&self, code: i32, args: &[&str]) -> String {
        let printed = self.run(args);
        assert_eq!(printed.code, Some(code), "{args:?}: {printed:#?}");
        printed.stderr
    }

    /// Runs a command that must succeed, with `--json`.
    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        self.ok(&[args, &["--json"]].concat()).json()
    }
}

/// The path of a bundled recording: `lanternfish` or `mailbox`.
pub fn sample(name: &str) -> String {
    format!("{}/runs/samples/{name}.jsonl", env!("CARGO_MANIFEST_DIR"))
}

pub fn text(path: &Path) -> &str {
    path.to_str().unwrap()
}

/// Waits for a condition that must come true.
#[track_caller]
pub fn wait_until(what: &str, mut condition: impl FnMut() -> bool) {
    let start = Instant::now();
    while !condition() {
        assert!(start.elapsed() < Duration::from_secs(120), "still waiting until {what}");
        thread::sleep(Duration::from_millis(20));
    }
}

#[track_caller]
pub fn assert_says(text: &str, expected: &str) {
    assert!(text.contains(expected), "`{expected}` is not in:\n{text}");
}

/// An engine's line of a board.
#[track_caller]
pub fn line<'a>(board: &'a Value, name: &str) -> &'a Value {
    let mut lines = board["engines"].as_array().unwrap().iter();
    lines.find(|line| line["name"] == name).unwrap_or_else(|| panic!("no `{name}` in {board:#}"))
}
