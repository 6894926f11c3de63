//! A home with engines in it, and ways to watch them play.

#![allow(dead_code, reason = "each test program uses a different part")]

use std::{
    fs::{self, File},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::{Child, Command},
};

use records::{Engine, EngineRecord, GameRecord, Program, Role, Side, Termination};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use serde_json::Value;
use store::{Filter, Store};

use crate::{
    common::{Bench, Printed, text, wait_until},
    zoo,
};

/// A home without Stockfish and with the other anchor retired, so that only a test's own engines
/// play. Commands are given as lines whose arguments hold no spaces.
pub struct Arena {
    pub bench: Bench,
}

impl Arena {
    pub fn new() -> Arena {
        let arena = Arena { bench: Bench::without_stockfish() };
        let program = Program::Reference(reference_engine::STRENGTH_VERSION);
        arena.register(Engine::new(brief::MEGALODON.name, program, "chessbench"));
        arena.store().set_retired(brief::MEGALODON.name, true).unwrap();
        arena
    }

    /// A home with these modes of the zoo, each under its own name.
    pub fn with_zoo(modes: &[&str]) -> Arena {
        let arena = Arena::new();
        modes.iter().for_each(|mode| arena.enrol(mode, &zoo::program(&format!("zoo-{mode}")), &[]));
        arena
    }

    /// Registers an engine without the admission check, which a slow or stuck one drags out.
    pub fn enrol(&self, name: &str, executable: &Path, args: &[&str]) {
        let program = Program::Binary(self.store().freeze(&fs::read(executable).unwrap()).unwrap());
        let mut engine =
            Engine::new(name, program, executable.file_name().unwrap().to_str().unwrap());
        engine.args = args.iter().map(|&arg| arg.to_owned()).collect();
        engine.readable = vec![self.bench.path("")];
        self.register(engine);
    }

    pub fn actor(&self, name: &str, manner: &str) {
        self.enrol(name, &zoo::program("actor"), &manner.split_whitespace().collect::<Vec<_>>());
    }

    /// An actor that recites `moves`.
    pub fn scripted(&self, name: &str, moves: &str) {
        let script = self.bench.write(&format!("{name}.txt"), moves);
        self.enrol(name, &zoo::program("actor"), &["script", text(&script)]);
    }

    /// An actor that thinks until [`Arena::open_gate`].
    pub fn gated(&self, name: &str) {
        self.enrol(name, &zoo::program("actor"), &["wait", text(&self.bench.path("gate"))]);
    }

    pub fn open_gate(&self) {
        self.bench.write("gate", "");
    }

    fn register(&self, engine: Engine) {
        self.store().add_engine(&EngineRecord::new(engine, Role::Added)).unwrap();
    }

    pub fn store(&self) -> Store {
        Store::open(&self.bench.home()).unwrap()
    }

    pub fn command(&self, line: &str) -> Command {
        self.bench.line(line)
    }

    /// Runs a command that must exit with `code`.
    #[track_caller]
    pub fn exits(&self, code: i32, line: &str) -> Printed {
        self.bench.exits(code, line)
    }

    /// The stdout of a command that must succeed.
    #[track_caller]
    pub fn ok(&self, line: &str) -> String {
        self.exits(0, line).stdout
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        self.exits(0, &format!("--json {line}")).json()
    }

    /// Runs `engine add` on a copy of a program of the zoo.
    #[track_caller]
    pub fn add(&self, name: &str, program: &str, flags: &str) -> Printed {
        let copy = self.bench.write(program, fs::read(zoo::program(program)).unwrap());
        let printed = self.exits(0, &format!("engine add {name} {program} {flags}"));
        fs::remove_file(copy).unwrap();
        printed
    }

    /// Plays `match ARGUMENTS` on one core with no test, and returns the games that it added.
    #[track_caller]
    pub fn play(&self, arguments: &str) -> Vec<GameRecord> {
        let before = self.games().len();
        self.ok(&format!("match --no-sprt --jobs 1 {arguments}"));
        self.games().split_off(before)
    }

    /// Every game that is not void. A busy machine may add void ones to any test.
    pub fn games(&self) -> Vec<GameRecord> {
        let (store, mut games) = (self.store(), Vec::new());
        let filter = Filter::default().and_unscored();
        let keep = |game: store::GameSummary| store.game(game.id).map(|game| games.push(game));
        store.for_each_game(&filter, keep).unwrap();
        games.retain(|game| game.termination != Termination::Void);
        games
    }

    pub fn start(&self, line: &str) -> Running {
        self.spawn(self.command(line))
    }

    /// Starts a command in a process group of its own, as a shell would.
    pub fn spawn(&self, mut command: Command) -> Running {
        let [stdout, stderr] = ["stdout", "stderr"].map(|name| self.bench.path(name));
        command.stdout(File::create(&stdout).unwrap()).stderr(File::create(&stderr).unwrap());
        Running { child: command.process_group(0).spawn().unwrap(), stdout, stderr }
    }

    /// The engines of this home that are alive, and the launchers that are about to become one.
    pub fn processes(&self) -> Vec<Pid> {
        let frozen = self.bench.home().join("engines");
        let is_ours = |folder: &Path| {
            let arguments = fs::read_to_string(folder.join("cmdline")).unwrap_or_default();
            fs::read_link(folder.join("exe")).is_ok_and(|exe| exe.starts_with(&frozen))
                || arguments.contains(&*serde_json::to_string(&frozen).unwrap().replace('"', ""))
        };
        let all = fs::read_dir("/proc").unwrap().flatten().filter(|entry| is_ours(&entry.path()));
        all.filter_map(|entry| Pid::from_raw(entry.file_name().to_str()?.parse().ok()?)).collect()
    }

    /// Waits until a gated actor has the move.
    pub fn thinker(&self) -> Pid {
        let mut found = None;
        wait_until("an actor thinks", || {
            let thinks = |pid: &Pid| status(*pid, "Name").as_deref() == Some("thinking");
            found = self.processes().into_iter().find(thinks);
            found.is_some()
        });
        found.unwrap()
    }
}

/// A command in the background. It is killed on drop.
pub struct Running {
    child: Child,
    stdout: PathBuf,
    stderr: PathBuf,
}

impl Running {
    pub fn pid(&self) -> Pid {
        Pid::from_child(&self.child)
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    /// What a terminal does on Ctrl-C.
    pub fn interrupt(&self) {
        kill_process_group(self.pid(), Signal::INT).unwrap();
    }

    pub fn stderr(&self) -> String {
        fs::read_to_string(&self.stderr).unwrap()
    }

    #[track_caller]
    pub fn wait_for(&mut self, text: &str) {
        wait_until(&format!("it says `{text}`"), || {
            let ended = self.has_ended();
            let stderr = self.stderr();
            assert!(stderr.contains(text) || !ended, "it never said `{text}`: {stderr}");
            stderr.contains(text)
        });
    }

    pub fn has_ended(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    #[track_caller]
    pub fn finish(mut self) -> Printed {
        wait_until("the command ends", || self.has_ended());
        let (code, stdout) = (self.child.wait().unwrap().code(), fs::read_to_string(&self.stdout));
        Printed { code, stdout: stdout.unwrap(), stderr: self.stderr() }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

/// A field of a living process's `status` file.
pub fn status(pid: Pid, field: &str) -> Option<String> {
    let all = fs::read_to_string(format!("/proc/{pid}/status")).ok()?;
    all.lines().find_map(|line| Some(line.strip_prefix(field)?.strip_prefix(':')?.trim().into()))
}

pub fn side_of(game: &GameRecord, name: &str) -> Side {
    Side::BOTH.into_iter().find(|&side| game.spec.engines[side].name == name).unwrap()
}

/// How each game ended, and who forfeited it: `timeout by slow`.
pub fn endings(games: &[GameRecord]) -> Vec<String> {
    let ending = |game: &GameRecord| match game.forfeited_by() {
        Some(side) => format!("{} by {}", game.termination, game.spec.engines[side].name),
        None => game.termination.to_string(),
    };
    games.iter().map(ending).collect()
}

/// One side's raw lines, each behind its mark: `> isready`.
pub fn lines(game: &GameRecord, side: Side) -> Vec<String> {
    let own = game.log.iter().filter(|line| line.side == side);
    own.map(|line| format!("{} {}", line.stream.mark(), String::from_utf8_lossy(&line.text)))
        .collect()
}
